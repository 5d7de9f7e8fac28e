"""What a stored change lacks to be read on its own: a title, and the old price's currency."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select

from crawler.documents.urls import address_key
from crawler.search.entries import record_title
from crawler.store.database import Store
from crawler.store.tables.listings import listings
from crawler.store.tables.pages import changes, pages

StoredChange = Mapping[str, Any]


def with_details(store: Store, found: Sequence[StoredChange]) -> list[dict[str, Any]]:
    """Return the changes, each with a `title` if one is known, and with its `old_currency`."""
    titles = _titles(store, [one for one in found if not one.get("title")])
    old_currencies = _old_currencies(store, found)
    return [
        {
            **one,
            "title": one.get("title") or titles.get(one.get("url", "")),
            "old_currency": old_currencies.get(_visit_of(one), one.get("currency")),
        }
        for one in found
    ]


def _titles(store: Store, found: Sequence[StoredChange]) -> dict[str, str]:
    """Return by address the title of the stored record, or else of the stored page."""
    of_pages = select(*pages.c["url", "title"]).where(pages.c.key.in_(_address_keys(found)))
    titles = {row.url: row.title for row in store.read(of_pages)}
    of_records = select(*listings.c["url", "subject", "key", "data"]).where(
        listings.c.key.in_({one.get("key", "") for one in found})
    )
    for row in store.read(of_records):
        titles[row.url] = record_title(row.subject, "", row.data)
    return titles


def _old_currencies(store: Store, found: Sequence[StoredChange]) -> dict[tuple[Any, Any], Any]:
    """Return the earlier currency of each visit that found a new one."""
    query = select(changes.c.data).where(
        changes.c.key.in_(_address_keys(found)), changes.c.data["field"].as_string() == "currency"
    )
    return {_visit_of(row.data): row.data["old"] for row in store.read(query)}


def _address_keys(found: Sequence[StoredChange]) -> set[str]:
    return {address_key(one["url"]) for one in found if "url" in one}


def _visit_of(change: StoredChange) -> tuple[Any, Any]:
    return change.get("url"), change["seen_at"]
