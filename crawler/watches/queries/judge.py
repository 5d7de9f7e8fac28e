"""Updating a watch's matches from new offers, and raising their alerts."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from crawler.documents.urls import product_identity
from crawler.extraction.changes import record_name
from crawler.extraction.subject import is_address, is_title_key, reads_rows
from crawler.matching.like_for_like import LikePrice, Terms
from crawler.matching.shared_codes import doubt_by_title
from crawler.products.identity import names_another_product, page_key
from crawler.products.quotes import DELISTED, Quote, Stated, is_implausible, shipping_of
from crawler.products.record import keys_of
from crawler.store.database import AnyRow, Store
from crawler.store.listing_updates import OfferObserver, OfferUpdate
from crawler.store.pairings import IS_ACCEPTED, PairState
from crawler.store.tables.listings import listings, misses, pairings
from crawler.store.tables.watches import alerts, matches, watch_lines, watched_shops, watches
from crawler.text.codes import to_gtin
from crawler.text.money import in_minor_units
from crawler.text.packs import NEW, is_second_hand
from crawler.watches.comparison import ShopAnswer, Status, price_like_mine, rank_of_repeat
from crawler.watches.events import LISTING_EVENTS, Baseline, Event, Occurrence, field_events
from crawler.watches.queries.alerts import item_alert
from crawler.watches.queries.decisions import doubt_reworded
from crawler.watches.queries.matches import Match, MatchState, is_for_shop
from crawler.watches.watch import Watch, WatchedShop


def watch_observer(store: Store, site: str) -> OfferObserver | None:
    """Return what raises the alerts of the site's watches, in the offers' transaction."""
    query = select(watches.c.settings)

    def watching(rows: Iterable[AnyRow]) -> list[Watch]:
        every = (Watch.from_json(row.settings) for row in rows)
        return [watch for watch in every if any(shop.site == site for shop in watch.shops)]

    judges: list[WatchJudge] = []

    def observe(connection: Connection, updates: Sequence[OfferUpdate]) -> None:
        # The user may replace a list during a crawl. Its prices may then be in another column.
        current = watching(connection.execute(query))
        if current != [judge.watch for judge in judges]:
            judges[:] = [WatchJudge(store, watch) for watch in current]
        for judge in judges:
            judge.take(connection, site, updates)

    return observe if watching(store.read(query)) else None


class _OwnLine(NamedTuple):
    """What the alerts need of a line."""

    item: Mapping[str, str]
    terms: Terms
    mine: Decimal | None


class WatchJudge:
    """Updates one watch's matches, and saves its alerts in the same transaction."""

    def __init__(self, store: Store, watch: Watch) -> None:
        self.watch = watch
        self._rules = watch.rules
        self._no_line = _OwnLine({}, Terms(watch.condition or NEW), None)
        self._upsert = store.upsert(matches)
        self._lines = select(*watch_lines.c["key", "cells", "item"]).filter_by(watch=watch.name)
        self._matches = select(matches).filter_by(watch=watch.name).with_for_update()

    def take(self, connection: Connection, site: str, updates: Sequence[OfferUpdate]) -> None:
        shop = next(shop for shop in self.watch.shops if shop.site == site)
        updates = [update for update in updates if update.subject == shop.subject]
        keys = {key for update in updates for key in update.keys}
        stored = self._stored_matches(connection, site, keys, [one.listing for one in updates])
        query = self._lines.where(watch_lines.c.key.in_(keys | stored.keys()))
        lines = self._own_lines(connection.execute(query.where(is_for_shop(self.watch, shop))))
        items = {key: line.item for key, line in lines.items()}
        for key in doubt_reworded(connection, site, updates, items):
            stored.pop(key, None)
        known, raised = dict(stored), []
        for update in _without_refused_keys(connection, site, updates):
            # Skip paused watches. On resume, one alert reports the total change.
            if update.is_correction or not self.watch.paused:
                new = self._new_matches(connection, shop, update, known, lines)
                known |= new
                if not any(match.state is MatchState.DOUBTED for match in new.values()):
                    raised += self._judge_matches(connection, site, update, known, lines)
        self._save(connection, self._changed_rows(site, stored, known), raised)

    def review(self, connection: Connection) -> None:
        """Compare every match with the user's prices, which are new or have changed."""
        lines = self._own_lines(connection.execute(self._lines))
        moved, raised = [], []
        pack_size = listings.c.data["pack_size"].as_integer().label("pack_size")
        query = select(matches, pack_size, listings.c.offers).filter_by(watch=self.watch.name)
        query = query.join(listings, listings.c.id == matches.c.listing)
        settled = query.where(matches.c.state == MatchState.SETTLED).with_for_update(of=matches)
        for row in connection.execute(settled).all():
            match, line = Match.of(row), lines.get(row.key, self._no_line)
            assert match.baseline is not None
            offer = match.baseline.offer
            like = self._like(line, offer, row.pack_size, row.offers)
            after, events = self._rules.judge(
                match.baseline, offer, line.mine, like and like.amount
            )
            if after != match.baseline:
                moved.append(match._replace(baseline=after).as_row(row.watch, row.site, row.key))
            if events:
                listing = _listing(connection, row.listing)
                update = OfferUpdate(row.listing, listing.data, offer, None, listing.fetched_at)
                events = [event._replace(old=None) for event in events]
                if self._fits(connection, row.site, row.key, update, line):
                    raised += self._alerts(events, row.site, row.key, update, line, like)
        self._save(connection, moved, raised)

    def _changed_rows(
        self, site: str, old: Mapping[str, Match], new: Mapping[str, Match]
    ) -> list[dict[str, Any]]:
        changed = (key for key in new if new[key] != old.get(key))
        return [new[key].as_row(self.watch.name, site, key) for key in changed]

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
        """Return the items that are newly matched with this listing, each with its baseline."""
        if self.watch.kind == "catalogue":
            if update.start != shop.url or update.listing in known:
                return {}
            listed_at = select(watched_shops.c.listed_at).filter_by(
                watch=self.watch.name, site=shop.site
            )
            was_unread = select(misses.c.key).filter_by(
                key=page_key(update.record["url"]), site=shop.site
            )
            if connection.scalar(listed_at) is None or connection.scalar(was_unread):
                return {update.listing: Match(update.listing, None)}
            # Alert only after the old addresses are checked, since one may redirect here.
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
                # Another listing's price is not a price change. Keep only what was alerted.
                was = old.baseline or Baseline(Quote(None, None, None))
                offer = was.offer if was.offer == DELISTED else update.offer
                new[key] = Match(update.listing, Baseline(offer, was.is_below_mine))
        return new

    def _judge_matches(
        self,
        connection: Connection,
        site: str,
        update: OfferUpdate,
        known: dict[str, Match],
        lines: Mapping[str, _OwnLine],
    ) -> list[dict[str, Any]]:
        """Update the `known` matches of the update's listing, and return their alerts."""
        raised = []
        follows_fields = update.subject and Event.CHANGED in self._rules.triggers
        for key in [key for key, match in known.items() if match.listing == update.listing]:
            match, line = known[key], lines.get(key, self._no_line)
            before, offer = match.baseline, update.offer
            priced = match.with_price(offer)
            like = self._like(line, priced, update.record.get("pack_size"), update.stated)
            prices = line.mine, like and like.amount
            if update.is_correction:
                # A misread price must not stand in for one that a sold-out page leaves out.
                after = before and self._rules.judge(None, offer, *prices)[0]
                known[key] = match._replace(baseline=after)
            elif before and _is_doubtful(update, before):
                known[key] = match._replace(state=MatchState.DOUBTED)
            else:
                after, events = self._rules.judge(before, offer, *prices)
                if follows_fields and before and before.offer != DELISTED:
                    events += field_events(update.changes)
                is_checked = self._fits(connection, site, key, update, line)
                known[key] = Match(match.listing, after, is_checked=is_checked)
                if is_checked and not _may_be_reworded(connection, site, key, update):
                    raised += self._alerts(events, site, key, update, line, like)
        return raised

    def _like(
        self, line: _OwnLine, offer: Quote, pack_size: int | None, stated: Stated
    ) -> LikePrice | None:
        if not (line.mine and (pack_size or line.terms.pack_size or line.terms.with_shipping)):
            return None
        shipping = shipping_of(offer.price, stated)
        answer = ShopAnswer(Status.FOR_SALE, *offer[:2], pack_size=pack_size, shipping=shipping)
        return price_like_mine(line.terms, answer, self._rules.exchange, line.mine)

    def _own_lines(self, rows: Iterable[AnyRow]) -> dict[str, _OwnLine]:
        """Return the line that counts for each key."""
        watch, exchange = self.watch, self._rules.exchange
        lines: dict[str, _OwnLine] = {}
        column = watch.columns.index(watch.mine) if watch.mine and watch.knows_currency else None
        for key, cells, item in rows:
            terms, mine = Terms.of(item or {}, watch.condition, watch.with_shipping), None
            with suppress(ValueError):  # The user was told when the list was read.
                if column is not None and (price := exchange.own(cells[column])):
                    mine = in_minor_units(price, exchange.currency)
            line = _OwnLine(item or {}, terms, mine if terms.condition == NEW else None)
            lines[key] = max(
                lines.get(key, line), line, key=lambda one: rank_of_repeat(one.terms, one.mine)
            )
        return lines

    def _fits(
        self, connection: Connection, site: str, key: str, update: OfferUpdate, line: _OwnLine
    ) -> bool:
        """Return False if the line and the listing share only a code, and their titles differ."""
        record = update.record
        if is_address(key) or "title" not in line.item:
            return True
        paired = select(pairings.c.key).filter_by(key=key, site=site, listing=update.listing)
        doubt = doubt_by_title(line.item, record.get("title"), record.get("variant"))
        return not doubt or connection.scalar(paired) is not None

    def _alerts(
        self,
        events: Sequence[Occurrence],
        site: str,
        key: str,
        update: OfferUpdate,
        line: _OwnLine,
        like: LikePrice | None,
    ) -> list[dict[str, Any]]:
        record, is_catalogue = update.record, self.watch.kind == "catalogue"
        if line.terms.condition != NEW:  # Its alerts follow the cheapest copy.
            events = [one for one in events if is_catalogue and one.event in LISTING_EVENTS]
        if update.subject:
            key, record = record["url"], {"url": record["url"], "title": record_name(record)}
        elif is_catalogue:
            key = next(iter(keys_of(record)), record["url"])
        about = site, record, update.at, key, line.item, line.mine
        return [
            item_alert(
                self.watch,
                one,
                *about,
                like.remark if like and one.event is Event.BELOW_MINE else "",
            )
            for one in events
        ]

    def _save(self, connection: Connection, moved: list[Any], raised: list[Any]) -> None:
        if moved:
            connection.execute(self._upsert, moved)
        if raised:
            connection.execute(alerts.insert(), raised)


