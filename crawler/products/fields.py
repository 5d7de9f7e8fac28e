"""The table of a product's fields. Every list of their names is derived from it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

from crawler.documents.rows import EDGES
from crawler.documents.visible import clean as tidy
from crawler.extraction.kinds import Kind
from crawler.products.reader import values
from crawler.products.reader.people import split_authors
from crawler.text.codes import code_key
from crawler.text.dates import year_in
from crawler.text.keys import fold
from crawler.text.money import parse_price
from crawler.text.packs import condition_in, pack_size_in


def _is_same_text(one: Any, other: Any) -> bool:
    return fold(str(one)) == fold(str(other))


def _is_same_code(one: str, other: str) -> bool:
    return code_key(one) == code_key(other)


def _is_same_stock(one: str, other: str) -> bool:
    return values.stock_class(one) == values.stock_class(other)


def _starts_with_names(known: Sequence[str], read: Sequence[str]) -> bool:
    """Return whether the known authors come first. A sample may name only the first."""
    return _is_same_text(list(known), list(read[: len(known)]))


def _as_pack_size(text: str) -> int | None:
    return int(text) or None if text.isdecimal() else pack_size_in(text)


@dataclass(frozen=True)
class FieldSpec:
    """One field of a product's record."""

    name: str
    # What a wrapper's rule reads it as. None for a field that no rule is learned for.
    kind: Kind | None = Kind.TEXT
    # Turns a text of at most `longest` characters into the value, or into None.
    parse: Callable[[str], Any] = str
    longest: int = 20_000
    equal: Callable[[Any, Any], bool] = _is_same_text
    is_code: bool = False
    is_offer: bool = False
    # When it differs between two visits, the page has changed, not the product.
    is_stable: bool = False
    # Only a book's record has it.
    is_book: bool = False
    # On a page with variants, it depends on which one is meant.
    is_per_variant: bool = False
    # A page may lack it, however many of the first pages had it.
    is_optional: bool = False
    # It stands in the same few places on every site, so a few pages teach it.
    is_detail: bool = False
    derived_from: str | None = None
    # What shops' scripts call it, without case and underscores, the surest first.
    json_names: Sequence[str] = ()


_CODE: dict[str, Any] = {
    "equal": _is_same_code,
    "is_code": True,
    "is_stable": True,
    "is_per_variant": True,
}
_OFFER: dict[str, Any] = {"is_offer": True, "is_per_variant": True}
_BOOK: dict[str, Any] = {"is_book": True, "is_optional": True}
# In the record's order.
_TABLE = (
    FieldSpec("title", longest=500, is_stable=True),
    FieldSpec("brand", Kind.TEXT, values.as_brand, 80, is_stable=True, is_detail=True),
    FieldSpec(
        "sku",
        Kind.IDENTIFIER,
        values.as_code,
        70,
        json_names=("sku", "reference", "productnumber", "ordernumber"),
        **_CODE,
    ),
    FieldSpec(
        "gtin",
        Kind.IDENTIFIER,
        values.barcode_in,
        60,
        json_names=("gtin", "gtin13", "ean", "ean13", "isbn", "isbn13", "barcode", "upc"),
        **_CODE,
    ),
    FieldSpec(
        "mpn",
        Kind.IDENTIFIER,
        values.as_code,
        70,
        is_optional=True,
        json_names=("mpn", "manufacturernumber"),
        **_CODE,
    ),
    FieldSpec(
        "price",
        Kind.PRICE,
        parse_price,
        80,
        operator.eq,
        json_names=(
            *("displayprice", "priceamount", "finalprice", "saleprice", "currentprice", "price"),
        ),
        **_OFFER,
    ),
    FieldSpec(
        "list_price",
        Kind.PRICE,
        parse_price,
        80,
        operator.eq,
        is_optional=True,
        json_names=(
            *("compareatprice", "displayregularprice", "oldprice", "listprice", "regularprice"),
        ),
        **_OFFER,
    ),
    FieldSpec("currency", None, json_names=("currency", "currencycode", "pricecurrency"), **_OFFER),
    FieldSpec(
        "availability",
        Kind.TEXT,
        values.as_availability,
        300,
        _is_same_stock,
        json_names=(
            *("available", "availableforsale", "isinstock", "instock", "isavailable"),
            *("availability", "stockstatus", "stock"),
        ),
        **_OFFER,
    ),
    FieldSpec("image", Kind.URL, values.as_image, 2000, is_detail=True),
    FieldSpec("description", Kind.TEXT, values.as_description, is_detail=True),
    FieldSpec("category", Kind.TEXT, values.as_category, 200, is_detail=True),
    FieldSpec(
        "variant",
        None,
        is_per_variant=True,
        json_names=("publictitle", "title", "name", "format", "label", "attributes"),
    ),
    FieldSpec("pack_size", None, _as_pack_size, 80, derived_from="title"),
    FieldSpec("condition", None, partial(condition_in, is_labelled=True), derived_from="price"),
    # It has a rule only where one for the barcode cannot read the shop's ISBNs, or in an old file.
    FieldSpec("isbn13", Kind.ISBN, values.isbn_in, 200, derived_from="gtin", **_CODE, **_BOOK),
    FieldSpec("isbn10", None, derived_from="isbn13", **_BOOK),
    FieldSpec("author", None, derived_from="authors", **_BOOK),
    FieldSpec(
        "authors", Kind.TEXT, split_authors, 2000, _starts_with_names, is_stable=True, **_BOOK
    ),
    FieldSpec("publisher", Kind.TEXT, values.as_publisher, 160, is_stable=True, **_BOOK),
    FieldSpec("year", Kind.YEAR, year_in, 160, is_stable=True, **_BOOK),
    FieldSpec("pages", Kind.NUMBER, values.as_pages, 120, is_stable=True, **_BOOK),
    FieldSpec("format", Kind.TEXT, values.as_format, 60, is_per_variant=True, **_BOOK),
)
FIELD_SPECS = {spec.name: spec for spec in _TABLE}


