"""What a crawl has learned about which links lead to good pages."""

from __future__ import annotations

from dataclasses import dataclass

from crawler.relevance.shapes import ENDLESS

_WORDS_WEIGHT = 0.5
# One page proves little: each average starts as if it had seen this many ordinary ones.
_WORD_DOUBT = 2
_SHAPE_DOUBT = 2
# Keeps the ratio of two averages calm while both are near zero.
_BACKGROUND = 0.02
_MAX_SHAPE_WEIGHT = 3
_ENDLESS_WEIGHT = 0.5
_MAX_CLUES = 200_000


@dataclass(slots=True)
class _Tally:
    total: float = 0
    pages: int = 0


class Experience:
    """A link's clues are its URL's shape and then its words, with spaces between."""

    def __init__(self) -> None:
        self._all = _Tally()
        self._tallies: dict[str, _Tally] = {}

    def learn(self, clues: str, reward: float) -> None:
        if len(self._tallies) > _MAX_CLUES:
            self._tallies = {clue: t for clue, t in self._tallies.items() if t.pages > 2}
        for tally in (self._all, *(self._tallies.setdefault(c, _Tally()) for c in clues.split())):
            tally.total += reward
            tally.pages += 1

    def opinion(self, clues: str) -> tuple[float, float]:
        """What the words add to a link's priority, and what the shape multiplies it by."""
        shape, *words = clues.split(" ")
        known = [t.total / (t.pages + _WORD_DOUBT) for t in map(self._tallies.get, words) if t]
        bonus = _WORDS_WEIGHT * sum(known) / len(known) if known else 0
        weight = _ENDLESS_WEIGHT if shape.startswith(ENDLESS) else 1
        if tally := self._tallies.get(shape):
            usual = self._all.total / self._all.pages
            own = (tally.total + _SHAPE_DOUBT * usual) / (tally.pages + _SHAPE_DOUBT)
            weight *= min((own + _BACKGROUND) / (usual + _BACKGROUND), _MAX_SHAPE_WEIGHT)
        return bonus, weight

    def usual_reward(self, clues: str) -> float:
        """How good the pages of this link's shape have been."""
        tally = self._tallies.get(clues.partition(" ")[0])
        return tally.total / (tally.pages + 1) if tally else 0
