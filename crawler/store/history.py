"""Writes each change of a listing with all that follows from it, in one transaction."""

from __future__ import annotations

import secrets
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from crawler.extraction.changes import BACK, GONE, NEW, Change, field_changes, shown_fields
from crawler.extraction.subject import Pairing, is_listed, is_title_key
from crawler.extraction.teacher import UNCORRECTED, late_corrections
from crawler.products.identity import (
    Identity,
    Likeness,
    ReadFrom,
    catalogue_key,
    likeness,
    page_key,
)
from crawler.products.quotes import DELISTED, Quote, offer_of
from crawler.store.changes import ChangeSubject, add_changes
from crawler.store.database import Store
from crawler.store.listing_pages import ListingPages, PackedPage
from crawler.store.listing_updates import (
    Correction,
    FailedVisit,
    ListingUpdate,
    NewReading,
    OfferObserver,
    OfferUpdate,
    Removal,
)
from crawler.store.merging import merge_listings
from crawler.store.pairings import IS_ACCEPTED, linked, save_pairings
from crawler.store.tables.listings import listing_keys, listings, misses, observations
from crawler.text.keys import as_key
from crawler.text.packs import is_second_hand
from crawler.wording import iso_time

Row = dict[str, Any]
_UPDATES_PER_READ = 200
LISTINGS_NAMED = (
    select(listings, listing_keys.c.key.label("name"))
    .join(listing_keys, listing_keys.c.listing == listings.c.id)
    .where(listing_keys.c.key.in_(bindparam("keys", expanding=True)))
    .where(listing_keys.c.site == bindparam("site"), listings.c.subject == bindparam("subject"))
    .order_by(listings.c.gone.desc(), listing_keys.c.noted_at, listings.c.id)
)
LISTINGS_WITH_IDS = select(listings).where(listings.c.id.in_(bindparam("ids", expanding=True)))


_FORGET_MISSES = misses.delete().where(
    misses.c.site == bindparam("site"),
    misses.c.key.in_(
        linked(listing_keys.c.key)
        .where(listing_keys.c.listing.in_(bindparam("ids", expanding=True)), IS_ACCEPTED)
        .order_by(None)
    ),
)


class HistoryWriter:
    """Writes a batch of one site's updates. One read serves the whole batch."""

    def __init__(
        self,
        store: Store,
        site: str,
        subject: str,
        run: int,
        pages: ListingPages,
        observer: OfferObserver | None,
    ) -> None:
        self._store = store
        self._place = {"site": site, "subject": subject}
        self._run = run
        self._pages = pages
        self.observer = observer
        self._save_listings, self._save_keys = store.upsert(listings), store.upsert(listing_keys)

    def write(self, connection: Connection, updates: Sequence[ListingUpdate]) -> None:
        for start in range(0, len(updates), _UPDATES_PER_READ):
            portion = updates[start : start + _UPDATES_PER_READ]
            batch = _Batch(connection, self._place, self._run)
            batch.load(portion)
            for update in portion:
                batch.apply(update)
            self._save(connection, batch)

    def _save(self, connection: Connection, batch: _Batch) -> None:
        batch.save_observations()
        for statement, rows in ((self._save_listings, batch.saved), (self._save_keys, batch.keys)):
            if rows:
                connection.execute(statement, list(rows.values()))
        self._pages.replace(connection, batch.pages)
        if batch.pairings:
            save_pairings(self._store, connection, self._place["site"], batch.pairings)
        for copy, kept in batch.copies.items():
            merge_listings(connection, copy, kept)
        if self.observer and batch.offers:
            self.observer(connection, batch.offers)
        if batch.seen:
            connection.execute(_FORGET_MISSES, {"site": self._place["site"], "ids": batch.seen})


