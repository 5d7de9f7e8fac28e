"""Records as the web page shows them: by item, with each book's prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from sqlalchemy import func, select

from crawler.store.database import AnyRow, Store
from crawler.store.pagination import Screenful, paginate
from crawler.store.tables.lookups import records
from crawler.store.tables.pages import pages
from crawler.store.tables.prices import observations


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
    """By currency, each price that the shop has had with its time, and when it was last seen."""
    query = select(*observations.c["seen_at", "price", "currency"])
    query = query.filter_by(key=record.key, site=record.site, subject=record.subject)
    rows = store.read(query.where(observations.c.price.is_not(None)).order_by(observations.c.id))
    histories: dict[str, list[tuple[float, float]]] = {}
    for seen_at, price, currency in rows:
        histories.setdefault(currency or "", []).append((seen_at, float(price)))
    if rows and record.data.get("price") and record.fetched_at > seen_at + 1:
        histories[currency or ""].append((record.fetched_at, float(price)))
    return histories
