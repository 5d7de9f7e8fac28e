"""The amounts that a page shows, each with the words around it and its element."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

from crawler.documents.lines import Line, Piece
from crawler.documents.page import Element
from crawler.subjects.products.evidence import facts, score_of
from crawler.subjects.products.view import View, names
from crawler.text.money import SEAM, with_decimal_points
from crawler.text.numbers import Amount, amounts
from crawler.text.phrases import Phrases

_PRICE = Phrases("prices", "price")
_RANGE = re.compile(r"[-–—~〜]|to|bis|à|a|tot")
_DIGIT = re.compile(r"\d")
_SPLIT_POINT = re.compile(r"(?<=\d)\0([.,]) ?\0?(?=\d)|(?<=\d)([.,])\0(?=\d)")
PRICE_NAME = re.compile(r"price|preis|prix|precio|prezzo|prijs|preco|\bcena|\bpris\b|\bcost\b")
# What rules an amount out as today's price, whatever else speaks for it.
DISOWNING = frozenset(
    {"struck out", "undercut", "named as another price", "worded as another price", "used"}
    | {"in a card"}
)
_LONGEST_LINE = 200
_LONGEST_LABEL = 45


@dataclass
class ShownAmount:
    value: Decimal
    sign: str
    text: str
    position: int
    element: Element
    # The words between it and its neighbours, or its label on the line before.
    before: str
    after: str
    evidence: set[str] = field(default_factory=set)

    @property
    def is_disowned(self) -> bool:
        return not DISOWNING.isdisjoint(self.evidence)

    @property
    def score(self) -> float:
        return score_of("price", *self.evidence)


def amounts_in(view: View, position: int, line: Line) -> Iterator[ShownAmount]:
    if len(line.text) > _LONGEST_LINE or not _DIGIT.search(line.text):
        return
    text = _spelled_out(line.pieces)
    numbers = amounts(text, dot_groups=True)
    found = [number for number in numbers if number.currency]
    label = _label_of(view, position)
    if not found and len(text) <= _LONGEST_LABEL:
        found = _without_sure_sign(text, label, line)
    ranges = [
        amount
        for low, high in pairwise(found)
        if low.value < high.value and _RANGE.fullmatch(text[low.end : high.start].strip())
        for amount in (low, high)
    ]
    for index, amount in enumerate(found):
        before = text[found[index - 1].end if index else 0 : amount.start].strip()
        after = text[
            amount.end : found[index + 1].start if amount is not found[-1] else None
        ].strip()
        if 0 < abs(amount.value) < 10**9:
            # Words between two amounts belong to the second, unless they are glued to the first.
            is_last = amount is found[-1]
            yield ShownAmount(
                abs(amount.value),
                amount.currency,
                text[amount.start : amount.end],
                position,
                _owner(line.pieces, len(_DIGIT.findall(text, 0, amount.start))),
                (before or ("" if index else label)) + "-" * (amount.value < 0),
                after if is_last or after.startswith("/") else "",
                set(
                    facts({"no currency": not amount.currency, "a lowest price": amount in ranges})
                ),
            )


def _spelled_out(pieces: list[Piece]) -> str:
    text = " ".join(SEAM.join([piece.text for piece in pieces]).split())
    if len(pieces) == 1 and "€" not in text and "ent" not in text:
        return text
    text = _SPLIT_POINT.sub(lambda point: point[1] or point[2], with_decimal_points(text))
    return " ".join(text.replace(SEAM, " ").split())


def _without_sure_sign(text: str, label: str, line: Line) -> list[Amount]:
    """Bare numbers, and "R 250", are prices only where something else says so."""
    found = amounts(text, dot_groups=True, doubtful_signs=True)
    words = text
    for amount in reversed(found):
        words = words[: amount.start] + words[amount.end :]
    words = words.strip(" ,.-–:*")
    if words and not _PRICE.search(words):
        return []
    holders = {
        holder
        for piece in line.pieces
        for holder in (piece.element, line.block, line.block.getparent())
        if holder is not None
    }
    is_named = any(PRICE_NAME.search(names(holder)) for holder in holders)
    is_labelled = bool(words or _PRICE.search(label))
    return [
        amount
        for amount in found
        if "%" not in text
        and (
            amount.currency
            or is_labelled
            or (len(amount.fraction) == 2)
            or (is_named and amount.value > 9)
        )
    ]


def _owner(pieces: list[Piece], digits_before: int) -> Element:
    for piece in pieces:
        digits_before -= len(_DIGIT.findall(piece.text))
        if digits_before < 0:
            return piece.element
    return pieces[-1].element


def _label_of(view: View, position: int) -> str:
    """The line before, if it is likely to be this one's label."""
    above, line = view.lines[position - 1], view.lines[position]
    if not position or len(above.text) > _LONGEST_LABEL or view.offset(position) == 1:
        return ""
    is_cell = line.block.tag in ("dd", "td") and line.block.getprevious() is not None
    if is_cell or above.text.endswith((":", "：")):
        return above.text if not re.search(r"\d[.,]\d\d", above.text) else ""
    if _DIGIT.search(above.text):
        return ""
    # The two are a pair if their parent holds nothing else.
    parent = line.block.getparent()
    is_pair = (
        parent is not None
        and len(parent) == 2
        and above.block is parent[0]
        and parent.tag != "body"
    )
    return above.text if is_pair or "label" in names(above.block) else ""
