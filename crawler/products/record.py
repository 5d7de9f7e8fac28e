"""A wrapper's readings of one page as a product's record."""

import re
from collections.abc import Callable, Collection
from decimal import Decimal
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import PinnedReading
from crawler.products.reader.currency import currency_of, currency_of_sign
from crawler.products.reader.reader import Product, ProductReader
from crawler.products.reader.values import is_placeholder, stock_term
from crawler.text.currencies import minor_units
from crawler.text.money import rounded
from crawler.text.phrases import Phrases

_OF_THE_OFFER = ("price", "list_price", "currency")
_OF_THE_VARIANT = ("availability", "gtin", "sku", "mpn", "isbn13", "format")
# Signs in a page's source that it sells several variants, or copies in several conditions.
_CHOICES = (
    "hasVariant",
    "workExample",
    "UsedCondition",
    "RefurbishedCondition",
    '"variants"',
    "isVariantOf",
    "variations=",
    "variations = [",
    "variants = [",
    "data-variants=",
    "data-formats=",
    '"optionPrices"',
    "data-isbn=",
    "data-ean=",
)
_OFFERS = ('"Offer"', 'org/Offer"')
_STRUCK = re.compile(
    r"<(?:del|s|strike)[ >]|line-through|(?:old|was|compare)[-_]?(?:at[-_])?price"
    r"|price[-_]+(?:old|was)"
)
_AMOUNT = re.compile(r"\d[\d.,]+\d")
_MAY_BE_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}[.,]\d{3}(?![.,]?\d)")
_NO_STOCK_MESSAGE = Phrases("stock", "buy", "as_a_rule")
_SECOND_HAND = Phrases("prices", "used", "refurbished")
_NEAR = 500


def cleaned(
    readings: Readings, clean: Callable[[str, Any], Any]
) -> tuple[dict[str, Any], list[str]]:
    """The typed values, and the fields that were read but failed their check."""
    values: dict[str, Any] = {}
    failed = []
    for name, reading in readings.items():
        field = "authors" if name == "author" else name
        value = clean(field, reading.value) if reading.value else None
        # A shop's own "no picture" is no failure of the rule.
        if (
            value is None
            and name != "image"
            and not is_placeholder(str(reading.value or reading.raw))
        ):
            failed.append(field)
        values[field] = values.get(field) if value is None else value
    return values, failed


def offer_values(
    page: Page,
    readings: Readings,
    values: dict[str, Any],
    reader: type[ProductReader],
    key: str | None,
    keys_read: Collection[str],
) -> dict[str, Any]:
    """The values with their offer: the wrapper's, or the reader's where no rule can settle it.

    A rule cannot know which variant was asked for, nor which of several copies is the new one.
    """
    price, raw = values.get("price"), readings["price"].raw if "price" in readings else ""
    said = readings["currency"].raw if "currency" in readings else ""
    values = values | {"currency": currency_of(f"{raw} {said}".strip(), page) if price else None}
    values |= _with_decimals(raw, values, lambda: reader.read(page, key))
    pinned = _pinned(readings, values, page)
    price, is_other = values.get("price"), key is not None and key not in keys_read
    may_be_reduced = reader.has_read(page) or _STRUCK.search(_around(raw, page.html))
    if price and not values.get("list_price") and may_be_reduced:
        own = reader.read(page, key).fields
        values["list_price"] = own["list_price"] if own["price"] == price else None
    stock = readings["availability"].value if "availability" in readings else "InStock"
    is_unpriced = "price" in readings and not price
    if _needs_context(stock):
        values["availability"] = reader.read(page, key).fields["availability"]
    elif is_unpriced:
        values["availability"] = reader.read(page, key).fields["availability"] or values.get(
            "availability"
        )
    if is_other or is_unpriced or has_choices(page.html, raw):
        values |= _of_choice(reader.read(page, key), price, is_other)
    values |= pinned
    if not values.get("price") or (values.get("list_price") or 0) <= values["price"]:
        values["list_price"] = None
    return values


def _pinned(readings: Readings, values: dict[str, Any], page: Page) -> dict[str, Any]:
    """Return the values that the user has pinned. A price takes its currency with it."""
    names = [name for name, one in readings.items() if isinstance(one, PinnedReading)]
    pinned = {name: values[name] for name in names if name in values}
    if "currency" in names and (sign := readings["currency"].value):
        pinned["currency"] = currency_of_sign(str(sign), page)
    elif "price" in names:
        pinned["currency"] = values["currency"]
    return pinned


def _with_decimals(
    raw: str, values: dict[str, Any], read: Callable[[], Product]
) -> dict[str, Decimal]:
    """A rule reads 4.122 as thousands, but it may be dinars, or a price before it is rounded."""
    money = {name: values[name] for name in ("price", "list_price") if values.get(name)}
    if "price" in money and money["price"] >= 1000 and _MAY_BE_THOUSANDS.search(raw):
        thousandth = rounded(money["price"] / 1000, values["currency"])
        is_bare = _MAY_BE_THOUSANDS.fullmatch(raw) and "." in raw
        if minor_units(values["currency"]) == 3 or (
            is_bare and read().fields["price"] == thousandth
        ):
            money = {
                name: amount / 1000 if amount >= 1000 else amount for name, amount in money.items()
            }
    return {name: rounded(amount, values["currency"]) for name, amount in money.items()}


def as_numbers(record: dict[str, Any]) -> dict[str, Any]:
    """The record with its money as feeds have it."""
    return {
        name: float(value) if isinstance(value, Decimal) else value
        for name, value in record.items()
    }


def has_choices(html: str, price: str) -> bool:
    if any(sign in html for sign in _CHOICES) or any(html.count(sign) > 1 for sign in _OFFERS):
        return True
    return bool(_SECOND_HAND.search(_around(price, html)))


def _of_choice(product: Product, price: Decimal | None, is_other: bool) -> dict[str, Any]:
    own = product.fields
    others = {offer.price for offer in product.offers} - {own["price"]}
    names: tuple[str, ...] = ()
    # A price that is no other offer's may be the one that the user's samples taught.
    if price in others or (product.variants and (is_other or price is None)) or not product.is_sold:
        names += (*_OF_THE_OFFER, "availability")
    if product.variants:
        names += _OF_THE_VARIANT
    elif is_other and product.keys:
        names += ("gtin",)
    return {name: own[name] for name in names if name in own}


def _needs_context(stock: object) -> bool:
    """A button or a time of dispatch means stock only if the page says nothing else."""
    return (
        not isinstance(stock, str) or not stock_term(stock) or bool(_NO_STOCK_MESSAGE.search(stock))
    )


def _around(price: str, html: str) -> str:
    """The source near the first place where the body has the price."""
    digits = _AMOUNT.search(price)
    at = html.find(digits[0], max(html.find("<body"), 0)) if digits else -1
    return html[max(at - _NEAR, 0) : at + _NEAR] if at >= 0 else ""
