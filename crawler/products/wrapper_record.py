"""A product's record from what a wrapper read on its page, with the reader's help.

A rule cannot know which variant is meant, nor which of several copies is the new one. The reader
can, but it is slow, so it is asked only when the page's source has a sign of such a choice.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import PinnedReading, Wrapper
from crawler.products.fields import (
    KEY_FIELDS,
    MONEY_FIELDS,
    OFFER_FIELDS,
    VARIANT_FIELDS,
    clean,
)
from crawler.products.offer_source import BLANK, OfferSource
from crawler.products.reader.books import BookReader, read_book
from crawler.products.reader.currency import currency_of, currency_of_sign
from crawler.products.reader.people import without_contributors
from crawler.products.reader.reader import Product
from crawler.products.reader.values import checked_pages, is_placeholder, stock_term
from crawler.products.reader.view import View
from crawler.products.record import Record, build_record, isbn_of, named_condition
from crawler.products.teaching.training_values import confident_texts, read_without
from crawler.products.teaching.untaught import SignHistory, signs_of_untaught
from crawler.text.codes import code_key
from crawler.text.currencies import minor_units
from crawler.text.keys import as_key
from crawler.text.money import any_spelling, rounded
from crawler.text.packs import is_second_hand
from crawler.text.phrases import Phrases

_MAY_BE_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}[.,]\d{3}(?![.,]?\d)")
_NO_STOCK_MESSAGE = Phrases("stock", "buy", "as_a_rule")


def record_from_readings(
    page: Page, readings: Readings, key: str | None, variant: str | None
) -> tuple[Record, list[str]]:
    """Return the record, and the fields that were read but failed their check and are blank."""
    return _WrapperRecord(page, readings, code_key(key) if key else None, variant).build()


def keys_in(readings: Readings) -> list[str]:
    """Return the codes that a wrapper has read, as keys, the most telling first."""
    codes = _cleaned({name: readings[name] for name in KEY_FIELDS if name in readings})[0]
    return [code_key(codes[name]) for name in ("gtin", "isbn13", "sku", "mpn") if codes.get(name)]


def is_elsewhere(value: str | Decimal, page: Page) -> bool:
    """Return whether the page shows a text or an amount only in what it says of other products."""
    is_amount = isinstance(value, Decimal)
    spelling = any_spelling(f"{value:.2f}") if is_amount else re.escape(str(value))
    pattern = re.compile(rf"(?<![\d.,]){spelling}(?!\d)")
    if not pattern.search(page.text):
        return False
    view = View(page)
    own = (line for line in view.lines if pattern.search(line.text))
    return all(view.is_in_card(line.pieces[-1].element) for line in own)


class _WrapperRecord:
    """The making of one record. Owns the values, which start as the wrapper's."""

    def __init__(
        self, page: Page, readings: Readings, key: str | None, variant: str | None
    ) -> None:
        self._page = page
        self._readings = readings
        self._wrapper = Wrapper.that_read(page)
        self._key = key
        self._variant = variant
        self._price_text = readings.get("price", BLANK).raw
        self._source = OfferSource.of(page, readings)
        self._pins = [name for name, one in readings.items() if isinstance(one, PinnedReading)]
        self._values, self._failed = _cleaned(readings)
        self._is_key_unread = key is not None and key not in keys_in(readings)

    def build(self) -> tuple[Record, list[str]]:
        values = self._values
        self._read_currency()
        self._read_decimals()
        pinned = self._pinned_values()
        values |= {name: self._product.fields[name] for name in self._unruled_fields()}
        self._read_list_price()
        self._read_stock()
        if self._may_have_choices():
            pinned = self._pins_that_hold(pinned)
            values |= self._of_choice()
        values |= self._of_used_copy()
        values |= pinned
        self._read_asked_isbn(pinned)
        self._check_book_fields()
        # A shop that shows no barcodes may still sell books.
        is_likely_book = bool(values.get("authors") or isbn_of(self._key))
        record = build_record(values, as_book=is_likely_book and not values.get("gtin"))
        return record, [name for name in self._failed if record.get(name, "") is None]

    @cached_property
    def _product(self) -> Product:
        """What the reader says of the variant that is meant."""
        constants = self._wrapper.template_values
        product = read_without(constants, self._page, self._key, self._variant)
        if product.is_asked or "price" not in self._pins:
            return product
        # With no variant asked for, the user's rule for the price tells which one the page shows.
        price = self._values.get("price")
        names = [one.name for one in product.variants if price and one.price == price]
        if names and product.fields["price"] != price:
            return read_without(constants, self._page, None, names[0])
        return product

    @property
    def _lacks_price(self) -> bool:
        return "price" in self._readings and not self._values.get("price")

    def _read_currency(self) -> None:
        text = f"{self._price_text} {self._readings.get('currency', BLANK).raw}".strip()
        has_price = bool(self._values.get("price"))
        self._values["currency"] = currency_of(text, self._page) if has_price else None

    def _read_decimals(self) -> None:
        """Correct a price such as 4.122 that the rule took for thousands, and round it."""
        values, is_misread = self._values, self._has_decimals_as_thousands()
        for name in filter(values.get, MONEY_FIELDS):
            amount = values[name] / 1000 if is_misread and values[name] >= 1000 else values[name]
            values[name] = rounded(amount, values["currency"])

    def _has_decimals_as_thousands(self) -> bool:
        price, currency = self._values.get("price"), self._values["currency"]
        text = self._price_text
        if not price or price < 1000 or not _MAY_BE_THOUSANDS.search(text):
            return False
        if minor_units(currency) == 3:
            return True
        is_bare = bool(_MAY_BE_THOUSANDS.fullmatch(text)) and "." in text
        shown = read_book(self._page).fields["price"] if is_bare else None
        return shown == rounded(price / 1000, currency)

    def _pinned_values(self) -> dict[str, Any]:
        """Return the values that the user has pinned. A price takes its currency with it."""
        values, pins = self._values, self._pins
        pinned = {name: values[name] for name in pins if name in values}
        if "currency" in pins and (sign := self._readings["currency"].value):
            pinned["currency"] = currency_of_sign(str(sign), self._page)
        elif "price" in pins:
            pinned["currency"] = values["currency"]
        if "gtin" in pins or "isbn13" in pins:
            pinned |= {name: values.get(name) for name in ("gtin", "isbn13")}
        return pinned

    def _unruled_fields(self) -> list[str]:
        """Return the fields that this page has, and the first ones lacked."""
        signs = signs_of_untaught(self._page, self._readings)
        history: SignHistory = self._wrapper.results.setdefault(SignHistory, SignHistory())
        if not signs or not (BookReader.has_read(self._page) or history.is_worth_reading(signs)):
            return []
        found = confident_texts(self._product)
        history.note(signs, found)
        names = [name for name in signs if name in found]
        return [*names, "currency"] if "price" in names else names

    def _read_list_price(self) -> None:
        """Ask the reader where there may be a sale, or where the rule may have strayed."""
        price, listed = self._values.get("price"), self._values.get("list_price")
        if not price:
            return
        if listed:
            is_beside = self._source.is_beside_price(self._readings["list_price"].raw)
            asks_reader = listed > price and not is_beside and is_elsewhere(listed, self._page)
        else:
            asks_reader = BookReader.has_read(self._page) or self._source.may_be_reduced()
        if asks_reader:
            own = self._product.fields
            self._values["list_price"] = own["list_price"] if own["price"] == price else None

    def _read_stock(self) -> None:
        stock = self._readings.get("availability")
        is_unclear = stock is not None and _needs_context(stock.value)
        if is_unclear or (self._lacks_price and self._product.fields["availability"]):
            self._values["availability"] = self._product.fields["availability"]

    def _may_have_choices(self) -> bool:
        if self._is_key_unread or self._variant or self._lacks_price:
            return True
        if BookReader.has_read(self._page) and (self._product.variants or self._product.offers[1:]):
            return True
        if named_condition(self._values):
            return True
        return self._source.has_choices() or self._source.has_copies()

    def _of_used_copy(self) -> dict[str, Any]:
        """Return a blank price if the page sells the item only used, whatever the rule has read."""
        values = self._values
        # The page's cost of shipping is stored with its offers, which only the reader gives.
        is_read = BookReader.has_read(self._page) or self._source.has_shipping(values.get("price"))
        condition = self._product.fields["condition"] if is_read else None
        condition = condition or values.get("condition") or named_condition(values)
        if not is_second_hand(condition):
            return {}
        return {"condition": condition, "price": None, "availability": "OutOfStock"}

    def _of_choice(self) -> dict[str, Any]:
        """Return the reader's values for the fields in which the rules may read another offer."""
        product = self._product
        names = {"variant"}
        if product.variants:
            names.update(name for name in VARIANT_FIELDS if name not in OFFER_FIELDS)
            names.add("availability")
        elif self._is_key_unread and product.keys:
            names.update(("gtin", "isbn13"))
        if any(is_second_hand(offer.condition) for offer in product.offers):
            names.add("availability")
        if self._is_another_offer():
            names.update(OFFER_FIELDS)
        return {name: product.fields[name] for name in names}

    def _is_another_offer(self) -> bool:
        """Return whether the rule has read the price of another variant or of a used copy."""
        product, price = self._product, self._values.get("price")
        others = {offer.price for offer in product.offers} - {product.fields["price"]}
        if price in others or not product.is_sold:
            return True
        if not product.variants:
            return price is None and any(is_second_hand(one.condition) for one in product.offers)
        if price is None or self._is_key_unread:
            return True
        return bool(product.fields["variant"] != read_book(self._page).fields["variant"])

    def _pins_that_hold(self, pinned: dict[str, Any]) -> dict[str, Any]:
        """Drop the pinned values that are those of another variant than the one that is meant."""
        product = self._product
        if not product.variants or self._shows_only_this_code():
            return pinned
        own, shown = product.fields, read_book(self._page).fields
        differing = {name for name in VARIANT_FIELDS if own[name] != shown[name]}
        if (price := pinned.get("price")) and price == own["price"]:
            differing.discard("price")
        elif price and any(one.price == price for one in product.variants):
            differing.add("price")
        if "price" in differing:
            differing.update(MONEY_FIELDS)
        return {name: value for name, value in pinned.items() if name not in differing}

    def _shows_only_this_code(self) -> bool:
        """Return whether the variant that is meant is the only one whose code the visitor sees."""
        text, product = as_key(self._page.text), self._product
        shown = [one.name for one in product.variants if any(key in text for key in one.keys)]
        return shown == [product.fields["variant"]]

    def _read_asked_isbn(self, pinned: Mapping[str, Any]) -> None:
        """Give the record the ISBN that was asked for, if the page has several."""
        values, isbn = self._values, isbn_of(self._key)
        if not isbn or "gtin" in pinned or (self._is_key_unread and isbn not in self._product.keys):
            return
        barcode = values.get("gtin")
        if not barcode or isbn_of(barcode):
            values["gtin"] = barcode if isbn_of(barcode) == isbn else isbn
            values["isbn13"] = isbn
        # One in eleven of a shop's own numbers passes for an ISBN-10.
        elif isbn not in (isbn_of(values.get("sku")), isbn_of(values.get("mpn"))):
            values["isbn13"] = isbn

    def _check_book_fields(self) -> None:
        """Leave out translators among the authors, and a count that is not of pages."""
        values = self._values
        if len(values.get("authors") or ()) > 1:
            values["authors"] = without_contributors(values["authors"], self._page.text)
        if values.get("pages") and not (text := self._readings["pages"].raw).isdigit():
            values["pages"] = checked_pages(values["pages"], text)
            if values["pages"] is None:
                self._failed.append("pages")


