"""Recognises what stands in place of a page: a wall, or an empty frame for a script to fill."""

from __future__ import annotations

import re
from itertools import chain, islice

from crawler.documents.lines import HEADINGS
from crawler.documents.own_content import own_lines
from crawler.documents.page import Element, Link, Page, text_of
from crawler.documents.urls import has_way_back, is_home_page, leads_home, market_of, site_of
from crawler.navigation.forms.controls import caption, identity, is_button, is_text_box, type_of
from crawler.navigation.forms.search_forms import search_forms
from crawler.navigation.page_types.items import declares_item, has_item_facts, has_own_heading
from crawler.navigation.page_types.notices import is_alert, is_bare, is_shown, says_no_results
from crawler.navigation.results.main_list import result_list
from crawler.navigation.results.regions import RESULTS_WORDS, Region, is_linked, speaks_of_search
from crawler.navigation.side_effects import switches_market
from crawler.text.keys import words_in
from crawler.text.money import find_prices
from crawler.text.phrases import Phrases, word_pattern

# A wall has little to say. Longer pages count only if they announce it in the title or heading.
_BRIEF = 1500
_NEARLY_EMPTY = 300
_MANY_LINKS = 60
_AGE_QUESTION = Phrases("notices", "age_question")
_AGE_ANSWER = Phrases("notices", "age_question", "accept_all", "enter_site")
_CHOOSE_COUNTRY = Phrases("notices", "choose_country")
_CHOOSE_PLACE = Phrases("notices", "choose_country", "choose_region")
_OVERLAY = re.compile(r"modal|overlay|pop ?up|dialog")
_CHALLENGE = Phrases("notices", "bot_check")
_WALL_TITLE = Phrases("notices", "bot_check_title")
_WIDGET = re.compile(
    r"captcha|cf-turnstile|cf[-_]chl|challenge-form|_incapsula_resource|awswaf|anubis_challenge"
    r"|sec-(?:if-)?cpt|/ips\.js\?",
    re.IGNORECASE,
)
_LONGEST_BUTTON = 30
_LONGEST_SHELL = 200
_OFFER = Phrases("stock", "buy", "OutOfStock")
_MOUNT_POINT = re.compile(
    r"\b(?:root|app|application|next|nuxt)\b|result|\bhits\b|^(?:main|content)$"
)
_RESULT_HOLDER = re.compile(r"result|\bhits\b|treffer|ergebnis|product (?:list|grid)|^products$")
_NOT_THE_LIST = re.compile(
    "suggest|complete|predict|ahead|live|instant|quick|dropdown|count|poll|ajax search"
    "|modal|dialog|pop ?up|newsletter|subscri|review|comment|cart|basket|shipping|cookie|chat"
)
_FETCHES = re.compile(r"fetch\(|XMLHttpRequest|\.ajax\(|getJSON|axios|innerHTML")
_PLACEHOLDER = word_pattern("notices", r"(?:@loading|.*javascript).{0,60}|\W*")
_LOGIN = Phrases("notices", "login")


def wall_of(page: Page) -> str | None:
    """Return, in words for the user, what the site shows in place of the page, if anything."""
    if is_captcha(page):
        return "the site answered with a captcha"
    if is_login_wall(page):
        return "the site asks for a login; see the setting COOKIES_FILE"
    if is_age_wall(page):
        return "the site asks for the visitor's age; see the setting COOKIES_FILE"
    if is_country_choice(page):
        return (
            "the site asks to choose a country; "
            "give the address of one country's shop, or see the setting COOKIES_FILE"
        )
    return None


def _announcements(page: Page) -> list[str]:
    return [part.lower().strip(" .!…?") for part in (*page.title.split(" | "), page.heading)]


def _announces(page: Page, phrases: Phrases) -> bool:
    return any(map(phrases.search, _announcements(page)))


def is_captcha(page: Page) -> bool:
    """Return whether the page is a bot check or a block notice in place of what was asked for."""
    announced = _announces(page, _WALL_TITLE) or _announces(page, _CHALLENGE)
    if not announced and page.has_more_links_than(_MANY_LINKS):
        return False
    brief = len(page.text) < _BRIEF
    asks = announced or (brief and bool(_CHALLENGE.search(page.text)))
    if (asks or len(page.text) < _NEARLY_EMPTY) and _has_widget(page):
        return not _guards_another_form(page) and not _has_content(page)
    # With no widget, the words may be a book's title or an echoed query.
    return asks and brief and not _has_content(page) and not _is_for_sale(page)


