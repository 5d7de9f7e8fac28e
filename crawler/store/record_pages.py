"""The page that each record was last read from, so that a field can be read again offline."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, and_, bindparam, func, select, tuple_

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.store.database import AnyRow, Store
from crawler.store.tables.lookups import record_pages, records

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LEVEL = 1
_PAGES_PER_READ = 50
_ITS_RECORD = and_(*(one == records.c[one.name] for one in record_pages.primary_key))
HAS_PAGE = select(record_pages.c.key).where(_ITS_RECORD).exists()  # of a row of `records`
_DELETE = record_pages.delete().where(
    record_pages.c.site == bindparam("site"),
    record_pages.c.subject == bindparam("subject"),
    record_pages.c.key.in_(bindparam("keys", expanding=True)),
)


def room_for_pages(settings: Mapping[Any, Any]) -> int:
    """Return the bytes that one site's pages of one subject may take."""
    given = settings["KEPT_PAGES_MB"]
    try:
        if (room := int(float(given) * 1e6)) >= 0:
            return room
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"KEPT_PAGES_MB must be a number of megabytes, 0 or more, not {given!r}.")


class RecordPages:
    """Owns the count of the bytes that a site's pages take. Past `room`, no new one is kept."""

    def __init__(self, store: Store, site: str, subject: str, room: int = 0) -> None:
        self._store = store
        self._identity = {"site": site, "subject": subject}
        self._room = room
        self._used = 0
        self._upsert = store.upsert(record_pages)

    def keep(self, key: str, page: Page | None) -> None:
        """Replace the record's page. An older one must not outlive the reading that it gave."""
        row = None
        if page and self._room and (key in self._sizes or self._used < self._room):
            html = zstd.compress(page.html.encode(errors="replace"), _LEVEL)
            row = {**self._identity, "key": key, "url": page.url, "size": len(html), "html": html}
            self._used += len(html) - self._sizes.get(key, 0)
            self._sizes[key] = len(html)
        self._store.defer(self._write, (key, row))

    def wants(self, key: str) -> bool:
        """Return whether the record's page is not kept, and there is room for it."""
        return bool(self._room) and key not in self._sizes and self._used < self._room

    def keys(self, limit: int | None = None) -> list[str]:
        query = select(record_pages.c.key).filter_by(**self._identity).order_by(record_pages.c.key)
        return [row.key for row in self._store.read(query.limit(limit))]

    def read(self, keys: Sequence[str]) -> Iterator[tuple[str, Page, dict[str, Any]]]:
        """Yield the key, the page and the record of those that have a page, a few at a time."""
        query = select(record_pages).filter_by(**self._identity).add_columns(records.c.data)
        query = query.join(records, _ITS_RECORD).order_by(record_pages.c.key)
        for start in range(0, len(keys), _PAGES_PER_READ):
            wanted = record_pages.c.key.in_(keys[start : start + _PAGES_PER_READ])
            for row in self._store.read(query.where(wanted)):
                yield row.key, Page(row.url, zstd.decompress(row.html).decode()), row.data

    def records_without(self) -> Iterator[AnyRow]:
        """Yield the key, the data and the fetch time of each record that has no page."""
        query = select(*records.c["key", "data", "fetched_at"]).filter_by(**self._identity)
        return self._store.stream(query.where(~HAS_PAGE))

    @cached_property
    def _sizes(self) -> dict[str, int]:
        rows = self._store.read(select(*record_pages.c["key", "size"]).filter_by(**self._identity))
        self._used = sum(row.size for row in rows)
        return {row.key: row.size for row in rows}

    def _write(self, connection: Connection, entries: Collection[tuple[str, Any]]) -> None:
        latest = dict(entries)
        if rows := [row for row in latest.values() if row]:
            connection.execute(self._upsert, rows)
        if lacking := [key for key, row in latest.items() if not row]:
            connection.execute(_DELETE, {**self._identity, "keys": lacking})


def trim_pages(store: Store, room: int) -> int:
    """Remove the pages past each site's room, those of gone items first. Return their number."""
    place = list(record_pages.primary_key)
    order = records.c.gone, records.c.fetched_at.desc(), records.c.key
    used = func.sum(record_pages.c.size).over(partition_by=place[:2], order_by=order)
    ranked = select(*place, (used - record_pages.c.size).label("before"))
    pages = ranked.join(records, _ITS_RECORD).subquery()
    surplus = select(*pages.c["site", "subject", "key"]).where(pages.c.before >= room)
    return store.execute(record_pages.delete().where(tuple_(*place).in_(surplus)))
