"""Reading a shop's listings, and the one way to change one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from sqlalchemy import bindparam, func, select

from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.products.identity import PAGE_KEY_START, Identity, ReadFrom, catalogue_key
from crawler.store.database import AnyRow, Store
from crawler.store.history import LISTINGS_NAMED, LISTINGS_WITH_IDS, HistoryWriter
from crawler.store.listing_pages import ListingPages
from crawler.store.listing_updates import (
    Confirmation,
    Correction,
    FailedVisit,
    NewReading,
    OfferObserver,
    Removal,
)
from crawler.store.pairings import IS_ACCEPTED, PAIRING_COLUMNS, linked
from crawler.store.tables.listings import listing_keys, listings, observations
from crawler.wording import iso_time


@dataclass(frozen=True, slots=True)
class FetchInfo:
    """When a page was fetched, and what a later request needs to ask whether it has changed."""

    fetched_at: float
    size: int
    etag: str | None = None
    last_modified: str | None = None


_ROWS_PER_READ = 500
IN_ORDER = listings.c["key", "subject", "site", "url"]
_ACCEPTED = linked(listings, listing_keys.c.key.label("name"), *PAIRING_COLUMNS).where(
    listing_keys.c.key.in_(bindparam("keys", expanding=True)),
    listing_keys.c.site == bindparam("site"),
    listings.c.subject == bindparam("subject"),
    IS_ACCEPTED,
)


class Listings:
    """The listings of one subject on one site. Their pages may take `room` bytes.

    Each change joins the store's batch. `run` is named by the changes that it finds, and
    `observer` hears of each offer in the transaction that stores it.
    """

    def __init__(
        self,
        store: Store,
        site: str,
        subject: str,
        *,
        run: int = 0,
        room: int = 0,
        observer: OfferObserver | None = None,
    ) -> None:
        self.pages = ListingPages(store, site, subject, room)
        self._store = store
        self._place = {"site": site, "subject": subject}
        self._here = (listings.c.site == site, listings.c.subject == subject)
        self._history = HistoryWriter(store, site, subject, run, self.pages, observer)
        self._write = self._history.write

    def observe_with(self, observer: OfferObserver | None) -> None:
        """Replace the observer, after a change to the site's watches."""
        self._store.flush()
        self._history.observer = observer

    def save(
        self,
        record: Mapping[str, Any],
        fetch: FetchInfo,
        *,
        page: Page | None = None,
        identity: Identity | None = None,
        expected: str | None = None,
        **facts: Any,
    ) -> None:
        """Save a reading as the listing that it is of, or as a new one. See NewReading.

        With it go its page, its changes, its observation and its alerts.
        """
        identity = identity or Identity.of(self._place["subject"], record, ReadFrom.PAGE)
        kept = self.pages.packed(page, expected) if page else None
        reading = NewReading(record, asdict(fetch), identity, expected, kept, **facts)
        self._store.defer(self._write, reading)

    def confirm(self, listing: str, at: float) -> None:
        """Note that the listing is as it was."""
        self._store.defer(self._write, Confirmation(listing, at))

    def mark_gone(self, listing: str, at: float, *, is_confirmed: bool = True) -> None:
        """Note that the site has dropped the listing. It keeps the time at which it was seen."""
        self._store.defer(self._write, Removal(listing, at, is_confirmed))

    def note_failure(self, listing: str, detail: str) -> None:
        self._store.defer(self._write, FailedVisit(listing, detail))

    def correct(self, listing: str, fields: Mapping[str, Any]) -> None:
        """Put right what was misread of a record. That is no change, and raises no alert."""
        self._store.defer(self._write, Correction(listing, fields))

    def with_ids(self, ids: Collection[str]) -> dict[str, AnyRow]:
        return {row.id: row for row in self._store.read(LISTINGS_WITH_IDS, {"ids": list(ids)})}

    def each(self, ids: Iterable[str]) -> Iterator[AnyRow]:
        """Yield the listings with these ids, reading some at a time."""
        remaining = iter(ids)
        while portion := list(islice(remaining, _ROWS_PER_READ)):
            yield from self.with_ids(portion).values()

    def committed(self, listing: str) -> AnyRow | None:
        """Return the listing as of the last commit, which costs no commit."""
        return next(iter(self._store.read_committed(LISTINGS_WITH_IDS, {"ids": [listing]})), None)

    def with_keys(self, keys: Collection[str]) -> dict[str, AnyRow]:
        """Return the listing that each key last led to, a gone one only if there is no other.

        Each has the columns of its pairing. One that is doubtful or rejected is left out.
        """
        rows = self._store.read(_ACCEPTED, {**self._place, "keys": list(keys)})
        return {row.name: row for row in rows}

    def at(self, url: str) -> Sequence[AnyRow]:
        """Return the listings that have been read at this address, as of the last commit."""
        return self.on_page(product_identity(url))

    def on_page(self, identity: str) -> Sequence[AnyRow]:
        """Return the same for the `product_identity` of an address."""
        keys = [PAGE_KEY_START + identity]
        return self._store.read_committed(LISTINGS_NAMED, {**self._place, "keys": keys})

    def newest(self, limit: int) -> Sequence[AnyRow]:
        """Return the listings that were seen last, and are not gone."""
        query = select(listings).where(*self._here, ~listings.c.gone)
        return self._store.read(query.order_by(listings.c.fetched_at.desc()).limit(limit))

    def unseen_since(self, since: float, start: str, *, anywhere: bool) -> Sequence[AnyRow]:
        """Return the `id` and `url` of those that a catalogue had, and has not listed since.

        With `anywhere`, the catalogue is the whole shop's, and so had every listing.
        """
        listed = select(listing_keys.c.listing).filter_by(
            key=catalogue_key(start), site=self._place["site"]
        )
        query = select(*listings.c["id", "url"]).where(
            *self._here,
            ~listings.c.gone,
            listings.c.fetched_at < since,
            listings.c.id.not_in(listed.where(listing_keys.c.noted_at >= since)),
        )
        return self._store.read(query if anywhere else query.where(listings.c.id.in_(listed)))

    def was_listed_before(self, start: str, time: float) -> bool:
        """Return whether a catalogue crawl from this address listed anything before that time."""
        query = select(listing_keys.c.key).filter_by(
            key=catalogue_key(start), site=self._place["site"]
        )
        query = query.join(listings, listings.c.id == listing_keys.c.listing).where(*self._here)
        return bool(self._store.read(query.where(listing_keys.c.noted_at < time).limit(1)))

    def count_news(self, since: float) -> tuple[int, int, int]:
        """Return how many listings are new since then, how many gone, and how many changed."""
        is_new = listings.c.first_seen_at == listings.c.changed_at
        counts = (func.count().filter(one) for one in (is_new, listings.c.gone))
        query = select(*counts, func.count()).where(*self._here, listings.c.changed_at >= since)
        [(new, gone, every)] = self._store.read(query)
        return new, gone, every - new - gone

    def elsewhere(self, keys: Collection[str]) -> dict[str, dict[str, Any]]:
        """Return what other sites say about the items with these keys."""
        query = select(listings.c.key, listings.c.data).where(
            listings.c.key.in_(keys),
            listings.c.subject == self._place["subject"],
            listings.c.site != self._place["site"],
        )
        return {row.key: row.data for row in self._store.read(query.order_by(listings.c.site))}


def fetch_of(stored: Any) -> FetchInfo:
    """Return the last fetch of a stored listing or page."""
    return FetchInfo(stored.fetched_at, stored.size, stored.etag, stored.last_modified)


def all_records(store: Store) -> Iterator[dict[str, Any]]:
    query = select(listings.c.data).where(~listings.c.gone)
    return (row.data for row in store.stream(query.order_by(*IN_ORDER)))


def history(store: Store, keys: Collection[str] | None = None) -> Iterator[dict[str, Any]]:
    """Yield the observations of the listings that these keys name, or of all. Oldest first."""
    query = select(observations, *listings.c["key", "site"]).order_by(observations.c.id)
    query = query.join(listings, listings.c.id == observations.c.listing)
    if keys is not None:
        named = linked(listing_keys.c.listing).where(listing_keys.c.key.in_(keys), IS_ACCEPTED)
        query = query.where(listings.c.id.in_(named.order_by(None).correlate(None)))
    for row in store.stream(query):
        yield {
            "key": row.key,
            "site": row.site,
            "url": row.url,
            "price": row.price and Decimal(row.price),
            "currency": row.currency,
            "availability": row.availability,
            "seen_at": iso_time(row.seen_at),
            "condition": row.condition,
        }