def _has_content(page: Page) -> bool:
    if has_item_facts(page) or says_no_results(page):
        return True
    found = result_list(page)
    return found is not None and (found.region is Region.RESULTS or found.score >= 4)


def _is_for_sale(page: Page) -> bool:
    return any(price.value for price in find_prices(page.text))


def _has_widget(page: Page) -> bool:
    for element in page.root.iter("div", "form", "input", "img", "iframe", "script"):
        names = " ".join(element.get(name, "") for name in ("id", "class", "name", "src", "action"))
        # Sites load a captcha's script on every page, so alone it counts only on a blank one.
        if _WIDGET.search(names) and (element.tag != "script" or is_blank(page)):
            return True
    return False


def is_blank(page: Page) -> bool:
    return len(page.text) < 60 and next(page.root.iter("a", "form", "frame", "h1"), None) is None


def _guards_another_form(page: Page) -> bool:
    """Return whether the captcha belongs to a review, contact, newsletter or login form."""
    return any(
        type_of(control) in ("password", "email", "textarea")
        and not _WIDGET.search(identity(control))
        for control in page.root.iter("input", "textarea")
    )


def is_login_wall(page: Page) -> bool:
    """Return whether signing in is what the page is for, and not merely offered in a corner."""
    passwords = [box for box in page.root.iter("input") if type_of(box) == "password"]
    if not any(map(is_shown, passwords)):
        return False
    if _announces(page, _LOGIN):
        return not has_item_facts(page)
    if page.has_more_links_than(_MANY_LINKS) or len(page.text) >= 400:
        return False
    if sum(map(is_text_box, page.root.iter("input"))) > 1 or has_item_facts(page):
        return False
    return not says_no_results(page) and result_list(page) is None


def is_age_wall(page: Page) -> bool:
    """Return whether the page only asks for the visitor's age. A box over a page does not."""
    if not (_may_ask(page, _AGE_QUESTION) and _only_asks(page, _AGE_QUESTION)):
        return False
    # A shop may also just state that its customers must be of age.
    answers = [link.url for link in _own_links(page) if _AGE_ANSWER.search(link.text)]
    if search_forms(page) and not has_way_back(page.url):
        # Many shops end each page of small print with "Continue".
        return _has_own_control(page) or not all(leads_home(page.url, url) for url in answers)
    return _announces(page, _AGE_QUESTION) or _has_own_control(page) or bool(answers)


def is_country_choice(page: Page) -> bool:
    """Return whether the page only asks the visitor to choose a country or a region."""
    if not (_may_ask(page, _CHOOSE_PLACE) and _only_asks(page, _CHOOSE_PLACE)):
        return False
    if _announces(page, _CHOOSE_COUNTRY):
        return True
    # A wine shop's list of regions is a page like any other.
    links = _own_links(page)
    markets = sum(_leads_to_a_market(page, link.url) for link in links)
    if markets > max(1, len(links) / 2):
        return True
    return len(links) < 3 and _has_own_control(page) and bool(_CHOOSE_COUNTRY.search(page.text))


def _own_links(page: Page) -> list[Link]:
    return [link for link in page.links if not _is_in_frame(link.element)]


def _has_own_control(page: Page) -> bool:
    """Return whether the content has a button or a list of options, other than a search's."""
    searching = {control for form in search_forms(page) for control in form.controls}
    return any(
        (control.tag != "input" or is_button(control)) and not _is_in_frame(control)
        for control in page.root.iter("button", "input", "select")
        if control not in searching
    )


def _leads_to_a_market(page: Page, url: str) -> bool:
    is_elsewhere = site_of(url) != site_of(page.url) or market_of(url) != market_of(page.url)
    return (is_elsewhere and is_home_page(url)) or switches_market(url, page)


def _may_ask(page: Page, question: Phrases) -> bool:
    """Return whether the question is in the title or heading, or anywhere on a small page."""
    if _announces(page, question):
        return True
    if page.has_more_links_than(_MANY_LINKS) or len(page.text) > _BRIEF:
        return False
    return bool(question.search(page.text))