class _Batch:
    """Owns the listings that some updates concern, and the rows that those updates give."""

    def __init__(self, connection: Connection, place: Mapping[str, str], run: int) -> None:
        self._connection = connection
        self._place = place
        self._run = run
        self._rows: dict[str, Row] = {}
        self._named: dict[str, dict[str, None]] = defaultdict(dict)  # ids by key, the latest last
        self._observed: list[Row] = []
        self.saved: dict[str, Row] = {}
        self.keys: dict[tuple[str, str], Row] = {}
        self.pairings: dict[tuple[str, str], Pairing] = {}  # by key and listing
        self.seen: list[str] = []
        self.pages: dict[str, PackedPage | None] = {}
        self.offers: list[OfferUpdate] = []
        self.copies: dict[str, str] = {}  # the listing that each has turned out to be

    def load(self, updates: Sequence[ListingUpdate]) -> None:
        ids, keys = set(), set()
        for update in updates:
            if isinstance(update, NewReading):
                keys.update(update.identity.index_keys)
                ids.add(update.expected)
            else:
                ids.add(update.listing)
        if keys:
            named = LISTINGS_NAMED.with_for_update(of=listings)
            for found in self._connection.execute(named, {**self._place, "keys": list(keys)}):
                self._rows[found.id] = row = found._asdict()
                self._named[row.pop("name")][found.id] = None
        if unread := list(ids - self._rows.keys() - {None}):
            rows = self._connection.execute(LISTINGS_WITH_IDS.with_for_update(), {"ids": unread})
            self._rows |= {row.id: row._asdict() for row in rows}

    def apply(self, update: ListingUpdate) -> None:
        if isinstance(update, NewReading):
            self._read(update)
            return
        if (old := self._rows.get(update.listing)) is None:
            return
        if isinstance(update, Correction):
            self._correct(old, update.fields)
        elif isinstance(update, FailedVisit):
            self._keep(old | {"failure": update.detail})
        elif isinstance(update, Removal):
            self._visit(old, old | {"gone": True}, update.at, is_confirmed=update.is_confirmed)
        else:
            data = old["data"] | {"fetched_at": iso_time(update.at)}
            self._visit(old, old | {"data": data, "fetched_at": update.at}, update.at)

    def save_observations(self) -> None:
        if self._observed:
            self._connection.execute(observations.insert(), self._observed)
            self._observed = []

    def _read(self, reading: NewReading) -> None:
        identity, at = reading.identity, reading.fetch["fetched_at"]
        old = self._same_listing(reading)
        keys = [key for key in (reading.asked, *identity.codes) if key]
        origin = {"keys": keys, "asked": reading.asked, "start": reading.start}
        if old and identity.source is ReadFrom.LIST and not self._may_replace_by_card(old, reading):
            self._name(old["id"], reading, at)
            return
        if old and at < old["checked_at"] <= time.time():  # A page that waited is outdated.
            self._name(old["id"], reading, at)
            new = old | {"watch_only": old["watch_only"] and reading.watch_only}
            self._visit(old, new, old["checked_at"], **origin)
            return
        if old and UNCORRECTED in old["data"] and UNCORRECTED not in reading.record:
            old = self._correct(old, late_corrections(old["data"], reading.record))
        new = self._with_reading(old, reading) if old else self._new_listing(reading)
        if old is None and reading.is_news:
            self._note_changes(new, [NEW], 0, at)
        self._name(new["id"], reading, at)
        self.pages[new["id"]] = reading.page
        self._visit(old, new, at, **origin)

    def _same_listing(self, reading: NewReading) -> Row | None:
        """Return the stored listing that the reading is of. One with its very codes comes first."""
        new = reading.identity
        named = (one for key in new.index_keys for one in reversed(self._named.get(key, {})))
        same = {
            listing: old
            for listing in dict.fromkeys([reading.expected or "", *named])
            if (old := self._identity_if_same(listing, reading))
        }
        if not same:
            return None
        best = max(same, key=lambda one: (same[one].codes == new.codes, same[one].page == new.page))
        visited = reading.expected or ""
        has_moved = reading.is_revisit and visited in same and same[visited].page != new.page
        if has_moved and same[best].page == new.page:
            # A crawl met the new address first, and could not know where the old one leads.
            self.copies[best] = visited
            del self._rows[best]
            self.offers = [offer for offer in self.offers if offer.listing != best]
            best = visited
        return self._rows[best]

    def _identity_if_same(self, listing: str, reading: NewReading) -> Identity | None:
        if not (row := self._rows.get(listing)):
            return None
        old, new = Identity.of(self._place["subject"], row["data"], row["source"]), reading.identity
        is_expected = (
            listing == reading.expected
            or listing in self._named.get(page_key(new.url), {})
            or (row["gone"] and bool(new.codes))
        )
        answers = row["fetched_at"] >= reading.crawl_started_at and not row["gone"]
        both_answer = answers and not reading.is_revisit
        verdict = likeness(old, new, is_expected=is_expected, both_answer=both_answer)
        return old if verdict is Likeness.SAME else None

    def _may_replace_by_card(self, old: Row, card: NewReading) -> bool:
        """Return False if the card would replace a fuller or corrected record that is not gone."""
        return bool(old["gone"]) or (
            old["source"] == ReadFrom.LIST and UNCORRECTED not in card.record
        )

    def _new_listing(self, reading: NewReading) -> Row:
        at = reading.fetch["fetched_at"]
        return {
            **self._place,
            **_read_columns(reading),
            "id": secrets.token_hex(8),
            "key": _key_of(reading),
            "data": reading.record,
            "offers": reading.offers or None,
            "first_seen_at": at,
            "changed_at": 0,
            "watch_only": reading.watch_only,
        }

    def _with_reading(self, old: Row, reading: NewReading) -> Row:
        # A shorter list does not erase the columns of the user's full one.
        own_columns = {
            name: value
            for name, value in old["data"].items()
            if name.startswith("input_") and name not in reading.record
        }
        if reading.is_doubtful:  # The listing may be another line's.
            own_columns |= {
                one: old["data"][one] for one in old["data"].keys() & {"query", "match"}
            }
        before = Identity.of(self._place["subject"], old["data"], old["source"])
        was_address = old["key"] == before.page
        was_code = old["key"] in before.codes and bool(reading.identity.codes)
        is_outdated = was_address or (was_code and old["key"] not in reading.identity.codes)
        return {
            **old,
            **_read_columns(reading),
            "key": _key_of(reading) if is_outdated else old["key"],
            "data": {**reading.record, **own_columns},
            "size": reading.fetch["size"] or old["size"],
            "offers": old["offers"] if reading.offers is None else reading.offers or None,
            "watch_only": old["watch_only"] and reading.watch_only,
        }

    def _name(self, listing: str, reading: NewReading, at: float) -> None:
        """Note the keys that lead to the listing."""
        new = [key for key in reading.identity.index_keys if listing not in self._named[key]]
        for key in new:
            self._named[key][listing] = None
        for key in filter(
            None, (*new, reading.asked, reading.start and catalogue_key(reading.start))
        ):
            row = {"key": key, "site": self._place["site"], "listing": listing, "noted_at": at}
            self.keys[key, listing] = row
        if reading.pairing:
            self.pairings[reading.asked, listing] = reading.pairing

    def _visit(self, old: Row | None, new: Row, at: float, **facts: Any) -> None:
        """Keep what a visit has made of the listing, with its changes and its observation."""
        new |= {"checked_at": at, "failure": None}
        found = listing_changes(old, new) if old else []
        if old and found:
            self._note_changes(new, found, old["checked_at"], at)
        self._keep(new)
        if not new["gone"]:
            self.seen.append(new["id"])
        offer, previous = _offer_in(new), _offer_in(old) if old else None
        # A used copy has no price of a new item. A watch that follows it keeps its history.
        was_sold_new = previous is not None and previous.price is not None
        is_copy = is_second_hand(new["data"].get("condition")) and not was_sold_new
        if offer and offer != previous and not is_copy:
            place = {"listing": new["id"], "url": new["url"], "seen_at": at}
            self._observed.append(place | offer_columns(offer))
        if is_listed(new["subject"]):  # A watch follows its fields, and no offer.
            offer = DELISTED if new["gone"] else Quote(None, None, None)
            facts["subject"] = new["subject"]
        if offer:
            facts |= {"stated": new["offers"], "changes": found}
            self.offers.append(OfferUpdate(new["id"], new["data"], offer, previous, at, **facts))

    def _note_changes(self, row: Row, found: Sequence[Change], since: float, at: float) -> None:
        row["changed_at"] = at
        about = ChangeSubject(row["url"], row["site"], row["key"], row["data"], row["id"])
        add_changes(self._connection, self._run, found, about, since, at)

    def _correct(self, old: Row, fields: Mapping[str, Any]) -> Row:
        data = {**old["data"], **fields}
        if not data.get(UNCORRECTED):
            data.pop(UNCORRECTED, None)
        # The search index takes a row's time for its version.
        new = self._keep(old | {"data": data, "fetched_at": old["fetched_at"] + 0.001})
        offer, previous = _offer_in(new), _offer_in(old)
        if offer and offer != previous:
            self.save_observations()
            last = select(func.max(observations.c.id)).filter_by(listing=new["id"], condition=None)
            update = observations.update().where(observations.c.id == last.scalar_subquery())
            self._connection.execute(update.values(offer_columns(offer)))
            if not is_listed(new["subject"]):
                self.offers.append(
                    OfferUpdate(new["id"], data, offer, previous, 0, is_correction=True)
                )
        return new

    def _keep(self, row: Row) -> Row:
        self._rows[row["id"]] = self.saved[row["id"]] = row
        return row


