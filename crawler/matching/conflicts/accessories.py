"""A case, a spare part or the like on one side, and what it is made for on the other."""

from __future__ import annotations

from collections.abc import Iterator

from crawler.matching.conflicts.conflict import ACCESSORY, Conflict, written
from crawler.matching.names import Term
from crawler.matching.pair import Pair, Side
from crawler.matching.vocabulary import Role

_TELLING = (Role.WORD, Role.CODE, Role.NUMBER)


def accessory_conflicts(pair: Pair) -> Iterator[Conflict]:
    for side, other in (pair.sides, pair.sides[::-1]):
        named = side.lacking_own(Role.ACCESSORY)
        if _is_made_for(side, other):
            what = [term for term in side.name.terms if not term.after][-3:]
            shown = f"{written(what)} for {written(_target(side)[:3])}".strip()
            yield Conflict(ACCESSORY, *side.in_order(shown, ""), rules_out=bool(named))
            return
        if named and _is_other_kind(pair, side, other):
            yield Conflict(ACCESSORY, *side.in_order(written(named), ""))
            return
    yield from _other_targets(pair)


def _target(side: Side) -> list[Term]:
    """Return the telling terms of what the side is made for."""
    return [one for one in side.name.terms if one.after is Role.MADE_FOR and one.role in _TELLING]


def _is_made_for(side: Side, other: Side) -> bool:
    """Return whether most of what the two share stands only in what the side is made for."""
    if not (target := "".join(term.text for term in _target(side))):
        return False
    shared = [term for term in other.shared if term.role in _TELLING and not term.after]
    own = "".join(term.text for term in side.name.terms if not term.after)
    in_own = [term for term in shared if term.text in own or term.text not in target]
    return 2 * len(in_own) <= len(shared) > 0 and all(one.role is not Role.CODE for one in in_own)


def _is_other_kind(pair: Pair, side: Side, other: Side) -> bool:
    if other.name.own(Role.ACCESSORY):
        return bool(other.lacking(Role.ACCESSORY)) and not pair.shared_code
    if not (code := pair.shared_code):
        return True
    # The code may be that of the thing it is for, unless it is labelled or set apart at the end.
    last = side.name.terms[-1]
    is_at_end = last.role is Role.CODE and not last.is_attached and last in side.shared
    return not (is_at_end or side.name.labels.has_word(code.text))


def _other_targets(pair: Pair) -> Iterator[Conflict]:
    """Find "for Canon" against "for Nikon"."""
    mine, theirs = map(_target, pair.sides)
    are_apart = set(mine) <= set(pair.mine.missing) and set(theirs) <= set(pair.theirs.missing)
    if mine and theirs and are_apart and not pair.has_long_code:
        yield Conflict("use", f"for {written(mine[:3])}", f"for {written(theirs[:3])}")
