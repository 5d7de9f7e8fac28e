"""Finds which of the user's samples a product's page is about."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from hashlib import sha256

from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.errors import InputError
from crawler.io.inputs.columns import BARCODE_NAMES, bookkeeping_columns
from crawler.io.inputs.table import snake_case
from crawler.io.inputs.typed_keys import read_code
from crawler.products.reader.books import read_book
from crawler.text.keys import as_key

_ADDRESSES = ("url", "page")
_OWN_CODES = ("sku", "mpn", "code")
# Columns of our own feeds that describe a crawl, and no product.
_BOOKKEEPING = ("query", "site", "fetched_at")


def _identities(row: Mapping[str, str], barcodes: Sequence[str]) -> list[str]:
    """Return what names the row's product: its addresses and codes, or else its title."""
    found: list[str | None] = [product_identity(row[name]) for name in _ADDRESSES if name in row]
    found += [read_code(row[name], is_gtin=True).key for name in barcodes]
    found += [read_code(row[name], is_gtin=False).key for name in _OWN_CODES if name in row]
    return list(filter(None, found if any(found) else [as_key(row.get("title", ""))]))


class ProductSamples:
    """The user's rows. Each names its product by an address, a code or a title."""

    def __init__(self, rows: Sequence[Mapping[str, str]]) -> None:
        self.urls = [row[name] for row in rows for name in _ADDRESSES if name in row]
        self.digest = sha256(repr(rows).encode()).hexdigest()[:16] if rows else ""
        self._count = len(rows)
        self._by_name: dict[str, dict[str, str]] = {}
        for row in rows:
            barcodes = [name for name in row if BARCODE_NAMES.fullmatch(snake_case(name))]
            ignored = {*_ADDRESSES, *barcodes, *_OWN_CODES, *_BOOKKEEPING}
            ignored |= bookkeeping_columns(row)
            facts = {name: cell for name, cell in row.items() if name not in ignored}
            self._by_name |= dict.fromkeys(_identities(row, barcodes), facts)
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
