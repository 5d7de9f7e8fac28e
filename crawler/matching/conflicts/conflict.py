"""One way in which a line and a product differ."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from crawler.matching.names import Term

PACK_SIZE, SIZE, WORD, ACCESSORY = "pack size", "size", "word", "accessory"


class Conflict(NamedTuple):
    name: str  # as "colour"
    mine: str  # empty if this side does not say
    theirs: str
    rules_out: bool = False  # If not, a person should decide.

    def __str__(self) -> str:
        if self.mine and self.theirs:
            return f"the {self.name} differs (yours: {self.mine}, theirs: {self.theirs})"
        value = self.mine or self.theirs
        if self.name == ACCESSORY:
            return f"{'yours' if self.mine else 'theirs'} may be an accessory ({value})"
        if self.name == SIZE:
            return f"only {'yours' if self.mine else 'theirs'} names a size ({value})"
        return only_one_says(value, is_mine=bool(self.mine))


def only_one_says(words: str, *, is_mine: bool) -> str:
    return f'only {"your" if is_mine else "their"} title says "{words}"'


def written(terms: Iterable[Term]) -> str:
    return " ".join(term.written for term in terms)


def joined(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))
