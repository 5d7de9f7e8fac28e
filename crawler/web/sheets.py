"""Comparisons, kept between views, because that of a long list takes seconds to work out."""

from __future__ import annotations

import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from flask import current_app

from crawler.store.database import Store
from crawler.watches.comparison import ComparedLine, Comparison, Status
from crawler.watches.sheet import compare_watch
from crawler.watches.watch import Watch
from crawler.web.queries.records import answers_version, list_version
from crawler.web.queries.runs import is_any_running

_KEPT = 12
# While a crawl goes on, a sheet is worked out anew for at most this share of the time.
_SHARE_OF_TIME = 0.1
_NOTICEABLE_SECONDS = 0.1
_TROUBLES = (Status.UNREACHABLE, Status.NO_PRICE, Status.UNCORRECTED)

# What the page can show alone: its name, its words and its test.
VIEWS: dict[str, tuple[str, Callable[[ComparedLine], object]]] = {
    "undercut": ("a shop is cheaper", lambda line: (line.difference or 0) > 0),
    "cheapest": (
        "no shop is cheaper",
        lambda line: line.difference is not None and line.difference <= 0,
    ),
    "unsold": ("no price to compare", lambda line: line.line.key and not line.cheapest),
    "attention": (
        "needs a look",
        lambda line: line.notes or any(one.status in _TROUBLES for one in line.answers.values()),
    ),
}


class Sheet(NamedTuple):
    comparison: Comparison
    lines: list[ComparedLine]
    counts: Counter[str]  # by view
    version: tuple[Hashable, Hashable]
    made_at: float
    cost: float  # seconds


class Sheets:
    """Owns the latest comparisons. One serves for as long as what it was made from is the same."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, Sheet] = OrderedDict()
        self._lock = threading.Lock()

    def of_watch(self, store: Store, watch: Watch) -> Sheet:
        source = (repr(watch), list_version(store, watch.name))
        return self.get(store, watch.name, source, lambda: compare_watch(store, watch))

    def prepare(self, store: Store, watch: Watch) -> None:
        """Work a watch's sheet out before it is asked for, unless that would push another out."""
        if watch.name in self._kept or len(self._kept) < _KEPT:
            self.of_watch(store, watch)

    def get(
        self, store: Store, name: Hashable, source: Hashable, compare: Callable[[], Comparison]
    ) -> Sheet:
        """The sheet of this name. `source` differs whenever the list or its settings do."""
        version = (source, answers_version(store))
        if (kept := self._kept.get(name)) and self._serves(store, kept, version):
            return kept
        with self._lock:
            if (kept := self._kept.get(name)) and kept.version == version:
                return kept  # Another thread has just made it.
            started = time.monotonic()
            comparison = compare()
            lines = list(comparison.lines())
            counts = Counter(v for line in lines for v, (_, shows) in VIEWS.items() if shows(line))
            now = time.monotonic()
            sheet = self._kept[name] = Sheet(comparison, lines, counts, version, now, now - started)
            self._kept.move_to_end(name)
            if len(self._kept) > _KEPT:
                self._kept.popitem(last=False)
        return sheet

    def _serves(self, store: Store, kept: Sheet, version: tuple[Hashable, Hashable]) -> bool:
        if kept.version == version:
            return True
        is_recent = time.monotonic() - kept.made_at < kept.cost / _SHARE_OF_TIME
        is_dear = kept.cost > _NOTICEABLE_SECONDS
        return is_dear and is_recent and kept.version[0] == version[0] and is_any_running(store)


def sheets() -> Sheets:
    own: Sheets = current_app.extensions["sheets"]
    return own
