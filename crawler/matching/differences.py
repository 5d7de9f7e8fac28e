"""How two descriptions differ, for a person who must decide whether they are one thing."""

from __future__ import annotations

import re
from typing import NamedTuple

from crawler.matching import books
from crawler.matching.conflicts.facts import conflicts_of
from crawler.matching.description import Description
from crawler.matching.names import PIECE, compact, parsed
from crawler.matching.pair import Pair, Side
from crawler.matching.vocabulary import plain
from crawler.text.titles import author_match

_PART = re.compile(r"\w+(?:[-.,'’]\w+)*|\W+")


class TitlePart(NamedTuple):
    text: str
    differs: bool  # The other side lacks it, in any spelling.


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
    pair = Pair(parsed(item), parsed(product))
    is_book = books.is_book(item)
    conflicts = books.edition_conflicts(item, product) if is_book else conflicts_of(pair)
    facts = [FactDifference(one.name, one.mine, one.theirs) for one in conflicts]
    stated = {
        "barcode": (item.gtin, product.gtin),
        "part number": (item.mpn, product.mpn),
        "condition": (pair.mine.name.condition, pair.theirs.name.condition),
    }
    for name, (mine, theirs) in stated.items():
        if mine and theirs and compact(mine) != compact(theirs):
            facts.append(FactDifference(name, mine, theirs))
    if is_book and product.authors:
        mine, theirs = item.authors[0], "; ".join(product.authors)
        if not author_match(mine, theirs):
            facts.append(FactDifference("author", mine, theirs))
    return Differences(_parts(pair.mine), _parts(pair.theirs), facts)


def _parts(side: Side) -> list[TitlePart]:
    name, other = side.name, side.other
    lacked = [term.written for term in side.missing]
    lacked += [quantity.written for quantity in side.missing_quantities]
    lacked += [size.written for size in name.sizes if size not in other.sizes]
    lacked += name.years - other.years
    if name.pack_size != other.pack_size:
        lacked.append(str(name.pack_size))
    pieces = {piece for text in lacked for piece in PIECE.findall(text)}
    return [
        TitlePart(part, _has_any(plain(part), pieces, side))
        for part in _PART.findall(name.source.name)
    ]


def _has_any(word: str, pieces: set[str], side: Side) -> bool:
    is_code_of_both = len(word) > 3 and side.other.spelling.has_word(compact(word))
    return not (is_code_of_both or pieces.isdisjoint(PIECE.findall(word)))
