"""Records as the web page shows them: by item, with each book's prices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlalchemy import func, select

from crawler.store.changes import changes_of
from crawler.store.database import AnyRow, Store
from crawler.store.pagination import Screenful, paginate
from crawler.store.tables.lookups import records
from crawler.store.tables.pages import pages
from crawler.store.tables.runs import items


def shelves(store: Store) -> Sequence[AnyRow]:
    """The `site` and `subject` of each set of records, and its `size`."""
    by = (records.c.site, records.c.subject)
    return store.read(select(*by, func.count().label("size")).group_by(*by).order_by(*by))


def item_list(store: Store, subject: str, site: str | None, number: int) -> Screenful:
    """A screenful of items, each a list of one key's records."""
    chosen = [records.c.subject == subject, *([records.c.site == site] if site else [])]
    keys = select(records.c.key).where(*chosen).distinct().order_by(records.c.key)
    found = paginate(store, keys, number)
    theirs = select(records).where(records.c.key.in_([row.key for row in found.rows]))
    rows = [
        row
        for row in store.read(theirs.order_by(records.c.key, records.c.gone, records.c.site))
        if row.subject == subject and site in (None, row.site)
    ]
    return replace(found, rows=[list(group) for _, group in groupby(rows, lambda row: row.key)])


def records_of(store: Store, subject: str, key: str) -> Sequence[AnyRow]:
    query = select(records).where(records.c.key == key, records.c.subject == subject)
    return store.read(query.order_by(records.c.gone, records.c.site))


def has_page_records(store: Store) -> bool:
    """Whether a focused crawl's wrapper has read anything. That is kept with the pages."""
    return bool(store.read(select(pages.c.key).where(pages.c.record.is_not(None)).limit(1)))


def price_history(store: Store, record: AnyRow) -> dict[str, list[tuple[float, float]]]:
    """By currency, each time at which a run saw the book's price in this shop, with that price."""
    query = select(items.c.data).where(items.c.key == f"{record.key} {record.site}")
    past = [row.data for row in store.read(query.order_by(items.c.run))]
    seen = [(_seconds(one["fetched_at"]), one.get("price"), one.get("currency")) for one in past]
    seen += _refreshed_prices(changes_of(store, record.url), record.data.get("currency"))
    seen.append((int(record.fetched_at), record.data.get("price"), record.data.get("currency")))
    histories: dict[str, list[tuple[float, float]]] = {}
    for time, price, currency in sorted(dict.fromkeys(seen), key=lambda point: point[0]):
        if price is not None:
            histories.setdefault(currency or "", []).append((time, price))
    return histories


def _refreshed_prices(
    changes: Sequence[Mapping[str, Any]], currency: str | None
) -> list[tuple[float, float | None, str | None]]:
    """The prices that refreshes saw, each with its currency, worked back from today's."""
    prices = []
    for seen_at, visit in groupby(reversed(changes), lambda change: change["seen_at"]):
        by_field = {change["field"]: change for change in visit}
        # A focused crawl's wrapper may have read a price from the same page, as text.
        if "price" in by_field and not isinstance(price := by_field["price"]["new"], str):
            prices.append((_seconds(seen_at), price, currency))
        if "currency" in by_field:
            currency = by_field["currency"]["old"]
    return prices[::-1]


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
