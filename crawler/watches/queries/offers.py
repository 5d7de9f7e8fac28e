"""What the shops offer today."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import JSON, and_, false, func, select, type_coerce

from crawler.engine.concurrency import portions
from crawler.outcomes import FAILURES, MISSES, NO_MATCH
from crawler.products.quotes import offers_in
from crawler.store.database import AnyRow, Store
from crawler.store.listings import IN_ORDER
from crawler.store.pairings import (
    IS_ACCEPTED,
    PAIRING_COLUMNS,
    STATE,
    PairState,
    its_pairing,
    linked,
)
from crawler.store.tables.listings import listing_keys, listings, misses, observations, pairings
from crawler.store.tables.watches import matches, watch_lines
from crawler.text.money import with_decimal_money
from crawler.watches.comparison import (
    Answers,
    PairingNote,
    ShopAnswer,
    Status,
    answer_in,
    copies_in,
)
from crawler.watches.watch import Watch

OFFER_FIELDS = ("condition", "seller", "price", "shipping", "currency", "availability")
_KEYS_PER_READ = 500
_COLUMNS = (
    *listings.c["id", "site", "offers", "fetched_at", "gone", "failure"],
    # As plain JSON, since looking for amounts in every field of every record is slow.
    type_coerce(listings.c.data, JSON).label("data"),
    *PAIRING_COLUMNS,
)
_LINKED = linked(listing_keys.c.key, false().label("is_checked"), *_COLUMNS)


def all_offers(store: Store) -> Iterator[dict[str, Any]]:
    """Yield each way to buy each item that is still listed: new or used, and from any seller."""
    query = select(*listings.c["key", "site", "url", "data", "offers"]).where(~listings.c.gone)
    for key, site, url, data, stated in store.stream(query.order_by(*IN_ORDER)):
        for offer in offers_in(data, stated):
            place = {"key": key, "site": site, "url": offer.get("url") or url}
            yield place | {name: offer.get(name) for name in OFFER_FIELDS}


def shop_answers(
    store: Store,
    keys: Collection[str],
    watch: Watch | None = None,
    with_copies: Container[str] = (),
) -> Answers:
    """Return what the watch's shops, or all that were asked, last said of each item.

    The answer is from the listing that the watch has matched, or else from the last one found.
    The items `with_copies` also get the offers of all their other listings.
    """
    answers: dict[str, dict[str, ShopAnswer]] = defaultdict(dict)
    sites = {shop.site for shop in watch.shops} if watch else None
    for portion in portions(keys, _KEYS_PER_READ):
        found = _listings_of(store, portion, watch)
        for (key, site), listing in found.items():
            if sites is None or site in sites:
                answers[key][site] = _paired_answer(listing)
        for miss in store.read(select(misses).where(misses.c.key.in_(portion))):
            if sites is None or miss.site in sites:
                answers[miss.key][miss.site] = _after(miss, answers[miss.key].get(miss.site))
        if used := [key for key in portion if key in with_copies]:
            for (key, site), copies in _copies_of(store, used, found).items():
                if site in answers[key]:
                    answers[key][site] = answers[key][site]._replace(copies=copies)
    return dict(answers)


def asked_sites(store: Store, keys: Collection[str]) -> list[str]:
    """Return the sites that have been asked for one of these items, or that have listed one."""
    sites: set[str] = set()
    for portion in portions(keys, _KEYS_PER_READ):
        for table in (listing_keys, misses):
            query = select(table.c.site).where(table.c.key.in_(portion)).distinct()
            sites.update(row.site for row in store.read(query))
    return sorted(sites)


def all_currencies(store: Store) -> list[str | None]:
    return [code for (code,) in store.read(select(observations.c.currency).distinct())]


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


def paired_keys(store: Store, ids: Collection[str]) -> dict[str, list[str]]:
    """Return, by listing, the keys of the items that it is taken for without a shared code."""
    query = select(*pairings.c["listing", "key"]).where(pairings.c.listing.in_(ids), IS_ACCEPTED)
    keys = defaultdict(list)
    for listing, key in store.read(query.order_by(pairings.c.key)):
        keys[listing].append(key)
    return dict(keys)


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
    """Return each item's listing, by key and site. A doubtful one counts if no other is left."""
    found: dict[tuple[str, str], AnyRow] = {}
    named = _LINKED.where(listing_keys.c.key.in_(keys), STATE.not_in([PairState.REJECTED.value]))
    if watch:
        is_ours = and_(
            matches.c.watch == watch.name, matches.c.site.in_(shop.site for shop in watch.shops)
        )
        matched = select(*matches.c["key", "is_checked"], *_COLUMNS).join(
            listings, listings.c.id == matches.c.listing
        )
        matched = matched.outerjoin(pairings, its_pairing(matches.c.key))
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
        named = named.where(~has_match.exists() | ~IS_ACCEPTED)
    others = {(row.key, row.site): row for row in store.read(named)}
    for place, row in others.items():
        if place not in found or (found[place].gone and not row.gone):
            found[place] = row
    return found


def _copies_of(
    store: Store, keys: Sequence[str], own: Mapping[tuple[str, str], AnyRow]
) -> dict[tuple[str, str], list[ShopAnswer]]:
    """Return, by key and site, the offers of all of these items' listings, with their `own`."""
    rows = store.read(_LINKED.where(listing_keys.c.key.in_(keys), IS_ACCEPTED))
    wanted = set(keys)
    distinct = {(row.key, row.id): row for row in (*own.values(), *rows) if row.key in wanted}
    copies: dict[tuple[str, str], list[ShopAnswer]] = defaultdict(list)
    for row in distinct.values():
        if not row.gone and row.state != PairState.REVIEW:
            record = with_decimal_money(row.data)
            copies[row.key, row.site] += copies_in(_paired_answer(row), record, row.offers)
    return copies


def _paired_answer(listing: AnyRow) -> ShopAnswer:
    answer = answer_of(listing)
    if listing.reason is None:
        return answer._replace(is_checked=bool(listing.is_checked))
    pairing = PairingNote(listing.state, listing.confidence, listing.reason, listing.alternatives)
    if listing.state != PairState.REVIEW:
        return answer._replace(pairing=pairing)
    if listing.gone:
        return ShopAnswer(Status.NO_MATCH)
    return answer._replace(status=Status.TO_REVIEW, pairing=pairing)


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
    if earlier is None or earlier.listing is None:
        is_proof = miss.outcome in MISSES and not miss.detail.startswith(NO_MATCH)
        status = Status.LACKS_IT if is_proof else Status.NO_MATCH
        note = PairingNote(reason=miss.detail)
        return ShopAnswer(Status.UNREACHABLE if has_failed else status, pairing=note)
    # The listing's page could not be read, so the miss is not confirmed.
    if earlier.status in (Status.UNREACHABLE, Status.TO_REVIEW):
        return earlier
    return earlier._replace(status=Status.UNREACHABLE if has_failed else Status.GONE)
