"""The alerts and the history of items that are wanted used: they follow the cheapest copy.

Copies come and go during a check, so they are judged once it has ended.
"""

from __future__ import annotations

import time
from collections.abc import Container, Sequence
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, select

from crawler.engine.concurrency import portions
from crawler.matching.like_for_like import Terms
from crawler.products.quotes import DELISTED, Quote
from crawler.store.database import Store
from crawler.store.history import offer_columns
from crawler.store.pairings import IS_ACCEPTED, linked
from crawler.store.tables.listings import listing_keys, listings, observations
from crawler.store.tables.watches import alerts, copy_matches
from crawler.text.packs import NEW
from crawler.watches.comparison import ComparedLine, ShopAnswer, Status
from crawler.watches.events import LISTING_EVENTS, Occurrence
from crawler.watches.queries.alerts import item_alert
from crawler.watches.queries.matches import Match
from crawler.watches.sheet import compare_watch
from crawler.watches.watch import Watch

_KEYS_PER_READ = 500
_HAS_NONE = (Status.NEW_ONLY, Status.LACKS_IT, Status.NO_MATCH, Status.GONE)


def copy_listings(store: Store, watch: Watch, keys: list[str]) -> set[str]:
    """Return the listings of these items that the watch's shops still have."""
    query = linked(listings.c.id).where(IS_ACCEPTED, ~listings.c.gone)
    query = query.where(listing_keys.c.site.in_(shop.site for shop in watch.shops))
    return {
        row.id
        for portion in portions(keys, _KEYS_PER_READ)
        for row in store.read(query.where(listing_keys.c.key.in_(portion)))
    }


def copy_search_times(store: Store, watch: str) -> dict[tuple[str, str], float | None]:
    """Return, by site and key, when the shop was last searched for further copies."""
    query = select(*copy_matches.c["site", "key", "searched_at"]).filter_by(watch=watch)
    return {(row.site, row.key): row.searched_at for row in store.read(query)}


def review_copies(
    store: Store, watch: Watch, keys: list[str], searched: Container[tuple[str, str]]
) -> None:
    """Judge each shop's cheapest copy of these items. Some were `searched` for just now."""
    lines: dict[tuple[str, str], ComparedLine] = {}
    for portion in portions(keys, _KEYS_PER_READ):
        for line in compare_watch(store, watch, keys=portion, joins_shops=False).lines():
            name = line.line.key or "", line.terms.condition
            # Of repeated lines, the highest price counts.
            if name[1] != NEW and (line.mine or 0) >= (lines.get(name, line).mine or 0):
                lines[name] = line

    def review(connection: Connection) -> None:
        query = select(copy_matches).filter_by(watch=watch.name).with_for_update()
        stored = {(row.site, row.key, row.condition): row for row in connection.execute(query)}
        for (key, condition), line in lines.items():
            for site, answer in line.offers.answers.items():
                if (offer := _offer_of(answer)) is None:
                    continue
                old = stored.get((site, key, condition))
                before = Match.of(old) if old else None
                match = _judged(connection, watch, line, site, offer, before)
                searched_at = time.time() if (site, key) in searched else old and old.searched_at
                row = match.as_row(watch.name, site, key)
                del row["is_checked"]
                row |= {"condition": condition, "searched_at": searched_at}
                connection.execute(store.upsert(copy_matches), row)

    store.transact(review)


def _offer_of(answer: ShopAnswer) -> Quote | None:
    """Return the cheapest copy's offer, or None if it is not known."""
    if any(copy.status is Status.UNREACHABLE for copy in answer.copies):
        return None
    if answer.status is Status.FOR_SALE:
        return Quote(answer.price, answer.currency, "InStock")
    if answer.status is Status.SOLD_OUT:
        return Quote(None, answer.currency, "OutOfStock")
    return DELISTED if answer.status in _HAS_NONE else None


def _judged(
    connection: Connection,
    watch: Watch,
    line: ComparedLine,
    site: str,
    offer: Quote,
    before: Match | None,
) -> Match:
    """Save the offer's alerts and its observation, and return the match as it is now."""
    answer, like = line.offers.answers[site], line.offers.like_prices.get(site)
    baseline = before.baseline if before else None
    after, events = watch.rules.judge(baseline, offer, line.mine, like and like.amount)
    if watch.kind == "catalogue":  # Each copy is an item, whose own listing raises these.
        events = [one for one in events if one.event not in LISTING_EVENTS]
    if events:
        connection.execute(alerts.insert(), _alert_rows(watch, line, site, events))
    listing = answer.listing or (before.listing if before else None)
    was_listed = baseline is not None and baseline.offer != DELISTED
    if listing and answer.url and (was_listed or offer != DELISTED):
        _observe(connection, listing, answer, offer, line.terms, before)
    return Match(listing, after)


def _alert_rows(
    watch: Watch, line: ComparedLine, site: str, events: Sequence[Occurrence]
) -> list[dict[str, Any]]:
    answer, like = line.offers.answers[site], line.offers.like_prices.get(site)
    record = {"title": answer.title, "url": answer.url or ""}
    key = answer.url if watch.kind == "catalogue" else line.line.key
    remark = like.remark if like else f"{line.terms.condition} copies"
    about = time.time(), key or "", line.line.item, line.mine, remark
    return [item_alert(watch, event, site, record, *about) for event in events]


def _observe(
    connection: Connection,
    listing: str,
    answer: ShopAnswer,
    offer: Quote,
    terms: Terms,
    before: Match | None,
) -> None:
    """Add the offer to the history, unless it is the last that any watch has added."""
    own = observations.c
    ids = {listing, *(copy.listing for copy in answer.copies), before and before.listing}
    query = select(*own["price", "currency", "availability"]).filter_by(condition=terms.condition)
    last = connection.execute(query.where(own.listing.in_(ids)).order_by(own.id.desc()).limit(1))
    if [Quote(row.price and Decimal(row.price), *row[1:]) for row in last] != [offer]:
        place = {"listing": listing, "url": answer.url, "condition": terms.condition}
        row = place | offer_columns(offer) | {"seen_at": time.time()}
        connection.execute(observations.insert(), row)
