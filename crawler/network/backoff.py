"""Tells a site that keeps refusing from a healthy one with a few broken pages."""

from __future__ import annotations

from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz


@dataclass(frozen=True)
class BackoffPolicy:
    """How long a failing site is paused, and after how many pages and seconds it is given up."""

    first_pause: float
    longest_pause: float
    pages: int
    seconds: float


@dataclass
class Streak:
    """A site's failures since its last good answer."""

    policy: BackoffPolicy
    started: float
    pages: set[object] = field(default_factory=set)
    rounds: int = 0
    round_ends: float = 0

    def add(self, page: object) -> bool:
        """Count a failed page, and return whether it is new to the streak."""
        known = page in self.pages
        self.pages.add(page)
        return not known

    def back_off(self, now: float, *, new_page: bool, retries: int) -> float:
        """The seconds to pause. Requests that fail together double the pause only once."""
        if new_page and now >= self.round_ends:
            self.rounds += 1
        doublings = min(max(self.rounds - 1, retries), 32)
        pause = min(self.policy.first_pause * 2.0**doublings, self.policy.longest_pause)
        self.round_ends = max(self.round_ends, now + pause)
        return pause

    def is_hopeless(self, now: float) -> bool:
        """Whether enough pages have failed for long enough, or three times as many in any time."""
        long_enough = now - self.started >= self.policy.seconds
        return len(self.pages) >= self.policy.pages * (1 if long_enough else 3)


def retry_after(header: str, now: float, server_date: str = "") -> float:
    """The seconds that a Retry-After header asks for. A date is read by the server's own clock."""
    try:
        seconds = float(header)
    except ValueError:
        seconds = (_timestamp(header) or 0) - (_timestamp(server_date) or now)
    return seconds if seconds > 0 else 0


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None
