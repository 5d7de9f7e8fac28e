"""Whether a catalogue that was read may have left products out, so that a miss is no proof."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence, Set
from itertools import chain
from typing import NamedTuple

from crawler.catalogue.crawl.shop import Shop
from crawler.documents.urls import is_home_page, product_identity
from crawler.engine.concurrency import portions
from crawler.lookup.key_lookup import LookupFailure
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book
from crawler.products.record import keys_of
from crawler.store.held_pages import ItemPage

_ROWS_PER_READ = 500


class CatalogueGaps(NamedTuple):
    """Compares a catalogue with the products that this run or an earlier one has found."""

    shop: Shop
    codes_seen: Set[str]
    searched: Sequence[ItemPage]  # what the search has found
    fresh_since: float  # A listing that was read since then is known to be on sale.

    async def first(self) -> LookupFailure | None:
        """Return why the shop may have products that its catalogue does not show."""
        state = self.shop.state
        gap = "" if state.is_complete else state.last_gap or "no source was read to its end"
        if gap := gap or await self._unlisted_product():
            detail = f"it was not found, but the catalogue is not known to be complete: {gap}"
            return LookupFailure(Outcome.FAILED, detail)
        return None

    async def _unlisted_product(self) -> str:
        """Name a product that the catalogue lacks, though this run or an earlier one found it."""
        writer = self.shop.writer
        for page, *_ in chain(self.searched, writer.held):
            if not self._lists(page.url, read_book(page).keys):
                return f"{page.url} is on sale, and in no list that was read"
        stored = writer.listings.unseen_since(math.inf, self.shop.url, anywhere=True)
        for ids in portions(
            (row.id for row in stored if row.id not in writer.missing), _ROWS_PER_READ
        ):
            for listing in writer.listings.with_ids(ids).values():
                if not self._lists(listing.url, keys_of(listing.data)) and (
                    listing.fetched_at >= self.fresh_since or await self._may_be_sold(listing.url)
                ):
                    return f"{listing.url} was on sale, and is in no list that was read"
        return ""

    async def _may_be_sold(self, url: str) -> bool:
        """Return False if a stored product's page is gone, or leads to a listed product."""
        try:
            page = (await self.shop.loader.load(url)).page
        except FetchError as error:
            return not error.is_gone
        is_product = is_product_page(page, is_expected=not is_home_page(page.url))
        return is_product and not self._lists(page.url, read_book(page).keys)

    def _lists(self, url: str, keys: Iterable[str]) -> bool:
        has_code = not self.codes_seen.isdisjoint(keys)
        return has_code or bool(self.shop.queue.listed([product_identity(url)]))