def names_where(test: Callable[[FieldSpec], object]) -> tuple[str, ...]:
    """Return the names of the fields that pass the test, in the record's order."""
    return tuple(spec.name for spec in _TABLE if test(spec))


PRODUCT_FIELDS = names_where(lambda spec: not spec.is_book)
BOOK_FIELDS = names_where(lambda spec: spec.is_book)
OFFER_FIELDS = names_where(lambda spec: spec.is_offer)
MONEY_FIELDS = names_where(lambda spec: spec.kind is Kind.PRICE)
STABLE_FIELDS = names_where(lambda spec: spec.is_stable)
VARIANT_FIELDS = names_where(lambda spec: spec.is_per_variant)
# The barcode comes first, since it is the same in every shop.
CODE_FIELDS = (
    "gtin",
    *names_where(lambda spec: spec.is_code and spec.name != "gtin" and not spec.is_book),
)
KEY_FIELDS = (*CODE_FIELDS, "isbn13")
KINDS = {spec.name: spec.kind for spec in _TABLE if spec.kind}
# What the feed of `bookstore` shows.
BOOK_COLUMNS = (
    *("isbn13", "isbn10", "title", "author", "authors", "publisher", "year", "pages"),
    *("price", "currency", "availability", "format"),
    *("list_price", "image", "description", "category"),
)


def book_columns(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return the record with a book's columns in place of a product's. Other fields stay."""
    leading = takewhile(lambda name: name not in FIELD_SPECS, record)
    others = [name for name in record if name not in FIELD_SPECS]
    return {name: record.get(name) for name in (*leading, *BOOK_COLUMNS, *others)}


def clean(field: str, text: str | Sequence[str]) -> Any:
    """Return a field's typed value, or None if the text fails the field's check.

    A field that is not in the table only loses its edges.
    """
    texts = _texts_of(field, text)
    if not texts:
        return None
    if (spec := FIELD_SPECS.get(field)) is None:
        return texts[0] if isinstance(text, str) else texts
    if field == "authors":
        names = (name for one in texts if len(one) <= spec.longest for name in spec.parse(one))
        return list(dict.fromkeys(names)) or None
    return spec.parse(texts[0]) if len(texts[0]) <= spec.longest else None


def is_same_value(field: str, known: Any, read: Any) -> bool:
    """Return whether two typed values of a field are one, however each is spelled."""
    if known is None or read is None:
        return known is read
    equal = FIELD_SPECS[field].equal if field in FIELD_SPECS else _is_same_text
    return bool(known == read or equal(known, read))


def _texts_of(field: str, text: str | Sequence[str]) -> list[str]:
    """Return the texts without the field's label, and without those that stand for no value."""
    trimmed = (_trimmed(field, one) for one in ([text] if isinstance(text, str) else text))
    # "Unknown" is a title, and "Not available" an availability.
    is_literal = field in ("title", "availability", "variant")
    return [one for one in trimmed if one and (is_literal or not values.is_placeholder(one))]


def _trimmed(field: str, text: str) -> str:
    label, colon, rest = text.partition(":")
    # "Title: A Novel" may well be a title.
    if colon and field != "title" and values.names_field(label, field):
        text = rest
    return tidy(text) if field == "image" else tidy(text).strip(EDGES)
