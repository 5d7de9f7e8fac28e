"""The history of offers. Every record that is saved passes through here."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby, islice
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from crawler.extraction.teacher import UNCORRECTED, late_corrections
from crawler.refresh.differences import BACK, GONE, Change, field_changes, shown_fields
from crawler.store.changes import change_item, change_row
from crawler.store.database import Store
from crawler.store.record_updates import OfferUpdate, RecordUpdate, Source, offer_columns
from crawler.store.tables.freshness import changes
from crawler.store.tables.lookups import records
from crawler.store.tables.prices import observations
from crawler.watches.offers import DELISTED, Quote, offer_of
from crawler.watches.queries.standings import SiteWatches
from crawler.wording import iso_time

Row = dict[str, Any]

_KEYS_PER_READ = 500
_STORED = (
    select(records)
    .where(records.c.key.in_(bindparam("keys", expanding=True)))
    .where(records.c.subject == bindparam("subject"), records.c.site == bindparam("site"))
    .with_for_update()
)
_OBSERVE, _NOTE_CHANGE = observations.insert(), changes.insert()


class HistoryWriter:
    """Writes a site's records with what follows from them, inside the batch's transaction.

    One read serves the whole batch, and a record commits with its changes and alerts or not at all.
    """

    def __init__(self, store: Store, site: str, subject: str, run: int) -> None:
        self._identity = {"site": site, "subject": subject}
        self._run = run
        self._upsert = store.upsert(records)
        self._watches = SiteWatches(store, site)

    def write(self, connection: Connection, updates: Sequence[RecordUpdate]) -> None:
        # A correction rewrites an observation, which must be in the table by then.
        for _, alike in groupby(updates, lambda update: update.source is Source.CORRECTION):
            while portion := list(islice(alike, _KEYS_PER_READ)):
                self._write(connection, portion)

    def _write(self, connection: Connection, updates: Sequence[RecordUpdate]) -> None:
        wanted = {**self._identity, "keys": [update.key for update in updates]}
        stored = {row.key: row._asdict() for row in connection.execute(_STORED, wanted)}
        saved: dict[str, Row] = {}
        observed: list[Row] = []
        changed: list[Row] = []
        offers: list[OfferUpdate] = []
        for update in _with_late_corrections(updates, stored):
            key, _, _, at, source = update
            old = saved.get(key) or stored.get(key)
            if (new := self._updated(old, update)) is None:
                if source is not Source.CORRECTION:
                    offers.append(OfferUpdate(key, {}, DELISTED, None, at, source))
                continue
            saved[key] = new
            if old and source in (Source.CRAWL, Source.SUSPECT):
                changed += (self._change(new, change, at) for change in _changes(old, new))
            if (offer := _offer_in(new)) is None:
                continue
            previous = old and _offer_in(old)
            if offer != previous or source is not Source.CORRECTION:
                offers.append(OfferUpdate(key, new["data"], offer, previous or None, at, source))
            if offer != previous and source is Source.CORRECTION:
                self._correct_last_observation(connection, key, offer)
            elif offer != previous:
                place = {**self._identity, "key": key, "url": new["url"]}
                observed.append({**place, **offer_columns(offer), "seen_at": at})
        writes = (self._upsert, [*saved.values()]), (_OBSERVE, observed), (_NOTE_CHANGE, changed)
        for statement, rows in writes:
            if rows:
                connection.execute(statement, rows)
        self._watches.judge(connection, offers)

    def _updated(self, old: Row | None, update: RecordUpdate) -> Row | None:
        """The row of `records` after the update."""
        if update.data is None:
            return old and old | {"gone": True}
        if update.source is Source.CORRECTION:
            corrected = {**old["data"], **update.data} if old else {}
            if not corrected.get(UNCORRECTED):
                corrected.pop(UNCORRECTED, None)
            # The search index takes a row's time for its version.
            return old and old | {"data": corrected, "fetched_at": old["fetched_at"] + 0.001}
        data = update.data
        if old:  # A shorter list does not erase the columns of the user's full one.
            lacking = (name for name in old["data"] if name not in data)
            data = {**data, **{n: old["data"][n] for n in lacking if n.startswith("input_")}}
        place = {**self._identity, "key": update.key, "url": data["url"]}
        kept = (
            {"size": old["size"], "offers": old["offers"]} if old else {"size": 0, "offers": None}
        )
        return {**place, **kept, "data": data, **update.columns, "gone": False}

    def _change(self, row: Row, change: Change, at: float) -> Row:
        item = change_item(change, row["url"], row["site"], row["key"], row["data"], at)
        return change_row(self._run, item, at)

    def _correct_last_observation(self, connection: Connection, key: str, offer: Quote) -> None:
        last = select(func.max(observations.c.id)).filter_by(key=key, **self._identity)
        correction = observations.update().where(observations.c.id == last.scalar_subquery())
        connection.execute(correction.values(offer_columns(offer)))


def _with_late_corrections(
    updates: Sequence[RecordUpdate], stored: Mapping[str, Row]
) -> Iterator[RecordUpdate]:
    """Put a correction before the first new reading of each record that awaits one."""
    awaiting = {key: row["data"] for key, row in stored.items() if UNCORRECTED in row["data"]}
    for update in updates:
        key, data, _, _, source = update
        if key in awaiting and data and UNCORRECTED not in data and source is not Source.CORRECTION:
            fields = late_corrections(awaiting.pop(key), data)
            yield RecordUpdate(key, fields, {}, 0, Source.CORRECTION)
        yield update


def _offer_in(row: Mapping[str, Any]) -> Quote | None:
    offer = offer_of(row["data"])
    return DELISTED if offer and row["gone"] else offer


def _changes(old: Row, new: Row) -> list[Change]:
    if new["gone"]:
        return [] if old["gone"] else [GONE]
    # A field that the old record did not have says that we read more, not that the page changed.
    fields = {name: one for name, one in shown_fields(new["data"]).items() if name in old["data"]}
    return [BACK] * old["gone"] + field_changes(old["data"], fields)


def history(store: Store, keys: Collection[str] | None = None) -> Iterator[dict[str, Any]]:
    """The observations of these items, or of all, at every shop. Oldest first."""
    query = select(observations).order_by(observations.c.id)
    if keys is not None:
        query = query.where(observations.c.key.in_(keys))
    for _, key, _, site, url, price, currency, availability, seen_at in store.stream(query):
        yield {
            "key": key,
            "site": site,
            "url": url,
            "price": price and Decimal(price),
            "currency": currency,
            "availability": availability,
            "seen_at": iso_time(seen_at),
        }
