"""The values in a JSON object, each under the JMESPath expression that selects it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import combinations
from typing import Any

from crawler.extraction.json_paths import literal
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

Values = Mapping[str, Any]

PRICE_NAME = Phrases("catalogue", "price")
STOCK_NAME = Phrases("catalogue", "stock")

_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,8})?", re.ASCII)
_LABELS = ("name", "label", "key", "code")
_DEEPEST = 5
_MOST_MEMBERS = 60


def values_in(data: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield each plain value and each list of plain values. Of other lists, the first member's."""
    if depth > _DEEPEST:
        return
    if isinstance(data, dict):
        for key, value in list(data.items())[: 4 * _MOST_MEMBERS]:
            yield from values_in(value, step(path, key), depth + 1)
    elif not isinstance(data, list) or not any(isinstance(one, dict | list) for one in data):
        yield path, data
    else:
        members = [one for one in data[:_MOST_MEMBERS] if isinstance(one, dict)]
        yield from values_in(data[0], f"{path}[0]", depth + 1)
        for label in _LABELS:
            names = [one[label] for one in members if isinstance(one.get(label), str)]
            if names and len(names) == len(members):
                yield f"{path}[].{label}", names
                yield from _labelled(members, path, label, depth)
                break


def _labelled(
    members: list[dict[str, Any]], path: str, label: str, depth: int
) -> Iterator[tuple[str, Any]]:
    """Yield the values of pairs such as {"name": "Author", "value": "…"}, whatever their order."""
    for member in members:
        own = {key: value for key, value in member.items() if key != label}
        chosen = f"({path}[?{label} == {literal(member[label])}] | [0])"
        yield from values_in(own, chosen, depth + 1)


def lists_in(
    data: Any, path: str = "", depth: int = 0
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Yield each list of objects that no other list holds."""
    if isinstance(data, list) and data and all(isinstance(one, dict) for one in data):
        yield path or "@", data
    elif isinstance(data, dict) and depth < _DEEPEST:
        for key, value in data.items():
            yield from lists_in(value, step(path, key), depth + 1)


def step(path: str, key: str) -> str:
    name = key if key.isascii() and key.isidentifier() else json.dumps(key)
    return f"{path}.{name}" if path else name


def as_number(value: Any) -> Decimal | None:
    return Decimal(str(value)) if _NUMBER.fullmatch(str(value)) else None


def unlike_one_another(rows: Sequence[Values], least: int, most: int) -> list[int]:
    """Return the places of a few rows that show the most cases: on sale, sold out and so on."""
    traits = [_traits(row) for row in rows]
    chosen: list[int] = []
    # What one row alone has is a name of its own. A case seen twice can teach a rule.
    unseen = {trait: 2 for one, other in combinations(traits[:120], 2) for trait in one & other}
    unseen |= {trait: 3 for one in traits for trait in one if trait[0] == "offer"}

    def gain(place: int) -> int:
        return sum(unseen.get(trait, 0) for trait in traits[place])

    while len(chosen) < min(most, len(rows)):
        best = max((place for place in range(len(rows)) if place not in chosen), key=gain)
        if len(chosen) >= least and not gain(best):
            break
        chosen.append(best)
        for trait in traits[best]:
            unseen[trait] = 1 if unseen.get(trait) == 2 else 0
    return chosen


def _traits(row: Values) -> set[tuple[object, ...]]:
    traits: set[tuple[object, ...]] = set()
    amounts: dict[str, Decimal] = {}
    for path, value in row.items():
        words = words_in(path)
        if STOCK_NAME.search(words) and isinstance(value, str) and not as_number(value):
            traits.add(("offer", path, value))
        elif PRICE_NAME.search(words) or STOCK_NAME.search(words):
            traits.add(("offer", path, bool(value)))
        elif value:
            traits.add(("fact", path))
        if PRICE_NAME.search(words) and (number := as_number(value)) and len(amounts) < 8:
            amounts[path] = number
    return traits | {("offer", a, b, amounts[a] == amounts[b]) for a, b in combinations(amounts, 2)}
