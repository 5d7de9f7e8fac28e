"""Why a pair is matched or doubtful, in words."""

from __future__ import annotations

from crawler.matching.conflicts.conflict import only_one_says
from crawler.matching.description import Description
from crawler.matching.pair import Pair, Side


def why_matched(pair: Pair) -> str:
    if code := pair.shared_code:
        return f"the same model number ({code.written.upper()})"
    return "the titles agree"


def with_condition(reason: str, pair: Pair) -> str:
    mine, theirs = (side.name.condition for side in pair.sides)
    return reason if mine == theirs else f"{reason}; the product is {theirs}"


def why_doubtful(pair: Pair) -> str:
    missing = ((_missing(side), side.is_line) for side in pair.sides)
    said = [only_one_says(words, is_mine=is_line) for words, is_line in missing if words]
    return ", and ".join(said) or "the titles agree, but say too little to be sure"


def why_tied(one: Description, other: Description) -> str:
    return f"two products fit equally well: {_label(one)}; {_label(other)}"


def _missing(side: Side) -> str:
    words = [term.written for term in side.missing]
    return " ".join((words + [one.written for one in side.missing_quantities])[:5])


def _label(product: Description) -> str:
    facts = ", ".join(filter(None, (product.publisher, product.year, product.gtin or product.mpn)))
    return f"{product.name} ({facts})" if facts else product.name or product.sku
