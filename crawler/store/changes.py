"""The changes that refresh runs have seen: `url`, `field`, `old`, `new` and `seen_at`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import select

from crawler.documents.urls import canonical_url
from crawler.store.database import Store
from crawler.store.tables.freshness import changes

_INSERT = changes.insert()


def save_change(store: Store, run: int, change: Mapping[str, Any], seen_at: float) -> None:
    key = canonical_url(change["url"])
    store.write(_INSERT, {"run": run, "key": key, "data": change, "seen_at": seen_at})


def changes_of(store: Store, url: str, after: float = 0) -> list[dict[str, Any]]:
    """Oldest first."""
    query = select(changes.c.data).filter_by(key=canonical_url(url))
    query = query.where(changes.c.seen_at > after)
    return [row.data for row in store.read(query.order_by(changes.c.id))]


def all_changes(store: Store) -> Iterator[dict[str, Any]]:
    """Oldest first."""
    return (row.data for row in store.stream(select(changes.c.data).order_by(changes.c.id)))
