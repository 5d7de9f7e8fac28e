"""Stored listings as items, each compared as its watch or `compare FILE` compares it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from crawler.documents.urls import product_identity
from crawler.extraction.subject import is_address, is_title_key
from crawler.products.quotes import Quote
from crawler.products.record import gtin_of
from crawler.store.database import AnyRow, Store
from crawler.text.codes import code_key, is_worldwide, to_gtin
from crawler.watches.comparison import (
    Answers,
    ComparedLine,
    ComparedOffers,
    ShopAnswer,
    Status,
    compare_offers,
    price_like_mine,
    rank_of_repeat,
)
from crawler.watches.exchange import Exchange
from crawler.watches.queries.offers import (
    answer_of,
    currencies_by_use,
    listings_named,
    paired_keys,
    shop_answers,
    watched_keys,
)
from crawler.watches.queries.watches import all_watches
from crawler.watches.sheet import compare_watch, usual_currencies


class ComparedItem(NamedTuple):
    """One item's listings and offers. A watched item is compared at its watch's shops."""

    listings: Sequence[AnyRow]  # first the one that was asked for
    offers: ComparedOffers
    exchange: Exchange
    watch: str | None = None
    line: ComparedLine | None = None  # of that watch
    unwatched: Mapping[str, ShopAnswer] = {}  # from shops that the watch does not ask for it

    @property
    def currency(self) -> str | None:
        return self.exchange.currency

    def compared_price(self, answer: ShopAnswer, offer: Quote) -> tuple[Decimal | None, str | None]:
        """Return an earlier price of a shop as it would be compared today, and its currency.

        The history has no pack size, shipping or rate, so today's are used.
        """
        if offer.is_sold_out or not offer.price:
            return None, None
        price = offer.price
        if self.line:
            earlier = answer._replace(price=price, currency=offer.currency)
            like = price_like_mine(self.line.terms, earlier, self.exchange, self.line.mine)
            price = like.amount if like else price
        converted = self.exchange.convert(price, offer.currency)
        return (converted, self.currency) if converted else (price, offer.currency)

    @property
    def doubted(self) -> set[str | None]:
        """The ids of the listings whose match is still to review."""
        answers = (*self.offers.answers.values(), *self.unwatched.values())
        return {one.listing for one in answers if one.status is Status.TO_REVIEW}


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
    if is_worldwide(key):
        return key
    return gtin_of(listing.data) or (key if _has_shared_key(listing) else str(listing.id))


def compare_items(
    store: Store, chosen: Sequence[AnyRow], place: tuple[str, int] | None = None
) -> list[ComparedItem]:
    """Compare the shops for the item of each of these listings.

    Where a listing is that of several lines, `place` names the watch and the line that is meant.
    """
    paired = paired_keys(store, [listing.id for listing in chosen])
    keys = {listing.id: _shared_keys(listing, paired.get(listing.id, ())) for listing in chosen}
    every_key = {key for own in keys.values() for key in own}
    known = {row.id: row for row in listings_named(store, every_key)}
    answers = shop_answers(store, every_key)
    watches = _watched_lines(store, {*known, *keys})
    unread = {one for watch in watches for one in watch.lines if one and one not in known}
    known |= {row.id: row for row in listings_named(store, unread)}
    by_use = cache(lambda: currencies_by_use(store))
    items = []
    for listing in chosen:
        own = _answers_for(listing, keys[listing.id], answers, known)
        if (item := _as_watched(listing, own, watches, place)) is None:
            currencies = usual_currencies((one.currency for one in own.values()), by_use)
            exchange = Exchange(next(iter(currencies), None))
            item = ComparedItem((), compare_offers(own, exchange), exchange)
        items.append(item._replace(listings=[listing, *_other_listings(item, listing, known)]))
    return items


def _other_listings(
    item: ComparedItem, listing: AnyRow, known: Mapping[str, AnyRow]
) -> list[AnyRow]:
    ids = (one.listing for one in (*item.offers.answers.values(), *item.unwatched.values()))
    return [known[one] for one in filter(None, ids) if one in known and one != listing.id]


def _has_shared_key(listing: AnyRow) -> bool:
    """Return False if its key is its address, the shop's SKU or a barcode for use in one shop."""
    key = listing.key
    if to_gtin(key):
        return is_worldwide(key)
    sku, mpn, query = (
        code_key(str(listing.data.get(one) or "")) for one in ("sku", "mpn", "query")
    )
    is_sku = key == sku and not key == mpn == query
    return not (is_sku or key == product_identity(listing.url) or is_address(key))


