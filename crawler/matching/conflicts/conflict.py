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
            return f"the {self.name} differs ({self.mine} against {self.theirs})"
        has, lacks = ("line", "product") if self.mine else ("product", "line")
        value = self.mine or self.theirs
        if self.name == WORD:
            return f'only the {has} says "{value}"'
        if self.name == ACCESSORY:
            return f"the {has} may be an accessory ({value})"
        return f"the {lacks} does not name the {has}'s {self.name} ({value})"


def written(terms: Iterable[Term]) -> str:
    return " ".join(term.written for term in terms)


def joined(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))
