"""The alerts that watches have raised, and the outbox of those that wait for a receiver."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from crawler.extraction.changes import Change, record_name
from crawler.extraction.subject import is_title_key
from crawler.products.quotes import DELISTED
from crawler.store.database import AnyRow, Store
from crawler.store.tables.listings import listings
from crawler.store.tables.pages import changes
from crawler.store.tables.watches import alerts, matches
from crawler.watches.digest import Alert
from crawler.watches.events import SHOP_EVENTS, Event, Occurrence, field_events
from crawler.watches.watch import Watch
from crawler.wording import iso_time

_DELIVERED = (
    alerts.update()
    .where(alerts.c.id == bindparam("of_id"))
    .values(delivered_to=alerts.c.delivered_to + bindparam("receiver"))
)


def newest_alerts(
    store: Store, *, watch: str | None = None, after: int = 0, limit: int | None = None
) -> list[Alert]:
    """Return the alerts with an id above `after`, the newest first."""
    query = select(alerts).where(alerts.c.id > after).order_by(alerts.c.id.desc()).limit(limit)
    return list(map(alert_in, store.read(query.filter_by(watch=watch) if watch else query)))


def last_alert_id(store: Store) -> int:
    return int(store.scalar(select(func.max(alerts.c.id))) or 0)


def all_alerts(store: Store) -> Iterator[dict[str, Any]]:
    """Yield the alerts as they are exported, the oldest first."""
    for alert in map(alert_in, store.stream(select(alerts).order_by(alerts.c.id))):
        row = alert._asdict() | {"event": alert.event.value, "seen_at": iso_time(alert.seen_at)}
        del row["id"], row["currency"], row["waiting"]
        yield row


class Outbox:
    """An alert waits here until each of its watch's receivers has had it.

    A receiver is named by a digest of its URL.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def counts(self) -> dict[str, int]:
        """Return the number of waiting alerts of each watch."""
        query = select(alerts.c.watch, func.count()).where(alerts.c.waiting)
        return {row[0]: row[1] for row in self._store.read(query.group_by(alerts.c.watch))}

    def owed_to(self, receiver: str, watches: Collection[str]) -> list[Alert]:
        query = select(alerts).where(alerts.c.waiting, alerts.c.watch.in_(watches))
        query = query.where(~alerts.c.delivered_to.contains(receiver)).order_by(alerts.c.id)
        return list(map(alert_in, self._store.read(query)))

    def mark_delivered(self, receiver: str, delivered: Sequence[Alert]) -> None:
        def mark(connection: Connection) -> None:
            rows = [{"of_id": alert.id, "receiver": f" {receiver}"} for alert in delivered]
            connection.execute(_DELIVERED, rows)

        self._store.transact(mark)

    def clear(self, watch: str, receivers: Collection[str]) -> None:
        """Take out the watch's alerts that all these receivers have had."""
        had = (alerts.c.delivered_to.contains(receiver) for receiver in receivers)
        done = alerts.update().where(alerts.c.waiting, alerts.c.watch == watch, *had)
        self._store.execute(done.values(waiting=False, delivered_to=""))


def alert_row(
    watch: Watch, event: Event, site: str, url: str, at: float, key: str = "", **values: object
) -> dict[str, Any]:
    """Return a new alert's row. It waits in the outbox if the watch has a receiver."""
    names = ("title", "variant", "old", "new", "currency", "mine")
    texts = {name: None if values.get(name) is None else str(values[name]) for name in names}
    place = {"watch": watch.name, "event": event.value, "key": key, "site": site, "url": url}
    return {**place, **texts, "seen_at": at, "waiting": bool(watch.receivers), "delivered_to": ""}


def alert_in(row: AnyRow) -> Alert:
    fields = {name: getattr(row, name) for name in Alert._fields}
    fields["event"] = Event(row.event)
    if row.event == Event.CHANGED:
        return Alert(**fields | {"old": json.loads(row.old), "new": json.loads(row.new)})
    is_in_words = row.event in (Event.RESTOCK, Event.SOLD_OUT, *SHOP_EVENTS)
    for name in ("mine",) if is_in_words else ("old", "new", "mine"):
        fields[name] = fields[name] and Decimal(fields[name])
    return Alert(**fields)


def item_alert(
    watch: Watch,
    occurrence: Occurrence,
    site: str,
    record: Mapping[str, Any],
    at: float,
    key: str,
    item: Mapping[str, str],
    mine: Decimal | None,
    remark: str = "",
) -> dict[str, Any]:
    """Return the row of an item's alert. The `remark` says what its price is for."""
    event, old, new, currency = occurrence
    return alert_row(
        watch,
        event,
        site,
        record["url"],
        at,
        key=item.get("sku") or item.get("mpn") or key if is_title_key(key) else key,
        title=record.get("title"),
        variant="; ".join(filter(None, (record.get("variant"), remark))) or None,
        old=old,
        new=new,
        currency=currency,
        mine=mine,
    )


def raise_net_changes(connection: Connection, watch: Watch, *, since: float) -> None:
    """Raise one `changed` for each record whose fields other crawls have seen change in a pause.

    A price needs none of this, since its match keeps the offer that the watch last saw.
    """
    if Event.CHANGED not in watch.rules.triggers:
        return
    query = select(*listings.c["id", "site", "data"], changes.c.data.label("change"))
    query = query.join_from(matches, listings, listings.c.id == matches.c.listing)
    query = query.join(changes, changes.c.listing == listings.c.id).where(
        matches.c.watch == watch.name,
        matches.c.availability.is_distinct_from(DELISTED.availability),
        listings.c.subject.in_([shop.subject for shop in watch.shops if shop.subject]),
        ~listings.c.gone,
        changes.c.seen_at >= since,
    )
    records: dict[str, AnyRow] = {}
    net: dict[str, dict[str, Change]] = defaultdict(dict)
    for row in connection.execute(query.order_by(changes.c.id)).all():
        change = Change(row.change["field"], row.change["old"], row.change["new"])
        first = net[row.id].get(change.field, change)
        records[row.id], net[row.id][change.field] = row, first._replace(new=change.new)
    for listing, row in records.items():
        url = row.data["url"]
        record = {"url": url, "title": record_name(row.data)}
        for event in field_events([one for one in net[listing].values() if one.old != one.new]):
            alert = item_alert(watch, event, row.site, record, time.time(), url, {}, None)
            connection.execute(alerts.insert(), alert)
