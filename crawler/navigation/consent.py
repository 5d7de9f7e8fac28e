"""Recognises a page that only asks about cookies, and answers it with the least consent."""

from __future__ import annotations

from enum import IntEnum
from itertools import islice

from lxml import etree

from crawler.documents.own_content import own_lines
from crawler.documents.page import Element, Page, squeeze, text_of
from crawler.documents.urls import has_way_back, leads_home, local_part
from crawler.navigation.forms.controls import (
    Fields,
    caption,
    charset_of,
    controls_by_form,
    form_setting,
    is_button,
    method_of,
    option_value,
    pressed_values,
    sent_values,
    type_of,
    usable_options,
)
from crawler.navigation.forms.recipe import Recipe, Submission
from crawler.navigation.forms.search_forms import search_forms
from crawler.navigation.links import written_address
from crawler.navigation.page_types.blocking_pages import needs_browser
from crawler.navigation.page_types.items import has_item_facts
from crawler.navigation.page_types.notices import says_no_results
from crawler.navigation.results.cards import shows_price
from crawler.navigation.results.main_list import result_list
from crawler.navigation.side_effects import has_side_effects
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases


class Consent(IntEnum):
    NECESSARY = 0
    # "Save" or "Continue": whatever is ticked.
    CHOSEN = 1
    ALL = 2


_NO_AGREEMENT = (None, Consent.CHOSEN)
_COOKIES = Phrases("notices", "cookies")
_PRIVACY = Phrases("notices", "privacy")
_NECESSARY = Phrases("notices", "only_necessary")
_CHOSEN = Phrases("notices", "as_chosen")
_ALL = Phrases("notices", "accept_all")
_EVERYTHING = Phrases("notices", "all")
_NO_ANSWER = Phrases("notices", "no_answer")
_POLICY = Phrases("notices", "policy")
_SHOWN_TEXTS = etree.XPath(".//text()[not(parent::script | parent::style)]")
_LONGEST_WALL = 5000
_MOST_LINKS = 80
_LONGEST_LABEL = 60
_MOST_CHOICES = 30
# What a page may say beside the question, and still have nothing else to show.
_BESIDE = 200
_OPENING = 400


def asks_only_for_consent(page: Page) -> bool:
    """Return whether the question about cookies stands in place of the page, and not over it."""
    if page.has_more_links_than(_MOST_LINKS):
        return False
    if len(page.text) > _LONGEST_WALL or not _COOKIES.search(page.text):
        return False
    choices = [control for _, control in _choices(page)]
    if not choices or has_item_facts(page) or says_no_results(page):
        return False
    box = _question_box(choices[0])
    if _has_more_to_show(page, box) or _only_leads_on(page, choices):
        return False
    found = result_list(page)
    return found is None or not (
        found.is_priced or box not in found.links[0].element.iterancestors()
    )


def _only_leads_on(page: Page, choices: list[Element]) -> bool:
    """Return whether a page in the site's template has only "Continue", "Save" or "All cookies".

    It is a page of small print then, or one about biscuits.
    """
    if has_way_back(page.url) or not search_forms(page):
        return False
    for choice in choices:
        form = next(choice.iterancestors("form"), None)
        sends = form is not None and (method_of(form, choice) == "POST" or _has_fields(form))
        agrees = _consent_in(_EVERYTHING.removed_from(_label_of(choice))) not in _NO_AGREEMENT
        address = choice.get("href", "")
        if sends or agrees or "?" in address or "consent" in address:
            return False
    return True


def _has_fields(form: Element) -> bool:
    return any(control.get("name") for control in form.iter("input", "select", "button"))


def _own_headings(page: Page) -> list[Element]:
    return [h1 for h1 in page.elements["h1"] if h1.find(".//a") is None]


def _subject_of(page: Page) -> str:
    return words_in(page.title, *map(text_of, _own_headings(page)))


def _has_more_to_show(page: Page, box: Element) -> bool:
    """Return whether the page has a purpose of its own, beside the question in the box."""
    subject = _subject_of(page)
    if _POLICY.search(subject):
        inside = set(box.iter("*"))
        beside = (line for line in own_lines(page) if line.holder not in inside)
        if sum(len(line.text) for line in beside if not line.is_link) > _BESIDE:
            return True
    if _COOKIES.search(subject) or _PRIVACY.search(subject):
        return False
    question = _shown_text(box)
    return (
        any(box not in heading.iterancestors() for heading in _own_headings(page))
        # Terms of use may mention cookies in passing.
        or not _COOKIES.search(question[:_OPENING])
        or len(page.text) - len(question) > _BESIDE
        or shows_price(page.root)
        or _has_other_way(page, box)
        or needs_browser(page)
    )


def least_consent(page: Page) -> Submission | None:
    """Return the request that agrees to the least, or None if only a script can answer."""
    forms = controls_by_form(page)
    for _, choice in sorted(_choices(page), key=lambda pair: pair[0]):
        form = next((form for form, controls in forms.items() if choice in controls), None)
        if form is not None and is_button(choice):
            request = _pressing(page, form, forms[form], choice)
        else:
            address = written_address(choice)
            url = address and page.absolute(address)
            request = Submission(url, "GET", b"", {}) if url else None
        if request and not has_side_effects(request.url, page):
            return request
    return None


