"""A refresh run's plan: what it visits, in which order, and how each visit ended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select, tuple_

from crawler.refresh.history import History
from crawler.refresh.queries.bookmarks import BookmarkLog
from crawler.refresh.queries.visits import PAGES, RevisitTarget, Visits
from crawler.refresh.verdict import Ending
from crawler.store.database import AnyRow, Store
from crawler.store.tables.freshness import revisits
from crawler.store.tables.lookups import records
from crawler.store.tables.pages import pages
from crawler.store.tables.runs import runs

_ROWS_PER_INSERT = 2000
_ROWS_PER_READ = 24
# A plan can have a row for every stored page, and a refresh may run every hour.
_PLANS_KEPT = 10
_SETTLE = revisits.update().where(
    *(column == bindparam(f"of_{column.name}") for column in revisits.primary_key)
)


class Revisit(NamedTuple):
    """`stored` is its row of `records` or `pages`. A new bookmark has neither that nor history."""

    target: RevisitTarget
    stored: Any
    history: History | None


class Plan:
    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._bookmarks = BookmarkLog(store, run)
        self._ours = revisits.c.run == run
        self._pending = (self._ours, revisits.c.outcome == Ending.PENDING.value)

    def fill(self, wanted: Iterable[tuple[RevisitTarget, float]], budget: int | None) -> None:
        """Enter the targets with their urgency, in one transaction, unless that has been done."""
        blank = {"run": self._run, "outcome": Ending.PENDING.value, "detail": ""}
        rows = ({**target._asdict(), **blank, "urgency": urgency} for target, urgency in wanted)

        def fill(connection: Connection) -> None:
            self._forget_old_plans(connection)
            while portion := list(islice(rows, _ROWS_PER_INSERT)):
                connection.execute(self._store.insert(revisits).on_conflict_do_nothing(), portion)
            if budget:
                key = list(revisits.primary_key)
                ranked = select(*key).where(self._ours).order_by(revisits.c.urgency.desc(), *key)
                rest = revisits.update().where(tuple_(*key).in_(ranked.offset(budget)))
                connection.execute(rest.values(outcome=Ending.DEFERRED.value))

        if not self._store.read(select(revisits.c.run).where(self._ours).limit(1)):
            self._store.transact(fill)

    def urls(self) -> Iterator[str]:
        return (row.url for row in self._store.stream(select(revisits.c.url).where(*self._pending)))

    def groups(self) -> list[tuple[str, str]]:
        """Each site and subject that has pending visits, the most urgent first."""
        columns = revisits.c["site", "subject"]
        query = select(*columns).where(*self._pending).group_by(*columns)
        query = query.order_by(func.max(revisits.c.urgency).desc())
        return [(row.site, row.subject) for row in self._store.read(query)]

    def pending(self, site: str, subject: str) -> Iterator[Revisit]:
        """The most urgent first, read a few at a time."""
        order = revisits.c["urgency", "subject", "key"]
        first = (
            select(revisits)
            .where(*self._pending, revisits.c.site == site, revisits.c.subject == subject)
            .order_by(*(column.desc() for column in order))
            .limit(_ROWS_PER_READ)
        )
        query = first
        while rows := self._store.read(query):
            keys = [row.key for row in rows]
            stored = self._stored(site, subject, keys)
            histories = Visits(self._store).histories(site, subject, keys)
            for row in rows:
                target = RevisitTarget(site, subject, row.key, row.url, row.size)
                yield Revisit(target, stored.get(row.key), histories.get(row.key))
            query = first.where(tuple_(*order) < (rows[-1].urgency, subject, rows[-1].key))

    def settle(self, target: RevisitTarget, ending: Ending, detail: str) -> None:
        identity = {"of_site": target.site, "of_subject": target.subject, "of_key": target.key}
        row = {"of_run": self._run, **identity, "outcome": ending.value, "detail": detail}
        self._store.write(_SETTLE, row)
        self._bookmarks.note_visit(target.url, ending, detail)

    def totals(self) -> dict[Ending, tuple[int, int]]:
        """For each ending, how many pages had it and the bytes of their stored copies."""
        query = select(revisits.c.outcome, func.count(), func.sum(revisits.c.size))
        rows = self._store.read(query.where(self._ours).group_by(revisits.c.outcome))
        found = {Ending(outcome): (count, int(size)) for outcome, count, size in rows}
        return {ending: found.get(ending, (0, 0)) for ending in Ending}

    def left_out(self) -> tuple[int, int]:
        """How many stored pages were not due, and their bytes."""
        count = size = 0
        for table, subject in ((records, records.c.subject), (pages, PAGES)):
            planned = select(revisits.c.run).where(self._ours, revisits.c.subject == subject)
            planned = planned.where(revisits.c.site == table.c.site, revisits.c.key == table.c.key)
            query = select(func.count(), func.sum(table.c.size)).where(~planned.exists())
            (row,) = self._store.read(query)
            count, size = count + row[0], size + int(row[1] or 0)
        return count, size

    def troubles(self, limit: int) -> Sequence[AnyRow]:
        """The commonest: `site`, `outcome`, `detail`, how many `pages`, and one's `url`."""
        kind = revisits.c["site", "outcome", "detail"]
        count = func.count().label("pages")
        query = select(*kind, count, func.min(revisits.c.url).label("url")).group_by(*kind)
        troubled = revisits.c.outcome.in_([Ending.BLOCKED.value, Ending.FAILED.value])
        query = query.where(self._ours, troubled).order_by(count.desc(), *kind)
        return self._store.read(query.limit(limit))

    def _forget_old_plans(self, connection: Connection) -> None:
        has_plan = select(revisits.c.run).where(revisits.c.run == runs.c.id).exists()
        ended = select(runs.c.id).where(runs.c.state != "unfinished", has_plan)
        old = ended.order_by(runs.c.id.desc()).offset(_PLANS_KEPT - 1)
        connection.execute(revisits.delete().where(revisits.c.run.in_(old)))

    def _stored(self, site: str, subject: str, keys: list[str]) -> dict[str, AnyRow]:
        if subject == PAGES:
            query = select(pages).where(pages.c.key.in_(keys))
        else:
            query = select(records).filter_by(site=site, subject=subject)
            query = query.where(records.c.key.in_(keys))
        return {row.key: row for row in self._store.read(query)}
