"""The store as the source of the search index."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from sqlalchemy import BigInteger, Table, cast, false, func, select

from crawler.documents.urls import address_key
from crawler.duplicates.methods import number_for
from crawler.extraction.subject import BOOKS, PRODUCTS
from crawler.products.identity import PAGE_KEY_START, page_key
from crawler.products.record import gtin_of
from crawler.search.entries import (
    Entry,
    PageIdentity,
    RecordIdentity,
    page_entry,
    record_entry,
    result_names,
)
from crawler.search.index import Index, IndexState, consult
from crawler.store.database import AnyRow, Store
from crawler.store.tables.listings import listing_keys, listings
from crawler.store.tables.pages import pages

T = TypeVar("T")

_ROWS_PER_READ = 200
_PRIME = 1_000_000_007  # Keeps a sum of any number of times within 64 bits.
_LISTINGS = select(
    *listings.c["id", "fetched_at", "subject", "key", "url", "gone"],
    *(listings.c.data[name].as_string().label(name) for name in ("gtin", "isbn13")),
)
_ADDRESSES = select(*listing_keys.c["listing", "key"]).where(
    listing_keys.c.key.startswith(PAGE_KEY_START)
)
_MOVED = _ADDRESSES.with_only_columns(listing_keys.c.listing).group_by(listing_keys.c.listing)
_ADDRESSES_OF_MOVED = _ADDRESSES.where(listing_keys.c.listing.in_(_MOVED.having(func.count() > 1)))


def ask_index(
    store: Store, question: Callable[[Index], T], tell: Callable[[str], None] = lambda notice: None
) -> T:
    """Ask the index of the store's pages and listings, after bringing it up to date."""
    return consult(store.folder / "index", _Rows(store), question, tell)


class _Rows:
    """The pages and records as an `EntrySource`.

    A row's version comes from its key, its fetch time, its result and its former addresses.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys: dict[Table, dict[int, str]] = {}  # primary keys, by version
        self._results: dict[str, int] = {}  # by primary key
        self._former: dict[str, list[str]] = {}  # by listing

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
        every = list(self._store.stream(_LISTINGS))
        gtins = {row.id: _gtin_in(row) for row in every}
        own_records = [row for row in every if not row.gone]
        self._former = self._former_addresses(every, gtins)
        shared = self._shared_digests()
        names = result_names(
            [
                PageIdentity(url, original, digest if digest in shared else None)
                for _, _, url, original, digest in own_pages
            ],
            [RecordIdentity(row.url, row.subject, row.id, gtins[row.id]) for row in own_records],
        )
        results = (number_for(name.encode(errors="replace")) for name in names)
        for table, rows in ((pages, own_pages), (listings, own_records)):
            self._keys[table] = {}
            for key, fetched_at, *_ in rows:
                self._results[key] = next(results)
                self._keys[table][self._version(key, fetched_at)] = key
        return [version for keys in self._keys.values() for version in keys]

    def entries(self, versions: Collection[int]) -> Iterator[tuple[int, Entry]]:
        for table, keys in self._keys.items():
            [column] = table.primary_key
            wanted = [key for version, key in keys.items() if version in versions]
            for start in range(0, len(wanted), _ROWS_PER_READ):
                query = select(table).where(column.in_(wanted[start : start + _ROWS_PER_READ]))
                for row in self._store.read(query):
                    key = getattr(row, column.name)
                    yield self._version(key, row.fetched_at), self._entry(table, key, row)

    def _former_addresses(
        self, rows: Sequence[AnyRow], gtins: Mapping[str, str | None]
    ) -> dict[str, list[str]]:
        """Return for each listing where its item used to be, at any shop that has its GTIN."""
        by_item = defaultdict(set)
        for row in rows:
            if row.gone:
                by_item[gtins[row.id] or row.id].add(address_key(row.url))
        urls = {row.id: row.url for row in rows}
        for listing, key in self._store.stream(_ADDRESSES_OF_MOVED):
            if listing in urls and key != page_key(urls[listing]):
                by_item[gtins[listing] or listing].add(key)
        items = ((listing, gtin or listing) for listing, gtin in gtins.items())
        return {listing: sorted(by_item[item]) for listing, item in items if item in by_item}

    def _shared_digests(self) -> set[str]:
        """Return those of several pages that have text. Only one page's text is read for each."""
        firsts = select(func.min(pages.c.key)).group_by(pages.c.digest).having(func.count() > 1)
        query = select(pages.c.digest).where(pages.c.key.in_(firsts), pages.c.text != "")
        return {row.digest for row in self._store.stream(query)}

    def _version(self, key: str, fetched_at: float) -> int:
        parts = key, fetched_at, self._results[key], self._former.get(key)
        return number_for(repr(parts).encode())

    def _entry(self, table: Table, key: str, row: AnyRow) -> Entry:
        if table is listings:
            is_book = row.subject == PRODUCTS and row.data.get("isbn13")
            return record_entry(
                url=row.url,
                result=self._results[key],
                subject=BOOKS if is_book else row.subject,
                key=row.key,
                data=row.data,
                former=self._former.get(key, ()),
            )
        return page_entry(
            url=row.url,
            title=row.title,
            text=row.text,
            result=self._results[key],
            duplicate_of=row.duplicate_of,
            record=row.record,
        )


def _gtin_in(row: AnyRow) -> str | None:
    """Return the GTIN that a product states, or else that it was found by."""
    return gtin_of({"gtin": row.gtin or row.isbn13 or row.key}) if row.subject == PRODUCTS else None
