"""Tells a product's page from a shop's other pages, and names the variants on it."""

from __future__ import annotations

from collections import Counter

from crawler.documents.page import Page
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.products.fields import CODE_FIELDS
from crawler.products.reader.books import read_book
from crawler.text.product_keys import code_key

_BUYABLE = ("price", "availability")


def is_product_page(page: Page, *, is_expected: bool = False) -> bool:
    """Return whether the page is one product's. It `is_expected` to be if a source says so."""
    kind = kind_of(page)
    if kind not in (PageKind.DETAIL, PageKind.OTHER, PageKind.RESULTS):
        return False
    if kind is PageKind.RESULTS and not is_expected:
        return False
    product = read_book(page)
    if not (product.is_product and product.fields["title"]):
        return False
    if product.keys or (kind is PageKind.DETAIL and is_expected):
        return True
    # A page about delivery has a heading and an amount too.
    offered = [name for name in _BUYABLE if product.fields[name]]
    return len(offered) >= (1 if is_expected or kind is PageKind.DETAIL else 2)


def variant_keys(page: Page) -> list[str]:
    """Return the key of each variant that has a code of its own."""
    variants = read_book(page).variants
    uses = Counter(key for variant in variants for key in variant.keys)
    keys = (
        [code_key(code) for name in CODE_FIELDS if (code := getattr(one, name))] for one in variants
    )
    return list(filter(None, (next((key for key in own if uses[key] == 1), "") for own in keys)))
