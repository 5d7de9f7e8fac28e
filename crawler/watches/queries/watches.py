"""Storing watches and their lists, and finding what each still has to look up."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, and_, case, func, or_, select

from crawler.documents.urls import shop_of
from crawler.engine.concurrency import portions
from crawler.errors import InputError
from crawler.extraction.subject import PRODUCTS, Seed
from crawler.extraction.teacher import SOLD_OUT_TERMS
from crawler.io.outputs.terminal import command_hint
from crawler.matching.like_for_like import ANY, wanted_condition
from crawler.outcomes import MISSES
from crawler.products.quotes import DELISTED
from crawler.store.database import Store
from crawler.store.listings import IN_ORDER
from crawler.store.pairings import IS_ACCEPTED, IS_CONFIRMED, linked
from crawler.store.tables.listings import listing_keys, listings, misses, pins
from crawler.store.tables.watches import (
    alerts,
    copy_matches,
    matches,
    watch_lines,
    watched_shops,
    watches,
)
from crawler.text.packs import NEW
from crawler.watches.events import Baseline
from crawler.watches.exchange import likely_currency, read_rates
from crawler.watches.queries.alerts import raise_net_changes
from crawler.watches.queries.decisions import forget_pinned
from crawler.watches.queries.judge import WatchJudge
from crawler.watches.queries.matches import Match, MatchState, is_for_shop, pinned_keys
from crawler.watches.watch import PriceList, Watch, WatchedShop, site_of_line

_ROWS_PER_INSERT = 5000
_ITS_LISTING = listings.c.id == matches.c.listing


class WatchedOffer(NamedTuple):
    """One of a watch's items at one of its shops, and how far it is known."""

    site: str
    key: str
    listing: str | None
    state: str | None  # a MatchState, or None if the item has no match there yet
    is_delisted: bool | None  # as far as the watch's alerts have told
    is_gone: bool | None
    failure: str | None  # why the listing's last visit gave no reading
    has_lost_price: bool | None
    miss: str | None  # the outcome of the last question that gave no listing
    miss_detail: str | None
    missed_at: float


def all_watches(store: Store) -> list[Watch]:
    query = select(watches.c.settings).order_by(watches.c.name)
    return [Watch.from_json(row.settings) for row in store.read(query)]


def find_watch(store: Store, name: str) -> Watch | None:
    return next((one for one in all_watches(store) if one.name.lower() == name.lower()), None)


def watch_named(store: Store, name: str) -> Watch:
    if watch := find_watch(store, name):
        return watch
    names = ", ".join(one.name for one in all_watches(store))
    making = command_hint("watch NAME --list FILE --site URL")
    known = f"there is {names}" if names else f"{making} makes one"
    raise InputError(f"There is no watch {name!r}: {known}.")


def save_watch(store: Store, watch: Watch, lines: Sequence[Seed] | None = None) -> None:
    """Add or replace the watch. Without `lines` it keeps its list."""

    def save(connection: Connection) -> None:
        settings = connection.scalar(select(watches.c.settings).filter_by(name=watch.name))
        old = Watch.from_json(settings) if settings else watch
        if _terms_of(old) != _terms_of(watch):
            connection.execute(copy_matches.delete().filter_by(watch=watch.name))
        if old.paused and old.paused_at and not watch.paused:
            raise_net_changes(connection, watch, since=old.paused_at)
        connection.execute(store.upsert(watches), {"name": watch.name, "settings": watch.to_json()})
        if lines is not None:
            connection.execute(watch_lines.delete().filter_by(watch=watch.name))
            _replace_pins(connection, watch.name, lines)
            connection.execute(
                matches.update().filter_by(watch=watch.name).values(is_checked=False)
            )
        for portion in portions(enumerate(lines or ()), _ROWS_PER_INSERT):
            rows = [{"watch": watch.name, "position": at, **_stored(line)} for at, line in portion]
            connection.execute(watch_lines.insert(), rows)
        # Forget removed shops and lines, so that they raise no old alerts if they return.
        keys = select(watch_lines.c.key).filter_by(watch=watch.name)
        sites = [shop.site for shop in watch.shops]
        for table in (matches, copy_matches, watched_shops):
            ours = table.delete().filter_by(watch=watch.name)
            connection.execute(ours.where(table.c.site.not_in(sites)))
        for table in (matches, copy_matches) if watch.kind != "catalogue" else ():
            ours = table.delete().filter_by(watch=watch.name)
            connection.execute(ours.where(table.c.key.not_in(keys)))

    store.transact(save)


def note_subject(store: Store, name: str, url: str, subject: str) -> None:
    """Note which records the watch follows at this address. No subject stands for products."""
    if watch := find_watch(store, name):
        shops = [one._replace(subject=subject) if one.url == url else one for one in watch.shops]
        save_watch(store, replace(watch, shops=shops))


