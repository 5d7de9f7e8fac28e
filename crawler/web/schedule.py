"""Checking each watch when its period is over, for as long as the server is up."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from crawler.errors import WrapsmithError
from crawler.refresh.history import HOUR
from crawler.store.database import AnyRow, Store
from crawler.store.runs import is_running
from crawler.watches.queries.watches import all_watches
from crawler.watches.watch import Watch
from crawler.web.comparison import Sheets
from crawler.web.launcher import Launcher
from crawler.web.queries.runs import last_check

logger = logging.getLogger(__name__)

_SECONDS_PER_TICK = 5
_SECONDS_PER_RETRY = 600  # after a crawl that made no run


class WatchTimes(NamedTuple):
    last: AnyRow | None  # its latest run
    is_running: bool
    due_at: float | None  # None while it is paused or being checked
    is_changed: bool  # Its list or shops have changed since that run began.

    @property
    def is_due(self) -> bool:
        return self.due_at is not None and self.due_at <= time.time()

    @property
    def activity(self) -> str:
        """Return "running" or "due" while a page should keep reloading, and else ""."""
        if self.is_running:
            return "running"
        return "due" if self.is_due else ""


def times_of(store: Store, watch: Watch) -> WatchTimes:
    last = last_check(store, watch)
    running = last is not None and is_running(store, last)
    # A check that the user stopped after the change is not started again.
    is_changed = (
        last is not None
        and (last.stop_asked_at or last.started_at) < watch.changed_at <= time.time()
    )
    if running or watch.paused:
        due_at = None
    elif last is None or is_changed:
        due_at = 0
    else:
        due_at = (last.ended_at or last.started_at) + watch.every * HOUR
    return WatchTimes(last, running, due_at, is_changed)


def check_now(store: Store, launcher: Launcher, watch: Watch) -> str:
    """Start a check of the watch, and return its id."""
    times = times_of(store, watch)
    if times.last and not times.is_running:
        # Until the last check's process has ended, the launcher would take it for this one.
        launcher.wait_for_exit(times.last.scrapyd_job)
    return refresh_now(launcher, watch=watch.name, all="yes")


def refresh_now(launcher: Launcher, **arguments: str) -> str:
    """Start a new refresh. To continue a stopped one would skip the pages that it visited then."""
    return launcher.crawl("refresh", arguments | {"fresh": "yes"})


class Schedule:
    """Owns the thread that starts the checks, and when it last tried each watch."""

    def __init__(self, settings: Mapping[Any, Any], launcher: Launcher, sheets: Sheets) -> None:
        self._settings = settings
        self._launcher = launcher
        self._sheets = sheets
        self._tried_at: dict[tuple[str, float], float] = {}  # by name and time of change
        self._complaint = ""

    @contextmanager
    def running(self) -> Iterator[None]:
        leaving = threading.Event()
        threading.Thread(target=self._tick_regularly, args=(leaving,), daemon=True).start()
        try:
            yield
        finally:
            leaving.set()

    def tick(self, now: float) -> None:
        self._launcher.tidy()
        if not Store.exists(self._settings):
            return
        with Store.from_settings(self._settings) as store:
            idle = []
            for watch in all_watches(store):
                times, version = times_of(store, watch), (watch.name, watch.changed_at)
                wait = min(watch.every * HOUR, _SECONDS_PER_RETRY)
                may_try = now - self._tried_at.get(version, 0) >= wait
                if times.due_at is not None and times.due_at <= now and may_try:
                    if self._launcher.has_room:
                        self._tried_at[version] = now
                        check_now(store, self._launcher, watch)
                elif not times.is_running:
                    idle.append(watch)
            self._sheets.prepare(store, idle)  # Last, as it is slow and no check must wait for it.

    def _tick_regularly(self, leaving: threading.Event) -> None:
        while not leaving.is_set():
            try:
                self.tick(time.time())
                self._complaint = ""
            except Exception as error:  # Whatever went wrong, the next check must still start.
                if self._complaint != (complaint := f"Scheduled checks cannot start: {error}"):
                    logger.warning(complaint, exc_info=not isinstance(error, WrapsmithError))
                self._complaint = complaint
            leaving.wait(_SECONDS_PER_TICK)
