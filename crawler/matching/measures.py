"""Quantities with units, and the sizes of clothes and shoes, in text that `plain` has spelled."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from crawler.matching.vocabulary import entries
from crawler.text.phrases import word_lists

_NUMBER = r"(?:(?:\d{1,3}[ -])?[1-9]\d?/(?:2|4|8|16)(?!\d)|\d{1,6}(?:\.\d{1,4})?|\.\d{1,3})"
_FRACTION = re.compile(r"(?:(\d+)[ -])?(\d+)/(\d+)")
_BETWEEN_NUMBERS = re.compile(r" ?x ?|-(?!\d+/)")
_LETTERS = r"(?:x{1,4}[sl]|[2-6]x[sl]|[sml])"
_LETTER_SIZE = re.compile(
    rf"(?<![^ (,/|:])(?:{_LETTERS}[/-]{_LETTERS}|x{{1,4}}[sl]|[2-6]x[sl]|(?<!\d )(?<!\d/)[sml])"
    r"(?![^ ),/|])"
)
_SYSTEM = "uk|us|eur?"
_SHOE_SIZE = r"\d{1,2}(?:\.5| [12]/[23])?"
_BARE_SIZE = re.compile(rf"(?:^|(?<=[/,] )){_SHOE_SIZE}(?=$| ?[/,] )")
_WAIST_AND_LEG = re.compile(r"\bw ?(\d\d)[ /x]{0,3}l ?(\d\d)\b|\b(\d\d)w[ /x]{0,3}(\d\d)l\b")
# Shops round when they convert: 32 oz is sold as 946 ml or as 950 ml, and 1 TB as 1024 GB.
_ROUNDING = 0.03


class Quantity(NamedTuple):
    """A number with its unit. An ounce is a weight or a volume, so there may be two readings."""

    written: str
    number: str  # without the unit
    readings: tuple[tuple[str, float, float], ...]  # the measure, the amount, the unit's own size

    @property
    def measures(self) -> set[str]:
        return {measure for measure, _, _ in self.readings}

    def equals(self, other: Quantity) -> bool:
        for measure, amount, unit in self.readings:
            for other_measure, other_amount, other_unit in other.readings:
                allowed = 1e-6 if unit == other_unit else _ROUNDING
                if measure == other_measure and abs(amount - other_amount) <= allowed * amount:
                    return True
        return False


@dataclass(frozen=True)
class Size:
    written: str = field(compare=False)
    value: str  # as "xl", "s/m" or "9.5"
    system: str = ""  # as "uk"

    def __str__(self) -> str:
        return f"{self.system} {self.value}".strip().upper()


def take_quantities(text: str) -> tuple[str, list[Quantity]]:
    """Return the text without its quantities, and those. "30 x 40 cm" has two."""
    found = []

    def take(match: re.Match[str]) -> str:
        units = _units()[" ".join(match["unit"].replace(".", " ").split())]
        numbers = _BETWEEN_NUMBERS.split(match["numbers"])
        # In "6 x 330 ml" the first number is the pack's size, and in "860-1tb" the model's.
        is_shared = any(measure == "length" for measure, _ in units)
        for number in numbers if is_shared else numbers[-1:]:
            amount = _amount(number)
            readings = tuple((measure, amount * unit, unit) for measure, unit in units)
            found.append(Quantity(f"{number} {match['unit']}", f"{amount:g}", readings))
        return " " if is_shared else f" {' '.join(numbers[:-1])} "

    return _quantity_pattern().sub(take, text), found


def take_sizes(text: str) -> tuple[str, list[Size]]:
    """Return the text without the sizes of clothes and shoes, and those."""
    found = []

    def take_numbered(match: re.Match[str]) -> str:
        system = match["before"] or match["after"] or ""
        found.append(Size(match[0], match["value"] or match["first"], system[:2]))
        return " , "

    def take_letters(match: re.Match[str]) -> str:
        found.append(Size(match[0], "/".join(map(_with_each_x, re.split("[/-]", match[0])))))
        return " , "

    def take_waist(match: re.Match[str]) -> str:
        found.append(Size(match[0], "/".join(filter(None, match.groups()))))
        return " , "

    text = _numbered_size_pattern().sub(take_numbered, _WAIST_AND_LEG.sub(take_waist, text))
    return _LETTER_SIZE.sub(take_letters, text), found


def with_size_labels(variant: str) -> str:
    """Return a variant's name in which a number that stands alone, as in "42 / Red", is a size."""
    return _BARE_SIZE.sub(r"size \g<0>", variant)


def _with_each_x(size: str) -> str:
    """Return "2xl" as "xxl"."""
    return "x" * int(size[0]) + size[-1] if size[0].isdigit() else size


def _amount(number: str) -> float:
    if fraction := _FRACTION.fullmatch(number):
        return int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3])
    return float(number)


@cache
def _units() -> dict[str, list[tuple[str, float]]]:
    units: dict[str, list[tuple[str, float]]] = {}
    for measure, by_size in word_lists("matching")["units"].items():
        for size, line in by_size.items():
            for name in entries(line):
                units.setdefault(name, []).append((measure, float(size)))
    return units | {f"{name}s": units[name] for name in units if len(name) > 2 or name == "lb"}


@cache
def _quantity_pattern() -> re.Pattern[str]:
    names = sorted(_units(), key=len, reverse=True)
    unit = "|".join(re.escape(name).replace(r"\ ", r"(?:\. ?| )") for name in names)
    return re.compile(
        r"(?=[\d.])(?<![\w.])(?<![a-z]-)"  # not within a model number
        rf"(?P<numbers>(?:{_NUMBER}(?: ?x ?|-)){{0,2}}?{_NUMBER})[ -]?"
        r"(?!(?<= )(?:in \w|w/|go \w))"  # "3 in 1", "2 w/ case"
        rf"(?P<unit>{unit})(?![^\Wx]|x[a-z]|/s\b|(?<=[a-z])-\d|(?<=\bv)-)"
    )


@cache
def _numbered_size_pattern() -> re.Pattern[str]:
    labels = "|".join(entries(word_lists("matching")["size_labels"]["any"]))
    return re.compile(
        rf"\b(?:(?:(?:{labels})[.:]? ?)?(?P<before>{_SYSTEM}) ?|(?:{labels})[.:]? ?)"
        rf"(?P<value>\d\d[/-]\d\d|{_SHOE_SIZE})(?![\w.])(?! (?:{_SYSTEM})\b(?! ?\d))"
        rf"|(?<![\w.])(?P<first>{_SHOE_SIZE}) ?(?P<after>{_SYSTEM})\b(?! ?\d| (?:size|plug))"
    )
