"""Compares a wrapper's values with the reader's, and tells when a page needs that comparison."""

from __future__ import annotations

import re
from collections.abc import Hashable
from decimal import Decimal

from crawler.documents.page import Page
from crawler.extraction.teacher import Contradictions, Readings
from crawler.extraction.wrapper import Reading
from crawler.products.fields import BOOK_FIELDS, KEY_FIELDS, KINDS, clean, is_same_value
from crawler.products.offer_source import BLANK, OfferSource
from crawler.products.reader.books import read_book
from crawler.products.reader.reader import Product
from crawler.products.reader.statements import are_alike
from crawler.products.record import isbn_of
from crawler.products.teaching.training_values import confident_texts
from crawler.products.wrapper_record import is_elsewhere, keys_in

# Among other goods these are blank, so only the reader can tell that their rules have broken.
_OF_BOOKS = tuple(name for name in BOOK_FIELDS if name in KINDS and name not in KEY_FIELDS)
# On a page that lacks one of these, its rule may find another product's.
_MAY_STRAY = ("sku", "availability")
AUDITED_FIELDS = ("title", "price", *_MAY_STRAY, *_OF_BOOKS)

_DIGITS = re.compile(r"[\d.,]+")
_SURE = 0.75
_REFUTED = -4  # In log-odds: a chance of 2%.


def contradictions(page: Page, readings: Readings) -> Contradictions:
    """Return the fields for which the reader plainly finds another value than the wrapper."""
    product = read_book(page)
    found: dict[str, Reading | None] = dict(_missed_book_fields(product, readings))
    title = clean("title", readings.get("title", BLANK).value or "")
    own_title = product.fields["title"]
    if title and own_title and not are_alike(title, own_title):
        found["title"] = None
    if not product.variants:  # Else the record takes its offer from the reader in any case.
        wrong = [name for name in _MAY_STRAY if _has_strayed(name, readings, product, page)]
        if _is_wrong_price(readings, product, page):
            wrong.append("price")
        if _is_wrong_stock(readings, product):
            wrong.append("availability")
        found |= {name: _reading_of(name, product) for name in wrong}
    return found


def layout_signature(page: Page, readings: Readings) -> Hashable:
    """Return a cheap value that stays the same while nothing is new near the page's offer."""
    title, price, stock = (readings.get(name, BLANK) for name in ("title", "price", "availability"))
    source, blank = OfferSource.of(page, readings), _blank_book_fields(readings)
    return (
        page.title.find(str(title.value)[:12]),
        _DIGITS.sub("", price.raw + stock.raw),
        source.signature,
        tuple(
            source.links_before(readings.get(name, BLANK).raw) for name in ("price", *_MAY_STRAY)
        ),
        blank,
        bool(blank) and any(map(isbn_of, keys_in(readings))),
    )


def _blank_book_fields(readings: Readings) -> tuple[str, ...]:
    return tuple(name for name in _OF_BOOKS if name in readings and not readings[name].value)


def _missed_book_fields(product: Product, readings: Readings) -> dict[str, Reading]:
    blank = _blank_book_fields(readings)
    texts = confident_texts(product) if blank else {}
    return {name: Reading(texts[name], str(texts[name])) for name in blank if name in texts}


def _has_strayed(name: str, readings: Readings, product: Product, page: Page) -> bool:
    text = readings.get(name, BLANK).value
    if not isinstance(text, str) or is_same_value(name, product.fields[name], clean(name, text)):
        return False
    return is_elsewhere(text, page)


def _is_wrong_price(readings: Readings, product: Product, page: Page) -> bool:
    if "price" not in readings:
        return "price" in confident_texts(product)
    price, own = clean("price", readings["price"].value or ""), product.fields["price"]
    if not price or price == own:
        return False
    return bool(own and own < price) or _is_refuted(price, product, page)


def _is_wrong_stock(readings: Readings, product: Product) -> bool:
    if product.confidence.get("availability", 0) < _SURE:
        return False
    if "availability" not in readings:
        return True
    stock = clean("availability", readings["availability"].value or "")
    return bool(stock) and not is_same_value("availability", product.fields["availability"], stock)


def _is_refuted(price: Decimal, product: Product, page: Page) -> bool:
    """Whether the page shows this amount only as something else: a saving, another item's price."""
    scores = [one.score for one in product.candidates if (one.field, one.value) == ("price", price)]
    return max(scores) < _REFUTED if scores else is_elsewhere(price, page)


def _reading_of(name: str, product: Product) -> Reading:
    """Return the reader's value as a rule would have given it."""
    if name not in product.decisions:
        return BLANK
    winner = product.decisions[name].winner
    if name != "price":
        return Reading(winner.value, winner.value)
    text = str(winner.text) if clean(name, winner.text) == winner.value else f"{winner.value:.4f}"
    return Reading(text, f"{text} {product.fields['currency'] or ''}".strip())
