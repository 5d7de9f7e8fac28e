"""The kinds of update that a listing can get, and what the watches get from each."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from crawler.extraction.changes import Change
from crawler.extraction.subject import Pairing
from crawler.products.identity import Identity
from crawler.products.quotes import Quote, Stated
from crawler.store.listing_pages import PackedPage
from crawler.store.pairings import PairState


class NewReading(NamedTuple):
    """A record that was just read, before it is known which listing it belongs to."""

    record: Mapping[str, Any]
    fetch: Mapping[str, Any]  # a FetchInfo's fields
    identity: Identity
    expected: str | None  # the listing whose address or key led to it
    page: PackedPage | None
    asked: str = ""  # the key that was looked up
    pairing: Pairing | None = None  # with that key
    start: str = ""  # the address of the catalogue that listed it
    is_news: bool = False  # An earlier crawl of that catalogue would have seen it.
    offers: Stated = None  # Without them the stored ones stay.
    watch_only: bool = False  # Nothing but a watch has asked for it.
    crawl_started_at: float = math.inf  # The pages that were read since then are known to answer.

    @property
    def is_doubtful(self) -> bool:
        """Whether it only may be the item that was looked up."""
        return self.pairing is not None and self.pairing["status"] == PairState.REVIEW

    @property
    def is_revisit(self) -> bool:
        return bool(self.expected) and not (self.asked or self.start)


class Confirmation(NamedTuple):
    listing: str
    at: float


class Removal(NamedTuple):
    listing: str
    at: float
    is_confirmed: bool


class FailedVisit(NamedTuple):
    listing: str
    detail: str


class Correction(NamedTuple):
    listing: str
    fields: Mapping[str, Any]


ListingUpdate = NewReading | Confirmation | Removal | FailedVisit | Correction


class OfferUpdate(NamedTuple):
    """A listing's offer after an update, as the watches need it."""

    listing: str
    record: Mapping[str, Any]
    offer: Quote
    previous: Quote | None
    at: float
    keys: Sequence[str] = ()  # of the items that it may be
    asked: str = ""  # the one of them that was looked up
    start: str = ""  # the address of the catalogue that listed it
    stated: Stated = None
    is_correction: bool = False
    is_confirmed: bool = True
    subject: str = ""
    changes: Sequence[Change] = ()


OfferObserver = Callable[[Connection, Sequence[OfferUpdate]], None]
