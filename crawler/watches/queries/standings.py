"""Judging readings for the watches: each standing, and the alerts that its moves raise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, bindparam, select

from crawler.extraction.subject import is_address
from crawler.store.database import AnyRow, Store
from crawler.store.record_updates import OfferUpdate, Source, offer_columns
from crawler.store.tables.lookups import records
from crawler.store.tables.prices import alerts, standings, watch_lines, watches
from crawler.text.money import in_minor_units
from crawler.watches.events import Occurrence, Standing
from crawler.watches.offers import DELISTED, Quote, is_implausible
from crawler.watches.watch import Watch


class SiteWatches:
    """Owns the settings of the watches that have a site, as they were at the first reading."""

    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site
        self._judges: list[WatchJudge] | None = None

    def judge(self, connection: Connection, updates: Sequence[OfferUpdate]) -> None:
        if self._judges is None:
            every = map(Watch.from_json, connection.scalars(select(watches.c.settings)))
            ours = (one for one in every if any(shop.site == self._site for shop in one.shops))
            self._judges = [WatchJudge(self._store, watch) for watch in ours]
        for judge in self._judges if updates else ():
            judge.take(connection, self._site, updates)


class WatchJudge:
    """Moves one watch's standings, and enters its alerts in the same transaction."""

    def __init__(self, store: Store, watch: Watch) -> None:
        self._watch = watch
        self._rules = watch.rules
        self._upsert = store.upsert(standings)
        self._lines = select(*watch_lines.c["key", "cells"]).filter_by(watch=watch.name)
        self._standings = select(standings).filter_by(watch=watch.name)

    def take(self, connection: Connection, site: str, updates: Sequence[OfferUpdate]) -> None:
        keys = [update.key for update in updates]
        is_searched = any(shop.site == site and shop.is_searched for shop in self._watch.shops)
        is_for_site = watch_lines.c.site.in_(("", site) if is_searched else (site,))
        lines = self._lines.where(watch_lines.c.key.in_(keys), is_for_site)
        if not (mine := self._own_prices(connection.execute(lines))):
            return
        query = self._standings.where(standings.c.site == site, standings.c.key.in_(keys))
        rows = connection.execute(query.with_for_update())
        known = {row.key: (_standing(row), row.doubted) for row in rows}
        stored, raised = dict(known), []
        for update in updates:
            key, is_correction = update.key, update.source is Source.CORRECTION
            # A paused watch sleeps, and hears of the net change when it wakes.
            if key not in mine or (self._watch.paused and not is_correction):
                continue
            before = known[key][0] if key in known else None
            if before and self._is_doubtful(update, before.offer):
                known[key] = before, True
            elif before or not is_correction:
                # A misread price must not stand in for one that a sold-out page leaves out.
                believed = None if is_correction else before
                after, events = self._rules.judge(believed, update.offer, mine[key])
                known[key] = after, False
                # An event that ends an offer is told in the currency that it had.
                offer = before.offer if before and after.offer == DELISTED else after.offer
                told = update._replace(offer=offer)
                if not is_correction:
                    raised += [self._alert(event, site, told, mine[key]) for event in events]
        moved = [self._row(site, key, *now) for key, now in known.items() if now != stored.get(key)]
        self._save(connection, moved, raised)

    def review(self, connection: Connection) -> None:
        """Compare every standing with the user's prices, which are new or have changed."""
        mine = self._own_prices(connection.execute(self._lines))
        moved, raised = [], []
        for row in connection.execute(self._standings.with_for_update()).all():
            before, own = _standing(row), mine.get(row.key)
            after, events = self._rules.judge(before, before.offer, own)
            if after != before and not row.doubted:
                moved.append(self._row(row.site, row.key, after, False))
                if events and (update := _last_reading(connection, row, after.offer)):
                    raised.append(self._alert(events[0]._replace(old=None), row.site, update, own))
        self._save(connection, moved, raised)

    def _is_doubtful(self, update: OfferUpdate, believed: Quote) -> bool:
        offer, source = update.offer, update.source
        if offer == believed or source is Source.CORRECTION:
            return False
        if offer == DELISTED and source is Source.REVISIT:
            return not is_address(update.key)  # The page may have moved, which a search will show.
        if source is Source.SUSPECT:
            return believed != DELISTED
        if source is Source.REVISIT or offer == update.previous:
            return False
        return offer == DELISTED or is_implausible(believed.price, offer.price)

    def _own_prices(self, lines: Iterable[AnyRow]) -> dict[str, Decimal | None]:
        """The user's price for each key. Of repeated lines the highest, as it falls first."""
        watch = self._watch
        prices: dict[str, list[Decimal]] = defaultdict(list)
        column = watch.columns.index(watch.mine) if watch.mine and watch.knows_currency else None
        for key, cells in lines:
            own = prices[key]
            with suppress(ValueError):  # The user was told when the list was read.
                if column is not None and (price := self._rules.exchange.own(cells[column])):
                    own.append(in_minor_units(price, self._rules.exchange.currency))
        return {key: max(own, default=None) for key, own in prices.items()}

    def _row(self, site: str, key: str, standing: Standing, doubted: bool) -> dict[str, Any]:
        flags = {"below_mine": standing.is_below_mine, "doubted": doubted}
        place = {"watch": self._watch.name, "site": site, "key": key}
        return {**place, **offer_columns(standing.offer), **flags}

    def _alert(
        self, occurrence: Occurrence, site: str, update: OfferUpdate, mine: Decimal | None
    ) -> dict[str, Any]:
        event, old, new = occurrence
        texts = {"old": old, "new": new, "mine": mine, "title": update.record.get("title")}
        return {
            "watch": self._watch.name,
            "event": event.value,
            "key": update.key,
            "site": site,
            "url": update.record.get("url", ""),
            **{name: None if value is None else str(value) for name, value in texts.items()},
            "currency": update.offer.currency,
            "seen_at": update.at,
            "waiting": bool(self._watch.receivers),
            "delivered_to": "",
        }

    def _save(self, connection: Connection, moved: list[Any], raised: list[Any]) -> None:
        if moved:
            connection.execute(self._upsert, moved)
        if raised:
            connection.execute(alerts.insert(), raised)


def _standing(row: AnyRow) -> Standing:
    offer = Quote(row.price and Decimal(row.price), row.currency, row.availability)
    return Standing(offer, row.below_mine)


_NEWEST_RECORD = (
    select(*records.c["data", "fetched_at"])
    .where(records.c.key == bindparam("key"), records.c.site == bindparam("site"))
    .order_by(records.c.fetched_at.desc())
)


def _last_reading(connection: Connection, standing: AnyRow, offer: Quote) -> OfferUpdate | None:
    found = connection.execute(_NEWEST_RECORD, {"key": standing.key, "site": standing.site}).first()
    if found is None:  # A catalogue crawl has stored the product under a better key.
        return None
    return OfferUpdate(standing.key, found.data, offer, offer, found.fetched_at, Source.REVISIT)
