"""Records as the web page shows them: by item, with each one's prices."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from sqlalchemy import BigInteger, Text, cast, func, or_, select

from crawler.documents.urls import shop_of, site_of
from crawler.products.quotes import DELISTED, Quote
from crawler.store.database import AnyRow, Store
from crawler.store.listings import IN_ORDER
from crawler.store.pagination import Screenful, paginate
from crawler.store.tables.listings import listing_keys, listings, misses, observations
from crawler.store.tables.pages import pages
from crawler.store.tables.watches import matches, watch_lines
from crawler.watches.queries.watches import all_watches
from crawler.watches.watch import Watch

_OBSERVATIONS_PLOTTED = 150
_PRIME = 1_000_000_007  # Keeps a sum of any number of times within 64 bits.


def record_sets(store: Store) -> Sequence[AnyRow]:
    """The `site` and `subject` of each set of records, and its `size`."""
    by = (listings.c.site, listings.c.subject)
    return store.read(select(*by, func.count().label("size")).group_by(*by).order_by(*by))


def item_list(store: Store, subject: str, site: str | None, number: int) -> Screenful:
    """A screenful of items, each a list of one key's records: the chosen site's, or every one's."""
    chosen = [listings.c.subject == subject, *([listings.c.site == site] if site else [])]
    keys = select(listings.c.key).where(*chosen).distinct().order_by(listings.c.key)
    found = paginate(store, keys, number)
    theirs = select(listings).where(listings.c.key.in_([row.key for row in found.rows]))
    rows = [
        row
        for row in store.read(theirs.order_by(listings.c.key, listings.c.gone, listings.c.site))
        if row.subject == subject and site in (None, row.site)
    ]
    return replace(found, rows=[list(group) for _, group in groupby(rows, lambda row: row.key)])


def records_on(store: Store, subject: str, site: str | None) -> Iterator[dict[str, Any]]:
    query = select(listings.c.data).filter_by(subject=subject, gone=False)
    query = query.filter_by(site=site) if site else query
    return (row.data for row in store.stream(query.order_by(*IN_ORDER)))


def records_of(store: Store, *keys: str) -> Sequence[AnyRow]:
    """Return the listings that have these keys, or that have had one of them."""
    named = select(listing_keys.c.listing).where(listing_keys.c.key.in_(keys))
    query = select(listings).where(
        or_(listings.c.key.in_(keys), listings.c.id.in_(named), listings.c.id.in_(keys))
    )
    return store.read(
        query.order_by(listings.c.gone, listings.c.site, listings.c.fetched_at.desc())
    )


def key_at(store: Store, url: str) -> str | None:
    """The key of the record that was read from this page."""
    query = (
        select(listings.c.key)
        .filter_by(url=url)
        .where(listings.c.site.in_([site_of(url), shop_of(url)]))
    )
    key: str | None = store.scalar(query.limit(1))
    return key


def has_page_records(store: Store) -> bool:
    """Whether a focused crawl's wrapper has read anything. That is kept with the pages."""
    return bool(store.read(select(pages.c.key).where(pages.c.record.is_not(None)).limit(1)))


def price_history(store: Store, record: AnyRow) -> dict[str, list[tuple[float, float | None]]]:
    """By currency, the shop's latest prices with their times, and when it was last seen.

    None stands for the start of a time in which the item could not be bought in that currency.
    """
    query = select(*observations.c["seen_at", "price", "currency", "availability"])
    query = query.filter_by(listing=record.id)
    rows = store.read(query.order_by(observations.c.id.desc()).limit(_OBSERVATIONS_PLOTTED))
    histories: dict[str, list[tuple[float, float | None]]] = {}
    line = None
    for seen_at, *stated in reversed(rows):
        offer, before = Quote(*stated), line
        is_for_sale = offer.price and offer != DELISTED and not offer.is_sold_out
        line = histories.setdefault(offer.currency or "", []) if is_for_sale else None
        if before is not None and before is not line:
            before.append((seen_at, None))
        if line is not None:
            line.append((seen_at, float(offer.price or 0)))
    if line and record.fetched_at > line[-1][0] + 1:
        line.append((record.fetched_at, line[-1][1]))
    return histories


def first_currencies(store: Store, keys: Collection[str]) -> dict[str, list[str]]:
    """For each item, the currency in which each shop first priced it, the earliest first."""
    seen = observations.c
    priced = select(listings.c.key, seen.currency).join(observations, seen.listing == listings.c.id)
    priced = priced.where(listings.c.key.in_(keys), seen.currency.is_not(None))
    firsts = priced.with_only_columns(func.min(seen.id), maintain_column_froms=True).group_by(
        seen.listing
    )
    query = priced.where(seen.id.in_(firsts.correlate(None)))
    currencies = defaultdict(list)
    for key, currency in store.read(query.order_by(seen.id)):
        currencies[key].append(currency)
    return currencies


def watched_lines(store: Store, keys: Collection[str]) -> dict[str, tuple[Watch, list[str]]]:
    """For each item that is watched, its first watch and the cells of a line that has it."""
    lines: dict[str, tuple[Watch, list[str]]] = {}
    for watch in all_watches(store):
        query = select(*watch_lines.c["key", "cells"]).filter_by(watch=watch.name)
        for key, cells in store.read(query.where(watch_lines.c.key.in_(keys))):
            lines.setdefault(key, (watch, cells))
    return lines


def list_version(store: Store, watch: str) -> Hashable:
    """A value that differs once the watch has another list."""
    query = select(watch_lines.c.key + cast(watch_lines.c.cells, Text)).filter_by(watch=watch)
    ordered = query.order_by(watch_lines.c.position)
    return store.transact(lambda connection: hash(tuple(connection.scalars(ordered))))


def answers_version(store: Store) -> Hashable:
    """A value that differs once any shop has said anything more."""
    listed = func.sum(cast(listings.c.fetched_at * 10_000, BigInteger) % _PRIME)
    queries = (
        select(listings.c.gone, func.count(), func.count(listings.c.failure), listed).group_by(
            listings.c.gone
        ),
        select(func.count(), func.max(misses.c.asked_at)),
        select(func.count(matches.c.listing)),
    )
    return tuple(frozenset(map(tuple, store.read(query))) for query in queries)
