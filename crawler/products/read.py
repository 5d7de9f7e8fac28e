"""One page as a plain record, read with no samples."""

from typing import Any

from crawler.documents.page import Page
from crawler.products import book_record as books
from crawler.products.reader.books import read_book
from crawler.products.reader.listing import listed_items
from crawler.products.reader.reader import FIELDS, read_product
from crawler.products.record import as_numbers
from crawler.text.product_keys import code_key

_FIELDS = {"product": FIELDS, "book": books.FIELDS}
_FOLLOWS = {"author": "authors", "isbn10": "isbn13"}


def read_record(page: Page, kind: str = "product", code: str | None = None) -> dict[str, Any]:
    """The fields of a "product" or a "book", and each one's `confidence`.

    A page with several offers also has `offers`, and one that gives no record an `error`.
    """
    product = (read_book if kind == "book" else read_product)(page, code)
    if not product.is_product:
        return unread_record(kind, f"This is not a {kind}'s page.")
    if code and code_key(code) not in product.keys:
        return unread_record(kind, f"The page is not about {code}.")
    values = {**product.fields, **books.with_derived(product.fields)}
    fields = as_numbers({name: values[name] for name in _FIELDS[kind]})
    confidence = {
        name: 0.0 if value is None else product.confidence[_FOLLOWS.get(name, name)]
        for name, value in fields.items()
    }
    if [offer.price for offer in product.offers] not in ([], [values["price"]]):
        fields["offers"] = [as_numbers(offer._asdict()) for offer in product.offers]
    return {**fields, "confidence": confidence}


def read_listing(page: Page) -> list[dict[str, Any]]:
    """The `url`, `title`, `price` and `currency` of each item in the page's main list."""
    return [as_numbers(item._asdict()) for item in listed_items(page)]


def unread_record(kind: str, error: str) -> dict[str, Any]:
    """A record in the same shape, for a page that could not be read."""
    fields = _FIELDS[kind]
    return {**dict.fromkeys(fields), "confidence": dict.fromkeys(fields, 0.0), "error": error}
