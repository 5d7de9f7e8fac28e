"""Another model of the same product: by its number, its code, its year or its edition."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice, product
from string import ascii_lowercase

from rapidfuzz.distance import Indel

from crawler.matching.conflicts.conflict import Conflict, joined, written
from crawler.matching.names import Term, compact
from crawler.matching.pair import Found, Pair, Side
from crawler.matching.vocabulary import Role

_ALIKE_CODES = 0.6
_LONGEST_PREFIX = 4
_SIGN = re.compile("[-/.]")
_DIGITS = re.compile(r"\d+")
# Editions that share their model number with the plain product.
_OF_ONE_MODEL = ("kit", "bare", "copy")


def model_conflicts(pair: Pair) -> Iterator[Conflict]:
    mine, theirs = (side.name.years for side in pair.sides)
    if mine and theirs and not mine & theirs:
        yield Conflict("year", joined(sorted(mine)), joined(sorted(theirs)))
    if not pair.has_long_code:
        yield from islice(chain(_codes(pair), _lettered_numbers(pair)), 1)
        yield from _numbers(pair)
        yield from _figures(pair)
    yield from _prefixes(pair)
    yield from _editions(pair)


def _codes(pair: Pair) -> Iterator[Conflict]:
    """Find two codes of one series."""
    for one, other in product(*map(_unshared_codes, pair.sides)):
        is_alike = Indel.normalized_similarity(one.text, other.text) >= _ALIKE_CODES
        if is_alike and not _is_longer_form(pair, one, other):
            has_other_digits = _DIGITS.findall(one.text) != _DIGITS.findall(other.text)
            is_sure = has_other_digits and not pair.parts_found
            yield Conflict("model", one.written.upper(), other.written.upper(), is_sure)


def _unshared_codes(side: Side) -> list[Term]:
    unshared = (code for code, found in side.codes.items() if found < Found.BUT_FOR_COLOUR)
    return [code for code in unshared if not code.after]


def _is_longer_form(pair: Pair, one: Term, other: Term) -> bool:
    """Return True for "AV2329" and "2329", or "S2ZW/XAA" and "S2ZW", but not "M50X" and "M50"."""
    shorter, longer = sorted((one, other), key=lambda code: len(code.text))
    if longer.text.endswith(shorter.text) and shorter.text in pair.parts_found:
        return True
    # After a sign comes a code for the market or the packaging.
    heads = (longer.written[: sign.start()] for sign in _SIGN.finditer(longer.written))
    return shorter.text in map(compact, heads)


def _lettered_numbers(pair: Pair) -> Iterator[Conflict]:
    """Find "400-R" against "400"."""
    for side in pair.sides:
        for code in _unshared_codes(side):
            number = code.text.rstrip(ascii_lowercase)
            if number != code.text and number.isdigit() and number in side.other.keys:
                yield Conflict("model", *side.in_order(code.written.upper(), number))


def _numbers(pair: Pair) -> Iterator[Conflict]:
    """Find numbers that differ. After the same word, as in "Talon 22", they rule the pair out."""
    mine, theirs = (side.lacking_own(Role.NUMBER) for side in pair.sides)
    my_words = {pair.mine.key_before(term) for term in mine}
    is_sure = any(pair.theirs.key_before(term) in my_words - {""} for term in theirs)
    if is_sure or (mine and theirs and not pair.shared_code):
        yield Conflict("model", written(mine), written(theirs), rules_out=is_sure)


def _figures(pair: Pair) -> Iterator[Conflict]:
    """Find figures of one form that differ, as "f/1.4" and "f/1.8" do."""
    for one, other in product(*(side.lacking_own(Role.FIGURE) for side in pair.sides)):
        if _DIGITS.sub("0", one.text) == _DIGITS.sub("0", other.text):
            yield Conflict("specification", one.written, other.written)
            return


def _prefixes(pair: Pair) -> Iterator[Conflict]:
    """Find "GSR 12V-15" against "GSB 12V-15"."""
    if code := pair.shared_code:
        mine, theirs = (_unshared_prefix(side, code.text) for side in pair.sides)
        if mine and theirs:
            yield Conflict("model", mine.upper(), theirs.upper())


def _unshared_prefix(side: Side, code: str) -> str:
    term = next((term for term in side.name.terms if term.text == code and term.is_attached), None)
    key = side.key_before(term) if term else ""
    is_missing = any(word.key == key for word in side.lacking(Role.WORD))
    return key if is_missing and len(key) <= _LONGEST_PREFIX else ""


def _editions(pair: Pair) -> Iterator[Conflict]:
    """Find "Deluxe" against the plain one."""
    mine, theirs = (
        [term for term in side.lacking_own(Role.EDITION) if _is_edition(pair, side, term)]
        for side in pair.sides
    )
    if mine or theirs:
        yield Conflict("edition", written(mine), written(theirs))


def _is_edition(pair: Pair, side: Side, term: Term) -> bool:
    """Return whether the word names an edition. Beside a shared model number it may not."""
    code = pair.shared_code
    if not code or (term.key in _OF_ONE_MODEL and not pair.has_long_code):
        return True
    if not any(one.unexplained for one in pair.sides) and not pair.has_long_code:
        return True
    before = side.key_before(term)
    return bool(before) and code.text.endswith(before) and term.text not in side.other.details
