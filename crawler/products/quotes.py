"""What a record says that a shop asks for an item."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from crawler.extraction.teacher import is_sold_out
from crawler.products.reader.values import stock_term
from crawler.text.currencies import Places, code_of
from crawler.text.money import find_prices, in_minor_units, parse_price
from crawler.text.packs import NEW, is_second_hand

# What is stored of each way to buy an item. The last two are a copy's own, where it has them.
OFFER_COLUMNS = (
    "condition",
    "seller",
    "price",
    "shipping",
    "currency",
    "availability",
    "id",
    "url",
)
# A price that halves or doubles is as often a slip of the shop's, or of ours, as a sale.
_IMPLAUSIBLE_RATIO = 2
_HIGHEST = 10**15


class Quote(NamedTuple):
    """An offer as it is followed over time: the price for one, new, and the stock."""

    price: Decimal | None
    currency: str | None
    availability: str | None

    @property
    def is_sold_out(self) -> bool:
        return is_sold_out({"availability": self.availability})


Stated = Sequence[Mapping[str, Any]] | None  # a page's offers, with their condition and seller
DELISTED = Quote(None, None, "Gone")


def offer_of(record: Mapping[str, Any]) -> Quote | None:
    """Return the record's offer. None for a kind of record that has neither price nor stock."""
    if "price" not in record and "availability" not in record:
        return None
    given, currency = record.get("price"), _text(record.get("currency"))
    price = None
    if isinstance(given, str):  # as the user's samples spell it
        if signed := find_prices(given):
            currency = code_of(signed[0].currency, currency, Places())
        price = parse_price(given, currency=currency)
    elif isinstance(given, int | float | Decimal) and 0 < given < _HIGHEST:
        price = Decimal(str(given))
    stock = _text(record.get("availability"))
    price = price and in_minor_units(price, currency)
    return Quote(price, currency, stock and (stock_term(stock) or stock))


def offers_in(record: Mapping[str, Any], stated: Stated) -> list[Mapping[str, Any]]:
    """Return every known way to buy the item: the record's own, and those its page has stated.

    Each has a condition, price, shipping, currency and availability. A sold copy is sold out.
    """
    own, offers = offer_of(record), list(stated or ())
    if own is None or not any(own) or (offers and own.price is None):
        return offers
    condition = record["condition"] if is_second_hand(record.get("condition")) else NEW
    if any(one["condition"] == condition and one["price"] == record.get("price") for one in offers):
        return offers
    return [{"condition": condition, "shipping": None, **own._asdict()}, *offers]


def shipping_of(price: Decimal | None, stated: Stated) -> Decimal | None:
    """Return the shipping that the page has stated for the new item at this price."""
    own = (one for one in stated or () if one["condition"] == NEW and one["price"] == price)
    return next((one.get("shipping") for one in own), None)


def is_implausible(old: Decimal | None, new: Decimal | None) -> bool:
    """Return whether a move from one price to the other must be read again before it counts."""
    return bool(old and new and max(old, new) >= _IMPLAUSIBLE_RATIO * min(old, new))


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None
