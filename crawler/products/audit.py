"""Compares a wrapper's values with the reader's, and tells when a page needs that comparison."""

from __future__ import annotations

import re
from collections.abc import Hashable
from decimal import Decimal

from crawler.documents.lines import visible_lines
from crawler.documents.page import Page
from crawler.extraction.teacher import Contradictions, Readings
from crawler.extraction.wrapper import Reading
from crawler.products.fields import BOOK_FIELDS, KEY_FIELDS, KINDS, clean, is_same_value
from crawler.products.reader.books import read_book
from crawler.products.reader.reader import Product
from crawler.products.reader.statements import are_alike
from crawler.products.record import isbn_of
from crawler.products.teaching.training_values import confident_texts
from crawler.products.wrapper_record import BLANK, keys_in
from crawler.text.money import any_spelling

_COMPARED = ("title", "price", "availability")
# Among other goods these are blank, so only the reader can tell that their rules have broken.
_OF_BOOKS = tuple(name for name in BOOK_FIELDS if name in KINDS and name not in KEY_FIELDS)
AUDITED_FIELDS = (*_COMPARED, *_OF_BOOKS)

_DIGITS = re.compile(r"[\d.,]+")
_AMOUNT = re.compile(r"\d[\d.,]+\d")
_AMOUNT_END = re.compile(r"[.,]\d\d\d?(?!\d|[.,]\d)")
# How many of the places that repeat the price are looked at, and how many characters around each.
_PLACES = 4
_NEAR = 400
_SURE = 0.75
_REFUTED = -3


def contradictions(page: Page, readings: Readings) -> Contradictions:
    """Return the fields for which the reader plainly finds another value than the wrapper."""
    product = read_book(page)
    title, price, stock = (clean(name, readings.get(name, BLANK).value or "") for name in _COMPARED)
    own = product.fields
    found: dict[str, Reading | None] = dict(_missed_book_fields(product, readings))
    if title and own["title"] and not are_alike(title, own["title"]):
        found["title"] = None
    if product.variants:  # The record takes its offer from the reader in any case.
        return found
    if price and _is_wrong_price(price, product, page):
        found["price"] = _reading_of("price", product)
    is_sure = product.confidence.get("availability", 0) >= _SURE
    if stock and is_sure and not is_same_value("availability", own["availability"], stock):
        found["availability"] = Reading(own["availability"], own["availability"])
    return found


def layout_signature(page: Page, readings: Readings) -> Hashable:
    """Return a cheap value that stays the same while the rules read the same kind of thing."""
    title, price, stock = (readings.get(name, BLANK) for name in _COMPARED)
    return (
        page.title.find(str(title.value)[:12]),
        _DIGITS.sub("", price.raw + stock.raw),
        _amounts_around(price.raw, page.html),
        # What is sold out loses its buy button, or has it disabled.
        (page.html.count("<form"), page.html.count("disabled")) if stock.raw else None,
        _blank_book_fields(readings),
    )


def _blank_book_fields(readings: Readings) -> Hashable:
    """Books and other goods differ here, and so do the pages on which a rule finds nothing."""
    blank = tuple(name for name in _OF_BOOKS if name in readings and not readings[name].value)
    return blank, bool(blank) and any(map(isbn_of, keys_in(readings)))


def _missed_book_fields(product: Product, readings: Readings) -> dict[str, Reading]:
    blank = [name for name in _OF_BOOKS if name in readings and not readings[name].value]
    texts = confident_texts(product) if blank else {}
    return {name: Reading(texts[name], str(texts[name])) for name in blank if name in texts}


def _is_wrong_price(price: Decimal, product: Product, page: Page) -> bool:
    own = product.fields["price"]
    return own != price and (bool(own and own < price) or _is_refuted(price, product, page))


def _reading_of(name: str, product: Product) -> Reading:
    if name not in product.decisions:
        return Reading(None, "")
    winner = product.decisions[name].winner
    text = str(winner.text) if clean(name, winner.text) == winner.value else f"{winner.value:.4f}"
    return Reading(text, f"{text} {product.fields['currency'] or ''}".strip())


def _is_refuted(price: Decimal, product: Product, page: Page) -> bool:
    """Whether the page shows this amount only as something else: a saving, another item's price."""
    if scores := [
        one.score for one in product.candidates if one.field == "price" and one.value == price
    ]:
        return max(scores) < _REFUTED
    spelled = re.compile(rf"(?<![\d.,]){any_spelling(f'{price:.2f}')}(?!\d)")
    return bool(spelled.search(page.text)) and not any(
        spelled.search(line.text) for line in visible_lines(page)
    )


def _amounts_around(price: str, html: str) -> tuple[int, ...]:
    """A sale puts a second amount near the first, and may change nothing else."""
    digits = _AMOUNT.search(price)
    counts: list[int] = []
    at = 0
    while digits and len(counts) < _PLACES and (at := html.find(digits[0], at + 1)) > 0:
        counts.append(len(_AMOUNT_END.findall(html, max(at - _NEAR, 0), at + _NEAR)))
        at += _NEAR
    return tuple(counts)
