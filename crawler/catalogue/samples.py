"""Finds which of the user's samples a product's page is about."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from hashlib import sha256

from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.errors import InputError
from crawler.products.reader.books import read_book
from crawler.text.keys import as_key
from crawler.text.product_keys import code_key

_ADDRESSES = ("url", "page")
_CODES = ("gtin", "ean", "upc", "isbn", "isbn13", "isbn10", "sku", "mpn", "code")
# Columns of our own feeds that describe a crawl, and no product.
_BOOKKEEPING = ("query", "site", "fetched_at")


class ProductSamples:
    """The user's rows. Each names its product by an address, a code or a title."""

    def __init__(self, rows: Sequence[Mapping[str, str]]) -> None:
        self.urls = [row[name] for row in rows for name in _ADDRESSES if name in row]
        self.digest = sha256(repr(rows).encode()).hexdigest()[:16] if rows else ""
        self._count = len(rows)
        self._by_name: dict[str, dict[str, str]] = {}
        for row in rows:
            names = [product_identity(row[name]) for name in _ADDRESSES if name in row]
            names += [code_key(row[name]) for name in _CODES if name in row]
            names = names or [as_key(row.get("title", ""))]
            ignored = (*_ADDRESSES, *_CODES, *_BOOKKEEPING)
            facts = {name: cell for name, cell in row.items() if name not in ignored}
            self._by_name |= dict.fromkeys(filter(None, names), facts)
        if rows and not any(self._by_name.values()):
            raise InputError(
                "Samples need a column url, gtin, sku, isbn or title, and one for each field."
            )

    def __len__(self) -> int:
        return self._count

    def facts_of(self, url: str, page: Page) -> dict[str, str]:
        """Return the cells of the sample whose product this page shows, if there is one."""
        if not self._by_name:
            return {}
        product = read_book(page)
        names = (
            product_identity(url),
            *sorted(product.keys),
            as_key(product.fields["title"] or ""),
        )
        return next((self._by_name[name] for name in names if name in self._by_name), {})
