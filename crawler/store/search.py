"""The store as the source of the search index."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import BigInteger, Table, cast, false, func, select, tuple_

from crawler.duplicates.shingles import number_for
from crawler.search.entries import Entry, page_entry, record_entry
from crawler.search.index import Index
from crawler.search.index_sync import IndexState, consult
from crawler.store.database import AnyRow, Store
from crawler.store.tables.lookups import records
from crawler.store.tables.pages import pages

T = TypeVar("T")

_ROWS_PER_READ = 200
_PRIME = 1_000_000_007  # Keeps a sum of any number of times within 64 bits.


def ask_index(
    store: Store, question: Callable[[Index], T], tell: Callable[[str], None] = lambda notice: None
) -> T:
    """Ask the index of the store's pages and records, after bringing it up to date."""
    return consult(store.folder / "index", _Rows(store), question, tell)


class _Rows:
    """The pages and records as an `EntrySource`. A row's key and fetch time make its version."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys: dict[Table, dict[int, tuple[Any, ...]]] = {}

    def state(self) -> IndexState:
        count = checksum = 0
        for table in (pages, records):
            times = func.sum(cast(table.c.fetched_at * 1_000_000, BigInteger) % _PRIME)
            query = select(func.count(), times).where(table.c.gone == false())
            [(rows, total)] = self._store.read(query)
            count, checksum = count + rows, checksum + int(total or 0)
        return IndexState(count, checksum)

    def versions(self) -> Collection[int]:
        for table in (pages, records):
            query = select(*table.primary_key, table.c.fetched_at).where(~table.c.gone)
            self._keys[table] = {_version(row): row[:-1] for row in self._store.stream(query)}
        return [version for keys in self._keys.values() for version in keys]

    def entries(self, versions: Collection[int]) -> Iterator[tuple[int, Entry]]:
        for table, keys in self._keys.items():
            wanted = [key for version, key in keys.items() if version in versions]
            for start in range(0, len(wanted), _ROWS_PER_READ):
                for row in self._read(table, wanted[start : start + _ROWS_PER_READ]):
                    identity = [getattr(row, column.name) for column in table.primary_key]
                    yield _version([*identity, row.fetched_at]), _entry(table, row)

    def _read(self, table: Table, keys: Sequence[tuple[Any, ...]]) -> Sequence[AnyRow]:
        # SQLite uses no index for the test of whole keys alone.
        near = table.c.key.in_([key[0] for key in keys])
        return self._store.read(select(table).where(near, tuple_(*table.primary_key).in_(keys)))


def _version(identity: Sequence[Any]) -> int:
    return number_for(repr(tuple(identity)).encode())


def _entry(table: Table, row: AnyRow) -> Entry:
    if table is records:
        return record_entry(url=row.url, subject=row.subject, key=row.key, data=row.data)
    return page_entry(
        url=row.url,
        title=row.title,
        text=row.text,
        digest=row.digest,
        duplicate_of=row.duplicate_of,
        record=row.record,
    )
