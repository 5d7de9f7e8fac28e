"""How often a page changes, when to visit it next, and how urgent that is."""

from __future__ import annotations

from typing import Literal, NamedTuple

HOUR = 3600
DAY = 24 * HOUR
SHORTEST, LONGEST = HOUR, 30 * DAY

Pace = Literal["hourly", "daily", "static"]

_SAME_VISIT = 0.0005  # seconds
# Each visit leaves this much of the weight of those before it: changes come in bursts.
_MEMORY = 0.87
# Two changes in a row suggest that visits are too rare, so the quiet past fades faster.
_MEMORY_IN_A_BURST = 0.5
# Added to the changes seen, since a page that has not changed yet still may.
_UNSEEN_CHANGES = 0.5
# Days between visits to a page that changes daily, and how that follows the rate. A power of 0.5
# gives the least staleness and 1 the most changes seen; this one spans an hour to a month.
_DAILY_INTERVAL, _POWER = 0.45, 0.7


class History(NamedTuple):
    """The defaults are those of a page seen once, which is due within a day."""

    visited_at: float
    digest: str  # of what that visit saw
    changes: float = 0
    days: float = 1  # in which they were seen
    just_changed: bool = False
    failures: int = 0  # since the last visit
    failed_at: float = 0

    @property
    def rate(self) -> float:
        """Changes a day."""
        return (self.changes + _UNSEEN_CHANGES) / self.days

    @property
    def interval(self) -> float:
        return min(max(float(DAY * _DAILY_INTERVAL * self.rate**-_POWER), SHORTEST), LONGEST)

    @property
    def pace(self) -> Pace:
        if self.interval < 6 * HOUR:
            return "hourly"
        return "daily" if self.interval < 15 * DAY else "static"

    @property
    def due_at(self) -> float:
        if self._keeps_failing:
            return self.failed_at + min(self.interval, DAY)
        return self.failed_at if self.failures else self.visited_at + self.interval

    @property
    def last_tried_at(self) -> float:
        return max(self.visited_at, self.failed_at)

    def urgency(self, now: float) -> float:
        """The days of staleness that a visit now is expected to remove.

        The copy is stale with a chance near rate × age, and then for half of that age.
        """
        since = self.failed_at if self._keeps_failing else self.visited_at
        return self.rate * (max(now - since, 0) / DAY) ** 2 / 2

    def after_visit(self, at: float, digest: str, *, changed: bool) -> History:
        gap = max(at - self.visited_at, 0)
        if changed:
            kept = _MEMORY_IN_A_BURST if self.just_changed else _MEMORY
        else:  # An early visit that finds nothing says little, so it makes us forget little.
            kept = _MEMORY ** min(gap / self.interval, 1)
        # A change came, on average, halfway through the gap. What followed it is unknown.
        days = self.days * kept + (gap / 2 if changed else gap) / DAY
        return History(at, digest, self.changes * kept + changed, max(days, 1 / DAY), changed)

    def after_failure(self, at: float) -> History:
        return self._replace(failures=self.failures + 1, failed_at=at)

    @property
    def _keeps_failing(self) -> bool:
        """True after two failures. Such a page waits, or it would use every run's budget."""
        return self.failures > 1


def caught_up(history: History | None, fetched_at: float, digest: str) -> History:
    """The history of a stored copy, counting a visit that another crawl has made since."""
    if history is None:
        return History(fetched_at, digest)
    # A visit dated later than the stored copy had a wrong clock, and is forgotten.
    if abs(fetched_at - history.visited_at) < _SAME_VISIT:
        return history
    return history.after_visit(fetched_at, digest, changed=digest != history.digest)
