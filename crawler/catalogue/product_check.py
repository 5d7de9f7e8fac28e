"""Tells a product's page from a shop's other pages, with as few readings as is safe."""

from __future__ import annotations

from collections.abc import Hashable

from crawler.documents.page import Page
from crawler.documents.urls import is_home_page
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper
from crawler.navigation.page_types.kinds import is_notice
from crawler.products.audit import layout_signature
from crawler.products.fields import clean
from crawler.products.offer_source import BLANK
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book

# With these a page may offer a choice that only the reader sees.
_CONTROLS = ("<select", '"radio"')
_MOST_LAYOUTS = 1000


class ProductCheck:
    """Remembers the layouts on which the reader and the wrapper found the same single offer."""

    def __init__(self) -> None:
        self._is_plain: dict[Hashable, bool] = {}

    def passes(
        self, page: Page, wrapper: Wrapper | None, readings: Readings, *, is_expected: bool
    ) -> bool:
        """Return what `is_product_page` does, but skip layouts that already passed."""
        layout = _layout_of(page, wrapper, readings)
        # A layout that passed when no product was expected also passes when one is.
        if layout and any(self._is_plain.get((layout, one)) for one in {False, is_expected}):
            return not is_notice(page)
        is_product = is_product_page(page, is_expected=is_expected)
        if layout and len(self._is_plain) < _MOST_LAYOUTS:
            self._is_plain.setdefault((layout, is_expected), is_product and _agrees(page, readings))
        return is_product


def _layout_of(page: Page, wrapper: Wrapper | None, readings: Readings) -> Hashable:
    """Return the layout of a page on which the wrapper reads an offer, or else None."""
    has_offer = all(readings.get(name, BLANK).value for name in ("title", "price"))
    if not (wrapper and has_offer and wrapper.fits(page)) or is_home_page(page.url):
        return None
    return layout_signature(page, readings), *map(page.html.count, _CONTROLS)


def _agrees(page: Page, readings: Readings) -> bool:
    product = read_book(page)
    price, listed = (
        clean(name, readings.get(name, BLANK).value or "") for name in ("price", "list_price")
    )
    is_one_offer = not (product.variants or product.offers[1:])
    own = product.fields
    return is_one_offer and own["price"] == price and own["list_price"] in (None, listed)
