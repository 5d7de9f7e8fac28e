"""Reads a page's own word that it has nothing to show: no results, or no such page."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from lxml import etree

from crawler.documents.own_content import own_lines
from crawler.documents.page import Element, Page, text_of
from crawler.navigation.page_types.items import (
    declares_item,
    has_item_facts,
    has_own_heading,
    labelled_facts,
)
from crawler.navigation.results.regions import Region, Regions
from crawler.text.keys import words_in
from crawler.text.money import find_prices
from crawler.text.phrases import Phrases, word_pattern

# Each phrase starts at a space, so that the search can skip from word to word.
_NO_RESULTS = word_pattern("notices", " @no_results", re.NOFLAG)
_NO_RESULTS_UNSPACED = word_pattern("notices", "@no_results_unspaced", re.NOFLAG)
_SOME_RESULTS = word_pattern("notices", r"\b[1-9]\d{0,4} @results\b")
_OTHER_SUBJECT = Phrases("notices", "other_subject")
_OTHER_PART = re.compile(
    "cart|basket|wishlist|compare|review|comment|overlay|modal|drawer|predictive|autocomplete"
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HIDDEN_CLASSES = frozenset(("hidden", "hide", "d-none", "is-hidden", "ng-hide"))
_UNREAD_TAGS = ("head", "script", "style", "noscript", "template", "select", "a")
_INLINE_TAGS = ("span", "strong", "b", "em", "i", "font", "mark", "q")
_MAX_NOTICE = 300
_TEXTS_WITH = etree.XPath("//text()[contains(., $a) or contains(., $b) or contains(., $c)]")

_NOT_FOUND = Phrases("notices", "not_found")
_GONE = Phrases("notices", "item_not_found")
_ALERT = Phrases("regions", "alert_name")
_LONGEST_MESSAGE = 100
_LONGEST_BARE_PAGE = 800
_TITLE_PARTS = re.compile(r"\s[-–—|·:»]\s|\s?\|\s?")


def says_no_results(page: Page) -> bool:
    return no_results_notice(page) is not None


def no_results_notice(page: Page, regions: Regions | None = None) -> Element | None:
    """Return the visible sentence in the page's content that says that the search found nothing."""
    for element in _holders_of_denials(page):
        if not _has_own_text(element) or len(element) > 12:
            continue
        text = _own_sentence(element)
        if len(text) > _MAX_NOTICE or not _denies(text):
            continue
        if _OTHER_SUBJECT.search(text.lower()) or _SOME_RESULTS().search(text):
            continue
        if is_shown(element) and _is_about_the_search(element, regions or Regions(page)):
            return element
    return None


def _holders_of_denials(page: Page) -> Iterator[Element]:
    """Yield the elements that hold the longest word of a denial in the page's text."""
    denials = _NO_RESULTS().findall(f" {page.text.lower().replace('(', ' ')}")
    if not page.text.isascii():
        denials += _NO_RESULTS_UNSPACED().findall(page.text)
    words = dict.fromkeys(max(denial.split(), key=len) for denial in denials)
    for word in islice(words, 8):
        for text in _TEXTS_WITH(page.root, a=word, b=word.capitalize(), c=word.upper()):
            holder = text.getparent().getparent() if text.is_tail else text.getparent()
            yield holder
            if holder.tag in _INLINE_TAGS:
                yield holder.getparent()


def _denies(text: str) -> bool:
    if _NO_RESULTS().search(f" {text.lower().replace('(', ' ')}"):
        return True
    return not text.isascii() and bool(_NO_RESULTS_UNSPACED().search(text))


def _has_own_text(element: Element) -> bool:
    return bool((element.text or "").strip()) or any((e.tail or "").strip() for e in element[:12])


def _own_sentence(element: Element) -> str:
    inline = (
        f"{text_of(child) if child.tag in _INLINE_TAGS else ''} {child.tail or ''}"
        for child in element
    )
    return " ".join(f"{element.text or ''} {' '.join(inline)}".split())


def _is_about_the_search(element: Element, regions: Regions) -> bool:
    around = (element, *islice(element.iterancestors("div", "p", "span", "li", "section"), 3))
    names = " ".join(f"{e.get('class', '')} {e.get('id', '')}" for e in around).lower()
    if _OTHER_PART.search(names):
        return False
    return element.tag == "h1" or regions.of(element).region > Region.MARGIN


def is_shown(element: Element) -> bool:
    return not any(
        e.tag in _UNREAD_TAGS
        or e.get("hidden") is not None
        or e.get("aria-hidden") == "true"
        or _HIDDEN_STYLE.search(e.get("style", ""))
        or _HIDDEN_CLASSES.intersection(e.get("class", "").split())
        for e in (element, *element.iterancestors())
    )


def is_not_found(page: Page) -> bool:
    """Return whether the page says that it does not exist, whatever its status."""
    said = (text.lower().strip(" .!") for text in _prominent_texts(page))
    missing = any(len(words) < _MAX_NOTICE and _NOT_FOUND.search(words) for words in said)
    missing = missing or _has_only_a_message(page)
    return missing and not has_item_facts(page) and labelled_facts(page) < 4


def _has_only_a_message(page: Page) -> bool:
    """Return whether the site's template holds little but a message like "Product not found"."""
    if declares_item(page) or not _GONE.search(page.text):
        return False
    lines, regions = own_lines(page), Regions(page)
    needs_alert = has_own_heading(page)
    for line in lines:
        if len(line.text) < _LONGEST_MESSAGE and not line.is_link and _GONE.search(line.text):
            region = regions.of(line.holder).region
            is_message = not needs_alert or _is_in_alert(line.holder)
            if is_message and region > Region.MARGIN and is_shown(line.holder):
                least = min(region, Region.CONTENT)
                return is_bare(one.text for one in lines if regions.of(one.holder).region >= least)
    return False


def is_bare(lines: Iterable[str]) -> bool:
    """Return whether the lines are few, and have no price but the zero of an empty basket."""
    text = " ".join(lines)
    return len(text) <= _LONGEST_BARE_PAGE and not any(price.value for price in find_prices(text))


def _is_in_alert(element: Element) -> bool:
    return any(map(is_alert, (element, *islice(element.iterancestors(), 3))))


def is_alert(element: Element) -> bool:
    """Return whether the element is a box for the site's messages."""
    return bool(_ALERT.search(words_in(*map(element.get, ("id", "class", "role")))))


def _prominent_texts(page: Page) -> Iterator[str]:
    yield from _TITLE_PARTS.split(page.title)
    # A linked heading is the site's logo, or an item in a list.
    for tag in ("h1", "h2"):
        headings = [h for h in islice(page.root.iter(tag), 3) if h.find(".//a") is None]
        for heading in filter(is_shown, headings):
            yield text_of(heading)
            below = heading.getnext()
            is_brief = below is not None and len(below.text or "") < 10 * _MAX_NOTICE
            if below is not None and is_brief and below.tag in ("p", "h2", "h3"):
                yield text_of(below)
        if headings:
            break
    if len(page.html) < 5000 and not page.has_more_links_than(9):
        yield page.text