def _only_asks(page: Page, question: Phrases) -> bool:
    """Return whether the page's own content, without its frame, is the question and no more."""
    lines = [line for line in own_lines(page) if not line.is_link]
    asking = [line.holder for line in lines if question.search(line.text) and is_shown(line.holder)]
    if not is_bare(line.text for line in lines) or has_item_facts(page):
        return False
    is_titled = question.search(page.title)
    if not is_titled and (not asking or _is_beside_a_page(page, asking[0], question)):
        return False
    return not (_lists_goods(page) or says_no_results(page) or needs_browser(page))


def _lists_goods(page: Page) -> bool:
    found = result_list(page)
    return found is not None and (found.is_priced or found.region is Region.RESULTS)


def _is_beside_a_page(page: Page, asking: Element, question: Phrases) -> bool:
    """Return whether the question has a box of its own, and a heading or a search is outside it."""
    controls = ("a", "button", "input", "select")
    holders = (asking, *asking.iterancestors())
    box = next((one for one in holders if next(one.iter(*controls), None) is not None), page.root)
    headings = [h1 for h1 in page.elements["h1"] if not is_linked(h1)]
    outside = [h1 for h1 in headings if box not in h1.iterancestors()]
    if any(not question.search(text_of(h1)) and not _is_in_frame(h1) for h1 in outside):
        return True
    searches = search_forms(page)
    if any(_OVERLAY.search(identity(one)) for one in (box, *islice(box.iterancestors(), 2))):
        return bool(searches)
    is_headed = any(question.search(text_of(h1)) for h1 in headings)
    return not is_headed and not all(_is_in_frame(form.box) for form in searches)


def _is_in_frame(element: Element) -> bool:
    return next(element.iterancestors("header", "nav", "footer", "aside"), None) is not None


def needs_browser(page: Page) -> bool:
    """Return whether a script is left to draw the page, or its list of results."""
    if not page.runs_scripts:
        return False
    is_small = not page.has_more_links_than(_MANY_LINKS)
    if is_small and is_blank(page) and _PLACEHOLDER().fullmatch(page.text):
        return not is_captcha(page)
    is_shell = is_small and len(page.text) < _LONGEST_SHELL
    if not (is_shell or "?" in page.url or speaks_of_search(page)) or declares_item(page):
        return False
    if not _has_place_to_fill(page, _MOUNT_POINT if is_shell else _RESULT_HOLDER):
        return False
    return not _shows_its_content(page)


def _shows_its_content(page: Page) -> bool:
    if has_own_heading(page) and not speaks_of_search(page) and _offers_something(page):
        return True
    return bool(says_no_results(page) or has_item_facts(page) or result_list(page))


def _has_place_to_fill(page: Page, named: re.Pattern[str]) -> bool:
    # A small page's own script that fetches something tells which element it will fill.
    code = ""
    is_small = not page.has_more_links_than(2 * _MANY_LINKS) and len(page.text) < _BRIEF
    if is_small and not _offers_something(page):
        code = " ".join(filter(_FETCHES.search, (s.text or "" for s in page.elements["script"])))
    holders = page.root.iter("div", "ul", "ol", "section", "main", "tbody", "table")
    return any(_awaits_content(element, named, code) for element in holders)


def _offers_something(page: Page) -> bool:
    """Return whether the page has a price, and a way to buy or word that it is sold out."""
    buttons = (caption(one) for one in page.root.iter("button", "input", "a"))
    lines = (line.text for line in own_lines(page) if len(line.text) < _LONGEST_BUTTON)
    return any(map(_OFFER.search, chain(buttons, lines))) and _is_for_sale(page)


def _awaits_content(element: Element, named: re.Pattern[str], code: str) -> bool:
    if len(element) > 3 or not (element.get("id") or element.get("class")):
        return False
    names = identity(element)
    if not (
        named.search(names) or _is_filled_by(code, element) or _follows_results_heading(element)
    ):
        return False
    if _is_in_frame(element) or _NOT_THE_LIST.search(names):
        return False
    return bool(_PLACEHOLDER().fullmatch(text_of(element)))


def _is_filled_by(code: str, element: Element) -> bool:
    """Return whether the script names the element, and for more than a message."""
    if not code or not (name := element.get("id")):
        return False
    return bool(re.search(rf"""["'#]{re.escape(name)}["']""", code)) and not is_alert(element)


def _follows_results_heading(element: Element) -> bool:
    previous = element.getprevious()
    if previous is None or previous.tag not in HEADINGS:
        return False
    return bool(RESULTS_WORDS.search(words_in(text_of(previous))))
