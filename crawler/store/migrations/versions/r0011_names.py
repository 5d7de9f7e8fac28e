"""A shop in a market is named with it, and a look-up's job by what its run has stored."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from crawler.documents.urls import shop_of
from crawler.store.rule_files import file_name
from crawler.store.runs import job_id, lookup_identity

revision = "0011"
down_revision = "0010"

Tables = Mapping[str, sa.Table]
_TABLES_OF_A_SHOP = (
    *("shops", "documents", "product_pages", "listings", "listing_keys", "misses"),
    *("work_items", "held_pages", "watch_lines", "matches", "alerts"),
)


def upgrade() -> None:
    connection, metadata = op.get_bind(), sa.MetaData()
    metadata.reflect(connection)
    tables, listings = metadata.tables, metadata.tables["listings"]
    given = set(map(shop_of, _given_addresses(connection, tables)))
    for site in connection.scalars(sa.select(listings.c.site).distinct()).all():
        urls = connection.scalars(sa.select(listings.c.url).filter_by(site=site))
        # Where markets were mixed under one name, it cannot be told which rules are whose.
        if len(shops := set(map(shop_of, urls))) == 1 and shops <= given and site not in given:
            _rename_shop(connection, tables, site, shops.pop())
    _rename_lookups(connection, tables)


def _given_addresses(connection: sa.Connection, tables: Tables) -> Iterator[str]:
    """Yield the addresses by which the user has named shops, as far as the store has them."""
    for arguments in connection.scalars(sa.select(tables["runs"].c.arguments)):
        for text in re.split(r"[,\s]+", arguments.get("site", "")):
            yield text if "://" in text else f"https://{text}"
    for settings in connection.scalars(sa.select(tables["watches"].c.settings)):
        yield from (url for _, url, *_ in settings["shops"])
    yield from connection.scalars(sa.select(tables["catalogue_states"].c.start))
    keys = tables["inputs"].c.key
    yield from connection.scalars(sa.select(keys).where(keys.contains("://")))


def _rename_shop(connection: sa.Connection, tables: Tables, old: str, new: str) -> None:
    listings, visits, items, watches = (
        tables[one] for one in ("listings", "visits", "items", "watches")
    )
    for row in connection.execute(sa.select(*listings.c["id", "data"]).filter_by(site=old)).all():
        connection.execute(
            listings.update().filter_by(id=row.id).values(data=row.data | {"site": new})
        )
    for name in _TABLES_OF_A_SHOP:
        rows = tables[name].update().filter_by(site=old)
        if name == "documents":  # The rules for addresses are the whole site's.
            rows = rows.where(tables[name].c.name != "url-rules")
        connection.execute(rows.values(site=new))
    connection.execute(
        visits.update().filter_by(site=old).where(visits.c.subject != "").values(site=new)
    )
    of_the_shop = items.update().where(items.c.data["site"].as_string() == old)
    connection.execute(of_the_shop.values(key=sa.func.replace(items.c.key, f" {old}", f" {new}")))
    saved = connection.execute(sa.select(watches.c.name, watches.c.settings)).all()
    for name, settings in saved:
        shops = [[new if site == old else site, *rest] for site, *rest in settings["shops"]]
        connection.execute(
            watches.update().filter_by(name=name).values(settings=settings | {"shops": shops})
        )
    if folder := op.get_context().config.attributes.get("folder"):  # type: ignore[union-attr]
        with suppress(OSError):  # The files come back from the store, but for an unread edit.
            rules = folder / "sites"
            shutil.copytree(rules / file_name(old), rules / file_name(new), dirs_exist_ok=True)


def _rename_lookups(connection: sa.Connection, tables: Tables) -> None:
    runs, inputs, work = tables["runs"], tables["inputs"], tables["work_items"]
    lookups = sa.select(runs).where(runs.c.spider.in_(("bookstore", "products", "lookup")))
    for run in connection.execute(lookups.order_by(runs.c.id)).all():
        sites = connection.scalars(
            sa.select(work.c.site).filter_by(run=run.id, queue="keys").distinct()
        ).all()
        query = sa.select(*inputs.c["line", "query", "columns"]).filter_by(run=run.id)
        lines = connection.execute(query.order_by(inputs.c.position))
        job = job_id(run.spider, lookup_identity(run.arguments, sites, lines))
        connection.execute(
            runs.update().filter_by(job=job, state="unfinished").values(state="abandoned")
        )
        connection.execute(runs.update().filter_by(id=run.id).values(job=job))
