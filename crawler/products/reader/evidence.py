"""Candidates for a field's value, the evidence on each, and the decision among them."""

from __future__ import annotations

import math
import operator
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from crawler.products.fields import KEY_FIELDS

Text = str | list[str]
Sameness = Callable[[Any, Any], bool]

# Below this, a field is left blank.
LEAST_CONFIDENCE = 0.6
# A candidate below this score adds nothing to another source's that has its value.
LEAST_SUPPORT = -1
_MOST_RIVALS = 30


class Candidate(NamedTuple):
    field: str
    value: Any
    # As the page writes it, which is what a wrapper is taught to find.
    text: Text
    source: str
    evidence: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        return score_of(self.field, self.source, *self.evidence)

    def given(self, *evidence: str) -> Candidate:
        return self._replace(evidence=(*self.evidence, *evidence))

    def given_if(self, conditions: Mapping[str, object]) -> Candidate:
        """Return the candidate with each piece of evidence whose condition holds."""
        return self.given(*facts(conditions))


class Decision(NamedTuple):
    winner: Candidate
    confidence: float


def raw(field: str, text: Text, source: str, *evidence: str) -> Candidate:
    """Return a candidate whose value has yet to be cleaned."""
    return Candidate(field, None, text, source, evidence)


def facts(conditions: Mapping[str, object]) -> tuple[str, ...]:
    """Return the names of the evidence whose condition holds."""
    return tuple(name for name, holds in conditions.items() if holds)


def score_of(field: str, *evidence: str) -> float:
    return sum(map(_weights(field).__getitem__, evidence))


def decide(candidates: Iterable[Candidate], same: Sameness = operator.eq) -> Decision | None:
    """The best supported candidate, if it leads both its rivals and the chance that none is right.

    Candidates that are the `same` support one another, where their sources differ.
    """
    scored = sorted(((one.score, one) for one in candidates), key=lambda pair: -pair[0])
    groups: list[tuple[float, Candidate, set[str]]] = []
    for score, candidate in scored:
        group = next((one for one in groups if same(one[1].value, candidate.value)), None)
        if group is None and len(groups) < _MOST_RIVALS:
            groups.append((score, candidate, {candidate.source}))
        elif group and score > LEAST_SUPPORT:
            group[2].add(candidate.source)
    totals = [
        math.exp(score + (len(sources) - 1) * score_of(best.field, "agreement"))
        for score, best, sources in groups
    ]
    if not totals or (confidence := max(totals) / (1 + sum(totals))) < LEAST_CONFIDENCE:
        return None
    return Decision(groups[totals.index(max(totals))][1], confidence)


@cache
def _weights(field: str) -> dict[str, float]:
    tables = _tables()
    return {**tables["any"], **tables.get("code" if field in KEY_FIELDS else field, {})}


@cache
def _tables() -> dict[str, dict[str, float]]:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text("utf-8"))
