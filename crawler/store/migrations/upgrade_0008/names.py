"""A shop in a market is named with it, and a look-up's job by what its run has stored."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress

import sqlalchemy as sa

from crawler.documents.urls import shop_of
from crawler.store.migrations.upgrade_0008 import UpgradedStore
from crawler.store.rule_files import file_name
from crawler.store.runs import job_id, lookup_identity

_TABLES_OF_A_SHOP = (
    *("shops", "documents", "product_pages", "listings", "listing_keys", "misses"),
    *("work_items", "held_pages", "watch_lines", "matches", "alerts", "visits"),
)


def upgrade(store: UpgradedStore) -> None:
    given = set(map(shop_of, _given_addresses(store)))
    for site in store.distinct("listings", "site"):
        shops = set(map(shop_of, store.distinct("listings", "url", site=site)))
        # Where markets were mixed under one name, it cannot be told which rules are whose.
        if len(shops) == 1 and shops <= given and site not in given:
            _rename_shop(store, site, shops.pop())
    for run in store.rows("runs", "id").all():
        if run.spider in ("bookstore", "products", "lookup"):
            sites = store.distinct("work_items", "site", run=run.id, queue="keys")
            inputs = store.rows("inputs", "position", run=run.id)
            lines = ((one.line, one.query, one.columns) for one in inputs)
            job = job_id(run.spider, lookup_identity(run.arguments, sites, lines))
            store.update("runs", {"state": "abandoned"}, job=job, state="unfinished")
            store.update("runs", {"job": job}, id=run.id)


def _given_addresses(store: UpgradedStore) -> Iterator[str]:
    """Yield the addresses by which the user has named shops, as far as the store has them."""
    for run in store.rows("runs"):
        for text in re.split(r"[,\s]+", run.arguments.get("site", "")):
            yield text if "://" in text else f"https://{text}"
    for watch in store.rows("watches"):
        yield from (url for _, url, *_ in watch.settings["shops"])
    yield from store.distinct("catalogue_states", "start")
    yield from (key for key in store.distinct("inputs", "key") if "://" in key)


def _rename_shop(store: UpgradedStore, old: str, new: str) -> None:
    for row in store.rows("listings", site=old).all():
        store.update("listings", {"data": row.data | {"site": new}}, id=row.id)
    for name in _TABLES_OF_A_SHOP:
        store.update(name, {"site": new}, site=old)
    # The rules for addresses, and the pages of focused crawls, belong to the whole site.
    store.update("documents", {"site": old}, site=new, name="url-rules")
    store.update("visits", {"site": old}, site=new, subject="")
    items = store.tables["items"]
    of_the_shop = items.update().where(items.c.data["site"].as_string() == old)
    store.execute(of_the_shop.values(key=sa.func.replace(items.c.key, f" {old}", f" {new}")))
    for row in store.rows("watches").all():
        shops = [[new if site == old else site, *rest] for site, *rest in row.settings["shops"]]
        store.update("watches", {"settings": row.settings | {"shops": shops}}, name=row.name)
    if store.folder:
        with suppress(OSError):  # The files come back from the store, but for an unread edit.
            rules = store.folder / "sites"
            shutil.copytree(rules / file_name(old), rules / file_name(new), dirs_exist_ok=True)
