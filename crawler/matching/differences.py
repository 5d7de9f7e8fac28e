"""How two descriptions differ, for a person who must decide whether they are one thing."""

from __future__ import annotations

import re
from typing import NamedTuple

from crawler.matching.description import Description
from crawler.text.keys import fold


class TitlePart(NamedTuple):
    text: str
    differs: bool  # The other side lacks it.


class FactDifference(NamedTuple):
    name: str  # as "colour" or "barcode"
    mine: str  # empty if this side does not say
    theirs: str


class Differences(NamedTuple):
    """The parts of each side, joined with nothing between them, give its `name`."""

    mine: list[TitlePart]
    theirs: list[TitlePart]
    facts: list[FactDifference]


def differences(item: Description, product: Description) -> Differences:
    facts = [
        FactDifference(name, mine, theirs)
        for name, mine, theirs in (("barcode", item.gtin, product.gtin),)
        if mine and theirs and mine != theirs
    ]
    return Differences(_parts(item, product), _parts(product, item), facts)


def _parts(one: Description, other: Description) -> list[TitlePart]:
    known = set(fold(other.name).split())
    parts = filter(None, re.split(r"(\s+)", one.name))
    return [TitlePart(part, not known.issuperset(fold(part).split())) for part in parts]
