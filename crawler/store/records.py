"""The latest record of each item on each site, and the one way to save one."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from crawler.documents.page import Page
from crawler.store.database import Store
from crawler.store.history import HistoryWriter
from crawler.store.record_pages import RecordPages
from crawler.store.record_updates import RecordUpdate, Source
from crawler.store.tables.lookups import records


@dataclass(frozen=True, slots=True)
class FetchInfo:
    """When a page was fetched, and what a later request needs to ask whether it has changed."""

    fetched_at: float
    size: int
    etag: str | None = None
    last_modified: str | None = None


class Records:
    """The records of one subject on one site, and their pages, which may take `room` bytes.

    `run` is named by the changes that it finds.
    """

    def __init__(self, store: Store, site: str, subject: str, run: int = 0, room: int = 0) -> None:
        self.pages = RecordPages(store, site, subject, room)
        self._store = store
        self._identity = {"site": site, "subject": subject}
        self._here = (records.c.site == site, records.c.subject == subject)
        self._delete = records.delete().where(*self._here, records.c.key == bindparam("of_key"))
        self._write = HistoryWriter(store, site, subject, run).write

    def save(
        self,
        key: str,
        data: Mapping[str, Any],
        fetch: FetchInfo,
        source: Source = Source.CRAWL,
        offers: Sequence[Mapping[str, Any]] | None = None,
        page: Page | None = None,
    ) -> None:
        """Save the record, and with it its page, its changes, its offer's history and its alerts.

        Without `offers` the stored ones stay, and a `fetch` of no size was not of the item's page.
        """
        is_not_modified = source is Source.REVISIT and fetch.size and not page
        if not is_not_modified:
            self.pages.keep(key, page)
        columns: dict[str, Any] = {
            "etag": fetch.etag,
            "last_modified": fetch.last_modified,
            "fetched_at": fetch.fetched_at,
        }
        if fetch.size:
            columns["size"] = fetch.size
        if offers is not None:
            columns["offers"] = offers or None
        self._store.defer(self._write, RecordUpdate(key, data, columns, fetch.fetched_at, source))

    def mark_gone(self, keys: Sequence[str], at: float, source: Source) -> None:
        """Note that the site lacks these items. A record keeps the time at which it was seen."""
        for key in keys:
            self._store.defer(self._write, RecordUpdate(key, None, {}, at, source))

    def remove(self, key: str) -> None:
        """Forget a record that another key's has replaced."""
        self._store.write(self._delete, {"of_key": key})
        self.pages.keep(key, None)

    def correct(self, key: str, fields: Mapping[str, Any]) -> None:
        """Put right what was misread of a stored record. That is no change, and raises no alert."""
        self._store.defer(self._write, RecordUpdate(key, fields, {}, 0, Source.CORRECTION))

    def get(self, key: str) -> dict[str, Any] | None:
        data: dict[str, Any] | None = self._store.scalar(
            select(records.c.data).where(*self._here, records.c.key == key)
        )
        return data

    def newest(self, limit: int) -> dict[str, dict[str, Any]]:
        query = select(records.c.key, records.c.data).where(*self._here, ~records.c.gone)
        rows = self._store.read(query.order_by(records.c.fetched_at.desc()).limit(limit))
        return {row.key: row.data for row in rows}

    def elsewhere(self, keys: Collection[str]) -> dict[str, dict[str, Any]]:
        """What other sites say about these items."""
        query = select(records.c.key, records.c.data).where(
            records.c.key.in_(keys),
            records.c.subject == self._identity["subject"],
            records.c.site != self._identity["site"],
        )
        return {row.key: row.data for row in self._store.read(query.order_by(records.c.site))}


def all_records(store: Store) -> Iterator[dict[str, Any]]:
    query = select(records.c.data).where(~records.c.gone)
    return (row.data for row in store.stream(query.order_by(*records.primary_key)))
