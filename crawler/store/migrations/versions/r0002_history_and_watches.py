"""The history of offers, watches and alerts. Past look-ups and changes begin the history."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

from crawler.documents.urls import canonical_url
from crawler.products.quotes import DELISTED, Quote, offer_of

revision = "0002"
down_revision = "0001"

_OFFER = ("price", "currency", "availability")
_records = sa.table(
    "records",
    *map(sa.column, ("key", "subject", "site", "url", "fetched_at")),
    sa.column("data", sa.JSON),
    sa.column("gone", sa.Boolean),
)
_items = sa.table("items", sa.column("key"), sa.column("run"), sa.column("data", sa.JSON))
_changes = sa.table("changes", sa.column("id"), sa.column("key"), sa.column("data", sa.JSON))
_ITS_ITEMS = sa.select(_items.c.data).filter_by(key=sa.bindparam("key")).order_by(_items.c.run)
_ITS_CHANGES = sa.select(_changes).filter_by(key=sa.bindparam("key")).order_by(_changes.c.id)


def upgrade() -> None:
    observations = op.create_table(
        "observations",
        sa.Column("id", sa.Integer(), primary_key=True),
        *_texts("key", "subject", "site", "url"),
        *_texts(*_OFFER, nullable=True),
        sa.Column("seen_at", sa.Double(), nullable=False),
    )
    op.create_index("observations_by_item", "observations", ["key", "site", "id"])
    op.create_table(
        "misses",
        *_texts("key", "site", "outcome", "detail"),
        sa.Column("asked_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("key", "site"),
    )
    op.create_table(
        "watches",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("settings", sa.JSON(), nullable=False),
    )
    op.create_table(
        "watch_lines",
        *_texts("watch", "query", "key", "site", "note"),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("position", "number")),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("facts", "cells")),
        sa.PrimaryKeyConstraint("watch", "position"),
    )
    op.create_index("watch_lines_by_key", "watch_lines", ["watch", "key"])
    op.create_table(
        "standings",
        *_texts("watch", "site", "key"),
        *_texts(*_OFFER, nullable=True),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("below_mine", "doubted")),
        sa.PrimaryKeyConstraint("watch", "site", "key"),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), primary_key=True),
        *_texts("watch", "event", "key", "site", "url", "delivered_to"),
        *_texts("title", "old", "new", "currency", "mine", nullable=True),
        sa.Column("seen_at", sa.Double(), nullable=False),
        sa.Column("waiting", sa.Boolean(), nullable=False),
    )
    op.create_index("alerts_waiting", "alerts", ["waiting", "watch"])
    _begin_history(op.get_bind(), observations)


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=nullable) for name in names]


def _begin_history(connection: sa.Connection, observations: sa.Table) -> None:
    identity = _records.c["key", "subject", "site"]
    portion = first = sa.select(_records).order_by(*identity).limit(500)
    while records := connection.execute(portion).all():
        if rows := [row for record in records for row in _observations(connection, record)]:
            connection.execute(observations.insert(), rows)
        portion = first.where(sa.tuple_(*identity) > tuple(records[-1][:3]))


def _observations(connection: sa.Connection, record: Any) -> Iterator[dict[str, Any]]:
    place = {"key": record.key, "subject": record.subject, "site": record.site}
    changes = connection.execute(_ITS_CHANGES, {"key": canonical_url(record.url)}).all()
    for change in changes:
        about = {"key": record.key, "title": record.data.get("title"), "site": record.site}
        update = _changes.update().filter_by(id=change.id)
        connection.execute(update.values(data=change.data | about))
    if record.gone and (seen := record.data.get("fetched_at")):  # It had the time of the 404.
        connection.execute(_records.update().filter_by(**place).values(fetched_at=_seconds(seen)))
    if (current := offer_of(record.data)) is None:
        return
    items = connection.scalars(_ITS_ITEMS, {"key": f"{record.key} {record.site}"}).all()
    past = _past_offers(record.data, items, [change.data for change in changes])
    timeline = [*past, (record.fetched_at, DELISTED if record.gone else current)]
    for offer, alike in groupby(timeline, lambda seen: seen[1]):
        values = (None if value is None else str(value) for value in offer)
        known = dict(zip(_OFFER, values, strict=True))
        yield {**place, "url": record.url, **known, "seen_at": next(alike)[0]}


def _past_offers(record: Any, items: Any, changes: Any) -> Iterator[tuple[float, Quote]]:
    """Replay what look-ups saw whole, and what refreshes saw change, in the order of time."""
    changes = [one for one in changes if _is_of_the_offer(one, record)]
    steps = _whole_readings(record, items)
    if changes and not (steps and steps[0][0] <= changes[0]["seen_at"]):  # Its run was pruned.
        earliest = {one["field"]: one["old"] for one in reversed(changes)}
        steps.insert(0, (changes[0]["seen_at"], earliest))
    for at, visit in groupby(changes, lambda one: one["seen_at"]):
        steps.append((at, {one["field"]: one["new"] for one in visit}))
    state = {name: record.get(name) for name in _OFFER}
    for at, values in sorted(steps, key=lambda step: step[0]):
        state |= values
        if offer := (DELISTED if state.get("page") == "gone" else offer_of(state)):
            yield _seconds(at), offer


def _whole_readings(record: Any, items: Any) -> list[tuple[str, dict[str, Any]]]:
    return [
        (one["fetched_at"], {"page": "present", **{name: one.get(name) for name in _OFFER}})
        for one in items
        if one.get("fetched_at") and one.get("url") == record["url"]
    ]


def _is_of_the_offer(change: Any, record: Any) -> bool:
    # A focused crawl's wrapper may have read the same page, and gives its price as text.
    if change["field"] == "price" and not isinstance(record.get("price"), str):
        return str not in (type(change["old"]), type(change["new"]))
    return change["field"] in (*_OFFER, "page")


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