def listing_changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    """Return what differs between two states of a listing: its `data`, `source` and `gone`."""
    if new["gone"]:
        return [] if old["gone"] else [GONE]
    # A field that the old record did not have says that we read more, not that the page changed.
    compared = set(old["data"])
    if isinstance(old["data"].get("match"), float):  # Our confidence is not on the page.
        compared.remove("match")
    if ReadFrom.LIST in (old["source"], new["source"]) and old["source"] != new["source"]:
        compared &= {"price", "currency"}
    elif old["source"] != new["source"]:  # A page words a description otherwise than JSON does.
        compared &= {"price", "list_price", "currency", "availability"}
    fields = {name: one for name, one in shown_fields(new["data"]).items() if name in compared}
    found = field_changes(old["data"], fields)
    return [BACK, *found] if old["gone"] else found


def offer_columns(offer: Quote) -> dict[str, str | None]:
    price, currency, availability = offer
    text = None if price is None else f"{price:f}"
    return {"price": text, "currency": currency, "availability": availability}


def _read_columns(reading: NewReading) -> Row:
    source = reading.identity.source.value
    return {**reading.fetch, "url": reading.record["url"], "source": source, "gone": False}


def _key_of(reading: NewReading) -> str:
    """Return what exports call the listing: the key that found it, unless a code says more."""
    identity, asked = reading.identity, reading.asked
    is_by_description = reading.pairing is not None or is_title_key(asked)
    # A book that has no ISBN is known by its title and author, at every shop.
    is_named_book = is_title_key(asked) and reading.record.get("authors") and not identity.gtin
    if asked and (not is_by_description or (is_named_book and not reading.is_doubtful)):
        return asked
    if not identity.is_product:
        return as_key(identity.title) or identity.page
    return next(iter(identity.codes), identity.page)


def _offer_in(row: Mapping[str, Any]) -> Quote | None:
    offer = offer_of(row["data"])
    return DELISTED if offer and row["gone"] else offer
