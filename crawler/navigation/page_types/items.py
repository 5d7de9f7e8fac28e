"""Recognises a page that describes one item."""

from __future__ import annotations

import re
from itertools import islice

from crawler.documents.page import Element, Page, once_per_page, text_of
from crawler.navigation.links import SEARCH
from crawler.navigation.results.regions import RESULTS_WORDS, is_about_results, is_linked
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_ITEM_TYPES = re.compile(
    r"\b(?:Product(?:Group)?|Book|Movie|Recipe|JobPosting|Vehicle|Car|MusicAlbum|VideoGame|Event)\b"
)
_ITEM_OG_TYPE = re.compile(r"product(?![.:_]group)|book|movie", re.IGNORECASE)
_SITE_NAME = Phrases("regions", "site_name")
_IDENTIFIER = re.compile(
    r"\b(?:ISBN|EAN|UPC|SKU|ASIN|GTIN)(?:[- ]?1[03])?\W{0,4}[A-Z]{0,4}\d[\dA-Z-]{4}", re.IGNORECASE
)


@once_per_page
def declares_item(page: Page) -> bool:
    """Return whether its metadata says so: Open Graph, or schema.org for exactly one thing."""
    for meta in page.elements["meta"]:
        says_so = meta.get("property") == "og:type" and _ITEM_OG_TYPE.search(
            meta.get("content", "")
        )
        # Some sites say so on every page.
        if says_so and _is_headed_by_name(page):
            return True
    if sum(bool(_ITEM_TYPES.search(str(thing.get("@type")))) for thing in page.json_ld) == 1:
        return True
    return any(
        _ITEM_TYPES.search(scope.get("itemtype") or scope.get("typeof", ""))
        for heading in page.elements["h1"][:3]
        for scope in heading.iterancestors()
    )


def _is_headed_by_name(page: Page) -> bool:
    """Return whether a heading that is no link may name the page's item."""
    for heading in islice(page.root.iter("h1", "h2", "h3", "h4"), 40):
        text = text_of(heading)
        if text and (heading.tag == "h1" or page.title.startswith(text)) and not is_linked(heading):
            return not is_about_results(text)
    return False


def has_own_heading(page: Page) -> bool:
    """Return whether the page is headed by a name that is no link, as an item's page is."""
    for heading in page.elements["h1"]:
        around = [heading, *islice(heading.iterancestors(), 2)]
        names = words_in(*(one.get(name) for one in around for name in ("class", "id")))
        is_link = heading.find(".//a") is not None or any(one.tag == "a" for one in around)
        words = words_in(text_of(heading))
        if words and not is_link and not _SITE_NAME.search(names):
            return not (RESULTS_WORDS.search(words) or SEARCH.search(words))
    return False


@once_per_page
def labelled_facts(page: Page) -> int:
    """Return the number of different labels, such as "Publisher:", that stand once on the page."""
    seen: dict[str, bool] = {}
    for element in page.root.iter("th", "dt", "td", "b", "strong", "span", "li", "h4", "h5"):
        is_term = element.tag in ("th", "dt")
        label, colon, _ = (text_of(element) if is_term else element.text or "").partition(":")
        if (is_term or colon) and 1 < len(label := label.strip()) < 30 and not _is_prompt(element):
            seen[label] = label not in seen
    return sum(seen.values())


def _is_prompt(label: Element) -> bool:
    """Return whether what it labels is a box to fill in, as in an advanced search."""
    holder, parent = label, label.getparent()
    if label.getnext() is None and parent is not None and parent.tag in ("td", "th", "label"):
        holder = parent
    value = holder.getnext()
    return any(
        control.get("type") not in ("hidden", "submit", "button")
        for place in ((holder,) if value is None else (holder, value))
        for control in place.iter("input", "select")
    )


@once_per_page
def has_item_facts(page: Page) -> bool:
    """Return whether alarming words on the page are more likely an item's title than a message."""
    if declares_item(page):
        return True
    return bool(_IDENTIFIER.search(page.text)) and labelled_facts(page) > 1
