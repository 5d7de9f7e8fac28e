"""What a crawl has to say of a stored record, on its way to the store."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from crawler.watches.offers import Quote


class Source(Enum):
    """Where an update comes from, which says how far it is trusted."""

    CRAWL = auto()  # An implausible price, or a miss, raises an alert only once it is confirmed.
    SUSPECT = auto()  # The wrapper was in doubt on this page, so any move awaits confirmation.
    REVISIT = auto()  # A refresh, which has checked its reading, and reports the changes itself.
    CORRECTION = auto()  # The page is as it was; we had misread it.


class RecordUpdate(NamedTuple):
    key: str
    data: Mapping[str, Any] | None  # None if the item is gone
    columns: Mapping[str, Any]  # of `records`
    at: float
    source: Source


class OfferUpdate(NamedTuple):
    """An update, as the watches need it."""

    key: str
    record: Mapping[str, Any]  # the last that is known; empty if the site never had the item
    offer: Quote
    previous: Quote | None
    at: float
    source: Source


def offer_columns(offer: Quote) -> dict[str, str | None]:
    price, currency, availability = offer
    text = None if price is None else f"{price:f}"
    return {"price": text, "currency": currency, "availability": availability}
