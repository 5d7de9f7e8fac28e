"""The fitted weights, which `benchmarks/matching_fit.py` writes to `weights.json`."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple


class Weights(NamedTuple):
    """Small decision trees score a pair, and a logistic model sets it among its rivals."""

    # A tree is a number, or [name of evidence, limit, tree for up to the limit, tree for above].
    trees: list[Any]
    among_rivals: dict[str, float]

    def score(self, evidence: Mapping[str, float]) -> float:
        """Return the log-odds that a pair is one thing, with no regard to its rivals."""
        total = 0.0
        for node in self.trees:
            while type(node) is list:
                node = node[2] if evidence[node[0]] <= node[1] else node[3]
            total += node
        return total

    def confidence(self, rivalry: Mapping[str, float]) -> float:
        odds = sum(weight * rivalry[name] for name, weight in self.among_rivals.items())
        return 1 / (1 + math.exp(-odds))


@cache
def shipped_weights() -> Weights:
    stored = json.loads(files("crawler.matching").joinpath("weights.json").read_text("utf-8"))
    return Weights(stored["trees"], stored["among_rivals"])