def _choices(page: Page) -> list[tuple[Consent, Element]]:
    """Return the buttons and links that answer the question, each with what it agrees to."""
    labelled = (
        (consent, control)
        for control in page.root.iter("a", "button", "input")
        if (consent := _consent_in(_label_of(control))) is not None
        and not _is_ordinary_link(page, control, consent)
    )
    found = list(islice(labelled, _MOST_CHOICES))
    boxes = [_question_box(control) for _, control in found]
    depths = [sum(1 for _ in box.iterancestors()) for box in boxes]
    return [choice for choice, depth in zip(found, depths, strict=True) if depth == max(depths)]


def _label_of(control: Element) -> str:
    if control.tag == "input" and type_of(control) not in ("submit", "image", "button"):
        return ""
    return words_in(text_of(control)) or caption(control)


def _is_ordinary_link(page: Page, control: Element, consent: Consent) -> bool:
    """Return whether the control only leads to another page, whatever its words."""
    # "All products" and "Essentials" are links of the site's own.
    if next(control.iterancestors("nav", "header", "footer"), None) is not None:
        return True
    address = written_address(control) if control.get("onclick") is None else None
    if control.tag != "a" or not address or not (url := page.absolute(address)):
        return False
    # Many shops end each page of small print with "Continue".
    if consent is Consent.CHOSEN and leads_home(page.url, url) and not has_way_back(page.url):
        return True
    said = words_in(local_part(url))
    is_answer = _consent_in(said) is not None or "consent" in said or has_way_back(url)
    is_agreement = consent is not Consent.CHOSEN and bool(_COOKIES.search(said) or "?" in url)
    return not (is_answer or is_agreement) and bool(_POLICY.search(_subject_of(page)))


def _consent_in(words: str) -> Consent | None:
    if len(words) > _LONGEST_LABEL or _NO_ANSWER.search(words):
        return None
    if _NECESSARY.search(words):
        return Consent.NECESSARY
    if _CHOSEN.search(words):
        return Consent.ALL if _EVERYTHING.search(words) else Consent.CHOSEN
    return Consent.ALL if _ALL.search(words) else None


def _question_box(choice: Element) -> Element:
    """Return the smallest element that holds the choice and a sentence about cookies."""
    box = choice
    for box in choice.iterancestors():
        if box.tag in ("p", "label", "li", "span"):
            continue
        said = _shown_text(box).lower()
        for control in box.iter("a", "button"):
            said = said.replace(text_of(control).lower(), "", 1)
        if _COOKIES.search(said):
            break
    return box


def _shown_text(element: Element) -> str:
    return squeeze(" ".join(_SHOWN_TEXTS(element)))


def _has_other_way(page: Page, box: Element) -> bool:
    """Return whether a small page has a form of its own, such as its search, beside the banner."""
    boxes = (one for one in page.root.iter("input") if type_of(one) in ("text", "search"))
    return any(box not in one.iterancestors() for one in boxes)


def _pressing(
    page: Page, form: Element, controls: list[Element], button: Element
) -> Submission | None:
    action = page.absolute(form_setting(form, button, "action") or page.url)
    if action is None:
        return None
    recipe = Recipe(
        method=method_of(form, button),
        url=action,
        fields=(*_least_values(page, controls), *pressed_values(button)),
        encoding=charset_of(page, form),
        form_page=page.url,
    )
    return recipe.submission("")


def _least_values(page: Page, controls: list[Element]) -> Fields:
    """Return the form's values with each optional purpose turned off, whatever was ticked."""
    labels = {label.get("for"): text_of(label) for label in page.root.iter("label")}
    refusals = _refusals(controls, labels)
    values: list[tuple[str, str]] = []
    for control in controls:
        is_optional = type_of(control) == "checkbox" and control.get("required") is None
        if control.get("name") not in refusals and (not is_optional or _declines(control, labels)):
            values += sent_values(control)
    return (*values, *refusals.items())


def _refusals(controls: list[Element], labels: dict[str | None, str]) -> dict[str, str]:
    """Return the value that says no, for each group of radio buttons and each list of options."""
    refusals = {}
    for control in controls:
        if not (name := control.get("name")):
            continue
        if type_of(control) == "radio" and _declines(control, labels):
            refusals[name] = control.get("value", "on")
        for option in usable_options(control):
            if _NECESSARY.search(words_in(text_of(option))):
                refusals[name] = option_value(option)
    return refusals


def _declines(control: Element, labels: dict[str | None, str]) -> bool:
    around = next(map(text_of, control.iterancestors("label")), control.tail)
    label = labels.get(control.get("id", "")) or around
    value = control.get("value", "")
    is_off = control.get("type") == "radio" and value.lower() in ("0", "false", "off")
    return is_off or bool(_NECESSARY.search(words_in(value, label, control.get("name"))))
