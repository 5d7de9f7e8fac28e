"""Tells whether an address lists products or other records, for a watch that is not told."""

from __future__ import annotations

from contextlib import suppress

from crawler.catalogue.lists import ListPage, items_on
from crawler.documents.page import Page
from crawler.documents.urls import is_home_page, site_of
from crawler.engine.page_loader import PageLoader
from crawler.navigation.pagination import next_link
from crawler.navigation.results.record_list import is_about_one_item, record_links
from crawler.navigation.results.record_rows import record_rows
from crawler.network.errors import FetchError
from crawler.products.read import is_product_page
from crawler.text.phrases import Phrases

_PAY = Phrases("catalogue", "pay")
_PAGES_TO_OPEN = 3


async def lists_other_pages(loader: PageLoader, start: Page) -> bool:
    """Return whether the page's list leads to pages that are neither products nor categories.

    A shop's front page may list its news, so there only a list with a next page counts.
    """
    if (is_home_page(start.url) and not next_link(start)) or is_about_one_item(start):
        return False
    urls = [link.url for link in record_links(start) if site_of(link.url) == site_of(start.url)]
    is_priced, pages = _has_priced_cards(start), []
    for url in urls[:: max(1, len(urls) // _PAGES_TO_OPEN)][:_PAGES_TO_OPEN]:
        with suppress(FetchError):
            pages.append((await loader.load(url)).page)
    return bool(pages) and not any(_is_of_a_shop(page, is_priced) for page in pages)


def details_for(start: Page) -> bool | None:
    """Return whether the page's records have pages of their own, or None if it shows no records."""
    if _has_priced_cards(start) or is_about_one_item(start):
        return None
    if record_links(start):
        return True
    return False if record_rows(start, []) else None


def _is_of_a_shop(page: Page, is_priced: bool) -> bool:
    """Return whether the page sells products. A job has an amount too, but no basket."""
    if "JobPosting" in page.html or (_PAY.search(page.text) and "cart" not in page.html.lower()):
        return False
    return is_product_page(page, is_expected=is_priced) or _has_priced_cards(page)


def _has_priced_cards(page: Page) -> bool:
    return ListPage(items_on(page)).is_priced
