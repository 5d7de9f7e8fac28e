"""Any product as the subject of a look-up: by GTIN, SKU or part number, or with no key at all."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.kinds import Kind
from crawler.extraction.subject import OWN_CODE, PRODUCTS, TITLE, Task
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper
from crawler.products import book_record as books
from crawler.products.reader.books import BOOK_FIELDS, BookReader, is_book
from crawler.products.reader.codes import CODE_FIELDS
from crawler.products.reader.evidence import Text
from crawler.products.reader.reader import FIELDS, Product
from crawler.products.reader.values import clean
from crawler.products.record import as_numbers, cleaned, offer_values
from crawler.products.teaching.books import SYLLABUS
from crawler.products.teaching.syllabus import confident_texts
from crawler.products.teaching.teacher import ProductTeacher
from crawler.text import isbn
from crawler.text.codes import gtin_spellings, to_gtin
from crawler.text.product_keys import code_key

_KINDS = {
    "title": Kind.TEXT,
    "brand": Kind.TEXT,
    **dict.fromkeys(CODE_FIELDS, Kind.IDENTIFIER),
    **{name: kind for name, kind in SYLLABUS.kinds.items() if name != "isbn13"},
}


def _taught_by(product: Product) -> Mapping[str, Text]:
    """A kettle's "Date first available" is no year of publication."""
    texts = confident_texts(product)
    unfit = () if is_book(product.fields) else BOOK_FIELDS
    return {name: text for name, text in texts.items() if name not in unfit}


class Products(ProductTeacher):
    """A task's key is `code_key` of the code, or empty. A book also gets a book's fields."""

    name = PRODUCTS
    key_field = "gtin"
    code_fields: Sequence[str] = CODE_FIELDS
    hints: Sequence[str] = ("ean", "gtin", "upc", "sku", "isbn")
    syllabus = replace(
        SYLLABUS,
        kinds=_KINDS,
        taught_by=_taught_by,
        optional=("list_price", "mpn", *BOOK_FIELDS),
        key_field=None,
    )

    def spellings(self, task: Task) -> dict[str, str]:
        typed, title = task.query.strip(), task.facts.get("title")
        # A shop writes each kind of code in its own way, so each kind has its own names.
        if isbn.to_isbn13(task.key):
            found = isbn.spellings(task.key)
        elif to_gtin(task.key):
            found = gtin_spellings(task.key)
            found = dict(sorted(found.items(), key=lambda pair: pair[1] != typed))
        else:
            found = {OWN_CODE: typed.removesuffix(".0") if task.key.isdigit() else typed}
        return found | ({TITLE: title} if isinstance(title, str) else {})

    def key_in(self, readings: Readings, wanted: str | None = None) -> str | None:
        keys = _keys_in(readings)
        return wanted if wanted in keys else next(iter(keys), None)

    def record(
        self, page: Page, readings: Readings, key: str | None
    ) -> tuple[dict[str, Any], list[str]]:
        values, failed = cleaned(readings, BookReader.clean)
        key = code_key(key) if key else None
        values |= offer_values(page, readings, values, BookReader, key, _keys_in(readings))
        values["isbn13"] = isbn.to_isbn13(code_key(values.get("gtin") or ""))
        own = {name: value for name, value in values.items() if name not in BOOK_FIELDS}
        if is_book(values):
            own |= books.book_values(page, readings, values, failed)
        failed = [name for name in failed if name in own and own[name] is None]
        return as_numbers(dict.fromkeys(FIELDS) | own), failed

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        return ("brand", *CODE_FIELDS, *(name for name in books.STABLE_FIELDS if name != "isbn13"))


def _keys_in(readings: Readings) -> list[str]:
    codes = (clean(name, readings[name].value or "") for name in CODE_FIELDS if name in readings)
    return [code_key(code) for code in codes if code]
