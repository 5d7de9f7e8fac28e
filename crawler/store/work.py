"""The work of a run: the keys to look up, the addresses to read and the pages to revisit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, func, select

from crawler.outcomes import FAILURES, Outcome
from crawler.store.database import AnyRow, Store
from crawler.store.tables.runs import work_items

_ROWS_PER_QUERY = 900
_SETTLE = (
    work_items.update()
    .values(data={})
    .where(*(column == bindparam(f"of_{column.name}") for column in work_items.primary_key))
    .where(work_items.c.outcome != Outcome.FOUND.value)  # A repeated request cannot undo a record.
)


class WorkItem(NamedTuple):
    key: str
    url: str
    kind: str
    rank: int = 0  # The lowest comes first.
    data: Mapping[str, Any] = {}  # what is known of it before it is fetched


class WorkQueue:
    """Owns one queue of one site in one run, and the outcome of each of its items."""

    def __init__(self, store: Store, run: int, site: str, queue: str) -> None:
        self._store = store
        self._place = {"run": run, "site": site, "queue": queue}
        self._here = [work_items.c[name] == value for name, value in self._place.items()]
        self._insert = store.insert(work_items).on_conflict_do_nothing()
        self._upsert = store.upsert(work_items)

    def add(self, items: Iterable[WorkItem], outcome: Outcome = Outcome.PENDING) -> None:
        """Queue those of the items that are new."""
        self._store.write(self._insert, *(self._row(item, outcome) for item in items))

    def put(self, items: Iterable[WorkItem], outcome: Outcome = Outcome.PENDING) -> None:
        """Queue the items in place of any that have their keys, and commit."""
        if rows := [self._row(item, outcome) for item in items]:
            self._store.transact(lambda connection: connection.execute(self._upsert, rows))

    def settle(self, key: str, outcome: Outcome, detail: str = "") -> None:
        named = {f"of_{name}": value for name, value in (*self._place.items(), ("key", key))}
        self._store.write(_SETTLE, named | {"outcome": str(outcome), "detail": detail})

    def move(self, outcomes: Collection[Outcome], to: Outcome, detail: str = "") -> int:
        """Give all items with one of these outcomes another. Return how many there were."""
        update = work_items.update().where(*self._here, work_items.c.outcome.in_(outcomes))
        return self._store.execute(update.values(outcome=str(to), detail=detail))

    def clear(self) -> None:
        self._store.execute(work_items.delete().where(*self._here))

    def first(self, kind: str, limit: int, outcome: Outcome = Outcome.PENDING) -> list[WorkItem]:
        query = self._of(kind, outcome).order_by(*work_items.c["rank", "position"]).limit(limit)
        return list(map(_work_item, self._store.read(query)))

    def portions(self, kind: str, size: int = _ROWS_PER_QUERY) -> Iterator[list[WorkItem]]:
        """Yield the pending items of rank 0 in order, some at a time, so that memory stays flat."""
        first = self._of(kind, Outcome.PENDING).where(work_items.c.rank == 0)
        query = first = first.order_by(work_items.c.position).limit(size)
        while rows := self._store.read(query):
            yield list(map(_work_item, rows))
            query = first.where(work_items.c.position > rows[-1].position)

    def with_keys(self, keys: Collection[str]) -> Sequence[AnyRow]:
        """Return the `key`, `kind`, `outcome` and `detail` of those that are in the queue."""
        # By the primary key alone, or SQLite may choose to read the whole site by another index.
        query = select(*work_items.c["key", "kind", "outcome", "detail"])
        return self._store.read(query.where(*self._here, work_items.c.key.in_(list(keys))))

    def counts(self, kind: str | None = None) -> Counter[Outcome]:
        query = select(work_items.c.outcome, func.count()).where(*self._here)
        if kind is not None:
            query = query.where(work_items.c.kind == kind)
        rows = self._store.read(query.group_by(work_items.c.outcome))
        return Counter({Outcome(outcome): number for outcome, number in rows})

    def count(self, outcomes: Collection[Outcome]) -> int:
        counts = self.counts()
        return sum(counts[outcome] for outcome in outcomes)

    def failed_items(self) -> Sequence[AnyRow]:
        """Return the `url`, `kind`, `outcome` and `detail` of each item that has failed."""
        query = select(*work_items.c["url", "kind", "outcome", "detail"])
        return self._store.read(query.where(*self._here, work_items.c.outcome.in_(FAILURES)))

    def failures(self, limit: int) -> Sequence[AnyRow]:
        return commonest_failures(self._store, limit, **self._place)

    @cached_property
    def _positions(self) -> Iterator[int]:
        last = select(func.max(work_items.c.position)).where(*self._here)
        return count((self._store.scalar(last) or 0) + 1)

    def _of(self, kind: str, outcome: Outcome) -> Select[*tuple[Any, ...]]:
        return select(work_items).where(*self._here).filter_by(kind=kind, outcome=outcome.value)

    def _row(self, item: WorkItem, outcome: Outcome) -> dict[str, Any]:
        own = {"outcome": outcome.value, "detail": "", "position": next(self._positions)}
        return self._place | item._asdict() | own


def commonest_failures(store: Store, limit: int, **place: Any) -> Sequence[AnyRow]:
    """Return each failure's `site`, `outcome` and `detail`, its number of `pages`, and a `url`."""
    kind = work_items.c["site", "outcome", "detail"]
    pages = func.count().label("pages")
    query = select(*kind, pages, func.min(work_items.c.url).label("url")).filter_by(**place)
    query = query.where(work_items.c.outcome.in_(FAILURES)).group_by(*kind)
    return store.read(query.order_by(pages.desc(), *kind).limit(limit))


def in_words(counts: Mapping[Outcome, int]) -> str:
    """Return the counts as a summary gives them: "28 found, 2 not found"."""
    seen = (outcome for outcome in Outcome if counts.get(outcome))
    return ", ".join(f"{counts[outcome]} {outcome.replace('_', ' ')}" for outcome in seen)


def _work_item(row: AnyRow) -> WorkItem:
    return WorkItem(row.key, row.url, row.kind, row.rank, row.data)