def remove_watch(store: Store, name: str) -> None:
    """Remove the watch, but keep its listings and past alerts. Waiting alerts are not sent."""

    def remove(connection: Connection) -> None:
        connection.execute(watches.delete().filter_by(name=name))
        connection.execute(alerts.update().filter_by(watch=name).values(waiting=False))
        _replace_pins(connection, name, ())
        for table in (watch_lines, matches, copy_matches, watched_shops):
            connection.execute(table.delete().filter_by(watch=name))

    store.transact(remove)


def list_of(store: Store, watch: Watch, keys: Collection[str] | None = None) -> PriceList:
    """Return the watch's lines, or those with these keys. With no list, a listing is a line."""
    if watch.kind == "catalogue":
        query = select(*listings.c["id", "url"]).join(matches, _ITS_LISTING)
        query = query.where(matches.c.watch == watch.name).order_by(*IN_ORDER)
        rows = store.stream(query if keys is None else query.where(matches.c.key.in_(keys)))
        own = [Seed(number, url, key, cells=[url]) for number, (key, url) in enumerate(rows, 1)]
        return PriceList(watch.kind, watch.columns, own)
    pinned = defaultdict(list)
    for key, url in store.read(select(*pins.c["key", "url"]).filter_by(watch=watch.name)):
        pinned[key].append(url)
    query = select(*watch_lines.c["number", "query", "key", "note", "facts", "cells", "item"])
    query = query.filter_by(watch=watch.name).order_by(watch_lines.c.position)
    rows = store.stream(query if keys is None else query.where(watch_lines.c.key.in_(keys)))
    lines = [
        Seed(number, query, key or None, note, facts, {}, cells, item or {}, pinned.get(key, ()))
        for number, query, key, note, facts, cells, item in rows
    ]
    return PriceList(watch.kind, watch.columns, lines)


def keys_of_lines(store: Store, text: str) -> set[str]:
    """Return the keys of all watches' lines that have this text as their code, SKU or title."""
    own = [watch_lines.c.item[name].as_string() for name in ("sku", "title")]
    is_named = or_(*(column == text for column in (watch_lines.c.query, *own)))
    query = select(watch_lines.c.key).where(is_named, watch_lines.c.key != "")
    return {row.key for row in store.read(query)}


def key_of_line(store: Store, watch: Watch, number: int) -> str:
    """Return the key of the list's line, by its number in the user's file."""
    query = select(watch_lines.c.key).filter_by(
        watch=watch.name, number=min(max(number, 0), 2**31 - 1)
    )
    if not (key := store.scalar(query)):
        if key == "":
            raise InputError(f"Line {number} of the list of {watch.name} is invalid.")
        listing = command_hint(f"match {shlex.quote(watch.name)}")
        raise InputError(f"{number} is not a line of {watch.name}. {listing} shows the numbers.")
    return str(key)


def wanted_conditions(store: Store, watch: Watch) -> dict[str, str]:
    """Return, by key, the condition of each item that is not only wanted new."""
    if watch.condition == NEW:
        return {}
    if watch.condition:
        return dict.fromkeys(list_of(store, watch).keys, watch.condition)
    stated = watch_lines.c.item["condition"].as_string()
    query = select(watch_lines.c.key, stated).filter_by(watch=watch.name).distinct()
    wanted = defaultdict(set)
    for key, condition in store.read(query):
        wanted[key].add(wanted_condition({"condition": condition or ""}))
    return {
        key: ANY if len(own) > 1 else min(own)
        for key, own in wanted.items()
        if key and own != {NEW}
    }


def line_counts(store: Store) -> dict[str, int]:
    query = select(watch_lines.c.watch, func.count()).group_by(watch_lines.c.watch)
    listed = select(matches.c.watch, func.count()).group_by(matches.c.watch)
    return {row[0]: row[1] for row in (*store.read(listed), *store.read(query))}


def watched_offers(store: Store, watch: Watch, site: str | None = None) -> Iterator[WatchedOffer]:
    """Yield each of the watch's items at each of its shops, or at this one."""
    record = listings.c.data
    is_unpriced = and_(
        record["price"].as_string().is_(None),
        func.coalesce(record["availability"].as_string(), "").not_in(SOLD_OUT_TERMS),
    )
    for shop in (shop for shop in watch.shops if site in (None, shop.site)):
        item = _keys_at(watch, shop).subquery()
        its_match = and_(
            matches.c.watch == watch.name, matches.c.site == shop.site, matches.c.key == item.c.key
        )
        query = (
            select(
                item.c.key,
                *matches.c["listing", "state"],
                matches.c.availability == DELISTED.availability,
                *listings.c["gone", "failure"],
                and_(matches.c.price.is_not(None), is_unpriced),
                *misses.c["outcome", "detail"],
                func.coalesce(misses.c.asked_at, 0),
            )
            .outerjoin_from(item, matches, its_match)
            .outerjoin(listings, _ITS_LISTING)
            .outerjoin(misses, and_(misses.c.key == item.c.key, misses.c.site == shop.site))
        )
        yield from (WatchedOffer(shop.site, *row) for row in store.read(query))


