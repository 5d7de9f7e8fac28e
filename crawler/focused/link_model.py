"""What a crawl has learned about which links lead to good pages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.documents.urls import ENDLESS

_WORDS_WEIGHT = 0.5
# One page proves little: each average starts as if it had seen this many ordinary ones.
_WORD_SMOOTHING = 2
_SHAPE_SMOOTHING = 2
# Keeps the ratio of two averages calm while both are near zero.
_BACKGROUND = 0.02
# An untried shape is expected to be this much better than usual, so that each gets its chance.
_UNTRIED_BONUS = 0.01
_MAX_SHAPE_WEIGHT = 3
_ENDLESS_WEIGHT = 0.5
_MAX_CLUES = 200_000


class Adjustment(NamedTuple):
    """What the link model does to a link's priority."""

    bonus: float  # added, for its words
    weight: float  # multiplied by, for the shape of its URL


@dataclass(frozen=True)
class FollowedLinks:
    """What a spider yields to teach `PriorityMiddleware` what a page's own ranking could not.

    Each entry is a link's clues and a reward.
    """

    rewards: list[tuple[str, float]] = field(default_factory=list)
    withdrawn: list[tuple[str, float]] = field(default_factory=list)  # The page was a duplicate.


@dataclass
class WaitingLinks:
    """What a spider yields to have queued links ranked again. The middleware sets `adjustments`."""

    clues: Sequence[str]
    adjustments: list[Adjustment] = field(init=False)


@dataclass(slots=True)
class _Rewards:
    """The rewards of the pages that one clue has led to."""

    total: float = 0
    pages: int = 0
    mean: float = 0  # smoothed

    def add(self, reward: float, pages: int = 1) -> None:
        self.total = max(self.total + reward, 0)
        self.pages += pages
        self.mean = self.total / (self.pages + _WORD_SMOOTHING)


_UNSEEN = _Rewards()


class LinkModel:
    """Learns which clues of a link lead to good pages. Owns the rewards by clue.

    A link's clues are its URL's shape and then its words, with spaces between.
    """

    def __init__(self) -> None:
        self._all = _Rewards()
        self._by_clue: dict[str, _Rewards] = {}

    def learn(self, clues: str, reward: float) -> None:
        """Credit a page's reward to the clues of its link."""
        if clues:
            self._all.add(reward)
        if len(self._by_clue) > _MAX_CLUES:
            self._by_clue = {clue: one for clue, one in self._by_clue.items() if one.pages > 2}
        for clue in clues.split():
            self._by_clue.setdefault(clue, _Rewards()).add(reward)

    def withdraw(self, clues: str, reward: float) -> None:
        """Take back a reward that was learned, so that its page counts as worthless."""
        if clues:
            self._all.add(-reward, pages=0)
        for rewards in filter(None, map(self._by_clue.get, clues.split())):
            rewards.add(-reward, pages=0)

    def adjustment(self, clues: str) -> Adjustment:
        shape, *words = clues.split(" ")
        known = [rewards.mean for rewards in map(self._by_clue.get, words) if rewards]
        bonus = _WORDS_WEIGHT * sum(known) / len(known) if known else 0
        return Adjustment(bonus, self._weight(shape))

    def usual_reward(self, clues: str) -> float:
        """How good the pages of this link's shape have been."""
        rewards = self._by_clue.get(clues.partition(" ")[0])
        return rewards.total / (rewards.pages + 1) if rewards else 0

    def _weight(self, shape: str) -> float:
        rewards = self._by_clue.get(shape, _UNSEEN)
        usual = self._all.total / (self._all.pages or 1)
        own = (rewards.total + _SHAPE_SMOOTHING * (usual + _UNTRIED_BONUS)) / (
            rewards.pages + _SHAPE_SMOOTHING
        )
        weight = min((own + _BACKGROUND) / (usual + _BACKGROUND), _MAX_SHAPE_WEIGHT)
        return weight * _ENDLESS_WEIGHT if shape.startswith(ENDLESS) else weight
