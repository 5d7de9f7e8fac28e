"""A product's record where no wrapper reads its page, and the key that it is stored under."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from crawler.products.book_record import with_derived
from crawler.products.reader.books import BOOK_FIELDS, BookReader, is_book
from crawler.products.reader.reader import FIELDS
from crawler.products.record import as_numbers
from crawler.text import currencies
from crawler.text.codes import to_gtin
from crawler.text.isbn import to_isbn13
from crawler.text.product_keys import code_key

Record = dict[str, Any]

CODES = ("gtin", "sku", "mpn")
OFFER = ("price", "list_price", "currency", "availability")
_THREE_PLACES = re.compile(r"\d+\.\d{3}")


def value_of(name: str, text: Any) -> Any:
    """Return the typed value, or None. An amount is a machine's, so `5.990` is not thousands."""
    if name in ("price", "list_price") and _THREE_PLACES.fullmatch(str(text)):
        text = f"{text}0"
    if name == "currency":
        return code if (code := str(text).upper()) in currencies.CODES else None
    return BookReader.clean(name, text)


def record_of(texts: Mapping[str, Any]) -> Record:
    """Return the record for a row of JSON or a card. A value that fails its check is blank."""
    values = {name: value_of(name, text) for name, text in texts.items() if text}
    sku = values.get("sku") or ""
    # One in ten of a shop's own numbers passes a check digit, so a short one proves nothing.
    if not values.get("gtin") and (digits := to_gtin(sku)) and len(digits) >= 12:
        values["gtin"] = digits
    values["isbn13"] = to_isbn13(code_key(values.get("gtin") or ""))
    if not values.get("price"):
        values["list_price"] = values["currency"] = None
    elif (values.get("list_price") or 0) <= values["price"]:
        values["list_price"] = None
    record = dict.fromkeys(FIELDS) | {n: v for n, v in values.items() if n not in BOOK_FIELDS}
    return as_numbers(record | (with_derived(values) if is_book(values) else {}))


def keys_of(record: Mapping[str, Any]) -> list[str]:
    """Return the record's codes as keys, the most telling first."""
    return list(
        dict.fromkeys(
            code_key(str(record[name])) for name in (*CODES, "isbn13") if record.get(name)
        )
    )
