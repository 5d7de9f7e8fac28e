"""Stored listings as items, each compared as its watch or `compare FILE` compares it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from crawler.documents.urls import product_identity
from crawler.extraction.subject import is_address
from crawler.products.record import gtin_of
from crawler.store.database import AnyRow, Store
from crawler.text.codes import code_key, to_gtin
from crawler.watches.comparison import (
    Answers,
    ComparedLine,
    ComparedOffers,
    ShopAnswer,
    compare_offers,
)
from crawler.watches.exchange import Exchange
from crawler.watches.queries.offers import (
    answer_of,
    currencies_by_use,
    listings_named,
    shop_answers,
    watched_keys,
)
from crawler.watches.queries.watches import all_watches
from crawler.watches.sheet import compare_watch, usual_currencies


class ComparedItem(NamedTuple):
    """One item's listings and offers. A watched item is compared at its watch's shops."""

    listings: Sequence[AnyRow]  # first the one that was asked for
    offers: ComparedOffers
    currency: str | None
    watch: str | None = None
    mine: Decimal | None = None
    unwatched: Mapping[str, ShopAnswer] = {}  # from shops that the watch does not ask for it


class _WatchedLines(NamedTuple):
    """A watch's compared lines, by the ids of the listings that they are matched with."""

    watch: str
    exchange: Exchange
    lines: Mapping[str | None, Sequence[ComparedLine]]


def item_name(listing: AnyRow) -> str:
    """Return what the listings of one item share: a GTIN, or else a key that was looked up.

    A listing with neither is an item by itself, as two shops may give one SKU to different things.
    """
    key: str = listing.key
    if to_gtin(key):
        return key
    return gtin_of(listing.data) or (key if _has_shared_key(listing) else str(listing.id))


def compare_items(store: Store, chosen: Sequence[AnyRow]) -> list[ComparedItem]:
    """Compare the shops for the item of each of these listings."""
    keys = {key for listing in chosen for key in _shared_keys(listing)}
    known = {row.id: row for row in listings_named(store, keys)}
    answers = shop_answers(store, keys)
    watches = _watched_lines(store, {*known, *(listing.id for listing in chosen)})
    by_use = cache(lambda: currencies_by_use(store))
    items = []
    for listing in chosen:
        own = _answers_for(listing, answers, known)
        others = (known[one.listing] for one in own.values() if one.listing in known)
        listings = [listing, *(row for row in others if row.id != listing.id)]
        if (item := _as_watched(listings, own, watches)) is None:
            currencies = usual_currencies((one.currency for one in own.values()), by_use)
            currency = next(iter(currencies), None)
            item = ComparedItem(listings, compare_offers(own, Exchange(currency)), currency)
        items.append(item)
    return items


def _has_shared_key(listing: AnyRow) -> bool:
    """Return False if its key is its address, or a SKU that a catalogue gave it."""
    sku, query = (code_key(str(listing.data.get(name) or "")) for name in ("sku", "query"))
    is_shops_own = listing.key == sku != query or listing.key == product_identity(listing.url)
    return bool(to_gtin(listing.key)) or not (is_shops_own or is_address(listing.key))


def _shared_keys(listing: AnyRow) -> list[str]:
    """Return the keys by which other shops know the listing's item, the surest last."""
    keys = [listing.key if _has_shared_key(listing) else None, gtin_of(listing.data)]
    return list(filter(None, keys))


def _answers_for(
    listing: AnyRow, answers: Answers, known: Mapping[str, AnyRow]
) -> dict[str, ShopAnswer]:
    """Return each shop's answer for the listing's item, in the order of their sites."""
    found: dict[str, ShopAnswer] = {}
    for key in _shared_keys(listing):
        for site, answer in answers.get(key, {}).items():
            other = known.get(answer.listing or "")
            if other is None:
                found.setdefault(site, answer)
            elif to_gtin(key) or _has_shared_key(other):
                found[site] = answer
    if listing.site not in found or found[listing.site].listing is None:
        found[listing.site] = answer_of(listing)
    return dict(sorted(found.items()))


def _watched_lines(store: Store, ids: Collection[str]) -> list[_WatchedLines]:
    found = []
    for watch in all_watches(store):
        if keys := watched_keys(store, watch, ids):
            comparison, lines = compare_watch(store, watch, keys=keys), defaultdict(list)
            for line in comparison.lines():
                for answer in line.offers.answers.values():
                    lines[answer.listing].append(line)
            found.append(_WatchedLines(watch.name, comparison.exchange, lines))
    return found


def _as_watched(
    listings: Sequence[AnyRow], answers: Mapping[str, ShopAnswer], watches: Iterable[_WatchedLines]
) -> ComparedItem | None:
    """Return the item as the watch has it that asks most shops for it, if any watch does."""
    items = []
    for name, exchange, by_listing in watches:
        lines = [line for listing in listings for line in by_listing.get(listing.id, ())]
        # A list of addresses has a line for each shop.
        watched: dict[str, ShopAnswer] = {}
        for line in lines:
            for site, answer in line.offers.answers.items():
                watched.setdefault(site, answer)
        if watched:
            # As for an alert, the highest price of repeated lines counts.
            mine = max((line.mine for line in lines if line.mine), default=None)
            rest = {site: one for site, one in answers.items() if one.url and site not in watched}
            offers = compare_offers(watched, exchange)
            items.append(ComparedItem(listings, offers, exchange.currency, name, mine, rest))
    return max(items, key=lambda item: len(item.offers.answers), default=None)
