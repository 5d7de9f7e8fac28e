"""Finds the card of each item in a list: the element that holds its link, title and price."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from lxml import etree

from crawler.documents.page import Element, Link, text_of
from crawler.text.currencies import SIGN

ROW_TAGS = ("li", "tr", "article")
_LIST_TAGS = frozenset(("html", "body", "main", "ul", "ol", "tbody"))
_PRICE = re.compile(rf"\d ?(?:{SIGN})|(?:{SIGN})\.? ?\d")
_DIGIT = re.compile(r"\d")
_NAMES_PRICE = etree.XPath("boolean(.//*[contains(@class, 'price') or contains(@class, 'Price')])")
# With no second item to bound it, a card ends before it holds this many links.
_MOST_LINKS = 9


def cards_of(links: Sequence[Link]) -> list[Element]:
    """Return for each link the largest element that holds none of the others."""
    if len(links) == 1:
        return [_lone_card(links[0].element)]
    holders: Counter[Element] = Counter()
    for link in links:
        for ancestor in link.element.iterancestors():
            holders[ancestor] += 1
            if holders[ancestor] > 1:
                break
    cards = []
    for link in links:
        card = link.element
        for ancestor in link.element.iterancestors():
            if holders[ancestor] > 1 or (card.tag in ("li", "tr") and shows_price(card)):
                break
            card = ancestor
        cards.append(card)
    return cards


def _lone_card(anchor: Element) -> Element:
    card = anchor
    for ancestor in islice(anchor.iterancestors(), 5):
        is_crowded = next(islice(ancestor.iter("a"), _MOST_LINKS - 1, None), None) is not None
        if is_crowded or ancestor.tag in _LIST_TAGS or ancestor.find(".//h1") is not None:
            break
        card = ancestor
        if card.tag in ROW_TAGS:
            break
    return card


def shows_price(card: Element) -> bool:
    """Return whether the card has a price, or a place for a script to write one."""
    if len(card) and _NAMES_PRICE(card):
        return True
    text = text_of(card)
    return bool(_DIGIT.search(text) and _PRICE.search(text))
