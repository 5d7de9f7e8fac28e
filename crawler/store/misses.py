"""The questions that gave no record: a site lacks the item, or could not be asked."""

from __future__ import annotations

import time

from sqlalchemy import select

from crawler.outcomes import FAILURES, MISSES
from crawler.store.database import Store
from crawler.store.record_updates import Source
from crawler.store.records import Records
from crawler.store.tables.lookups import tasks
from crawler.store.tables.prices import misses
from crawler.store.tables.runs import runs

_KEYS_PER_COMMIT = 2000


class Misses:
    """The misses of one site."""

    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site
        self._upsert = store.upsert(misses)

    def note(self, key: str, outcome: str, detail: str, at: float) -> None:
        row = {"key": key, "site": self._site, "outcome": str(outcome), "detail": detail}
        self._store.write(self._upsert, {**row, "asked_at": at})

    def take_from_ledger(self, run: int, records: Records, *, is_retry: bool) -> None:
        """Keep the outcomes of a site whose look-up has ended. What it lacks is gone.

        Until then a miss may be withdrawn, if the search turns out to have been broken.
        """
        started_at = select(runs.c.started_at).where(runs.c.id == run).scalar_subquery()
        is_taken = select(misses.c.key).filter_by(key=tasks.c.key, site=tasks.c.site)
        is_taken = is_taken.where(misses.c.outcome == tasks.c.outcome)
        query = select(*tasks.c["key", "outcome", "detail"]).filter_by(run=run, site=self._site)
        query = query.where(
            tasks.c.outcome.in_((*MISSES, *FAILURES)),
            ~is_taken.where(misses.c.asked_at >= started_at).exists(),
        )
        if is_retry:  # Its ledger also has an earlier run's misses, which are no news.
            failed = select(misses.c.key).filter_by(site=self._site)
            query = query.where(tasks.c.key.in_(failed.where(misses.c.outcome.in_(FAILURES))))
        now = time.time()
        while rows := self._store.read(query.limit(_KEYS_PER_COMMIT)):
            with self._store.unit_of_work():
                for key, outcome, detail in rows:
                    self.note(key, outcome, detail, now)
                lacked = [row.key for row in rows if row.outcome in MISSES]
                records.mark_gone(lacked, now, Source.CRAWL)
