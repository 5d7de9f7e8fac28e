"""What the codes of a line and a product prove, each within its scope."""

from __future__ import annotations

from typing import NamedTuple

from rapidfuzz import fuzz

from crawler.matching.conflicts.conflict import PACK_SIZE, Conflict
from crawler.matching.description import Description
from crawler.matching.index import codes_of
from crawler.matching.pair import Pair
from crawler.matching.vocabulary import Role
from crawler.text.codes import is_worldwide, to_isbn13

BY_BARCODE, BY_PART_NUMBER, IN_DOUBT = 1.0, 0.99, 0.5
_SHORTEST_PART_NUMBER = 3
_ALIKE_LETTERS = 60


class Ruling(NamedTuple):
    """What a rule says of a pair. Its confidence is set by the rule, and not measured."""

    confidence: float
    reason: str
    is_doubtful: bool = False


def by_codes(pair: Pair, conflicts: list[Conflict]) -> Ruling | None:
    """Return what the codes prove, each within its scope, or None if the words must decide."""
    item, product = (side.name.source for side in pair.sides)
    if barcode_of(item) and barcode_of(product):
        if item.gtin != product.gtin:
            return Ruling(0, str(Conflict("barcode", item.gtin, product.gtin)))
        return _by_barcode(pair, conflicts)
    shares_code = not set(codes_of(item)).isdisjoint(codes_of(product))
    if not item.name:
        return Ruling(BY_BARCODE, "the same code") if shares_code else Ruling(0, "no code agrees")
    if _has_same_part_number(pair):
        if conflicts:
            return Ruling(IN_DOUBT, f"the same part number, but {conflicts[0]}", is_doubtful=True)
        return Ruling(BY_PART_NUMBER, "the same maker and part number")
    if not product.name:
        doubt = Ruling(IN_DOUBT, "the same code, but the product has no title", is_doubtful=True)
        return doubt if shares_code else Ruling(0, "no code agrees")
    return None


def barcode_of(description: Description) -> str:
    """Return its GTIN, unless that is one that each shop may give to a product of its own."""
    return description.gtin if description.gtin and is_worldwide(description.gtin) else ""


def _by_barcode(pair: Pair, conflicts: list[Conflict]) -> Ruling:
    if _have_nothing_in_common(pair):
        return Ruling(IN_DOUBT, "the same barcode, but the titles disagree", is_doubtful=True)
    if to_isbn13(pair.mine.name.source.gtin):  # A number or a colour in a book's title is no size.
        return Ruling(BY_BARCODE, "the same ISBN")
    pack = next((one for one in conflicts if one.name == PACK_SIZE), None)
    # A multipack's title may give the volume or weight of the whole.
    excused = ("volume", "weight") if pack else ()
    if veto := next((one for one in conflicts if one.rules_out and one.name not in excused), None):
        return Ruling(IN_DOUBT, f"the same barcode, but {veto}", is_doubtful=True)
    return Ruling(BY_BARCODE, f"the same barcode, but {pack}" if pack else "the same barcode")


def _have_nothing_in_common(pair: Pair) -> bool:
    """Return whether the titles share nothing. Two scripts, or a bare code, cannot be compared."""
    words = [
        " ".join(term.text for term in side.name.terms if term.role is not Role.CODE)
        for side in pair.sides
    ]
    if not all(words) or len({max(text) < "\u0250" for text in words}) > 1:
        return False
    shared = [
        term
        for side in pair.sides
        for term in side.shared
        if term.role not in (Role.COLOUR, Role.DESCRIPTIVE)
    ]
    return not shared and fuzz.partial_ratio(*words) < _ALIKE_LETTERS


def _has_same_part_number(pair: Pair) -> bool:
    """Return whether one side's part number is a code of the other, and the maker is the same."""
    for side in pair.sides:
        mpn, other = side.name.mpn, side.other
        if len(mpn) < _SHORTEST_PART_NUMBER or mpn.isalpha():
            continue
        is_in_title = pair.shared_code and pair.shared_code.text == mpn and not other.mpn
        if other.labels.has_word(mpn) or is_in_title:
            return pair.has_same_brand or _starts_with_shared_word(pair)
    return False


def _starts_with_shared_word(pair: Pair) -> bool:
    """Return whether one title's first word, usually the maker, is in the other."""
    firsts = [(side, side.name.terms[0]) for side in pair.sides if side.name.terms]
    return any(term.role is Role.WORD and term not in side.missing for side, term in firsts)
