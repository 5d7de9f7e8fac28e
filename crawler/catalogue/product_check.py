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
_MOST_LOOKS = 1000


class ProductCheck:
    """Owns the layouts on which the reader has found one plain offer, as the wrapper read it."""

    def __init__(self) -> None:
        self._is_plain: dict[Hashable, bool] = {}

    def passes(
        self, page: Page, wrapper: Wrapper | None, readings: Readings, *, is_expected: bool
    ) -> bool:
        """Return what `is_product_page` does, but spare it a page in a layout that has passed."""
        look = _look_of(page, wrapper, readings)
        # What has passed with no source's word for it would pass with that, too.
        if look and any(self._is_plain.get((look, one)) for one in {False, is_expected}):
            return not is_notice(page)
        is_product = is_product_page(page, is_expected=is_expected)
        if look and len(self._is_plain) < _MOST_LOOKS:
            self._is_plain.setdefault((look, is_expected), is_product and _agrees(page, readings))
        return is_product


def _look_of(page: Page, wrapper: Wrapper | None, readings: Readings) -> Hashable:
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
