"""Keys, addresses and visits become one table of work."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

import sqlalchemy as sa
from alembic import op

from crawler.documents.urls import site_of

revision = "0010"
down_revision = "0009"

Tables = Mapping[str, sa.Table]
_ROWS_PER_INSERT = 1000
_OUTCOMES = {"done": "found", "passed": "not_found"}
_RENAMED_TABLES = {
    "waiting": "held_pages",
    "surveys": "catalogue_states",
    "sightings": "url_digests",
    "link_lessons": "link_rewards",
}


def upgrade() -> None:
    _change_tables()
    connection, metadata = op.get_bind(), sa.MetaData()
    metadata.reflect(connection)
    tables = metadata.tables
    work = chain(*(rows(connection, tables) for rows in (_keys, _addresses, _visits)))
    while portion := list(islice(work, _ROWS_PER_INSERT)):
        connection.execute(tables["work_items"].insert(), portion)
    _update_catalogues(connection, tables)
    _update_explorations(connection, tables["candidates"])
    # A continued refresh sends its feed the changes that the store has, under other names.
    runs, items = tables["runs"], tables["items"]
    unfinished = sa.select(runs.c.id).filter_by(spider="refresh", state="unfinished")
    connection.execute(items.delete().where(items.c.run.in_(unfinished)))
    for name in ("tasks", "shop_addresses", "revisits"):
        op.drop_table(name)


def _change_tables() -> None:
    op.create_table(
        "work_items",
        sa.Column("run", sa.Integer(), primary_key=True),
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("queue", "key", "site")),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("kind", "url", "outcome", "detail")
        ),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("rank", "position")),
        sa.Column("data", sa.JSON(), nullable=False),
    )
    in_order = ["run", "queue", "site", "kind", "outcome", "rank", "position"]
    op.create_index("work_items_in_order", "work_items", in_order)
    op.create_index("work_items_by_position", "work_items", ["run", "queue", "position"])
    op.add_column("runs", sa.Column("samples", sa.Text()))
    for old, new in _RENAMED_TABLES.items():
        op.rename_table(old, new)
    op.drop_index("sightings_by_site")
    op.create_index("url_digests_by_site", "url_digests", ["run", "site", "id"])
    op.drop_index("ix_link_lessons_run")
    op.create_index("ix_link_rewards_run", "link_rewards", ["run"])
    op.execute("ALTER TABLE candidates RENAME COLUMN tour TO exploration")
    op.execute("ALTER TABLE candidates RENAME COLUMN trouble TO failure")


def _keys(connection: sa.Connection, tables: Tables) -> Iterator[dict[str, Any]]:
    for row in connection.execute(sa.select(tables["tasks"])):
        yield row._asdict() | {"queue": "keys", "kind": "key", "url": "", "rank": 0, "data": {}}


def _addresses(connection: sa.Connection, tables: Tables) -> Iterator[dict[str, Any]]:
    for row in connection.execute(sa.select(tables["shop_addresses"])):
        item = row._asdict()
        start, state = item.pop("start"), item.pop("state")
        yield item | {
            "queue": start,
            "site": site_of(start),
            "outcome": _OUTCOMES.get(state, state),
        }


def _visits(connection: sa.Connection, tables: Tables) -> Iterator[dict[str, Any]]:
    visits, keys = tables["revisits"], tables["listing_keys"]
    its_listing = sa.select(sa.func.min(keys.c.listing)).filter_by(
        site=visits.c.site, key=visits.c.key
    )
    query = sa.select(visits, its_listing.scalar_subquery().label("listing"))
    seen = set()
    for position, row in enumerate(connection.execute(query.order_by(visits.c.urgency.desc()))):
        kind = {"": "page", "books": "products"}.get(row.subject, row.subject)
        key = row.key if kind == "page" else row.listing
        if key and (row.run, row.site, key) not in seen:
            seen.add((row.run, row.site, key))
            item = {
                name: getattr(row, name) for name in ("run", "site", "url", "outcome", "detail")
            }
            yield item | {
                "queue": "visits",
                "key": key,
                "kind": kind,
                "rank": 0,
                "position": position,
                "data": {},
            }


def _update_catalogues(connection: sa.Connection, tables: Tables) -> None:
    states, held = tables["catalogue_states"], tables["held_pages"]
    for row in connection.execute(sa.select(states)).all():
        state = {name: value for name, value in row.state.items() if name != "renders"}
        connection.execute(
            states.update().filter_by(run=row.run, start=row.start).values(state=state)
        )
    for row in connection.execute(sa.select(*held.c["run", "site", "key", "url", "context"])).all():
        if not (task := row.context["task"])["key"]:  # A catalogue's page waits under its address.
            context = row.context | {"task": task | {"queue": task["query"], "work": row.key}}
            update = held.update().filter_by(run=row.run, site=row.site, key=row.key)
            connection.execute(update.values(context=context))


def _update_explorations(connection: sa.Connection, candidates: sa.Table) -> None:
    explored = sa.select(*candidates.c["run", "key", "exploration"])
    for run, key, state in connection.execute(explored).all():
        if state and "barren" in state:
            state["pages_without_find"] = state.pop("barren")
            connection.execute(
                candidates.update().filter_by(run=run, key=key).values(exploration=state)
            )
