"""Reads the title on each card of a list."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from crawler.documents.page import Element, Link, squeeze
from crawler.documents.urls import split_address
from crawler.navigation.results.regions import HEADINGS
from crawler.navigation.words import words_in
from crawler.text.money import find_prices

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
    echoes = [set(words_in(text.lower()).split()) for text in (path.split("/", 3)[-1], *stated)]
    scored: dict[str, float] = {}
    for element, text in _texts(card):
        around = [element, *islice(element.iterancestors(), 3)]
        around = around[: around.index(card) + (element is card)] if card in around else around
        names = " ".join(_names(one) for one in around[:2])
        words = set(words_in(text.lower()).split())
        points = (
            2 * any(one.tag in HEADINGS or _TITLE_NAME.search(_names(one)) for one in around)
            + 0.5 * _is_titled(element)
            + 1.5 * any(one in anchors for one in (element, *element.iterancestors("a")))
            + 2.5 * max(len(words & echo) / len(words | echo) for echo in echoes)
            + min(len(text), 30) / 60
            - 2 * bool(_OTHER_NAME.search(names) and not _TITLE_NAME.search(_names(element)))
            - 3 * bool(find_prices(text) or not any(map(str.isalpha, text)))
        )
        text = _uncut(text, stated)
        scored[text] = max(points, scored.get(text, points))
    # A picture's description will do where no text looks like a title.
    return dict.fromkeys(stated, 1.75) | scored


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
        has_own = any(text and text.strip() for text in (element.text, *(c.tail for c in element)))
        if (
            has_own
            or _is_titled(element)
            or (children and all(c.tag in _PHRASING for c in children))
        ):
            text = squeeze(_shown_text(element))
            if words_in(text) and len(text) <= _LONGEST:
                yield element, text
        waiting += reversed(
            [child for child in children if not has_own or child.tag not in _PHRASING]
        )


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
