"""Knowing a field again after a redesign, when no stored value tells: by its name and values."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from statistics import mean

from crawler.extraction.kinds import Kind
from crawler.extraction.target import Target, name_words
from crawler.extraction.wrapper import Field
from crawler.text.keys import fold

# From this score a match stands alone. From the lower one it needs the others of a redesign.
SURE, LIKELY = 3.0, 1.2
# Over the next best match of either field.
_LEAD = 0.35
_FAMILIES = {Kind.IDENTIFIER: Kind.TEXT, Kind.YEAR: Kind.NUMBER}


def matches(old: Mapping[str, Field], new: Mapping[str, Field]) -> dict[str, tuple[str, float]]:
    """Return, by an old field's name, the new field that is plainly most like it, and the score."""
    scores = {
        (name, other): _score(name, old[name], other, new[other]) for name in old for other in new
    }
    found: dict[str, tuple[str, float]] = {}
    while scores:
        (name, other), score = max(scores.items(), key=lambda pair: pair[1])
        if score < LIKELY:
            break
        rivals = [pair for pair in scores if pair[0] == name or pair[1] == other]
        if sum(scores.pop(pair) > score - _LEAD for pair in rivals) == 1:
            found[name] = other, score
    return found


def _score(name: str, field: Field, other_name: str, other: Field) -> float:
    kind, other_kind = (_FAMILIES.get(one.kind, one.kind) for one in (field, other))
    values, others = field.seen or (field.example,), other.seen
    if kind is not other_kind and {kind, other_kind} != {Kind.NUMBER, Kind.PRICE}:
        return 0.0
    naming = 3.0 if name_words(name) == name_words(other_name) else _naming(name, field, other_name)
    if kind is not Kind.TEXT:
        return naming + 1.3 * _are_of_a_size(kind, values, others)
    shared = _shared(set(map(fold, values)), set(map(fold, others)))
    words = _shared(_words(values), _words(others))
    return naming + 3 * min(2 * shared, 1) + 1.5 * words + 1.6 * _alike_in_shape(values, others)


def _naming(name: str, field: Field, other_name: str) -> float:
    """Return how far the new name says the old one, or the label that the old rule went by."""
    labels = " ".join(re.findall(r"normalize-space\(\)[=,] ?'([^']*)'", str(field.rules[0].source)))
    if labels and name_words(labels) == name_words(other_name):
        return 3.0
    return 1.2 * Target(name, field.value_type, field.many, (), ()).naming(other_name)


def _are_of_a_size(kind: Kind, values: Sequence[str], others: Sequence[str]) -> float:
    """Return from 0 to 1 how alike the numbers are in their count of digits."""
    if kind not in (Kind.NUMBER, Kind.PRICE):
        return 1.0
    digits = [
        mean(len(re.sub(r"\D", "", one.partition(".")[0])) for one in some or [""])
        for some in (values, others)
    ]
    return max(0.0, min(1.0, 1.5 - abs(digits[0] - digits[1])))


def _alike_in_shape(values: Sequence[str], others: Sequence[str]) -> float:
    """Return from 0 to 1 how alike the texts are in their capitals, digits, signs and length."""
    if not others:
        return 0.0
    shapes, other_shapes = ([_shape(text) for text in some] for some in (values, others))
    known = mean(shape in shapes for shape in other_shapes)
    short, long = sorted(mean(map(len, some)) for some in (values, others))
    return (0.4 + 0.6 * known) * short / (long or 1)


def _shape(text: str) -> str:
    """Return "Aa Aa, A" for "San Rafael, CA". Long texts all have one shape."""
    signs = ("9" if one.isdigit() else "A" if one.isupper() else one for one in text)
    shape = re.sub(r"(.)\1+", r"\1", re.sub(r"[^\WA9]", "a", "".join(signs)))
    return shape if len(text.split()) <= 5 else "long"


def _words(texts: Sequence[str]) -> set[str]:
    return {word for text in texts for word in fold(text).split() if not word.isdigit()}


def _shared(one: set[str], other: set[str]) -> float:
    return len(one & other) / (min(len(one), len(other)) or 1)
