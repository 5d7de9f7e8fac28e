"""A conditional logit over a page's candidates and "none of them": `decide`, with a gradient."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from crawler.products.reader.evidence import LEAST_SUPPORT

TESTS = "tests"

# Each weight is drawn toward 1 or -1, as reason says, by a normal prior with this deviation.
_DEVIATION = 2.0
_SMALLEST = 0.1
_STEPS = 250
# A case of the tests costs nothing once its answer has this chance, and much below that.
_CASE_CHANCE = {True: 0.8, False: 0.6}
_CASE_WEIGHT = 10


class Option(NamedTuple):
    """One value that the price might have. Each of its candidates is a source and its evidence."""

    value: str
    is_right: bool
    candidates: list[tuple[str, ...]]


class Choice(NamedTuple):
    """The price of one page."""

    page: str
    group: str  # the row of the report that it counts in
    site: str
    has_value: bool
    options: list[Option]
    is_set_aside: bool = False
    weight: float = 1.0


class Answer(NamedTuple):
    choice: Choice
    best: Option | None
    chance: float
    loss: float  # the log loss


class Table(NamedTuple):
    """A field's weights. The fit keeps those that are `fixed`, and only the signs of the others."""

    weights: Mapping[str, float]
    fixed: Collection[str]

    def without(self, left_out: str) -> "Table":
        kept = {name: weight for name, weight in self.weights.items() if name != left_out}
        return Table(kept, self.fixed)


class Model:
    """Owns some choices as arrays. Evidence that is not in the table is left out."""

    def __init__(self, choices: Sequence[Choice], table: Table) -> None:
        names = list(table.weights)
        self._choices, self._table, self._names = choices, table, names
        options = [(at, one) for at, choice in enumerate(choices) for one in choice.options]
        rows = [(at, one) for at, (_, option) in enumerate(options) for one in option.candidates]
        self._options = [option for _, option in options]
        self._choice_of = np.array([at for at, _ in options])
        self._is_right = np.array([option.is_right for option in self._options])
        self._option_of = np.array([at for at, _ in rows])
        self._starts = np.flatnonzero(np.diff(self._option_of, prepend=-1))
        self._evidence = np.array([[name in one for name in names] for _, one in rows], float)
        pairs = [f"{at} {one[0]}" for at, one in rows]
        _, firsts, self._source_of = np.unique(pairs, return_index=True, return_inverse=True)
        self._option_of_source = self._option_of[firsts]

    def fit(self, is_used: Sequence[bool]) -> np.ndarray:
        """Return the likeliest weights for the choices that are used, each with its sign."""
        today = np.array(list(self._table.weights.values()))
        is_fixed = np.array([name in self._table.fixed for name in self._names])
        sign = np.sign(today)
        weights, mean, square = np.where(is_fixed, today, sign), 0 * sign, 0 * sign
        importance = np.array([choice.weight for choice in self._choices]) * is_used
        is_case = np.array([choice.group == TESTS for choice in self._choices])
        enough = np.array([_CASE_CHANCE[choice.has_value] for choice in self._choices])
        for step in range(1, _STEPS + 1):  # Adam, with a falling rate.
            features, chances = self._chances(weights)
            right, target = self._by_choice(chances * self._is_right), self._truth(chances)
            shortfall = _CASE_WEIGHT * np.clip(10 * (enough - target), 0, 1)
            pull = importance * np.where(is_case, shortfall, 1)
            wanted = chances * self._is_right / np.maximum(right, 1e-300)[self._choice_of]
            slope = (pull[self._choice_of] * (chances - wanted)) @ features
            slope += (weights - sign) / _DEVIATION**2
            mean, square = 0.8 * mean + 0.2 * slope, 0.95 * square + 0.05 * slope**2
            weights -= 0.2 * (1 - step / _STEPS) * mean / (np.sqrt(square) + 1e-6)
            weights = np.where(is_fixed, today, sign * np.maximum(sign * weights, _SMALLEST))
        return weights.round(1)

    def answers(self, weights: np.ndarray) -> list[Answer]:
        chances = self._chances(weights)[1]
        losses = -np.log(self._truth(chances))
        found = [
            Answer(one, None, 0.0, loss) for one, loss in zip(self._choices, losses, strict=True)
        ]
        for at, option, chance in zip(self._choice_of, self._options, chances, strict=True):
            if chance > found[at].chance:
                found[at] = found[at]._replace(best=option, chance=float(chance))
        return found

    def _chances(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the evidence of each option's best candidate, and each option's chance."""
        scores = self._evidence @ weights
        is_best = scores == np.maximum.reduceat(scores, self._starts)[self._option_of]
        best = np.maximum.reduceat(np.arange(len(scores)) * is_best, self._starts)
        features = self._evidence[best]
        if "agreement" in self._names:
            supports = np.bincount(self._source_of, scores > LEAST_SUPPORT) > 0
            sources = np.bincount(self._option_of_source, supports)
            features[:, self._names.index("agreement")] = np.maximum(sources - 1, 0)
        odds = np.exp(features @ weights)
        return features, odds / (1 + self._by_choice(odds))[self._choice_of]

    def _truth(self, chances: np.ndarray) -> np.ndarray:
        """Return each choice's chance of its right option, or of none where none is right."""
        right = self._by_choice(chances * self._is_right)
        return np.where(right > 0, right, 1 - self._by_choice(chances))

    def _by_choice(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._choice_of, values, len(self._choices))
