"""Misses that wait for the positive control. Until then their keys are pending in the ledger."""

from __future__ import annotations

from collections.abc import Collection, Set
from enum import Enum
from typing import NamedTuple

from crawler.extraction.subject import OWN_CODE, TITLE, Task
from crawler.lookup.key_lookup import KeyLookup
from crawler.lookup.miss_page import Answer, MissPage
from crawler.outcomes import Outcome


class QueryKind(Enum):
    """A search that finds one kind may not find another, so each needs its own control."""

    KEY = "ISBN or barcode"
    OWN_CODE = "SKU or part number"
    TITLE = "title"

    @classmethod
    def of(cls, spelling: str) -> QueryKind:
        return {TITLE: cls.TITLE, OWN_CODE: cls.OWN_CODE}.get(spelling, cls.KEY)


class Miss(NamedTuple):
    task: Task
    outcome: Outcome
    detail: str
    kinds: Set[QueryKind]  # that were searched for
    doubts: Collection[tuple[Answer, str]]  # answers that only the negative control can explain

    @classmethod
    def of(cls, lookup: KeyLookup) -> Miss:
        kinds = set(map(QueryKind.of, lookup.searched))
        return cls(lookup.task, *lookup.verdict(), kinds, lookup.doubts)

    def doubt(self, miss_page: MissPage | None) -> str | None:
        """What was seen that is neither a result nor the site's way of saying that it has none."""
        unexplained = (
            seen for answer, seen in self.doubts if not (miss_page and miss_page.resembles(answer))
        )
        return next(unexplained, None)

    def verdict(self, proven: Set[QueryKind], miss_page: MissPage | None) -> tuple[Outcome, str]:
        """The outcome, given the kinds of query by which a known item has been found since."""
        if not proven & self.kinds:
            asked, found = (
                " or ".join(sorted(k.value for k in one)) for one in (self.kinds, proven)
            )
            return (
                Outcome.FAILED,
                f"the search found a known item by its {found}, but none by {asked}",
            )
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
        """Take those that a hit bears out, whose search began when `count` was `began_at`."""
        kind = QueryKind.of(spelling)
        proven = [
            miss
            for number, miss in self._misses.values()
            if number <= began_at and kind in miss.kinds and not miss.doubt(miss_page)
        ]
        for miss in proven:
            del self._misses[miss.task.key]
        return proven
