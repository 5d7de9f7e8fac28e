"""Products as the subject of a crawl. Books are products with another key and other columns."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.correction.values import FieldValues
from crawler.extraction.induction.learner import Induction
from crawler.extraction.listed import ListedItems
from crawler.extraction.sampled import SampledItems
from crawler.extraction.subject import BOOKS, OWN_CODE, PRODUCTS, TITLE, Subject, Task, is_listed
from crawler.extraction.teacher import Contradictions, Example, Readings
from crawler.extraction.wrapper import Field, Wrapper
from crawler.products import audit
from crawler.products.fields import (
    CODE_FIELDS,
    STABLE_FIELDS,
    VARIANT_FIELDS,
    book_columns,
    names_where,
)
from crawler.products.quotes import OFFER_COLUMNS
from crawler.products.reader.books import BookReader, read_book
from crawler.products.reader.offers import offers_of
from crawler.products.record import Record, isbn_of
from crawler.products.teaching.corrections import ProductFieldValues
from crawler.products.teaching.learning import learn_wrapper
from crawler.products.teaching.training_values import confident_texts
from crawler.products.wrapper_record import keys_in, record_from_readings
from crawler.text.codes import (
    code_key,
    gtin_spellings,
    isbn_spellings,
    to_gtin,
    to_isbn13,
    to_upc_e,
)
from crawler.text.money import with_decimal_money
from crawler.text.packs import NEW


class Products:
    """Any product. The reader teaches and audits its wrappers, so they need no samples.

    A task's key is `code_key` of a GTIN, a SKU or a part number, or is empty.
    """

    name = label = PRODUCTS
    key_field = "gtin"
    code_fields: Sequence[str] = CODE_FIELDS
    hints: Sequence[str] = ("ean", "gtin", "upc", "sku", "isbn")
    fixed_fields: Sequence[str] = ("variant", *names_where(lambda spec: spec.derived_from))
    self_teaching = True
    audited_fields: Sequence[str] = audit.AUDITED_FIELDS

    def spellings(self, task: Task) -> dict[str, str]:
        title = task.facts.get("title")
        return self._code_spellings(task) | ({TITLE: title} if isinstance(title, str) else {})

    def key_in(self, readings: Readings, wanted: str | None = None) -> str | None:
        keys = self._keys_in(readings)
        return wanted if wanted in keys else next(iter(keys), None)

    def described(self, page: Page) -> tuple[str | None, Mapping[str, Any]] | None:
        product = read_book(page)
        if not product.is_product:
            return None
        codes = (product.fields.get(name) for name in self.code_fields)
        return next((code_key(code) for code in codes if code), None), product.fields

    def shows(self, page: Page, task: Task) -> bool:
        key = code_key(task.key)
        return _may_hold(page.html, key) and key in read_book(page).keys

    def learn(self, examples: Sequence[Example]) -> Induction:
        return learn_wrapper(examples)

    def record(
        self, page: Page, readings: Readings, key: str | None, variant: str | None = None
    ) -> tuple[Record, list[str]]:
        return record_from_readings(page, readings, key, variant)

    def columns(self, record: Mapping[str, Any]) -> Record:
        return dict(record)

    def field_values(self, name: str, old: Field | None, typed: str) -> FieldValues:
        return ProductFieldValues(name, old, typed)

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        return STABLE_FIELDS

    def evident_fields(self, page: Page) -> Collection[str]:
        product = read_book(page)
        names = set(confident_texts(product))
        return names.difference(VARIANT_FIELDS) if product.variants else names

    def contradicted(self, page: Page, readings: Readings) -> Contradictions:
        return audit.contradictions(page, readings)

    def layout_signature(self, page: Page, readings: Readings) -> Hashable:
        return audit.layout_signature(page, readings)

    def _keys_in(self, readings: Readings) -> list[str]:
        return keys_in(readings)

    def _code_spellings(self, task: Task) -> dict[str, str]:
        """Return the code's spellings. Each kind of code has its own names for them."""
        typed = task.query.strip()
        if to_isbn13(task.key):
            return isbn_spellings(task.key)
        if to_gtin(task.key):
            return dict(sorted(gtin_spellings(task.key).items(), key=lambda pair: pair[1] != typed))
        return {OWN_CODE: typed.removesuffix(".0") if task.key.isdigit() else typed}


class Books(Products):
    """Products whose key is an ISBN-13, in a feed with a book's columns."""

    label = BOOKS
    code_fields: Sequence[str] = ("isbn13",)
    hints: Sequence[str] = ("isbn", "ean")

    def columns(self, record: Mapping[str, Any]) -> Record:
        return book_columns(record)

    def _keys_in(self, readings: Readings) -> list[str]:
        barcodes = {name: readings[name] for name in ("gtin", "isbn13") if name in readings}
        return list(filter(isbn_of, keys_in(barcodes)))

    def _code_spellings(self, task: Task) -> dict[str, str]:
        return isbn_spellings(task.key)


def subject_named(name: str) -> Subject:
    """Return the subject behind a name that the store knows."""
    if is_listed(name):
        return ListedItems(name=name)
    return Products() if name == PRODUCTS else SampledItems(name.removeprefix("by-"))


def _may_hold(html: str, key: str) -> bool:
    """Whether the source has the key in some spelling, which spares most other pages a reading."""
    core = key[3:12] if key.startswith("978") and len(key) == 13 else key.lstrip("0")
    if core in html or not core.isascii():
        return True
    if to_gtin(key) and (upc_e := to_upc_e(key)) and upc_e[1:] in html:
        return True
    return re.search(r"[\W_]{0,3}".join(map(re.escape, core[-12:])), html, re.I) is not None


def other_offers(
    subject: Subject, page: Page, key: str | None, variant: str | None, *, at_any_cost: bool
) -> list[dict[str, Any]]:
    """Return the item's offers, if any is used, or names a seller or a cost of shipping.

    Only the reader can tell, and it is slow. A page with a sign of such offers has been through it
    already, when its record was made.
    """
    if not isinstance(subject, Products):
        return []
    if not (at_any_cost or BookReader.has_read(page)):
        return []
    product = read_book(page, key)
    if variant and product.fields["variant"] != variant:
        product = read_book(page, key, variant)
    offers = offers_of(product.offers, {**product.fields, "gtin": product.fields["gtin"] or key})
    if not any(one.condition != NEW or one.seller or one.shipping is not None for one in offers):
        return []
    return [
        with_decimal_money({name: getattr(offer, name) for name in OFFER_COLUMNS})
        for offer in offers
    ]
