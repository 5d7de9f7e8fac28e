"""The latest record of each item on each site."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from crawler.store.database import Store
from crawler.store.tables.lookups import records


@dataclass(frozen=True, slots=True)
class FetchInfo:
    """When a page was fetched, and what a later request needs to ask whether it has changed."""

    fetched_at: float
    size: int
    etag: str | None = None
    last_modified: str | None = None


class Records:
    """The records of one subject on one site."""

    def __init__(self, store: Store, site: str, subject: str) -> None:
        self._store = store
        self._identity = {"site": site, "subject": subject}
        self._here = (records.c.site == site, records.c.subject == subject)
        self._upsert = store.upsert(records)

    def save(self, key: str, data: Mapping[str, Any], fetch: FetchInfo) -> None:
        row = {
            **self._identity,
            "key": key,
            "url": data["url"],
            "data": data,
            "etag": fetch.etag,
            "last_modified": fetch.last_modified,
            "size": fetch.size,
            "fetched_at": fetch.fetched_at,
            "gone": False,
        }
        self._store.write(self._upsert, row)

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
