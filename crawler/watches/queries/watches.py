"""Watches and their lists, and what each has yet to ask of its shops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from crawler.errors import InputError
from crawler.store.database import Store
from crawler.store.tables.lookups import records
from crawler.store.tables.prices import alerts, misses, standings, watch_lines, watches
from crawler.watches.exchange import likely_currency, read_rates
from crawler.watches.queries.standings import WatchJudge
from crawler.watches.watch import Line, PriceList, Watch

_ROWS_PER_INSERT = 5000


class WatchedOffer(NamedTuple):
    """One of a watch's items at one of its shops, and how far it is known."""

    site: str
    key: str
    is_settled: bool  # The watch has a standing for it, which is not in doubt.
    is_stored: bool
    is_listed: bool
    miss: str | None  # the outcome of the last question that gave no record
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
    known = f"there is {names}" if names else "`watch NAME --list FILE --site URL` makes one"
    raise InputError(f"There is no watch {name!r}: {known}.")


def save_watch(store: Store, watch: Watch, lines: Sequence[Line] | None = None) -> None:
    """Add or replace the watch. Without `lines` it keeps its list."""

    def save(connection: Connection) -> None:
        connection.execute(store.upsert(watches), {"name": watch.name, "settings": watch.to_json()})
        if lines is not None:
            connection.execute(watch_lines.delete().filter_by(watch=watch.name))
        for start in range(0, len(lines or ()), _ROWS_PER_INSERT):
            portion = enumerate((lines or ())[start : start + _ROWS_PER_INSERT], start)
            rows = [{"watch": watch.name, "position": at, **line._asdict()} for at, line in portion]
            connection.execute(watch_lines.insert(), rows)
        # What leaves the watch and joins it again gets a first visit.
        keys = select(watch_lines.c.key).filter_by(watch=watch.name)
        sites = [shop.site for shop in watch.shops]
        left = standings.c.key.not_in(keys) | standings.c.site.not_in(sites)
        connection.execute(standings.delete().where(standings.c.watch == watch.name, left))

    store.transact(save)


def remove_watch(store: Store, name: str) -> None:
    """Its records, their history and its past alerts stay. Those that wait are not sent."""

    def remove(connection: Connection) -> None:
        connection.execute(watches.delete().filter_by(name=name))
        connection.execute(alerts.update().filter_by(watch=name).values(waiting=False))
        for table in (watch_lines, standings):
            connection.execute(table.delete().filter_by(watch=name))

    store.transact(remove)


def list_of(store: Store, watch: Watch) -> PriceList:
    query = select(*watch_lines.c[Line._fields]).filter_by(watch=watch.name)
    lines = [Line(*row) for row in store.stream(query.order_by(watch_lines.c.position))]
    return PriceList(watch.kind, watch.columns, lines)


def line_counts(store: Store) -> dict[str, int]:
    query = select(watch_lines.c.watch, func.count()).group_by(watch_lines.c.watch)
    return {row[0]: row[1] for row in store.read(query)}


def watched_offers(store: Store, watch: Watch) -> Iterator[WatchedOffer]:
    for site, _, _, is_searched in watch.shops:
        lines = select(watch_lines.c.key).filter_by(watch=watch.name).distinct()
        item = lines.where(
            watch_lines.c.key != "", watch_lines.c.site.in_(("", site) if is_searched else (site,))
        ).subquery()
        standing = select(standings.c.key).filter_by(watch=watch.name, site=site, key=item.c.key)
        stored = select(records.c.key).filter_by(key=item.c.key, site=site)
        query = select(
            item.c.key,
            standing.where(~standings.c.doubted).exists(),
            stored.exists(),
            stored.where(~records.c.gone).exists(),
            misses.c.outcome,
            func.coalesce(misses.c.asked_at, 0),
        ).outerjoin_from(item, misses, (misses.c.key == item.c.key) & (misses.c.site == site))
        yield from (WatchedOffer(site, *row) for row in store.read(query))


def doubted_keys(store: Store, site: str) -> set[str]:
    """The site's items whose last reading a watch wants confirmed."""
    query = select(standings.c.key).where(standings.c.site == site, standings.c.doubted)
    return {row.key for row in store.read(query)}


def likely_currency_of(store: Store, watch: Watch, price_list: PriceList) -> str | None:
    """The user's currency: empty if nothing names one, and None before any shop has answered."""
    query = select(*standings.c["site", "currency"]).filter_by(watch=watch.name)
    order = {shop.site: position for position, shop in enumerate(watch.shops)}
    offered = sorted(store.read(query), key=lambda row: order.get(row.site, len(order)))
    cells, rates = price_list.cells_of(watch.mine or watch.cost), read_rates(watch.rates)
    likely = likely_currency(cells, (row.currency for row in offered), rates)
    return (likely or "") if offered else None


def review_watch(store: Store, name: str) -> None:
    """Work out the watch's currency, and raise `below-mine` for what that or a new list reveals."""
    if (watch := find_watch(store, name)) is None:
        return
    likely = likely_currency_of(store, watch, list_of(store, watch))

    def review(connection: Connection) -> None:
        row = watches.update().filter_by(name=name)
        # A write first, so that no other process moves the watch or a standing in between.
        settings = connection.scalar(row.values(name=name).returning(watches.c.settings))
        if settings and not settings["paused"]:
            current = replace(Watch.from_json(settings), likely_currency=likely)
            connection.execute(row.values(settings=current.to_json()))
            WatchJudge(store, current).review(connection)

    store.transact(review)
