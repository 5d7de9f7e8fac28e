"""One page as a plain record, read with no samples."""

from typing import Any

from crawler.documents.page import Page
from crawler.products.fields import BOOK_COLUMNS, FIELD_SPECS, PRODUCT_FIELDS
from crawler.products.reader.books import read_book
from crawler.products.reader.listing import listed_items
from crawler.products.reader.reader import Product, read_product
from crawler.products.record import build_record
from crawler.text.money import with_decimal_money
from crawler.text.product_keys import code_key

_FIELDS = {"product": PRODUCT_FIELDS, "book": BOOK_COLUMNS}


def read_record(page: Page, kind: str = "product", code: str | None = None) -> dict[str, Any]:
    """The fields of a "product" or a "book", and each one's `confidence`.

    A page with several offers also has `offers`, and one that gives no record an `error`.
    """
    product = (read_book if kind == "book" else read_product)(page, code)
    if not product.is_product:
        return unread_record(kind, f"This is not a {kind}'s page.")
    if code and code_key(code) not in product.keys:
        return unread_record(kind, f"The page is not about {code}.")
    record = build_record(product.fields, as_book=kind == "book")
    fields = {name: record[name] for name in _FIELDS[kind]}
    confidence = {
        name: 0.0 if value is None else _confidence(product, name) for name, value in fields.items()
    }
    if [offer.price for offer in product.offers] not in ([], [product.fields["price"]]):
        fields["offers"] = [with_decimal_money(offer._asdict()) for offer in product.offers]
    return {**fields, "confidence": confidence}


def _confidence(product: Product, name: str) -> float:
    source = name if name in product.confidence else FIELD_SPECS[name].derived_from
    return product.confidence[source or name]


def read_listing(page: Page) -> list[dict[str, Any]]:
    """The `url`, `title`, `price` and `currency` of each item in the page's main list."""
    return [with_decimal_money(item._asdict()) for item in listed_items(page)]


def unread_record(kind: str, error: str) -> dict[str, Any]:
    """A record in the same shape, for a page that could not be read."""
    fields = _FIELDS[kind]
    return {**dict.fromkeys(fields), "confidence": dict.fromkeys(fields, 0.0), "error": error}
