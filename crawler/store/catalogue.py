"""Records as the web page shows them: by item, with each book's prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from sqlalchemy import func, select

from crawler.store.changes import changes_of
from crawler.store.database import AnyRow, Store
from crawler.store.portions import Portion, portion
from crawler.store.tables.lookups import records
from crawler.store.tables.runs import items


def shelves(store: Store) -> Sequence[AnyRow]:
    """The `site` and `subject` of each set of records, and its `size`."""
    by = (records.c.site, records.c.subject)
    return store.read(select(*by, func.count().label("size")).group_by(*by).order_by(*by))


def item_list(store: Store, subject: str, site: str | None, number: int) -> Portion:
    """Each row is a list of one key's records."""
    chosen = [records.c.subject == subject, *([records.c.site == site] if site else [])]
    keys = select(records.c.key).where(*chosen).distinct().order_by(records.c.key)
    found = portion(store, keys, number)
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


def price_history(store: Store, record: AnyRow) -> list[tuple[float, float]]:
    """Each time at which a run saw the book's price in this shop, with that price."""
    query = select(items.c.data).where(items.c.key == f"{record.key} {record.site}")
    past = [row.data for row in store.read(query.order_by(items.c.run))]
    seen = [
        (_seconds(data["fetched_at"]), data.get("price"))
        for data in past
        if data.get("currency") == record.data.get("currency")
    ]
    changes = [change for change in changes_of(store, record.url) if change["field"] == "price"]
    seen += [(_seconds(change["seen_at"]), change["new"]) for change in changes]
    seen.append((int(record.fetched_at), record.data.get("price")))
    priced = dict.fromkeys(point for point in seen if point[1] is not None)
    return sorted(priced, key=lambda point: point[0])


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
