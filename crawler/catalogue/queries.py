"""The addresses that a run has met in one shop, and what became of each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import count, islice
from typing import Any, NamedTuple

from sqlalchemy import and_, func, or_, select

from crawler.store.database import AnyRow, Store
from crawler.store.tables.catalogues import shop_addresses as table
from crawler.store.tables.catalogues import surveys
from crawler.store.tables.runs import items

_ROWS_PER_QUERY = 900


class AddressKind(StrEnum):
    PRODUCT = "product"
    JSON = "json"
    SITEMAP = "sitemap"
    LINK = "link"  # a list, or whatever else a page links to


class AddressState(StrEnum):
    PENDING = "pending"
    # A page showed this product, and the source in use has yet to list it.
    SUGGESTED = "suggested"
    DONE = "done"
    PASSED = "passed"  # It is gone, or is not what it seemed.
    BLOCKED = "blocked"
    FAILED = "failed"


class ShopAddress(NamedTuple):
    key: str
    url: str
    kind: AddressKind
    rank: int = 0  # The lowest is visited first.
    data: Mapping[str, Any] = {}  # what its source knows of it


class ShopAddresses:
    """Owns one shop's queue in one run, and the saved state of its survey."""

    def __init__(self, store: Store, run: int, start: str) -> None:
        self._store = store
        self._identity = {"run": run, "start": start}
        self._here = (table.c.run == run, table.c.start == start)
        self._settle, self._save_survey = store.upsert(table), store.upsert(surveys)
        insert = store.insert(table)
        is_link = and_(
            table.c.kind == AddressKind.LINK.value, table.c.state == AddressState.PENDING.value
        )
        self._add = insert.on_conflict_do_update(
            index_elements=table.primary_key,
            set_={name: insert.excluded[name] for name in ("url", "kind", "rank", "state", "data")},
            where=and_(
                insert.excluded.kind == AddressKind.PRODUCT.value,
                or_(is_link, table.c.state == AddressState.SUGGESTED.value),
            ),
        )
        last = store.scalar(select(func.max(table.c.position)).where(*self._here))
        self._positions = count((last or 0) + 1)

    def add(
        self, addresses: Iterable[ShopAddress], state: AddressState = AddressState.PENDING
    ) -> None:
        """Queue those that are new. A product takes the place of a mere link or suggestion."""
        self._store.write(self._add, *(self._row(one, state) for one in addresses))

    def add_products(self, products: Iterable[ShopAddress]) -> int:
        """Queue any number of products, and return how many no source had listed before."""
        new, remaining = 0, iter(products)
        while portion := {one.key: one for one in islice(remaining, _ROWS_PER_QUERY)}:
            new += len(portion) - len(self.listed(portion))
            self.add(portion.values())
        return new

    def listed(self, keys: Collection[str]) -> set[str]:
        """Return those of the keys under which a source has listed a product."""
        # By the primary key alone, or SQLite may choose to read the whole shop by its other index.
        query = select(*table.c["key", "kind", "state"]).where(
            *self._here, table.c.key.in_(list(keys))
        )
        return {
            row.key
            for row in self._store.read(query)
            if row.kind == AddressKind.PRODUCT and row.state != AddressState.SUGGESTED
        }

    def settle(
        self, address: ShopAddress, state: AddressState = AddressState.DONE, detail: str = ""
    ) -> None:
        self._store.write(self._settle, self._row(address._replace(data={}), state, detail))

    def put_off(self, address: ShopAddress) -> None:
        """Keep the address pending, behind those of rank 0."""
        self._store.write(self._settle, self._row(address._replace(rank=1), AddressState.PENDING))

    def clear(self) -> None:
        self._store.execute(table.delete().where(*self._here))
        self._store.execute(surveys.delete().filter_by(**self._identity))

    def first(
        self, kind: AddressKind, limit: int, state: AddressState = AddressState.PENDING
    ) -> list[ShopAddress]:
        query = self._of(kind, state).order_by(*table.c["rank", "position"]).limit(limit)
        return list(map(_address, self._store.read(query)))

    def all_pending(self, kind: AddressKind) -> Iterator[ShopAddress]:
        """Yield those of rank 0 in the order in which they were met, read in portions."""
        first = self._of(kind, AddressState.PENDING).where(table.c.rank == 0)
        query = first = first.order_by(table.c.position).limit(_ROWS_PER_QUERY)
        while rows := self._store.read(query):
            yield from map(_address, rows)
            query = first.where(table.c.position > rows[-1].position)

    def accept_suggestions(self) -> None:
        suggested = table.update().where(*self._here, table.c.state == AddressState.SUGGESTED.value)
        self._store.execute(suggested.values(state=AddressState.PENDING.value))

    def counts(self, kind: AddressKind) -> Counter[AddressState]:
        query = select(table.c.state, func.count()).where(*self._here, table.c.kind == kind.value)
        rows = self._store.read(query.group_by(table.c.state))
        return Counter({AddressState(state): number for state, number in rows})

    def troubles(self, limit: int) -> Sequence[AnyRow]:
        """Return the commonest: the `detail`, how many `pages` had it, and one's `url`."""
        pages = func.count().label("pages")
        query = select(table.c.detail, pages, func.min(table.c.url).label("url")).where(
            *self._here, table.c.state.in_([AddressState.BLOCKED.value, AddressState.FAILED.value])
        )
        query = query.group_by(table.c.detail).order_by(pages.desc(), table.c.detail)
        return self._store.read(query.limit(limit))

    def survey(self) -> dict[str, Any]:
        return self._store.scalar(select(surveys.c.state).filter_by(**self._identity)) or {}

    def save_survey(self, state: Mapping[str, Any]) -> None:
        self._store.write(self._save_survey, {**self._identity, "state": state})

    def _of(self, kind: AddressKind, state: AddressState) -> Any:
        return select(table).where(
            *self._here, table.c.kind == kind.value, table.c.state == state.value
        )

    def _row(self, address: ShopAddress, state: AddressState, detail: str = "") -> dict[str, Any]:
        own = {"kind": address.kind.value, "state": state.value, "detail": detail}
        return self._identity | address._asdict() | own | {"position": next(self._positions)}


def records_by_start(store: Store, run: int) -> Counter[str]:
    """Return how many of the run's records each address that the user gave has led to."""
    starts = (
        select(items.c.data["query"].as_string().label("start"))
        .where(items.c.run == run)
        .subquery()
    )
    rows = store.read(select(starts.c.start, func.count()).group_by(starts.c.start))
    return Counter({row[0]: row[1] for row in rows})


def _address(row: AnyRow) -> ShopAddress:
    return ShopAddress(row.key, row.url, AddressKind(row.kind), row.rank, row.data)
