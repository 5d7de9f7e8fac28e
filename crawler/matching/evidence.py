"""A pair as numbers, for the fitted weights. No number depends on a particular brand or product."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz
from rapidfuzz.distance import JaroWinkler

from crawler.matching.conflicts.conflict import Conflict
from crawler.matching.names import Term
from crawler.matching.pair import Found, Pair, Side
from crawler.matching.vocabulary import Role

Rarity = Callable[[str], float]

_ROLE_WEIGHTS = {Role.CODE: 1.5, Role.KIND: 0.5, Role.COLOUR: 0.5, Role.DESCRIPTIVE: 0.15}
_USUAL_PRICE_RATIO = 1.25  # stands in for a price that is not known
_LONGEST_CODE = 12


def evidence_of(pair: Pair, conflicts: Sequence[Conflict], rarity: Rarity) -> dict[str, float]:
    """Return the evidence by name. More of any is more reason to match, so faults are negative."""
    mine, theirs = (_side_evidence(side, rarity) for side in pair.sides)
    texts = [side.name.sorted_text for side in pair.sides]
    evidence = _code_evidence(pair, rarity)
    for name, value in mine.items():
        other = theirs[name]
        evidence[f"line_{name}"], evidence[f"product_{name}"] = value, other
        evidence[f"both_{name}"], evidence[f"either_{name}"] = sorted((value, other))
    return evidence | {
        "same_letters": fuzz.ratio(*texts) / 100,
        "same_words": pair.has_same_words and not conflicts,
        "same_brand": pair.has_same_brand,
        "same_quantities": len(pair.mine.name.quantities) - len(pair.mine.missing_quantities),
        "same_price": -math.log(pair.price_ratio or _USUAL_PRICE_RATIO),
        "vetoes": -sum(conflict.rules_out for conflict in conflicts),
        "conflicts": -len(conflicts),
        "contradictions": -sum(bool(one.mine and one.theirs) for one in conflicts),
    }


def _side_evidence(side: Side, rarity: Rarity) -> dict[str, float]:
    terms, missing = side.name.terms, set(side.missing)
    weights = {term: _weight(term, rarity) for term in terms}
    total = sum(weights.values())
    lost = sum(weights[term] for term in side.missing)
    in_details = sum(weights[term] for term in side.missing if side.is_in_details(term.written))
    found_at = [place for place, term in enumerate(terms) if term not in missing] or [0]
    words = [term for term in side.unexplained if term.role is Role.WORD]
    inside = terms[found_at[0] : found_at[-1]]
    return {
        "share_found": 1 - lost / total if total else 0,
        "share_explained": 1 - (lost - in_details) / total if total else 0,
        "weight_found": total - lost,
        "weight_missing": -lost,
        "first_found": bool(terms) and terms[0] not in missing,
        "words_missing": -sum(weights[term] for term in words),
        "words_missing_inside": -sum(term in inside for term in words),
        "codes_missing": -len(side.lone_codes),
        "numbers_missing": -len(side.lacking(Role.NUMBER)),
        "figures_missing": -len(side.lacking(Role.FIGURE)),
        "editions_missing": -len(side.lacking(Role.EDITION, Role.ACCESSORY)),
        "colours_missing": -len(side.lacking(Role.COLOUR)),
        "quantities_missing": -len(side.missing_quantities),
    }


def _weight(term: Term, rarity: Rarity) -> float:
    weight = _ROLE_WEIGHTS.get(term.role, 1) * (0.2 + rarity(term.key))
    return weight / 2 if term.after else weight


def _code_evidence(pair: Pair, rarity: Rarity) -> dict[str, float]:
    """Measure the best model number that is found at least so well, by its length and rarity."""
    evidence, best = {}, 0.0
    for how in (Found.WHOLE, Found.BUT_FOR_COLOUR, Found.AS_PART, Found.IN_DESCRIPTION):
        for code in pair.codes_found(how):
            best = max(best, min(len(code.text), _LONGEST_CODE) * rarity(code.key))
        evidence[f"code_{how.name.lower()}"] = best
    nearness = (
        JaroWinkler.similarity(one.text, other.text)
        for one in pair.mine.codes
        for other in pair.theirs.codes
    )
    described = [side.name.described_codes for side in pair.sides]
    shared = pair.mine.shared
    return evidence | {
        "codes_in_both_descriptions": len(described[0] & described[1]),
        "code_nearness": max(nearness, default=0),
        "rarest_word": max(
            (rarity(term.key) * min(len(term.text), 6) for term in shared), default=0
        ),
    }
