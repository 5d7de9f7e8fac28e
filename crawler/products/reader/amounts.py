"""The amounts that a page shows, each with the words around it and its element."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby, islice, pairwise

from crawler.documents.lines import Line, Piece
from crawler.documents.page import Element, text_of
from crawler.products.reader.evidence import facts
from crawler.products.reader.view import TextView
from crawler.text.currencies import SIGN
from crawler.text.money import HIGHEST_PRICE, SEAM, with_decimal_points
from crawler.text.numbers import Amount, amounts
from crawler.text.phrases import Phrases

_PRICE = Phrases("prices", "price")
_REDUCTION = Phrases("prices", "today", "former")
_QUALIFIER = Phrases("prices", "condition_of_sale", "before_tax", "off")
_CAPTION = Phrases(
    "prices", "price", "packs.used", "packs.refurbished", "packs.first_grade", "packs.new"
)
_TO = Phrases("prices", "to")
_PRICE_NAME = Phrases("price_names", "price")
_FRAGMENT = re.compile(rf"[\d.,]+-?|{SIGN}")
_SIGN = re.compile(SIGN)
_LONG_WORD = re.compile(r"[^\W\d]{4}")
_DIGIT = re.compile(r"\d")
_WHOLE_NUMBER = re.compile(r"(?<![\d.,])\d+(?![.,]?\d)")
_CENTS_NAME = re.compile(r"cent(?!er|re)|decimal|fraction|sup")
_HAS_CENTS = re.compile(r"\d[.,]\d\d")
# What rules an amount out as today's price, whatever else speaks for it.
RULING_OUT = frozenset(
    {"struck out", "undercut", "named as another price", "worded as another price", "used"}
    | {"in a card", "one of a grid"}
)
_SUPPORT = frozenset(
    {"named in markup", "labelled", "today's", "the chosen option"}
    | {"first after the title", "near the title", "beside the buy button"}
)
_DOUBTS = frozenset(
    {"in a sentence", "a link", "hidden", "a lowest price", "has strings attached", "far away"}
    | {"one of several", "not the chosen option", "a range's top"}
)
_LONGEST_LINE = 200
_LONGEST_LABEL = 45
_MOST_COLUMNS = 12
_MOST_WORDS = 4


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
    def score(self) -> int:
        """A count of the evidence for it, less the doubts. Below 0, it is unlikely to be the price.

        Further evidence rests on this count. It uses no weights, so a new fit changes no evidence.
        """
        if self.is_ruled_out:
            return -len(_DOUBTS)
        return len(self.evidence & _SUPPORT) - 2 * len(self.evidence & _DOUBTS)


def likeliest_price(shown: Iterable[ShownAmount]) -> ShownAmount | None:
    return max((one for one in shown if one.score > 0), key=lambda one: one.score, default=None)


def amounts_in(view: TextView, position: int, line: Line) -> Iterator[ShownAmount]:
    if len(line.text) > _LONGEST_LINE or not _DIGIT.search(line.text):
        return
    pieces = _without_echoes(line.pieces, view)
    text = _spelled_out(pieces)
    found, label = _possible_prices(view, position, line, text)
    if not found:
        return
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
                _owner(pieces, len(_DIGIT.findall(text, 0, amount.start))),
                f"{before}-" if amount.value < 0 else before,
                after,
                {*facts({"no currency": not amount.currency}), *filter(None, [ranges.get(amount)])},
            )


def _possible_prices(
    view: TextView, position: int, line: Line, text: str
) -> tuple[list[Amount], str]:
    """Return the numbers in a line's text that may be prices, and the line's label."""
    signed = _signed_amounts(text) if _SIGN.search(text) else []
    if not (found := signed or _bare_numbers(text)):
        return [], ""
    label = _label_of(view, position)
    if signed or _PRICE.search(text) or _PRICE.search(label):
        return found, label
    return _likely_prices(found, label, line, view), label


def _range_ends(found: list[Amount], text: str) -> dict[Amount, str]:
    ends: dict[Amount, str] = {}
    for low, high in pairwise(found):
        if _is_range(low, high, text):
            ends |= {low: "a range's foot", high: "a range's top"}
    return ends


def _is_range(low: Amount, high: Amount, text: str) -> bool:
    between = text[low.end : high.start].strip()
    is_joined = between in ("-", "–", "—", "~", "〜") or _TO.is_all_of(between)
    return is_joined and low.value < high.value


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
    """Return the words before and after each amount. Those between two usually label the second."""
    edges = [0, *(edge for amount in found for edge in (amount.start, amount.end)), len(text)]
    gaps = [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    befores = gaps[:-1]
    afters = [gaps[-1] if amount is found[-1] else "" for amount in found]
    for at, gap in enumerate(gaps[1:-1]):
        if not gap.endswith(":") and (gap.startswith("/") or _QUALIFIER.opens(gap.lstrip("( "))):
            afters[at] = gap
            befores[at + 1] = _QUALIFIER.removed_from(gap).lstrip("(/ ")
            if gap[0] == "/":  # Only the unit is the first amount's: "/ea Buy 2 for".
                befores[at + 1] = " ".join(gap.lstrip("/ 0123456789").split()[1:])
    return list(zip(befores, afters, strict=True))


def _without_echoes(pieces: list[Piece], view: TextView) -> list[Piece]:
    """Drop a piece that repeats the whole number before it, as one for screen readers does."""
    if sum(bool(_DIGIT.search(piece.text)) for piece in pieces) < 2:
        return pieces
    kept, last = [], ""
    for piece in pieces:
        text = piece.text.strip()
        opening = _WHOLE_NUMBER.match(text)
        if opening and opening[0] == last and not _may_be_cents(piece, view):
            kept.append(piece._replace(text=piece.text.replace(last, "", 1)))
        else:
            kept.append(piece)
        if text:
            last = next(
                (one[0] for one in _WHOLE_NUMBER.finditer(text) if one.end() == len(text)), ""
            )
    return kept


def _may_be_cents(piece: Piece, view: TextView) -> bool:
    digits, element = piece.text.strip(" €"), piece.element
    is_marked = element.tag in ("sup", "small") or _CENTS_NAME.search(view.names(element))
    return digits == "99" or (len(digits) == 2 and bool(is_marked))


def _spelled_out(pieces: list[Piece]) -> str:
    text = with_decimal_points(" ".join(SEAM.join([piece.text for piece in pieces]).split()))
    return " ".join(text.replace(SEAM, " ").split())


def _bare_numbers(text: str) -> list[Amount]:
    """Return the numbers, or the "R 250", of a short line that has no words but "price"."""
    if len(text) > _LONGEST_LABEL or "%" in text:
        return []
    if _LONG_WORD.search(text) and not (_PRICE.search(text) or _REDUCTION.search(text)):
        return []
    found = amounts(text, dot_groups=True, doubtful_signs=True)
    if len(found) == 2 and _REDUCTION.is_all_of(text[found[0].end : found[1].start].strip()):
        return found  # "Was 799 now 549"
    words = text
    for amount in reversed(found):
        words = words[: amount.start] + words[amount.end :]
    words = words.strip(" ,.-–:*")
    is_worded = _PRICE.search(words) and len(words.split()) <= _MOST_WORDS
    return found if is_worded or not words else []


def _likely_prices(found: list[Amount], label: str, line: Line, view: TextView) -> list[Amount]:
    """Of numbers that no word calls a price, return those that their form or markup does."""
    is_named = _is_named_price(line, view)
    return [
        amount
        for amount in found
        if amount.currency
        or (len(amount.fraction) == 2 and (is_named or not label or _REDUCTION.search(label)))
        or (is_named and amount.value > 9)
    ]


def _is_named_price(line: Line, view: TextView) -> bool:
    holders = {line.block, line.block.getparent(), *(piece.element for piece in line.pieces)}
    return any(_PRICE_NAME.search(view.names(one)) for one in holders if one is not None)


def _owner(pieces: list[Piece], digits_before: int) -> Element:
    for piece in pieces:
        digits_before -= len(_DIGIT.findall(piece.text))
        if digits_before < 0:
            return piece.element
    return pieces[-1].element


def _label_of(view: TextView, position: int) -> str:
    """Return the line before, if it is likely to be this one's label."""
    above, line = view.lines[position - 1], view.lines[position]
    if not position or len(above.text) > _LONGEST_LABEL or view.follows_title(position):
        return ""
    is_cell = line.block.tag in ("dd", "td") and line.block.getprevious() is not None
    if (is_cell or above.text.endswith((":", "："))) and not _HAS_CENTS.search(above.text):
        return above.text
    if is_cell or line.block.tag == "td":
        return _column_head(line.block) or ("" if is_cell else _caption_of(view, above, line))
    return _caption_of(view, above, line)


