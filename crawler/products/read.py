"""What one page is and says, read with no wrapper: its record, its list, or its variants."""

from __future__ import annotations

from collections import Counter
from typing import Any

from crawler.documents.page import Page
from crawler.navigation.page_types.kinds import PageKind, is_notice, kind_of
from crawler.products.fields import BOOK_COLUMNS, CODE_FIELDS, FIELD_SPECS, PRODUCT_FIELDS
from crawler.products.reader.books import read_book
from crawler.products.reader.listing import listed_items
from crawler.products.reader.reader import Product, read_product
from crawler.products.record import build_record
from crawler.text.codes import code_key
from crawler.text.money import with_decimal_money
from crawler.text.packs import is_second_hand

_FIELDS = {"product": PRODUCT_FIELDS, "book": BOOK_COLUMNS}
_BUYABLE = ("price", "availability")


def read_record(page: Page, kind: str = "product", code: str | None = None) -> dict[str, Any]:
    """Return the fields of a "product" or a "book", and each one's `confidence`.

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
    plain = [(product.fields["price"], None)]
    if [(offer.price, offer.shipping) for offer in product.offers] not in ([], plain):
        fields["offers"] = [with_decimal_money(offer._asdict()) for offer in product.offers]
    return {**fields, "confidence": confidence}


def _confidence(product: Product, name: str) -> float:
    source = name if name in product.confidence else FIELD_SPECS[name].derived_from
    return product.confidence.get(source or name, 1.0)


def read_listing(page: Page) -> list[dict[str, Any]]:
    """Return the `url`, `title`, `price` and `currency` of each item in the page's main list."""
    return [with_decimal_money(item._asdict()) for item in listed_items(page)]


def unread_record(kind: str, error: str) -> dict[str, Any]:
    """Return a record in the same shape, for a page that could not be read."""
    fields = _FIELDS[kind]
    return {**dict.fromkeys(fields), "confidence": dict.fromkeys(fields, 0.0), "error": error}


def is_product_page(page: Page, *, is_expected: bool = False) -> bool:
    """Return whether the page is one product's. It `is_expected` to be if a source says so."""
    if is_expected:
        if is_notice(page):
            return False
    elif kind_of(page) not in (PageKind.DETAIL, PageKind.OTHER):
        return False
    product = read_book(page)
    if not (product.is_product and product.fields["title"]):
        return False
    # A page about delivery has a heading and an amount too, so two signs are needed.
    signs = is_expected + sum(bool(product.fields[name]) for name in _BUYABLE)
    signs += is_second_hand(product.fields["condition"]) and bool(product.offers)
    return bool(product.keys) or signs >= 2 or (signs == 1 and kind_of(page) is PageKind.DETAIL)


def variant_keys(page: Page) -> list[str]:
    """Return the key of each variant that has a code of its own."""
    variants = read_book(page).variants
    uses = Counter(key for variant in variants for key in variant.keys)
    keys = (
        [code_key(code) for name in CODE_FIELDS if (code := getattr(one, name))] for one in variants
    )
    return list(filter(None, (next((key for key in own if uses[key] == 1), "") for own in keys)))
