"""The changes that crawls have seen in stored records and pages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import select

from crawler.documents.urls import address_key
from crawler.refresh.differences import Change
from crawler.store.database import Store
from crawler.store.tables.freshness import changes
from crawler.wording import iso_time

_INSERT = changes.insert()


def change_item(
    change: Change, url: str, site: str, key: str, record: Mapping[str, Any], seen_at: float
) -> dict[str, Any]:
    """The change as it is exported."""
    about = {"key": key, "title": record.get("title"), "site": site}
    about["currency"] = record.get("currency")
    return {"url": url, **change._asdict(), "seen_at": iso_time(seen_at), **about}


def change_row(run: int, item: Mapping[str, Any], seen_at: float) -> dict[str, Any]:
    return {"run": run, "key": address_key(item["url"]), "data": item, "seen_at": seen_at}


def save_change(store: Store, run: int, item: Mapping[str, Any], seen_at: float) -> None:
    store.write(_INSERT, change_row(run, item, seen_at))


def changes_of(store: Store, url: str, after: float = 0) -> list[dict[str, Any]]:
    """Oldest first."""
    query = select(changes.c.data).filter_by(key=address_key(url))
    query = query.where(changes.c.seen_at > after)
    return [row.data for row in store.read(query.order_by(changes.c.id))]


def all_changes(store: Store, run: int | None = None) -> Iterator[dict[str, Any]]:
    """Oldest first."""
    query = select(changes.c.data).order_by(changes.c.id)
    return (row.data for row in store.stream(query.filter_by(run=run) if run else query))