def _without_refused_keys(
    connection: Connection, site: str, updates: Sequence[OfferUpdate]
) -> list[OfferUpdate]:
    """Remove from each update the items whose match is rejected or still to review."""
    keys = {key for update in updates for key in update.keys}
    query = select(*pairings.c["key", "listing"]).filter_by(site=site)
    refused = set(
        map(tuple, connection.execute(query.where(pairings.c.key.in_(keys), ~IS_ACCEPTED)))
    )
    return [
        update._replace(keys=[key for key in update.keys if (key, update.listing) not in refused])
        for update in updates
    ]


def _may_be_reworded(connection: Connection, site: str, key: str, update: OfferUpdate) -> bool:
    """Return whether the listing is gone, but what its page now shows may still be the item."""
    if update.offer != DELISTED:
        return False
    query = select(*listings.c["url", "data"]).join(pairings, pairings.c.listing == listings.c.id)
    query = query.where(pairings.c.key == key, pairings.c.site == site, ~listings.c.gone)
    doubted = query.where(pairings.c.status == PairState.REVIEW, pairings.c.decision.is_(None))
    place = product_identity(update.record["url"]), update.record.get("variant")
    rows = connection.execute(doubted)
    return any((product_identity(url), data.get("variant")) == place for url, data in rows)


def _listing(connection: Connection, listing: str) -> AnyRow:
    return connection.execute(select(listings).filter_by(id=listing)).one()


def _replaces(update: OfferUpdate, key: str, old: AnyRow) -> bool:
    """Return whether the item is now this listing, in place of one that the shop no longer has."""
    is_elsewhere = product_identity(old.url) != product_identity(update.record["url"])
    # At the same address, another variant does not replace the old one, but a renamed page does.
    is_same_variant = old.data.get("variant") == update.record.get("variant")
    has_moved = key == update.asked and (is_elsewhere or is_same_variant)
    is_further_copy = is_second_hand(update.record.get("condition"))
    if is_address(key) or not (old.gone or (has_moved and not is_further_copy)):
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
