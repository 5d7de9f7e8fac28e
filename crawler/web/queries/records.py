"""Records as the web page shows them: by item, with each one's prices."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import BigInteger, Select, Text, cast, func, select

from crawler.documents.urls import shop_of, site_of
from crawler.products.quotes import DELISTED, Quote
from crawler.store.database import AnyRow, Store
from crawler.store.listings import IN_ORDER
from crawler.store.pagination import Screenful, paginate
from crawler.store.pairings import DECIDED
from crawler.store.tables.listings import listings, misses, observations, pairings, pins
from crawler.store.tables.pages import pages
from crawler.store.tables.watches import matches, watch_lines

_OBSERVATIONS_PLOTTED = 150
_PRIME = 1_000_000_007  # Keeps a sum of any number of times within 64 bits.


def record_sets(store: Store) -> Sequence[AnyRow]:
    """Return the `site` and `subject` of each set of records, and its `size`."""
    by = (listings.c.site, listings.c.subject)
    return store.read(select(*by, func.count().label("size")).group_by(*by).order_by(*by))


def item_list(store: Store, subject: str, site: str | None, number: int) -> Screenful:
    """Return the listings of a screenful of keys, at the chosen site or at all."""
    chosen = [listings.c.subject == subject]
    if site:
        chosen.append(listings.c.site == site)
    keys = select(listings.c.key).where(*chosen).distinct().order_by(listings.c.key)
    found = paginate(store, keys, number)
    theirs = select(listings).where(listings.c.key.in_([row.key for row in found.rows]))
    # Choosing here, and not in the query, makes the database use the index of keys.
    rows = store.read(theirs.order_by(listings.c.key, listings.c.gone, listings.c.site))
    rows = [row for row in rows if row.subject == subject and site in (None, row.site)]
    return replace(found, rows=rows)


def records_on(store: Store, subject: str, site: str | None) -> Iterator[dict[str, Any]]:
    query = select(listings.c.data).filter_by(subject=subject, gone=False)
    query = query.filter_by(site=site) if site else query
    return (row.data for row in store.stream(query.order_by(*IN_ORDER)))


def listings_at(store: Store, url: str) -> Sequence[AnyRow]:
    """Return the listings that were last read at this address."""
    query = select(listings).where(listings.c.site.in_([site_of(url), shop_of(url)]))
    return store.read(query.filter_by(url=url))


def has_page_records(store: Store) -> bool:
    """Return whether a focused crawl's wrapper has read anything, which its pages keep."""
    return bool(store.read(select(pages.c.key).where(pages.c.record.is_not(None)).limit(1)))


def price_history(store: Store, record: AnyRow) -> dict[str, list[tuple[float, float | None]]]:
    """Return by currency the shop's latest prices with their times, and when it was last seen.

    None stands for the start of a time in which the item could not be bought in that currency.
    """
    is_copy = record.data.get("price") is None and bool(record.offers)
    query = select(*observations.c["seen_at", "price", "currency", "availability"])
    query = query.filter_by(listing=record.id).where(
        observations.c.condition.is_not(None) == is_copy
    )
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


def list_version(store: Store, watch: str) -> Hashable:
    """Return a value that differs once the watch has another list."""
    query = select(watch_lines.c.key + cast(watch_lines.c.cells, Text)).filter_by(watch=watch)
    ordered = query.order_by(watch_lines.c.position)
    return store.transact(lambda connection: hash(tuple(connection.scalars(ordered))))


def answers_version(store: Store) -> Hashable:
    """Return a value that differs once any shop has said anything more."""
    listed = func.sum(cast(listings.c.fetched_at * 10_000, BigInteger) % _PRIME)
    queries = (
        select(listings.c.gone, func.count(), func.count(listings.c.failure), listed).group_by(
            listings.c.gone
        ),
        select(func.count(), func.max(misses.c.asked_at)),
        select(func.count(matches.c.listing)),
        select(func.count()).select_from(pairings),
    )
    return _rows_of(store, queries)


def decisions_version(store: Store) -> Hashable:
    """Return a value that differs once the user has decided on a match, or taken that back."""
    decided = select(*pairings.c["key", "site", "listing", "decision"])
    pinned = select(pins).filter_by(watch=DECIDED)
    return _rows_of(store, (decided.where(pairings.c.decision.is_not(None)), pinned))


def _rows_of(store: Store, queries: Iterable[Select[*tuple[Any, ...]]]) -> Hashable:
    return tuple(frozenset(map(tuple, store.read(query))) for query in queries)
