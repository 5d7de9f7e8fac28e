"""Whether a catalogue that was read may have left products out, so that a miss is no proof."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence, Set
from itertools import chain

from crawler.documents.urls import is_home_page, product_identity
from crawler.lookup.crawl.lookup_shop import LookupShop
from crawler.lookup.key_lookup import LookupFailure
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book
from crawler.products.record import keys_of
from crawler.store.held_pages import ItemPage
from crawler.wording import counted


def why_unread(shop: LookupShop, *, has_descriptions: bool) -> LookupFailure | None:
    """Return why some of the listed products were not read, if that is so."""
    if shop.state.is_over_budget:
        advice = "raise CATALOGUE_LOOKUP_PAGES, or run again to read more"
        pages = counted(shop.page_limit, "page")
        return LookupFailure(
            Outcome.FAILED, f"it is not on the catalogue's first {pages}: {advice}"
        )
    if shop.state.is_complete or has_descriptions:
        for failure in shop.queue.failures(1):
            why = f"{failure.url} could not be read ({failure.detail})"
            return LookupFailure(
                Outcome(failure.outcome), f"the catalogue was not fully read: {why}"
            )
    return None


async def why_incomplete(
    shop: LookupShop, codes_seen: Set[str], searched: Sequence[ItemPage]
) -> LookupFailure | None:
    """Return why the shop may have unlisted products. `searched` is what its search has found."""
    if not shop.state.is_complete:
        gap = shop.state.why_incomplete
    elif url := await _unlisted_product(shop, codes_seen, searched):
        gap = f"{url} may be for sale, but no list shows it"
    else:
        return None
    detail = f"it was not found, but the catalogue is not known to be complete: {gap}"
    return LookupFailure(Outcome.FAILED, detail)


async def _unlisted_product(
    shop: LookupShop, codes_seen: Set[str], searched: Sequence[ItemPage]
) -> str | None:
    """Return a product that the catalogue lacks, though this run or an earlier one found it."""

    def is_listed(url: str, keys: Iterable[str]) -> bool:
        return not codes_seen.isdisjoint(keys) or bool(shop.queue.listed([product_identity(url)]))

    async def may_be_sold(url: str) -> bool:
        try:
            page = (await shop.loader.load(url)).page
        except FetchError as error:
            return not error.is_gone
        is_product = is_product_page(page, is_expected=not is_home_page(page.url))
        return is_product and not is_listed(page.url, read_book(page).keys)

    writer = shop.writer
    for page, *_ in chain(searched, writer.held):
        if not is_listed(page.url, read_book(page).keys):
            return page.url
    stored = writer.listings.unseen_since(math.inf, shop.url, anywhere=True)
    for listing in writer.listings.each(row.id for row in stored if row.id not in writer.missing):
        if not is_listed(listing.url, keys_of(listing.data)) and (
            listing.fetched_at >= shop.fresh_since or await may_be_sold(listing.url)
        ):
            return str(listing.url)
    return None
