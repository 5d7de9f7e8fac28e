"""What the shops offer today."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import and_, func, select

from crawler.outcomes import FAILURES
from crawler.products.quotes import offers_in
from crawler.store.database import AnyRow, Store
from crawler.store.listings import IN_ORDER
from crawler.store.tables.listings import listing_keys, listings, misses, observations
from crawler.store.tables.watches import matches, watch_lines
from crawler.watches.comparison import Answers, ShopAnswer, Status, answer_in
from crawler.watches.watch import Watch

OFFER_FIELDS = ("condition", "seller", "price", "shipping", "currency", "availability")
_KEYS_PER_READ = 500


def all_offers(store: Store) -> Iterator[dict[str, Any]]:
    """Yield each way to buy each item that is still listed: new or used, and from any seller."""
    query = select(*listings.c["key", "site", "url", "data", "offers"]).where(~listings.c.gone)
    for key, site, url, data, stated in store.stream(query.order_by(*IN_ORDER)):
        for offer in offers_in(data, stated):
            yield {"key": key, "site": site, "url": url} | {n: offer.get(n) for n in OFFER_FIELDS}


def shop_answers(store: Store, keys: Collection[str], watch: Watch | None = None) -> Answers:
    """Return what the watch's shops, or all that were asked, last said of each item.

    An item is the listing that the watch has matched it with, or else that its key last led to.
    """
    answers: dict[str, dict[str, ShopAnswer]] = defaultdict(dict)
    sites = {shop.site for shop in watch.shops} if watch else None
    wanted = list(keys)
    for start in range(0, len(wanted), _KEYS_PER_READ):
        portion = wanted[start : start + _KEYS_PER_READ]
        for (key, site), listing in _listings_of(store, portion, watch).items():
            if sites is None or site in sites:
                answers[key][site] = answer_of(listing)
        for miss in store.read(select(misses).where(misses.c.key.in_(portion))):
            if sites is None or miss.site in sites:
                answers[miss.key][miss.site] = _after(miss, answers[miss.key].get(miss.site))
    return dict(answers)


def currencies_by_use(store: Store) -> list[str]:
    """Return the currencies in which listings were first priced, the commonest first."""
    seen = observations.c
    firsts = select(func.min(seen.id)).where(seen.currency.is_not(None)).group_by(seen.listing)
    query = select(seen.currency).where(seen.id.in_(firsts)).group_by(seen.currency)
    return [code for (code,) in store.read(query.order_by(func.count().desc(), func.min(seen.id)))]


def listings_named(store: Store, keys: Collection[str]) -> Sequence[AnyRow]:
    """Return the listings that one of these keys has led to, or is the key or the id of."""
    named = select(listing_keys.c.listing).where(listing_keys.c.key.in_(keys))
    is_named = listings.c.key.in_(keys) | listings.c.id.in_(keys) | listings.c.id.in_(named)
    order = listings.c.gone, listings.c.site, listings.c.fetched_at.desc()
    return store.read(select(listings).where(is_named).order_by(*order))


def watched_keys(store: Store, watch: Watch, ids: Collection[str]) -> set[str]:
    """Return the keys of those of the watch's lines that may be one of these listings."""
    # With the watch's name in this query, SQLite would read all of its matches.
    matched = store.read(select(*matches.c["watch", "key"]).where(matches.c.listing.in_(ids)))
    names = select(listing_keys.c.key).where(listing_keys.c.listing.in_(ids))
    lines = select(watch_lines.c.key).filter_by(watch=watch.name)
    named = store.read(lines.where(watch_lines.c.key.in_(names)))
    return {row.key for row in matched if row.watch == watch.name} | {row.key for row in named}


def _listings_of(
    store: Store, keys: Sequence[str], watch: Watch | None
) -> dict[tuple[str, str], AnyRow]:
    """Return each item's listing, by key and site."""
    columns = listings.c["id", "site", "data", "offers", "fetched_at", "gone", "failure"]
    found: dict[tuple[str, str], AnyRow] = {}
    named = select(listing_keys.c.key, *columns).join(
        listings, listings.c.id == listing_keys.c.listing
    )
    named = named.where(listing_keys.c.key.in_(keys))
    if watch:
        is_ours = and_(
            matches.c.watch == watch.name, matches.c.site.in_(shop.site for shop in watch.shops)
        )
        matched = select(matches.c.key, *columns).join(listings, listings.c.id == matches.c.listing)
        found = {
            (row.key, row.site): row
            for row in store.read(matched.where(is_ours, matches.c.key.in_(keys)))
        }
        has_match = select(matches.c.key).where(
            matches.c.watch == watch.name,
            matches.c.site == listing_keys.c.site,
            matches.c.key == listing_keys.c.key,
            matches.c.listing.is_not(None),
        )
        named = named.where(~has_match.exists())
    best_last = store.read(named.order_by(listings.c.gone.desc(), listing_keys.c.noted_at))
    return {(row.key, row.site): row for row in best_last} | found


def answer_of(listing: AnyRow) -> ShopAnswer:
    """Return what a stored listing says, unless its last visit failed."""
    answer = answer_in(
        listing.id, listing.data, listing.offers, listing.fetched_at, gone=listing.gone
    )
    has_failed = listing.failure and not listing.gone
    return answer._replace(status=Status.UNREACHABLE) if has_failed else answer


def _after(miss: AnyRow, earlier: ShopAnswer | None) -> ShopAnswer:
    """Return the shop's answer, given that its last look-up found no listing."""
    has_failed = miss.outcome in FAILURES
    if earlier is None:
        return ShopAnswer(Status.UNREACHABLE if has_failed else Status.LACKS_IT)
    if earlier.status is Status.UNREACHABLE:  # Its own page has yet to bear the miss out.
        return earlier
    return earlier._replace(status=Status.UNREACHABLE if has_failed else Status.GONE)
