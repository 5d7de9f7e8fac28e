"""A site's health during a look-up: counts the misses, and says when to check the search."""

from __future__ import annotations

from collections import deque

from crawler.extraction.subject import Task
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, Purpose
from crawler.lookup.misses import Miss, UnprovenMisses
from crawler.outcomes import MISSES, Outcome

# Misses in a row before a check. One that finds nothing amiss raises the number fourfold, so that
# a list of books that the shop lacks costs few extra requests.
FIRST_MISSES = 10
MOST_MISSES = 200  # A kill costs their requests again.


class SiteHealth:
    """Owns the counts of what went wrong since a search last found something."""

    def __init__(self) -> None:
        self._misses_to_check = FIRST_MISSES
        self.unproven = UnprovenMisses()
        self.misses = self.mismatches = 0
        self._left_unproven = 0  # by the last check
        self.missed: deque[Task] = deque(maxlen=5)
        self.given_up: LookupFailure | None = None

    def count(self, lookup: KeyLookup, outcome: Outcome) -> None:
        if lookup.failure and lookup.failure.ends_site:
            self.given_up = self.given_up or lookup.failure
        if lookup.task.by_address:
            return
        if lookup.found:
            # A known page says nothing about the search.
            if lookup.last_step and lookup.last_step.purpose is not Purpose.SHORTCUT:
                self.misses = self.mismatches = 0
            return
        self.misses += 1
        self.mismatches += outcome is Outcome.MISMATCH
        self.missed.append(lookup.task)
        if outcome in MISSES:
            self.unproven.add(Miss.of(lookup))

    def is_check_due(self, *, at_end: bool = False) -> bool:
        """Return whether to check the search before going on. At the end, one miss will do."""
        # Misses that later hits could not bear out also pile up.
        misses = max(self.misses, len(self.unproven) - self._left_unproven)
        return misses >= self._misses_to_check or (at_end and bool(self.misses or self.unproven))

    def search_was_checked(self) -> None:
        self.misses = self.mismatches = 0
        self._left_unproven = len(self.unproven)
        self._misses_to_check = min(4 * self._misses_to_check, MOST_MISSES)
