"""A site's misses during a look-up: those that await proof, and when to check its search."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Set
from enum import Enum
from typing import NamedTuple

from crawler.extraction.subject import OWN_CODE, TITLE, Task
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, Purpose
from crawler.lookup.miss_page import Answer, MissPage
from crawler.outcomes import MISSES, NO_MATCH, Outcome

# Misses in a row before a check. One that finds no fault raises the number fourfold, so that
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
        if lookup.task.address:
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
        # Misses that no later hit has confirmed count too.
        misses = max(self.misses, len(self.unproven) - self._left_unproven)
        return misses >= self._misses_to_check or (at_end and bool(self.misses or self.unproven))

    def search_was_checked(self) -> None:
        self.misses = self.mismatches = 0
        self._left_unproven = len(self.unproven)
        self._misses_to_check = min(4 * self._misses_to_check, MOST_MISSES)


class QueryKind(Enum):
    """A search that finds one kind may not find another, so each needs its own control."""

    KEY = "ISBN or barcode"
    OWN_CODE = "SKU or part number"
    TITLE = "title"

    @classmethod
    def of(cls, spelling: str) -> QueryKind:
        return {TITLE: cls.TITLE, OWN_CODE: cls.OWN_CODE}.get(spelling, cls.KEY)


class Miss(NamedTuple):
    """A key that was not found. It stays pending in the ledger until that has been proven."""

    task: Task
    outcome: Outcome
    detail: str
    kinds: Set[QueryKind] = frozenset()  # that were searched for
    doubts: Collection[tuple[Answer, str]] = ()  # answers that only the negative control explains

    @classmethod
    def of(cls, lookup: KeyLookup) -> Miss:
        kinds = set(map(QueryKind.of, lookup.evidence.searched))
        return cls(lookup.task, *lookup.verdict(), kinds, lookup.evidence.doubts)

    def without_proof(self) -> Miss:
        """Return the miss as "no match found": the shop may sell the item under other words."""
        if self.outcome not in MISSES or self.detail.startswith(NO_MATCH):
            return self
        return self._replace(outcome=Outcome.MISMATCH, detail=f"{NO_MATCH}: {self.detail}")

    def doubt(self, miss_page: MissPage | None) -> str | None:
        """Return what was seen that is neither a result nor the site's "no results" page."""
        unexplained = (
            seen for answer, seen in self.doubts if not (miss_page and miss_page.resembles(answer))
        )
        return next(unexplained, None)

    def verdict(self, proven: Set[QueryKind], miss_page: MissPage | None) -> tuple[Outcome, str]:
        """Return the outcome, given the kinds of query that have found a known item since."""
        if not proven & self.kinds:
            found, asked = _in_words(proven), _in_words(self.kinds)
            detail = f"the search found a known item by its {found}, but none by {asked}"
            return Outcome.FAILED, detail
        if doubt := self.doubt(miss_page):
            return Outcome.FAILED, doubt
        return self.outcome, self.detail


class UnprovenMisses:
    """Owns a site's misses that no known item has yet been found after."""

    def __init__(self) -> None:
        self._misses: dict[str, tuple[int, Miss]] = {}
        self.count = 0  # of all that have come, so that a look-up can note which came before it

    def __len__(self) -> int:
        return len(self._misses)

    def __contains__(self, key: str) -> bool:
        return key in self._misses

    def add(self, miss: Miss) -> None:
        self.count += 1
        self._misses[miss.task.key] = self.count, miss

    def all(self) -> list[Miss]:
        return [miss for _, miss in self._misses.values()]

    def take_all(self) -> list[Miss]:
        misses = self.all()
        self._misses.clear()
        return misses

    def take_proven(self, spelling: str, began_at: int, miss_page: MissPage | None) -> list[Miss]:
        """Remove and return the misses that came before a successful search of their kind."""
        kind = QueryKind.of(spelling)
        proven = [
            miss
            for number, miss in self._misses.values()
            if number <= began_at and kind in miss.kinds and not miss.doubt(miss_page)
        ]
        for miss in proven:
            del self._misses[miss.task.key]
        return proven


def _in_words(kinds: Set[QueryKind]) -> str:
    return " or ".join(sorted(kind.value for kind in kinds))
