"""The store as the source of the search index."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import BigInteger, Table, cast, false, func, select

from crawler.duplicates.methods import number_for
from crawler.extraction.subject import BOOKS, PRODUCTS
from crawler.search.copies import PageIdentity, RecordIdentity, result_names
from crawler.search.entries import Entry, page_entry, record_entry
from crawler.search.index import Index, IndexState, consult
from crawler.store.database import AnyRow, Store
from crawler.store.tables.listings import listings
from crawler.store.tables.pages import pages

T = TypeVar("T")

_ROWS_PER_READ = 200
_PRIME = 1_000_000_007  # Keeps a sum of any number of times within 64 bits.


def ask_index(
    store: Store, question: Callable[[Index], T], tell: Callable[[str], None] = lambda notice: None
) -> T:
    """Ask the index of the store's pages and listings, after bringing it up to date."""
    return consult(store.folder / "index", _Rows(store), question, tell)


class _Rows:
    """The pages and records as an `EntrySource`.

    A row's version comes from its key, its fetch time and the result that it belongs to.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys: dict[Table, dict[int, tuple[Any, ...]]] = {}
        self._results: dict[tuple[Any, ...], int] = {}  # by primary key

    def state(self) -> IndexState:
        count = checksum = 0
        for table in (pages, listings):
            times = func.sum(cast(table.c.fetched_at * 1_000_000, BigInteger) % _PRIME)
            query = select(func.count(), times).where(table.c.gone == false())
            [(rows, total)] = self._store.read(query)
            count, checksum = count + rows, checksum + int(total or 0)
        return IndexState(count, checksum)

    def versions(self) -> Collection[int]:
        columns = pages.c["key", "fetched_at", "url", "duplicate_of", "digest"]
        own_pages = list(self._store.stream(select(*columns).where(~pages.c.gone)))
        query = select(*listings.c["id", "subject", "key", "fetched_at", "url"]).where(
            ~listings.c.gone
        )
        own_records = list(self._store.stream(query))
        shared = self._shared_digests()
        names = result_names(
            [
                PageIdentity(url, original, digest if digest in shared else None)
                for _, _, url, original, digest in own_pages
            ],
            [RecordIdentity(row.url, row.subject, row.key) for row in own_records],
        )
        results = (number_for(name.encode(errors="replace")) for name in names)
        for table, rows in ((pages, own_pages), (listings, own_records)):
            size, self._keys[table] = len(table.primary_key), {}
            for row in rows:
                result = self._results[key := row[:size]] = next(results)
                self._keys[table][_version(key, row.fetched_at, result)] = key
        return [version for keys in self._keys.values() for version in keys]

    def entries(self, versions: Collection[int]) -> Iterator[tuple[int, Entry]]:
        for table, keys in self._keys.items():
            wanted = [key for version, key in keys.items() if version in versions]
            for start in range(0, len(wanted), _ROWS_PER_READ):
                for row in self._read(table, wanted[start : start + _ROWS_PER_READ]):
                    key = tuple(getattr(row, column.name) for column in table.primary_key)
                    result = self._results[key]
                    yield _version(key, row.fetched_at, result), _entry(table, row, result)

    def _shared_digests(self) -> set[str]:
        """Return those of several pages that have text. Only one page's text is read for each."""
        firsts = select(func.min(pages.c.key)).group_by(pages.c.digest).having(func.count() > 1)
        query = select(pages.c.digest).where(pages.c.key.in_(firsts), pages.c.text != "")
        return {row.digest for row in self._store.stream(query)}

    def _read(self, table: Table, keys: Sequence[tuple[Any, ...]]) -> Sequence[AnyRow]:
        [column] = table.primary_key
        return self._store.read(select(table).where(column.in_([key[0] for key in keys])))


def _version(key: Sequence[Any], fetched_at: float, result: int) -> int:
    return number_for(repr((*key, fetched_at, result)).encode())


def _entry(table: Table, row: AnyRow, result: int) -> Entry:
    if table is listings:
        is_book = row.subject == PRODUCTS and row.data.get("isbn13")
        return record_entry(
            url=row.url,
            result=result,
            subject=BOOKS if is_book else row.subject,
            key=row.key,
            data=row.data,
        )
    return page_entry(
        url=row.url,
        title=row.title,
        text=row.text,
        result=result,
        duplicate_of=row.duplicate_of,
        record=row.record,
    )