def match_known_listings(store: Store, watch: Watch) -> None:
    """Match the items that have no listing yet with those that other crawls have stored."""
    for shop in watch.shops if watch.kind != "catalogue" else ():
        matched = select(matches.c.key).filter_by(watch=watch.name, site=shop.site)
        keys = _keys_at(watch, shop).where(watch_lines.c.key.not_in(matched))
        query = linked(*listing_keys.c["key", "listing"]).where(listing_keys.c.site == shop.site)
        query = query.where(listing_keys.c.key.in_(keys), listings.c.subject == PRODUCTS)
        # A pinned item is only what its address has led to.
        is_pinned = listing_keys.c.key.in_(pinned_keys(watch, shop))
        is_right = case((is_pinned, IS_CONFIRMED), else_=IS_ACCEPTED)
        best_last = store.read(query.where(is_right))
        found = {key: Match(listing, None, MatchState.UNREAD) for key, listing in best_last}
        rows = (match.as_row(watch.name, shop.site, key) for key, match in found.items())
        store.write(store.insert(matches).on_conflict_do_nothing(), *rows)


def doubted_listings(store: Store) -> set[str]:
    """Return the listings whose last reading a watch wants confirmed."""
    query = select(matches.c.listing).where(matches.c.state == MatchState.DOUBTED)
    return {row.listing for row in store.read(query)}


def likely_currency_of(store: Store, watch: Watch, price_list: PriceList) -> str | None:
    """Return the user's currency: empty if nothing names one, None before any shop has answered.

    Once the shops have shown one, a shop that switches does not change it.
    """
    offered = [watch.likely_currency]
    if not watch.likely_currency:
        # A used copy has its currency among its listing's offers.
        currency = func.coalesce(matches.c.currency, listings.c.offers[(0, "currency")].as_string())
        query = select(matches.c.site, currency.label("currency")).filter_by(watch=watch.name)
        query = query.outerjoin(listings, _ITS_LISTING)
        order = {shop.site: position for position, shop in enumerate(watch.shops)}
        rows = sorted(store.read(query), key=lambda row: order.get(row.site, len(order)))
        offered = [row.currency for row in rows]
    cells, rates = price_list.cells_of(watch.mine or watch.cost), read_rates(watch.rates)
    return (likely_currency(cells, offered, rates) or "") if offered else None


def review_watch(store: Store, name: str, *, asked_since: float) -> None:
    """Note what the shops lack, and raise `below-mine` for what a new list or currency reveals."""
    if (watch := find_watch(store, name)) is None:
        return
    lacking = [
        Match(None, Baseline(DELISTED)).as_row(name, offer.site, offer.key)
        for offer in watched_offers(store, watch)
        if offer.state is None and offer.miss in MISSES and offer.missed_at >= asked_since
    ]
    store.write(store.insert(matches).on_conflict_do_nothing(), *lacking)
    likely = likely_currency_of(store, watch, list_of(store, watch))

    def review(connection: Connection) -> None:
        row = watches.update().filter_by(name=name)
        # A write first, so that no other process moves the watch or a match in between.
        settings = connection.scalar(row.values(name=name).returning(watches.c.settings))
        if settings and not settings["paused"]:
            current = replace(Watch.from_json(settings), likely_currency=likely)
            connection.execute(row.values(settings=current.to_json()))
            WatchJudge(store, current).review(connection)

    store.transact(review)


def _keys_at(watch: Watch, shop: WatchedShop) -> Select[str]:
    """Return the query for the keys of the items that the watch follows at the shop."""
    if watch.kind == "catalogue":
        return select(matches.c.key).filter_by(watch=watch.name, site=shop.site)
    lines = select(watch_lines.c.key).filter_by(watch=watch.name).distinct()
    return lines.where(watch_lines.c.key != "", is_for_shop(watch, shop))


def _terms_of(watch: Watch) -> tuple[str, bool]:
    """Return the settings that decide which copy is the cheapest."""
    return watch.condition, watch.with_shipping


def _replace_pins(connection: Connection, name: str, lines: Sequence[Seed]) -> None:
    """Keep the list's addresses. An item whose address has changed is looked up again."""
    new = {(line.key, shop_of(url)): url for line in lines if line.key for url in line.pinned}
    rows = connection.execute(select(pins).filter_by(watch=name))
    old = {(row.key, row.site): row.url for row in rows}
    for key, site in old.keys() | new.keys():
        if (key, site) not in old:
            connection.execute(matches.delete().filter_by(watch=name, key=key, site=site))
        elif old[key, site] != new.get((key, site)):
            forget_pinned(connection, key, site)
    connection.execute(pins.delete().filter_by(watch=name))
    if new:
        connection.execute(
            pins.insert(),
            [
                {"watch": name, "key": key, "site": site, "url": url}
                for (key, site), url in new.items()
            ],
        )


def _stored(line: Seed) -> dict[str, Any]:
    """Return the line as the columns of `watch_lines`."""
    place = {"number": line.line, "key": line.key or "", "site": site_of_line(line)}
    return place | {
        name: getattr(line, name) for name in ("query", "note", "facts", "cells", "item")
    }