def _shared_keys(listing: AnyRow, paired: Iterable[str]) -> list[str]:
    """Return the keys by which other shops know the listing's item, the most reliable last."""
    described = [key for key in paired if is_title_key(key) or is_worldwide(key)]
    keys = [listing.key if _has_shared_key(listing) else None, gtin_of(listing.data)]
    return [*described[:1], *filter(None, keys)]


def _answers_for(
    listing: AnyRow, keys: Iterable[str], answers: Answers, known: Mapping[str, AnyRow]
) -> dict[str, ShopAnswer]:
    """Return each shop's answer for the listing's item, in the order of their sites."""
    found: dict[str, ShopAnswer] = {}
    for key in keys:
        for site, answer in answers.get(key, {}).items():
            other = known.get(answer.listing or "")
            if other is None:
                found.setdefault(site, answer)
            elif is_worldwide(key) or answer.pairing.reason or _is_known_as(other, key):
                found[site] = answer
    if listing.site not in found or found[listing.site].listing is None:
        found[listing.site] = answer_of(listing)
    return dict(sorted(found.items()))


def _is_known_as(listing: AnyRow, key: str) -> bool:
    """Return False where the key is only the shop's own number for the listing."""
    is_sku = key != listing.key and key == code_key(str(listing.data.get("sku") or ""))
    return _has_shared_key(listing) and not is_sku


def _watched_lines(store: Store, ids: Collection[str]) -> list[_WatchedLines]:
    found = []
    for watch in all_watches(store):
        if keys := watched_keys(store, watch, ids):
            comparison, lines = compare_watch(store, watch, keys=keys), defaultdict(list)
            for line in comparison.lines():
                for answer in line.offers.answers.values():
                    for listing in {answer.listing, *(copy.listing for copy in answer.copies)}:
                        lines[listing].append(line)
            found.append(_WatchedLines(watch.name, comparison.exchange, lines))
    return found


def _as_watched(
    listing: AnyRow,
    answers: Mapping[str, ShopAnswer],
    watches: Iterable[_WatchedLines],
    place: tuple[str, int] | None,
) -> ComparedItem | None:
    """Return the item as a watch compares it: the one that is meant, or that has most shops."""
    watch, number = place or ("", 0)

    def is_meant(item: ComparedItem) -> tuple[bool, bool, bool]:
        is_line = item.watch == watch and item.line is not None and item.line.line.line == number
        return item.watch == watch, is_line, listing.id not in item.doubted

    sure = (one.listing for one in answers.values() if one.status is not Status.TO_REVIEW)
    ids, items = list(dict.fromkeys(filter(None, (listing.id, *sure)))), []
    for name, exchange, by_listing in watches:
        lines = [line for one in ids for line in by_listing.get(one, ())]
        ranked = sorted(lines, key=lambda one: rank_of_repeat(one.terms, one.mine), reverse=True)
        own = (ComparedItem((), one.offers, exchange, name, one) for one in ranked)
        if best := max(own, key=is_meant, default=None):
            items.append(_with_other_shops(best, lines, answers))
    return max(items, key=lambda one: (is_meant(one), len(one.offers.answers)), default=None)


def _with_other_shops(
    item: ComparedItem,
    lines: Iterable[ComparedLine],
    answers: Mapping[str, ShopAnswer],
) -> ComparedItem:
    """Add the shops of the item's other lines, and those that the watch does not ask."""
    assert item.line is not None
    terms, watched = item.line.terms, dict(item.offers.answers)
    for line in (line for line in lines if line.terms == terms):
        for site, answer in line.offers.answers.items():
            watched.setdefault(site, answer)
    rest = {site: one for site, one in answers.items() if one.url and site not in watched}
    offers = compare_offers(watched, item.exchange, terms, item.line.mine)
    return item._replace(offers=offers, unwatched=rest)
