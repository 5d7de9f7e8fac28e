"""A site's health during a look-up: counts the results, and names the check that is due."""

from __future__ import annotations

from collections import deque
from enum import Enum, auto

from crawler.extraction.subject import Task
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, Purpose
from crawler.lookup.misses import Miss, UnprovenMisses
from crawler.outcomes import MISSES, Outcome

# Misses in a row, and suspect pages, before a check. A check that finds nothing amiss raises its
# number fourfold, so that a list of books that the shop lacks costs few extra requests.
FIRST_MISSES, FIRST_SUSPECTS = 10, 5
MOST_MISSES = 200  # A kill costs their requests again.
MOST_PAGES_HELD = 200
BLOCKING_PAGES_TO_GIVE_UP = 8


class Check(Enum):
    SEARCH = auto()  # Are the misses real?
    LEARN = auto()  # Enough pages are held to learn from.
    WRAPPER = auto()  # Do the suspect pages show a redesign?


class SiteHealth:
    """Owns the counts of what went wrong since a search last found something."""

    def __init__(self, learning_pages: int) -> None:
        self._learning_pages = learning_pages
        self._misses_to_check, self._suspects_to_check = FIRST_MISSES, FIRST_SUSPECTS
        self.unproven = UnprovenMisses()
        self.misses = self.mismatches = self._blocking_pages = 0
        self._left_unproven = 0  # by the last check
        self.missed: deque[Task] = deque(maxlen=5)
        self.fatal: LookupFailure | None = None  # why the site must be given up

    def count(self, lookup: KeyLookup, outcome: Outcome) -> None:
        if lookup.failure and lookup.failure.final:
            self.fatal = self.fatal or lookup.failure
        if lookup.task.by_address:
            self._count_blocking(lookup)
            return
        if lookup.found:
            self._blocking_pages = 0
            # A known page says nothing about the search.
            if lookup.last_step and lookup.last_step.purpose is not Purpose.SHORTCUT:
                self._forget_misses()
            return
        self.misses += 1
        self.mismatches += outcome is Outcome.MISMATCH
        self.missed.append(lookup.task)
        if outcome in MISSES:
            self.unproven.add(Miss.of(lookup))
        self._count_blocking(lookup)

    def due(self, held_pages: int, *, is_learning: bool, at_end: bool = False) -> list[Check]:
        """The checks to make before more tasks are run. At the end, one doubt is enough."""
        checks = []
        # Misses that later hits could not bear out also pile up.
        misses = max(self.misses, len(self.unproven) - self._left_unproven)
        if misses >= self._misses_to_check or (at_end and (self.misses or self.unproven)):
            checks.append(Check.SEARCH)
        enough = self._learning_pages if is_learning else self._suspects_to_check
        if held_pages >= (1 if at_end else enough):
            checks.append(Check.LEARN if is_learning else Check.WRAPPER)
        return checks

    def search_was_checked(self) -> None:
        self._forget_misses()
        self._left_unproven = len(self.unproven)
        self._misses_to_check = min(4 * self._misses_to_check, MOST_MISSES)

    def suspects_were_sound(self) -> None:
        self._suspects_to_check = min(4 * self._suspects_to_check, MOST_PAGES_HELD)

    def _count_blocking(self, lookup: KeyLookup) -> None:
        self._blocking_pages = (
            0 if lookup.found else self._blocking_pages + lookup.met_blocking_page
        )
        if lookup.met_blocking_page and self._blocking_pages >= BLOCKING_PAGES_TO_GIVE_UP:
            self.fatal = self.fatal or lookup.failure

    def _forget_misses(self) -> None:
        self.misses = self.mismatches = self._blocking_pages = 0
