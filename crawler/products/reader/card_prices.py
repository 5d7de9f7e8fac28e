"""Reads the price on an item's card: what is asked today, and no struck-out or other amount."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from crawler.documents.page import Element
from crawler.documents.visible import Styles
from crawler.text.money import SEAM, with_decimal_points
from crawler.text.numbers import Amount, amounts
from crawler.text.phrases import Phrases

_TODAY, _FORMER, _OTHER, _CONDITIONAL, _USED = (
    Phrases("prices", name) for name in ("today", "former", "other", "condition_of_sale", "used")
)
_UNREAD = frozenset(("script", "style", "svg", "template", "noscript", "select"))
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "data", "del", "em", "font", "i", "ins", "label", "s", "small"}
    | {"span", "strike", "strong", "sub", "sup", "u"}
)
_FORMER_NAME = re.compile(
    r"(?<![a-z])(?:old|was|rrp|m?srp|uvp)(?![a-z])|(?:old|was)price|compare(?!-products?)|non-sale"
    r"|(?:original|previous)[-_]?price"
)
_OTHER_NAME = re.compile(
    r"member|saving|you-?save|shipping|delivery|subscri|instal+ment|financ|monthly|coupon|excl"
    r"|ex-?vat|unit[-_]?price|price[-_]+(?:per[-_]?)?unit|per-?unit|grundpreis|badge"
)
_PER_UNIT = re.compile(r"/ ?(?:\d+ ?)?(?:k?g|m?l|m[o²2]?|oz|fl|lb|count|ct|sq|yr|mth|month|year)\b")
_SPLIT_POINT = re.compile(r"(?<=\d)\0*([.,])\0*(?=\d)")
_LONGEST_LABEL = 40
_LONGEST_LINE = 600
_DEEPEST = 40


class _Piece(NamedTuple):
    text: str
    holder: Element


class _Shown(NamedTuple):
    amount: Amount
    line: int
    label: str
    is_hidden: bool


def card_price(card: Element, styles: Styles, title: str) -> Amount | None:
    """Return the price that the card asks. Of a range, or a sale's two prices, it is the lower."""
    found = list(_asked_amounts(card, styles, title))
    found = [one for one in found if not one.is_hidden] or found
    if not found:
        return None
    first = found[0]
    # Only a style sheet may strike out the higher of two neighbours.
    rivals = (
        one.amount
        for one in found
        if one.line <= first.line + 1
        and (one is first or len(one.label.split()) < 3 or _TODAY.search(one.label))
        and one.amount.currency == first.amount.currency
        and 5 * one.amount.value > first.amount.value
    )
    return min(rivals, key=lambda amount: amount.value)


def _asked_amounts(card: Element, styles: Styles, title: str) -> Iterator[_Shown]:
    label = ""
    for number, pieces in enumerate(_lines(card)):
        text = _spelled_out(pieces)
        # A title may name an amount too, as a gift card's does.
        start = text.index(title) + len(title) if len(title) > 3 and title in text else 0
        found = [one for one in _amounts_in(text, pieces) if one.start >= start]
        for index, amount in enumerate(found):
            is_last = amount is found[-1]
            before = text[found[index - 1].end if index else start : amount.start]
            after = text[amount.end : None if is_last else found[index + 1].start].strip()
            holders = _holders(pieces, text[: amount.start], card)
            if amount.value > 0 and not (
                _is_worded_otherwise(before.strip() or ("" if index else label), after, is_last)
                or _is_marked_otherwise(holders, styles)
            ):
                yield _Shown(amount, number, before.strip(), any(map(styles.hides, holders)))
        label = text if text.endswith(":") else ""


def _amounts_in(text: str, pieces: list[_Piece]) -> list[Amount]:
    """Return the amounts with a sign, or a bare number that stands alone as a price."""
    if len(text) > _LONGEST_LINE or not any(map(str.isdigit, text)):
        return []
    is_named = "price" in pieces[0].holder.get("class", "").lower()
    found = amounts(text, dot_groups=True, doubtful_signs=is_named)
    is_bare = is_named and len(found) == 1 and found[0].end - found[0].start == len(text)
    return [one for one in found if one.currency or (is_bare and len(one.fraction) == 2)]


def _is_worded_otherwise(before: str, after: str, is_last: bool) -> bool:
    before = before[-_LONGEST_LABEL:]
    if before.endswith(("+", "−")):
        return True
    if not _TODAY.search(before[-15:]) and any(w.search(before) for w in (_FORMER, _OTHER, _USED)):
        return True
    # Words between two amounts belong to the second.
    is_saving = after.lower().startswith(("sav", "spar"))
    is_qualified = _CONDITIONAL.opens(after) or (_OTHER.opens(after) and not is_saving)
    return bool(_PER_UNIT.match(after) or (is_last and is_qualified))


def _is_marked_otherwise(holders: list[Element], styles: Styles) -> bool:
    for holder in holders[:4]:
        if styles.strikes(holder) or holder.get("data-a-strike"):
            return True
        names = holder.get("class", "").lower()
        # On the box around both of a sale's prices, such a name only says that there is a sale.
        if (_FORMER_NAME.search(names) or _OTHER_NAME.search(names)) and _has_one_amount(holder):
            return True
    return False


def _has_one_amount(element: Element) -> bool:
    lines = (amounts(_spelled_out(pieces), dot_groups=True) for pieces in _lines(element))
    return len({one.value for line in lines for one in line if one.currency}) <= 1


def _holders(pieces: list[_Piece], before: str, card: Element) -> list[Element]:
    """Return the elements within the card around the first digit after the text `before`."""
    digits = sum(map(str.isdigit, before))
    totals = accumulate(sum(map(str.isdigit, piece.text)) for piece in pieces)
    holder = next((p for p, n in zip(pieces, totals, strict=True) if n > digits), pieces[-1]).holder
    around = [holder, *holder.iterancestors()]
    return around[: around.index(card)]


def _spelled_out(pieces: list[_Piece]) -> str:
    text = with_decimal_points(" ".join(SEAM.join(piece.text for piece in pieces).split()))
    return " ".join(_SPLIT_POINT.sub(r"\1", text).replace(SEAM, " ").split())


def _lines(card: Element) -> list[list[_Piece]]:
    """Return the card's text as a reader's lines."""
    lines: list[list[_Piece]] = [[]]

    def add(text: str | None, holder: Element) -> None:
        if text and (lines[-1] or not text.isspace()):
            lines[-1].append(_Piece(text, holder))

    def read(element: Element, depth: int) -> None:
        add(element.text, element)
        for child in element:
            if isinstance(child.tag, str) and child.tag not in _UNREAD and depth < _DEEPEST:
                ends_line = child.tag not in _INLINE
                lines.extend([[]] if ends_line else [])
                read(child, depth + 1)
                lines.extend([[]] if ends_line else [])
            add(child.tail, element)

    read(card, 0)
    return [pieces for pieces in lines if pieces]