def _cleaned(readings: Readings) -> tuple[dict[str, Any], list[str]]:
    """Return the typed values, and the fields that were read but failed their check."""
    values: dict[str, Any] = {}
    failed = []
    for name, reading in readings.items():
        field = "authors" if name == "author" else name
        value = clean(field, reading.value) if reading.value else None
        if value and field in ("sku", "mpn"):
            value = _as_written(value, reading.raw)
        if value is None and not _is_rightly_blank(name, readings):
            failed.append(field)
        values[field] = values.get(field) if value is None else value
    return values | _pinned_barcode(readings, values), failed


def _is_rightly_blank(name: str, readings: Readings) -> bool:
    """Return whether the blank is no failure: "no picture", "Home", a SKU that is no barcode."""
    reading = readings[name]
    is_sku = name == "gtin" and reading.raw == readings.get("sku", BLANK).raw
    is_placeholder_text = is_placeholder(str(reading.value or reading.raw))
    return name in ("image", "category") or is_sku or is_placeholder_text


def _pinned_barcode(readings: Readings, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the ISBN that follows from a pinned GTIN, or the GTIN from a pinned ISBN."""
    pins = [name for name in ("gtin", "isbn13") if isinstance(readings.get(name), PinnedReading)]
    if pins == ["gtin"]:
        return {"isbn13": isbn_of(values["gtin"])}
    return {"gtin": values["isbn13"]} if pins == ["isbn13"] and isbn_of(values.get("gtin")) else {}


def _as_written(code: str, text: str) -> str:
    """Return the code with its punctuation. An older rule may write "MUG-01" as "MUG01"."""
    written = None if code in text else re.search(r"[-_./ ]?".join(map(re.escape, code)), text)
    return written[0] if written else code


def _needs_context(stock: object) -> bool:
    """Return whether only the reader can tell the stock, as for a button or a dispatch time."""
    return (
        not isinstance(stock, str) or not stock_term(stock) or bool(_NO_STOCK_MESSAGE.search(stock))
    )
