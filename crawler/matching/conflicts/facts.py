"""Facts that both sides state, and state differently. `conflicts_of` gathers every kind."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from crawler.matching.conflicts.accessories import accessory_conflicts
from crawler.matching.conflicts.conflict import PACK_SIZE, SIZE, Conflict, joined, written
from crawler.matching.conflicts.models import model_conflicts
from crawler.matching.conflicts.omissions import omissions
from crawler.matching.measures import Size
from crawler.matching.names import Term
from crawler.matching.pair import Pair, Side
from crawler.matching.vocabulary import Role

_YOUNG = {"children", "boys", "girls"}
_SMALLEST_EU_SIZE = 30


def conflicts_of(pair: Pair) -> list[Conflict]:
    """Return the conflicts, those that rule the pair out first."""
    checks = (_quantities, _colours, _audiences, model_conflicts, _variants, _packs, _brands)
    found = [conflict for check in checks for conflict in check(pair)]
    if pair.shared_code:  # It may be one shop's mistake.
        found = [conflict._replace(rules_out=False) for conflict in found]
    found = [*_sizes(pair), *found, *accessory_conflicts(pair)]
    if not pair.shared_code:
        found += omissions(pair)
    return sorted(found, key=lambda conflict: not conflict.rules_out)


def _sizes(pair: Pair) -> Iterator[Conflict]:
    """Find sizes that differ. UK 9 against EU 43 may be one size, and so only leaves a doubt."""
    mine, theirs = (side.name.sizes for side in pair.sides)
    if not (mine and theirs):
        return
    pairs = list(product(mine, theirs))
    comparable = [both for both in pairs if _system(both[0]) == _system(both[1])]
    unlabelled = [(one, other) for one, other in pairs if not (one.system and other.system)]
    if not any(one.value == other.value for one, other in comparable or unlabelled):
        yield Conflict(SIZE, joined(mine), joined(theirs), rules_out=bool(comparable))
    elif _differ_in_second_size(mine, theirs):
        yield Conflict(SIZE, joined(mine), joined(theirs))


def _differ_in_second_size(mine: list[Size], theirs: list[Size]) -> bool:
    one, other = ({size.value for size in sizes} for sizes in (mine, theirs))
    return bool(one - other and other - one)


def _system(size: Size) -> str:
    is_european = size.value[:2].isdecimal() and int(size.value[:2]) >= _SMALLEST_EU_SIZE
    return size.system or ("eu" if is_european else "")


def _quantities(pair: Pair) -> Iterator[Conflict]:
    for one, other in product(*(side.missing_quantities for side in pair.sides)):
        if shared := one.measures & other.measures:
            yield Conflict(min(shared), one.written, other.written, rules_out=True)
            return


def _colours(pair: Pair) -> Iterator[Conflict]:
    mine, theirs = (side.lacking(Role.COLOUR) for side in pair.sides)
    if mine and theirs:
        yield Conflict("colour", written(mine), written(theirs), rules_out=True)
    elif mine or theirs:  # The other's colour may be found only because it is in the brand too.
        mine, theirs = (side.name.colours for side in pair.sides)
        if mine and theirs and not {one.key for one in mine} & {one.key for one in theirs}:
            yield Conflict("colour", written(mine), written(theirs))


def _audiences(pair: Pair) -> Iterator[Conflict]:
    mine, theirs = (side.name.own(Role.AUDIENCE) for side in pair.sides)
    one, other = ({term.key for term in terms} for terms in (mine, theirs))
    if one and other and not one & other:
        are_young = one | other <= _YOUNG
        yield Conflict("wearer", written(mine), written(theirs), rules_out=not are_young)


def _variants(pair: Pair) -> Iterator[Conflict]:
    """Find "Moss" against "Rust". All the variants of a product may share its model number."""
    if pair.shared_code:
        mine, theirs = map(_variant_words, pair.sides)
        if mine and theirs:
            yield Conflict("variant", written(mine), written(theirs))


def _variant_words(side: Side) -> list[Term]:
    """Return the words that the other side lacks, from the variant's name or the title's end."""
    words = side.lacking(Role.WORD, Role.COLOUR, Role.EDITION)
    if side.name.variant:
        return [term for term in words if term.text in side.name.variant]
    return [term for term in words if term in side.name.terms[-1:] and not term.is_attached]


def _packs(pair: Pair) -> Iterator[Conflict]:
    mine, theirs = (side.name.pack_size for side in pair.sides)
    if mine != theirs:
        yield Conflict(PACK_SIZE, str(mine), str(theirs))


def _brands(pair: Pair) -> Iterator[Conflict]:
    if all(side.name.brand for side in pair.sides) and not pair.has_same_brand:
        yield Conflict("brand", pair.mine.name.source.brand, pair.theirs.name.source.brand)
