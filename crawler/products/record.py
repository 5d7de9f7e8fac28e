"""A product's record, from typed values, from a shop's JSON or a card, or from the reader."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from crawler.products.fields import BOOK_FIELDS, KEY_FIELDS, MONEY_FIELDS, PRODUCT_FIELDS, clean
from crawler.products.quotes import OFFER_COLUMNS, Stated
from crawler.text.codes import code_key, is_worldwide, to_gtin, to_isbn10, to_isbn13
from crawler.text.currencies import CODES
from crawler.text.money import Notation, parse_price, with_decimal_money
from crawler.text.packs import (
    NEW,
    condition_among,
    condition_in,
    is_second_hand,
    labelled_condition,
    pack_size_in,
)

Record = dict[str, Any]

# One in ten of a shop's own numbers passes a check digit, so a short one proves nothing.
_SHORTEST_BARCODE = 12


def build_record(values: Mapping[str, Any], *, as_book: bool = False) -> Record:
    """Return the record of these typed values: every field in its place, and what follows.

    A book's fields are left out, unless the values are a book's or it is wanted `as_book`.
    """
    record = dict.fromkeys(PRODUCT_FIELDS)
    record |= {name: value for name, value in values.items() if name not in BOOK_FIELDS}
    if not record["price"]:
        record["list_price"] = record["currency"] = None
    elif record["list_price"] and record["list_price"] <= record["price"]:
        record["list_price"] = None
    record |= _pack_and_condition(record)
    book = {name: values.get(name) for name in BOOK_FIELDS}
    isbn13 = book["isbn13"] = book["isbn13"] or isbn_of(record["gtin"])
    if as_book or is_book(book):
        record["gtin"] = record["gtin"] or isbn13
        book["isbn10"] = to_isbn10(isbn13) if isbn13 else None
        book["author"] = book["authors"][0] if book["authors"] else None
        record |= book
    return with_decimal_money(record)


def _pack_and_condition(record: Record) -> Record:
    """Return the two fields as they were read, or else as the variant's name or the title says."""
    sizes = (pack_size_in(record[name]) for name in ("variant", "title") if record[name])
    condition = record["condition"] or named_condition(record)
    return {
        "pack_size": record["pack_size"] or next(filter(None, sizes), None),
        "condition": condition or (NEW if record["price"] else None),
    }


def named_condition(values: Mapping[str, Any]) -> str | None:
    """Return the condition in the variant's name or else in the title, unless that is new."""
    named = condition_among(values.get("variant")) or condition_in(values.get("title") or "")
    return None if named == NEW else named


def as_new_and_copies(row: Mapping[str, Any]) -> tuple[Mapping[str, Any], Stated]:
    """Return a row's record with no used price in it, and the copy that had that price."""
    is_product = row.keys() >= set(PRODUCT_FIELDS)
    if not (is_product and is_second_hand(row["condition"]) and row["price"]):
        return row, None
    copy = {name: row.get(name) for name in OFFER_COLUMNS}
    blank = dict.fromkeys(("price", "list_price", "currency"))
    return {**row, **blank, "availability": "OutOfStock"}, [copy]


def is_book(values: Mapping[str, Any]) -> bool:
    has_imprint = values.get("publisher") or values.get("pages")
    return bool(values.get("isbn13") or (values.get("authors") and has_imprint))


def isbn_of(code: str | None) -> str | None:
    """Return the ISBN-13 that a barcode of any length is, if it is one."""
    return to_isbn13(code_key(code)) if code else None


def record_of(texts: Mapping[str, Any]) -> Record:
    """Return the record for a row of JSON or a card. A value that fails its check is blank.

    It keeps the price of a used copy, until `as_new_and_copies` sets that apart.
    """
    values = {name: value_of(name, text) for name, text in texts.items() if text}
    barcode = to_gtin(values.get("sku") or "")
    if not values.get("gtin") and barcode and len(barcode) >= _SHORTEST_BARCODE:
        values["gtin"] = barcode
    if not values.get("condition"):
        values["condition"] = labelled_condition(values.get("description") or "")
    return build_record(values)


def value_of(name: str, text: Any) -> Any:
    """Return the typed value of a text that a machine wrote, or None."""
    if name in MONEY_FIELDS:
        return parse_price(str(text), Notation.MACHINE)
    if name == "currency":
        return code if (code := str(text).upper()) in CODES else None
    return clean(name, text)


def gtin_of(record: Mapping[str, Any]) -> str | None:
    """Return the key of the record's GTIN or ISBN, which means the same item at every shop."""
    code = str(record.get("gtin") or record.get("isbn13") or "")
    return code_key(code) if is_worldwide(code) else None


def keys_of(record: Mapping[str, Any]) -> list[str]:
    """Return the record's codes as keys, the most telling first."""
    codes = filter(None, map(record.get, KEY_FIELDS))
    return list(dict.fromkeys(code_key(str(code)) for code in codes))
