"""Keys, addresses and visits become one table of work."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from crawler.documents.urls import site_of
from crawler.store.migrations.upgrade_0008 import UpgradedStore

_OUTCOMES = {"done": "found", "passed": "not_found"}


def upgrade(store: UpgradedStore) -> None:
    as_key = {"queue": "keys", "kind": "key", "url": "", "rank": 0, "data": {}}
    store.insert("work_items", (row._asdict() | as_key for row in store.rows("tasks")))
    store.insert("work_items", _addresses(store))
    store.insert("work_items", _visits(store))
    _update_catalogues(store)
    for row in store.rows("candidates").all():
        if (state := row.exploration) and "barren" in state:
            state["pages_without_find"] = state.pop("barren")
            store.update("candidates", {"exploration": state}, run=row.run, key=row.key)
    # A continued refresh sends its feed the changes that the store has, under other names.
    for run in store.distinct("runs", "id", spider="refresh", state="unfinished"):
        store.execute(store.tables["items"].delete().filter_by(run=run))


def _addresses(store: UpgradedStore) -> Iterator[dict[str, Any]]:
    for row in store.rows("shop_addresses"):
        item = row._asdict()
        start, state = item.pop("start"), item.pop("state")
        outcome = _OUTCOMES.get(state, state)
        yield item | {"queue": start, "site": site_of(start), "outcome": outcome}


def _visits(store: UpgradedStore) -> Iterator[dict[str, Any]]:
    visits, keys = store.tables["revisits"], store.tables["listing_keys"]
    listing = sa.select(sa.func.min(keys.c.listing)).filter_by(site=visits.c.site, key=visits.c.key)
    query = sa.select(visits, listing.scalar_subquery().label("listing"))
    seen = set()
    for position, row in enumerate(store.execute(query.order_by(visits.c.urgency.desc()))):
        kind = {"": "page", "books": "products"}.get(row.subject, row.subject)
        key = row.key if kind == "page" else row.listing
        if key and (row.run, row.site, key) not in seen:
            seen.add((row.run, row.site, key))
            old = {name: getattr(row, name) for name in ("run", "site", "url", "outcome", "detail")}
            place = {"queue": "visits", "key": key, "rank": 0, "position": position}
            yield old | place | {"kind": kind, "data": {}}


def _update_catalogues(store: UpgradedStore) -> None:
    for row in store.rows("catalogue_states").all():
        row.state.pop("renders", None)
        store.update("catalogue_states", {"state": row.state}, run=row.run, start=row.start)
    held = sa.select(*store.tables["held_pages"].c["run", "site", "key", "context"])
    for run, site, key, context in store.execute(held).all():
        if not (task := context["task"])["key"]:  # A catalogue's page waits under its address.
            task.update(queue=task["query"], work=key)
            store.update("held_pages", {"context": context}, run=run, site=site, key=key)