def _column_head(cell: Element) -> str:
    """Return the head of a cell's column, in a table that has one row of values."""
    row = cell.getparent()
    table = next(cell.iterancestors("table"), None)
    rows = [] if table is None else list(islice(table.iter("tr"), 3))
    if row is None or rows[1:] != [row] or not 1 < len(row) == len(rows[0]) <= _MOST_COLUMNS:
        return ""
    head = text_of(rows[0][row.index(cell)])
    return head if len(head) <= _LONGEST_LABEL and not _HAS_CENTS.search(head) else ""


def _caption_of(view: TextView, above: Line, line: Line) -> str:
    if _DIGIT.search(above.text) or _QUALIFIER.opens(above.text):
        return ""
    is_label = _is_caption(above, line) or _are_a_pair(above, line)
    return above.text if is_label or "label" in view.names(above.block) else ""


def _is_caption(above: Line, line: Line) -> bool:
    is_beside = above.block is line.block.getprevious() and text_of(above.block) == above.text
    return is_beside and len(above.text.split()) <= 3 and bool(_CAPTION.search(above.text))


def _note_on(view: TextView, position: int) -> str:
    """Return the line after, if it says what it takes to get the amount."""
    line = view.lines[position]
    for below in view.lines[position + 1 : position + 2]:
        if len(below.text) <= _LONGEST_LABEL and not _HAS_CENTS.search(below.text):
            is_own = below.block is line.block.getparent() and len(below.block) <= 2
            if _QUALIFIER.opens(below.text) or (
                (is_own or _are_a_pair(line, below)) and _PRICE.search(below.text)
            ):
                return below.text
    return ""


def _are_a_pair(first: Line, second: Line) -> bool:
    """Return whether two lines' parent holds nothing else."""
    parent = second.block.getparent()
    return (
        parent is not None
        and parent.tag != "body"
        and len(parent) == 2
        and first.block is parent[0]
    )


def rejoined(lines: list[tuple[int, Line]]) -> Iterator[tuple[int, Line]]:
    """Yield the lines, with a price whose sign, units and cents are each a block as one line."""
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
