"""What a crawl has learned about which links lead to good pages."""

from __future__ import annotations

from dataclasses import dataclass

from crawler.navigation.url_shapes import ENDLESS

_WORDS_WEIGHT = 0.5
# One page proves little: each average starts as if it had seen this many ordinary ones.
_WORD_SMOOTHING = 2
_SHAPE_SMOOTHING = 2
# Keeps the ratio of two averages calm while both are near zero.
_BACKGROUND = 0.02
# An untried shape is expected to be this much better than usual, so that each gets its chance.
_CURIOSITY = 0.01
_MAX_SHAPE_WEIGHT = 3
_ENDLESS_WEIGHT = 0.5
_MAX_CLUES = 200_000


@dataclass(slots=True)
class _Tally:
    """The rewards of the pages that one clue has led to."""

    total: float = 0
    pages: int = 0
    worth: float = 0  # the smoothed average

    def add(self, reward: float) -> None:
        self.total += reward
        self.pages += 1
        self.worth = self.total / (self.pages + _WORD_SMOOTHING)


_UNSEEN = _Tally()


class LinkModel:
    """Learns which clues of a link lead to good pages. Owns a tally for each clue.

    A link's clues are its URL's shape and then its words, with spaces between.
    """

    def __init__(self) -> None:
        self._all = _Tally()
        self._tallies: dict[str, _Tally] = {}

    def learn(self, clues: str, reward: float) -> None:
        """Credit a page's reward to the clues of its link."""
        if clues:
            self._all.add(reward)
        if len(self._tallies) > _MAX_CLUES:
            self._tallies = {clue: one for clue, one in self._tallies.items() if one.pages > 2}
        for clue in clues.split():
            self._tallies.setdefault(clue, _Tally()).add(reward)

    def opinion(self, clues: str) -> tuple[float, float]:
        """What the words add to a link's priority, and what the shape multiplies it by."""
        shape, *words = clues.split(" ")
        known = [tally.worth for tally in map(self._tallies.get, words) if tally]
        bonus = _WORDS_WEIGHT * sum(known) / len(known) if known else 0
        return bonus, self._weight(shape)

    def usual_reward(self, clues: str) -> float:
        """How good the pages of this link's shape have been."""
        tally = self._tallies.get(clues.partition(" ")[0])
        return tally.total / (tally.pages + 1) if tally else 0

    def _weight(self, shape: str) -> float:
        tally = self._tallies.get(shape, _UNSEEN)
        usual = self._all.total / (self._all.pages or 1)
        own = (tally.total + _SHAPE_SMOOTHING * (usual + _CURIOSITY)) / (
            tally.pages + _SHAPE_SMOOTHING
        )
        weight = min((own + _BACKGROUND) / (usual + _BACKGROUND), _MAX_SHAPE_WEIGHT)
        return weight * _ENDLESS_WEIGHT if shape.startswith(ENDLESS) else weight
