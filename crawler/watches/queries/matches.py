"""Matching a watch's items with listings, and the alerts that their offers raise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from crawler.documents.urls import product_identity
from crawler.extraction.changes import record_name
from crawler.extraction.subject import is_address, is_title_key, reads_rows
from crawler.products.identity import names_another_product, page_key
from crawler.products.quotes import DELISTED, Quote, is_implausible
from crawler.products.record import keys_of
from crawler.store.database import AnyRow, Store
from crawler.store.history import OfferObserver, OfferUpdate, offer_columns
from crawler.store.tables.listings import listings, misses
from crawler.store.tables.watches import alerts, matches, watch_lines, watched_shops, watches
from crawler.text.codes import to_gtin
from crawler.text.money import in_minor_units
from crawler.watches.events import Baseline, Event, Occurrence, field_events
from crawler.watches.queries.alerts import alert_row
from crawler.watches.watch import Watch, WatchedShop


class MatchState(StrEnum):
    UNREAD = "unread"  # The watch has yet to see the listing's offer.
    SETTLED = "settled"
    DOUBTED = "doubted"  # Its last reading awaits a second.


class Match(NamedTuple):
    """Which listing an item is at one shop, and the offer that its alerts start from."""

    listing: str | None  # None if the shop lacks the item
    baseline: Baseline | None
    state: MatchState = MatchState.SETTLED

    @classmethod
    def of(cls, row: AnyRow) -> Match:
        if row.state == MatchState.UNREAD:
            return cls(row.listing, None, MatchState.UNREAD)
        amounts = (row.price, row.highest, row.lowest, row.former_price)
        price, highest, lowest, former = (one and Decimal(one) for one in amounts)
        baseline = Baseline(
            Quote(price, row.currency, row.availability),
            row.below_mine,
            highest,
            lowest,
            Quote(former, row.former_currency, None) if former else None,
        )
        return cls(row.listing, baseline, MatchState(row.state))

    def as_row(self, watch: str, site: str, key: str) -> dict[str, Any]:
        unknown = Quote(None, None, None)
        offer, is_below_mine, highest, lowest, former = self.baseline or Baseline(unknown)
        former = former or unknown
        return {
            "watch": watch,
            "site": site,
            "key": key,
            "listing": self.listing,
            **offer_columns(offer),
            "state": self.state.value,
            "highest": highest and f"{highest:f}",
            "lowest": lowest and f"{lowest:f}",
            "former_price": former.price and f"{former.price:f}",
            "former_currency": former.currency,
            "below_mine": is_below_mine,
        }


def watch_observer(store: Store, site: str) -> OfferObserver | None:
    """Return what raises the alerts of the site's watches, in the offers' transaction."""
    every = (Watch.from_json(row.settings) for row in store.read(select(watches.c.settings)))
    judges = [
        WatchJudge(store, one) for one in every if any(shop.site == site for shop in one.shops)
    ]

    def observe(connection: Connection, updates: Sequence[OfferUpdate]) -> None:
        for judge in judges:
            judge.take(connection, site, updates)

    return observe if judges else None


class WatchJudge:
    """Moves one watch's matches, and enters its alerts in the same transaction."""

    def __init__(self, store: Store, watch: Watch) -> None:
        self._watch = watch
        self._rules = watch.rules
        self._upsert = store.upsert(matches)
        self._lines = select(*watch_lines.c["key", "cells"]).filter_by(watch=watch.name)
        self._matches = select(matches).filter_by(watch=watch.name).with_for_update()

    def take(self, connection: Connection, site: str, updates: Sequence[OfferUpdate]) -> None:
        shop = next(shop for shop in self._watch.shops if shop.site == site)
        updates = [update for update in updates if update.subject == shop.subject]
        keys = {key for update in updates for key in update.keys}
        stored = self._stored_matches(connection, site, keys, [one.listing for one in updates])
        is_for_shop = watch_lines.c.site.in_(("", site) if shop.is_searched else (site,))
        lines = self._lines.where(watch_lines.c.key.in_(keys | stored.keys()), is_for_shop)
        mine = self._own_prices(connection.execute(lines))
        known, raised = dict(stored), []
        for update in updates:
            # Skip paused watches. On resume, one alert reports the total change.
            if update.is_correction or not self._watch.paused:
                new = self._new_matches(connection, shop, update, known, mine)
                known |= new
                if not any(match.state is MatchState.DOUBTED for match in new.values()):
                    raised += self._judge_matches(site, update, known, mine)
        moved = [
            match.as_row(self._watch.name, site, key)
            for key, match in known.items()
            if match != stored.get(key)
        ]
        self._save(connection, moved, raised)

    def review(self, connection: Connection) -> None:
        """Compare every match with the user's prices, which are new or have changed."""
        mine = self._own_prices(connection.execute(self._lines))
        moved, raised = [], []
        settled = self._matches.where(matches.c.state == MatchState.SETTLED)
        for row in connection.execute(settled.where(matches.c.listing.is_not(None))).all():
            match, own = Match.of(row), mine.get(row.key)
            assert match.baseline is not None
            after, events = self._rules.judge(match.baseline, match.baseline.offer, own)
            if after != match.baseline:
                moved.append(match._replace(baseline=after).as_row(row.watch, row.site, row.key))
            for event in events:
                listing = _listing(connection, row.listing)
                update = OfferUpdate(
                    row.listing, listing.data, after.offer, None, listing.fetched_at
                )
                raised.append(self._alert(event._replace(old=None), row.site, row.key, update, own))
        self._save(connection, moved, raised)

    def _stored_matches(
        self, connection: Connection, site: str, keys: Collection[str], ids: Collection[str]
    ) -> dict[str, Match]:
        """Return, by key, the site's matches of these items and of these listings."""
        ours = self._matches.where(matches.c.site == site)
        return {
            row.key: Match.of(row)
            for named in (matches.c.key.in_(keys), matches.c.listing.in_(ids))
            for row in connection.execute(ours.where(named))
        }

    def _new_matches(
        self,
        connection: Connection,
        shop: WatchedShop,
        update: OfferUpdate,
        known: Mapping[str, Match],
        lines: Container[str],
    ) -> dict[str, Match]:
        """Return the items that this listing is from now on, each with its offer so far."""
        if self._watch.kind == "catalogue":
            if update.start != shop.url or update.listing in known:
                return {}
            listed_at = select(watched_shops.c.listed_at).filter_by(
                watch=self._watch.name, site=shop.site
            )
            was_unread = select(misses.c.key).filter_by(
                key=page_key(update.record["url"]), site=shop.site
            )
            if connection.scalar(listed_at) is None or connection.scalar(was_unread):
                return {update.listing: Match(update.listing, None)}
            # It is news only once the old addresses are checked, as one of them may lead here.
            state = MatchState.SETTLED if reads_rows(shop.subject) else MatchState.DOUBTED
            return {update.listing: Match(update.listing, Baseline(DELISTED), state)}
        new = {}
        for key in (key for key in update.keys if key in lines):
            old = known.get(key, Match(None, None))
            if old.listing is None:
                new[key] = old._replace(listing=update.listing)
            elif old.listing != update.listing and _replaces(
                update, key, _listing(connection, old.listing)
            ):
                # Another listing's price is no move. Only what the user has been told carries over.
                was = old.baseline or Baseline(Quote(None, None, None))
                offer = was.offer if was.offer == DELISTED else update.offer
                new[key] = Match(update.listing, Baseline(offer, was.is_below_mine))
        return new

    def _judge_matches(
        self,
        site: str,
        update: OfferUpdate,
        known: dict[str, Match],
        mine: Mapping[str, Decimal | None],
    ) -> list[dict[str, Any]]:
        """Move the `known` matches of the update's listing, and return their alerts."""
        raised = []
        for key in [key for key, match in known.items() if match.listing == update.listing]:
            known[key], events = self._judged(known[key], update, mine.get(key))
            raised += [self._alert(one, site, key, update, mine.get(key)) for one in events]
        return raised

    def _judged(
        self, match: Match, update: OfferUpdate, mine: Decimal | None
    ) -> tuple[Match, list[Occurrence]]:
        before = match.baseline
        if update.is_correction:
            # A misread price must not stand in for one that a sold-out page leaves out.
            after = before and self._rules.judge(None, update.offer, mine)[0]
            return match._replace(baseline=after), []
        if before and _is_doubtful(update, before):
            return match._replace(state=MatchState.DOUBTED), []
        after, events = self._rules.judge(before, update.offer, mine)
        if before and before.offer != DELISTED and Event.CHANGED in self._rules.triggers:
            events += field_events(update.changes)
        return Match(match.listing, after), events

    def _own_prices(self, lines: Iterable[AnyRow]) -> dict[str, Decimal | None]:
        """Return the user's price for each key. Of repeated lines, the highest counts."""
        watch = self._watch
        prices: dict[str, list[Decimal]] = defaultdict(list)
        column = watch.columns.index(watch.mine) if watch.mine and watch.knows_currency else None
        for key, cells in lines:
            own = prices[key]
            with suppress(ValueError):  # The user was told when the list was read.
                if column is not None and (price := self._rules.exchange.own(cells[column])):
                    own.append(in_minor_units(price, self._rules.exchange.currency))
        return {key: max(own, default=None) for key, own in prices.items()}

    def _alert(
        self, occurrence: Occurrence, site: str, key: str, update: OfferUpdate, mine: Decimal | None
    ) -> dict[str, Any]:
        event, old, new, currency = occurrence
        record = update.record
        if self._watch.kind == "catalogue":
            key = next(iter([] if update.subject else keys_of(record)), record["url"])
        about = {
            "title": record_name(record) if update.subject else record.get("title"),
            "variant": record.get("variant"),
            "currency": currency,
        }
        return alert_row(
            self._watch,
            event,
            site,
            record["url"],
            update.at,
            key=key,
            old=old,
            new=new,
            mine=mine,
            **about,
        )

    def _save(self, connection: Connection, moved: list[Any], raised: list[Any]) -> None:
        if moved:
            connection.execute(self._upsert, moved)
        if raised:
            connection.execute(alerts.insert(), raised)


def _listing(connection: Connection, listing: str) -> AnyRow:
    return connection.execute(select(listings).filter_by(id=listing)).one()


def _replaces(update: OfferUpdate, key: str, old: AnyRow) -> bool:
    """Return whether the item is now this listing, in place of one that the shop no longer has."""
    is_elsewhere = product_identity(old.url) != product_identity(update.record["url"])
    if is_address(key) or not (old.gone or (key == update.asked and is_elsewhere)):
        return False
    if is_title_key(key) or to_gtin(key):
        return True
    # A shop may give its own code to another product.
    return not names_another_product(old.data.get("title") or "", update.record.get("title") or "")


def _is_doubtful(update: OfferUpdate, before: Baseline) -> bool:
    """Return whether the offer must be read again before it counts."""
    offer = update.offer
    if offer == before.offer:
        return False
    is_jump = any(
        old and old.currency == offer.currency and is_implausible(old.price, offer.price)
        for old in (before.offer, before.former)
    )
    return not update.is_confirmed or (is_jump and offer != update.previous)
