"""The amounts that a page shows, each with the words around it and its element."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby, pairwise

from crawler.documents.lines import Line, Piece
from crawler.documents.page import Element, text_of
from crawler.products.reader.evidence import facts, score_of
from crawler.products.reader.view import TextView
from crawler.text.currencies import SIGN
from crawler.text.money import HIGHEST_PRICE, SEAM, with_decimal_points
from crawler.text.numbers import Amount, amounts
from crawler.text.phrases import Phrases

_PRICE = Phrases("prices", "price")
_QUALIFIER = Phrases("prices", "condition_of_sale", "before_tax")
_CAPTION = Phrases(
    "prices", "price", "packs.used", "packs.refurbished", "packs.first_grade", "packs.new"
)
_FRAGMENT = re.compile(rf"[\d.,]+-?|{SIGN}")
_RANGE = re.compile(r"[-–—~〜]|to|bis|à|a|tot")
_DIGIT = re.compile(r"\d")
_SPLIT_POINT = re.compile(r"(?<=\d)\0([.,]) ?\0?(?=\d)|(?<=\d)([.,])\0(?=\d)")
PRICE_NAME = re.compile(r"price|preis|prix|precio|prezzo|prijs|preco|\bcena|\bpris\b|\bcost\b")
# What rules an amount out as today's price, whatever else speaks for it.
RULING_OUT = frozenset(
    {"struck out", "undercut", "named as another price", "worded as another price", "used"}
    | {"in a card", "one of a grid"}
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
    def is_ruled_out(self) -> bool:
        return not RULING_OUT.isdisjoint(self.evidence)

    @property
    def is_other_products(self) -> bool:
        return "in a card" in self.evidence or "one of a grid" in self.evidence

    @property
    def score(self) -> float:
        return score_of("price", *self.evidence)


def amounts_in(view: TextView, position: int, line: Line) -> Iterator[ShownAmount]:
    if len(line.text) > _LONGEST_LINE or not _DIGIT.search(line.text):
        return
    text = _spelled_out(line.pieces)
    found = _signed_amounts(text)
    if not found and len(text) > _LONGEST_LABEL:
        return
    label = _label_of(view, position)
    found = found or _without_sure_sign(text, label, line, view)
    ranges = _range_ends(found, text)
    for amount, (before, after) in zip(found, _words_around(found, text), strict=True):
        if amount is found[0]:
            before = before or label
        if amount is found[-1]:
            after = after or _note_on(view, position)
        if 0 < abs(amount.value) < HIGHEST_PRICE:
            yield ShownAmount(
                abs(amount.value),
                amount.currency,
                text[amount.start : amount.end],
                position,
                _owner(line.pieces, len(_DIGIT.findall(text, 0, amount.start))),
                f"{before}-" if amount.value < 0 else before,
                after,
                {*facts({"no currency": not amount.currency}), *filter(None, [ranges.get(amount)])},
            )


def _range_ends(found: list[Amount], text: str) -> dict[Amount, str]:
    ends: dict[Amount, str] = {}
    for low, high in pairwise(found):
        if _is_range(low, high, text):
            ends |= {low: "a range's foot", high: "a range's top"}
    return ends


def _is_range(low: Amount, high: Amount, text: str) -> bool:
    return low.value < high.value and bool(_RANGE.fullmatch(text[low.end : high.start].strip()))


def _signed_amounts(text: str) -> list[Amount]:
    """Return the amounts with a sign. The two ends of "10,50 – 20,50 €" have one between them."""
    numbers = amounts(text, dot_groups=True)
    for at, (low, high) in enumerate(pairwise(numbers)):
        if (
            _is_range(low, high, text)
            and high.currency
            and not low.currency
            and len(low.fraction) == len(high.fraction)
            and text[high.start].isdigit()
        ):
            numbers[at] = low._replace(currency=high.currency)
    return [number for number in numbers if number.currency]


def _words_around(found: list[Amount], text: str) -> list[tuple[str, str]]:
    """Words between two amounts are the second's label, unless they qualify the first."""
    edges = [0, *(edge for amount in found for edge in (amount.start, amount.end)), len(text)]
    gaps = [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    befores = gaps[:-1]
    afters = [gaps[-1] if amount is found[-1] else "" for amount in found]
    for at, gap in enumerate(gaps[1:-1]):
        if not gap.endswith(":") and (gap.startswith("/") or _QUALIFIER.opens(gap.lstrip("( "))):
            afters[at] = gap
            befores[at + 1] = _QUALIFIER.removed_from(gap).lstrip("(/ ") if gap[0] != "/" else ""
    return list(zip(befores, afters, strict=True))


def _spelled_out(pieces: list[Piece]) -> str:
    text = " ".join(SEAM.join([piece.text for piece in pieces]).split())
    if len(pieces) == 1 and "€" not in text and "ent" not in text:
        return text
    text = _SPLIT_POINT.sub(lambda point: point[1] or point[2], with_decimal_points(text))
    return " ".join(text.replace(SEAM, " ").split())


def _without_sure_sign(text: str, label: str, line: Line, view: TextView) -> list[Amount]:
    """Bare numbers, and "R 250", are prices only where something else says so."""
    found = amounts(text, dot_groups=True, doubtful_signs=True)
    words = text
    for amount in reversed(found):
        words = words[: amount.start] + words[amount.end :]
    words = words.strip(" ,.-–:*")
    if "%" in text or (words and not _PRICE.search(words)):
        return []
    if words or _PRICE.search(label):
        return found
    is_named = _is_named_price(line, view)
    return [
        amount
        for amount in found
        if amount.currency or len(amount.fraction) == 2 or (is_named and amount.value > 9)
    ]


def _is_named_price(line: Line, view: TextView) -> bool:
    holders = {line.block, line.block.getparent(), *(piece.element for piece in line.pieces)}
    return any(PRICE_NAME.search(view.names(one)) for one in holders if one is not None)


def _owner(pieces: list[Piece], digits_before: int) -> Element:
    for piece in pieces:
        digits_before -= len(_DIGIT.findall(piece.text))
        if digits_before < 0:
            return piece.element
    return pieces[-1].element


def _label_of(view: TextView, position: int) -> str:
    """The line before, if it is likely to be this one's label."""
    above, line = view.lines[position - 1], view.lines[position]
    if not position or len(above.text) > _LONGEST_LABEL or view.follows_title(position):
        return ""
    is_cell = line.block.tag in ("dd", "td") and line.block.getprevious() is not None
    if is_cell or above.text.endswith((":", "：")):
        return above.text if not re.search(r"\d[.,]\d\d", above.text) else ""
    if _DIGIT.search(above.text) or _QUALIFIER.opens(above.text):
        return ""
    is_label = _is_caption(above, line) or _are_a_pair(above, line)
    return above.text if is_label or "label" in view.names(above.block) else ""


def _is_caption(above: Line, line: Line) -> bool:
    is_beside = above.block is line.block.getprevious() and text_of(above.block) == above.text
    return is_beside and len(above.text.split()) <= 3 and bool(_CAPTION.search(above.text))


def _note_on(view: TextView, position: int) -> str:
    """The line after, if it says what it takes to get the amount."""
    line = view.lines[position]
    for below in view.lines[position + 1 : position + 2]:
        if len(below.text) <= _LONGEST_LABEL and not re.search(r"\d[.,]\d\d", below.text):
            is_own = below.block is line.block.getparent() and len(below.block) <= 2
            if _QUALIFIER.opens(below.text) or (
                (is_own or _are_a_pair(line, below)) and _PRICE.search(below.text)
            ):
                return below.text
    return ""


def _are_a_pair(first: Line, second: Line) -> bool:
    """Whether two lines' parent holds nothing else."""
    parent = second.block.getparent()
    return (
        parent is not None
        and parent.tag != "body"
        and len(parent) == 2
        and first.block is parent[0]
    )


def rejoined(lines: list[tuple[int, Line]]) -> Iterator[tuple[int, Line]]:
    """The lines, with a price whose sign, units and cents are each a block as one line."""
    for holder, run in groupby(lines, lambda pair: _holder_of_fragment(pair[1])):
        parts = list(run)
        texts = [line.text for _, line in parts]
        if holder is None or not 1 < len(parts) <= 4 or all(map(_DIGIT.search, texts)):
            yield from parts
        else:
            pieces = [piece for _, line in parts for piece in line.pieces]
            yield parts[0][0], Line(pieces, holder, "".join(texts))


def _holder_of_fragment(line: Line) -> Element | None:
    return (
        line.block.getparent() if len(line.text) <= 9 and _FRAGMENT.fullmatch(line.text) else None
    )
