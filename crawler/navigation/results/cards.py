"""Finds the card of each item in a list, which holds its link and price, and reads its title."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from lxml import etree

from crawler.documents.lines import HEADINGS
from crawler.documents.page import Element, Link, squeeze, text_of
from crawler.documents.urls import local_part, split_address
from crawler.text.currencies import SIGN
from crawler.text.keys import words_in
from crawler.text.money import find_prices

ROW_TAGS = ("li", "tr", "article")
_LIST_TAGS = frozenset(("html", "body", "main", "ul", "ol", "tbody"))
_PRICE = re.compile(rf"\d ?(?:{SIGN})|(?:{SIGN})\.? ?\d")
_DIGIT = re.compile(r"\d")
_NAMES_PRICE = etree.XPath("boolean(.//*[contains(@class, 'price') or contains(@class, 'Price')])")
# With no second item to bound it, a card ends before it holds this many links.
_MOST_LINKS = 9

_TITLE_NAME = re.compile(r"(?<!sub)(?<!sub-)(?:title|heading)|name(?!s)")
_OTHER_NAME = re.compile(
    r"brand|vendor|manufacturer|author|swatch|colou?r[-_]?(?:name|way)|option|variant|rating|review|categor"
    r"|badge|\bflag|ribbon|sku|button|\bbtn"
)
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader|off-?screen|clipped")
_UNREAD = frozenset(("script", "style", "svg", "template", "noscript", "select", "button", "label"))
_PHRASING = frozenset(("b", "bdi", "br", "em", "font", "i", "mark", "strong", "sub", "sup", "wbr"))
_MOST_ELEMENTS = 400
_LONGEST = 300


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


def card_titles(links: Sequence[Link], cards: Sequence[Element]) -> list[str | None]:
    """Return each card's title. A text that most of the cards share is a button's or a brand's."""
    candidates = [_candidates(link, card) for link, card in zip(links, cards, strict=True)]
    counts = Counter(text for scored in candidates for text in scored)

    def best(scored: dict[str, float]) -> str | None:
        shared = {text for text in scored if counts[text] > max(1, 0.6 * len(cards))}
        return max(scored, key=lambda text: scored[text] - 3 * (text in shared), default=None)

    return list(map(best, candidates))


def _candidates(link: Link, card: Element) -> dict[str, float]:
    """Return the card's texts, each scored by its markup and by what else says the same."""
    path = split_address(link.url)[0]
    anchors = {link.element, *(a for a in card.iter("a") if a.get("href") == link.href)}
    labels = [one.get(name) for one in anchors for name in ("title", "aria-label")]
    labels += [picture.get("alt") for picture in islice(card.iter("img"), 2)]
    stated = [squeeze(label) for label in sorted(filter(None, labels), key=len) if label.strip()]
    echoes = [_word_set(text) for text in (local_part(path), *stated)]
    scored: dict[str, float] = {}
    for element, text in _texts(card):
        is_linked = any(one in anchors for one in (element, *element.iterancestors("a")))
        points = _markup_points(element, card) + 1.5 * is_linked + _text_points(text, echoes)
        text = _uncut(text, stated)
        scored[text] = max(points, scored.get(text, points))
    # A picture's description will do where no text looks like a title.
    return dict.fromkeys(stated, 1.75) | scored


def _word_set(text: str) -> set[str]:
    return set(words_in(text.lower()).split())


def _markup_points(element: Element, card: Element) -> float:
    """Score the element by whether it, or what holds it within the card, is named as a title."""
    around = [element, *islice(element.iterancestors(), 3)]
    if card in around:
        around = around[: around.index(card)] or [card]
    is_in_title = any(one.tag in HEADINGS or _TITLE_NAME.search(_names(one)) for one in around)
    names = " ".join(_names(one) for one in around[:2])
    is_other = bool(_OTHER_NAME.search(names)) and not _TITLE_NAME.search(_names(element))
    return 2 * is_in_title + 0.5 * _is_titled(element) - 2 * is_other


def _text_points(text: str, echoes: list[set[str]]) -> float:
    """Score the text by its length, and by the words that it shares with an address or label."""
    words = _word_set(text)
    likeness = max(len(words & echo) / len(words | echo) for echo in echoes)
    is_no_title = bool(find_prices(text)) or not any(map(str.isalpha, text))
    return 2.5 * likeness + min(len(text), 30) / 60 - 3 * is_no_title


def _uncut(text: str, stated: list[str]) -> str:
    """Return the whole of a title that ends in an ellipsis, if a link or a picture states it."""
    start = text.removesuffix("…").removesuffix("...").rstrip()
    whole = (one for one in stated if one.startswith(start) and one != text)
    return text if start == text else next(whole, text)


def _texts(card: Element) -> Iterator[tuple[Element, str]]:
    """Yield the card's headings, its elements named as titles, and all with a text of their own."""
    waiting = [card]
    for _ in range(_MOST_ELEMENTS):
        if not waiting:
            break
        element = waiting.pop()
        children = [child for child in element.iterchildren("*") if _is_read(child)]
        has_own = _has_own_text(element)
        is_phrase = bool(children) and all(child.tag in _PHRASING for child in children)
        if has_own or is_phrase or _is_titled(element):
            text = squeeze(_shown_text(element))
            if words_in(text) and len(text) <= _LONGEST:
                yield element, text
        if has_own:
            children = [child for child in children if child.tag not in _PHRASING]
        waiting += reversed(children)


def _has_own_text(element: Element) -> bool:
    texts = (element.text, *(child.tail for child in element))
    return any(text and text.strip() for text in texts)


def _is_titled(element: Element) -> bool:
    """Return whether it is named as a title, and is no mere wrapper of one."""
    if element.tag not in HEADINGS and not _TITLE_NAME.search(_names(element)):
        return False
    return len([one for one in element.iterdescendants("div", "p", *HEADINGS) if one.text]) < 2


def _is_read(element: Element) -> bool:
    names = _names(element)
    is_badge = element.tag == "span" and "badge" in names and not _TITLE_NAME.search(names)
    return element.tag not in _UNREAD and not is_badge and not _FOR_SCREEN_READERS.search(names)


def _shown_text(element: Element, depth: int = 0) -> str:
    parts = [element.text or ""]
    for child in element:
        if isinstance(child.tag, str) and _is_read(child) and depth < 10:
            gap = " " if child.tag in ("br", "div", "p", "small") or child.get("class") else ""
            gap = "" if child.tag in ("mark", "em", "b", "strong") else gap
            parts += (gap, _shown_text(child, depth + 1), gap)
        parts.append(child.tail or "")
    return "".join(parts)


def _names(element: Element) -> str:
    names = (element.get(name, "") for name in ("class", "itemprop", "data-testid"))
    return " ".join(names).lower()
