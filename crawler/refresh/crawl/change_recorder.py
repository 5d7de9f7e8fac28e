"""Settles each revisit: its changes, its new copy and its done mark go to the store together."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from crawler.documents.urls import address_key
from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.refresh.differences import BACK, GONE, Change
from crawler.refresh.history import History
from crawler.refresh.queries.revisits import Plan, Revisit
from crawler.refresh.queries.visits import PAGES, Visits
from crawler.refresh.verdict import Absence, Ending
from crawler.store.changes import change_item, changes_of, save_change


class ChangeRecorder:
    """Sends a page's changes to the feeds, and commits them. Owns those that are in between."""

    def __init__(self, run: Run, plan: Plan, fetcher: Fetcher) -> None:
        self._run = run
        self._plan = plan
        self._fetcher = fetcher
        self._visits = Visits(run.store)
        self.settled = 0
        self._unsaved: dict[str, list[dict[str, Any]]] = {}  # by address

    def failed(self, revisit: Revisit, absence: Absence) -> None:
        """The stored copy stays as it is."""
        with self._run.store.unit_of_work():
            if revisit.history:
                self._visits.save(revisit.target, revisit.history.after_failure(time.time()))
            self._plan.settle(revisit.target, absence.ending, absence.detail)
        self.settled += 1

    async def gone(
        self,
        revisit: Revisit,
        at: float,
        digest: str,
        save: Callable[[], None],
        record: Mapping[str, Any],
    ) -> None:
        ending, changes = (Ending.UNCHANGED, []) if revisit.stored.gone else (Ending.GONE, [GONE])
        await self._settle(revisit, ending, changes, at, digest, save, record)

    async def seen(
        self,
        revisit: Revisit,
        changes: Sequence[Change] | None,
        at: float,
        digest: str,
        save: Callable[[], None],
        record: Mapping[str, Any],
    ) -> None:
        """`changes` is None after a 304. `save` writes the new copy, whose state is `digest`."""
        if revisit.stored is None:
            ending = Ending.NEW
        elif revisit.stored.gone:
            ending, changes = Ending.CHANGED, [BACK, *(changes or ())]
        elif changes is None:
            ending = Ending.NOT_MODIFIED
        else:
            ending = Ending.CHANGED if changes else Ending.UNCHANGED
        await self._settle(revisit, ending, changes or [], at, digest, save, record)

    async def _settle(
        self,
        revisit: Revisit,
        ending: Ending,
        changes: Sequence[Change],
        at: float,
        digest: str,
        save: Callable[[], None],
        record: Mapping[str, Any],
    ) -> None:
        target, _, earlier = revisit
        address, news = address_key(target.url), self._unreported(revisit, changes)
        items = [change_item(one, target.url, target.site, target.key, record, at) for one in news]
        if news:
            self._unsaved.setdefault(address, []).extend(items)
        history = History(at, digest)
        if earlier:
            history = earlier.after_visit(at, digest, changed=bool(changes))

        # After a kill in between, the page is compared again, and the keys prevent repeats.
        for item in items:
            key = f"{target.site} {target.subject} {target.key} {item['field']}"
            if key not in self._run.items:
                self._fetcher.stop_if_closing()
                await self._run.items.send(key, item)
        with self._run.store.unit_of_work():
            save()
            for item in items:
                save_change(self._run.store, self._run.id, item, at)
            self._visits.save(target, history)
            self._plan.settle(target, ending, "")
        self._unsaved.pop(address, None)
        self.settled += 1

    def _unreported(self, revisit: Revisit, changes: Sequence[Change]) -> list[Change]:
        """One address can be stored twice, as a record and as a page, but it changes once.

        Two variants on one page are two items, and each has its own changes.
        """
        if not changes:
            return []
        _, subject, key, url, _ = revisit.target
        reported = changes_of(self._run.store, url, after=revisit.stored.fetched_at)
        reported += self._unsaved.get(address_key(url), [])
        latest = {
            one["field"]: Change(one["field"], one["old"], one["new"])
            for one in reported
            if subject == PAGES or one.get("key", key) == key or "://" in one["key"]
        }
        return [one for one in changes if one != latest.get(one.field)]
