"""Signs that a page describes one item."""

from __future__ import annotations

import re
from itertools import islice

from crawler.documents.page import Page, text_of

_ITEM_TYPES = re.compile(
    r"\b(?:Product(?:Group)?|Book|Movie|Recipe|JobPosting|Vehicle|Car|MusicAlbum|VideoGame|Event)\b"
)
_ITEM_OG_TYPE = re.compile(r"product(?!\.group)|book|movie", re.IGNORECASE)
_IDENTIFIER = re.compile(
    r"\b(?:ISBN|EAN|UPC|SKU|ASIN|GTIN)(?:[- ]?1[03])?\W{0,4}[A-Z]{0,4}\d[\dA-Z-]{4}", re.IGNORECASE
)


def declares_item(page: Page) -> bool:
    """Whether its metadata says so: Open Graph, or schema.org for exactly one thing."""
    for meta in page.root.iter("meta"):
        if meta.get("property") == "og:type" and _ITEM_OG_TYPE.search(meta.get("content", "")):
            return True
    if sum(bool(_ITEM_TYPES.search(str(thing.get("@type")))) for thing in page.json_ld) == 1:
        return True
    return any(
        _ITEM_TYPES.search(scope.get("itemtype") or scope.get("typeof", ""))
        for heading in islice(page.root.iter("h1"), 3)
        for scope in heading.iterancestors()
    )


def labelled_facts(page: Page) -> int:
    """The number of different labels, such as "Publisher:", that stand once on the page."""
    seen: dict[str, bool] = {}
    for element in page.root.iter("th", "dt", "td", "b", "strong", "span", "li", "h4", "h5"):
        is_term = element.tag in ("th", "dt")
        label, colon, _ = (text_of(element) if is_term else element.text or "").partition(":")
        if (is_term or colon) and 1 < len(label := label.strip()) < 30:
            seen[label] = label not in seen
    return sum(seen.values())


def has_item_facts(page: Page) -> bool:
    """Whether alarming words on the page are more likely an item's title than a message."""
    if declares_item(page):
        return True
    return bool(_IDENTIFIER.search(page.text)) and labelled_facts(page) > 1
