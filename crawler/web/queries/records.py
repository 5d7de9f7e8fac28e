"""Records as the web page shows them: by item, with each one's prices."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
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
from crawler.text.money import AMOUNT_FIELDS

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
    """Yield the records that the page lists. One that a site has dropped is marked as gone."""
    query = select(*listings.c["data", "gone"]).filter_by(subject=subject)
    query = query.filter_by(site=site) if site else query
    for record, is_gone in store.stream(query.order_by(*IN_ORDER)):
        if is_gone:
            record |= {name: None for name in AMOUNT_FIELDS if name in record}
            record["availability"] = DELISTED.availability
        yield record


def listings_at(store: Store, url: str) -> Sequence[AnyRow]:
    """Return the listings that were last read at this address."""
    query = select(listings).where(listings.c.site.in_([site_of(url), shop_of(url)]))
    return store.read(query.filter_by(url=url))


def has_page_records(store: Store) -> bool:
    """Return whether a focused crawl's wrapper has read anything, which its pages keep."""
    return bool(store.read(select(pages.c.key).where(pages.c.record.is_not(None)).limit(1)))


def price_history(
    store: Store, ids: Collection[str], condition: str | None
) -> list[tuple[float, Quote]]:
    """Return the latest offers of one shop's listings with their times, the oldest first.

    With a `condition`, each was the shop's cheapest copy in that condition.
    """
    seen = observations.c
    query = select(*seen["seen_at", "price", "currency", "availability"])
    query = query.where(seen.listing.in_(ids)).filter_by(condition=condition)
    rows = store.read(query.order_by(seen.id.desc()).limit(_OBSERVATIONS_PLOTTED))
    return [
        (seen_at, Quote(price and Decimal(price), currency, availability))
        for seen_at, price, currency, availability in reversed(rows)
    ]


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
