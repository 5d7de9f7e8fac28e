"""Finds a shop's products, by the cheapest source that lists them all."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Protocol

from crawler.catalogue.api import Listed
from crawler.catalogue.crawl.json_source import JsonSource
from crawler.catalogue.crawl.list_source import ListSource
from crawler.catalogue.crawl.numbered_source import NumberedSource
from crawler.catalogue.crawl.shop import Opened, Shop, product_address
from crawler.catalogue.crawl.sitemap_source import SitemapSource
from crawler.catalogue.crawl.survey import SourceName
from crawler.catalogue.lists import read_list_page
from crawler.catalogue.product_pages import is_product_page
from crawler.catalogue.queries import AddressKind, AddressState
from crawler.documents.urls import is_home_page, product_identity
from crawler.navigation.page_types.blocking_pages import is_login_wall
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome

_NUMBERS = "numbers"
_SUGGESTIONS_TO_OPEN = 3


class CatalogueSource(Protocol):
    """Lists products in the shop's queue. A step returns the product pages that it has opened."""

    async def begin(self, start: Opened) -> Sequence[Opened]: ...

    async def advance(self) -> Sequence[Opened] | None:
        """Take one step, or return None if there is none left."""

    def has_listed_all(self) -> bool:
        """Whether what it has listed would be everything, but for any gap that it noted."""


class Inventory:
    """Reads a shop's sources in turn, until one has listed every product. Owns their order."""

    def __init__(
        self, shop: Shop, names: Collection[str], *, details: bool = True, trusts_json: bool = True
    ) -> None:
        self._shop = shop
        self._start: Opened | None = None
        json = (
            JsonSource(shop, trusts_values=trusts_json)
            if details and SourceName.JSON in names
            else None
        )
        sources: dict[str, CatalogueSource | None] = {
            SourceName.JSON: json,
            SourceName.SITEMAP: SitemapSource(shop)
            if details and SourceName.SITEMAP in names
            else None,
            SourceName.LISTS: ListSource(shop, json, details=details)
            if SourceName.LISTS in names
            else None,
            _NUMBERS: NumberedSource(shop) if json else None,
        }
        self._sources = {str(name): source for name, source in sources.items() if source}
        shop.survey.sources = [name for name in shop.survey.sources if name in self._sources]

    async def advance(self) -> Sequence[Opened] | None:
        """Take a step and return the product pages that it opened, or None if there is none left.

        Those pages are still pending in the queue.
        """
        survey = self._shop.survey
        if survey.start_url and not survey.sources:
            return None
        opened = await (self._step() if survey.start_url else self._open_the_shop())
        if not survey.sources:
            self._shop.queue.accept_suggestions()
        self._shop.save()
        return opened

    async def _open_the_shop(self) -> Sequence[Opened]:
        shop, survey = self._shop, self._shop.survey
        start = await self._start_page()
        if is_login_wall(start.page):
            raise FetchError(
                Outcome.BLOCKED, "the site asks for a login; see the setting COOKIES_FILE"
            )
        survey.start_url = start.page.url
        survey.is_whole_shop = is_home_page(shop.url)
        if not survey.is_whole_shop and is_home_page(start.page.url):
            survey.start_url = ""
            raise FetchError(Outcome.FAILED, f"{shop.url} leads to the front page")
        if not survey.is_whole_shop and is_product_page(start.page):
            shop.list_products([start.address], "that product's page")
            survey.is_complete = True
            return [start]
        survey.sources = list(self._sources)
        found = read_list_page(start.page, shop.extent, is_start=True)
        if found.is_priced and survey.sources[:1] != [SourceName.LISTS]:
            shop.suggest(product_address(Listed(item.url)) for item in found.items)
        return ()

    async def _start_page(self) -> Opened:
        if self._start is None:
            self._start = await self._shop.open(product_address(Listed(self._shop.url)))
            self._shop.survey.renders |= self._start.was_drawn
        return self._start

    async def _step(self) -> Sequence[Opened]:
        survey = self._shop.survey
        source = self._sources[survey.sources[0]]
        if not survey.has_begun:
            survey.notes = {}
            opened = await source.begin(await self._start_page())
            survey.has_begun = True
            return opened
        if (found := await source.advance()) is not None:
            return found
        if source.has_listed_all() and not survey.gap and survey.products:
            await self._check_suggestions()
            survey.is_complete = not survey.gap
        survey.sources = [] if survey.is_complete else survey.sources[1:]
        survey.has_begun = False
        survey.last_gap, survey.gap = survey.gap or survey.last_gap, ""
        return ()

    async def _check_suggestions(self) -> None:
        """Note a gap if a product that some page showed is not among those listed."""
        shop = self._shop
        for address in shop.queue.first(
            AddressKind.PRODUCT, _SUGGESTIONS_TO_OPEN, AddressState.SUGGESTED
        ):
            is_missed = "records" in address.data  # Without details, no product's page is opened.
            with suppress(FetchError):
                page = None if is_missed else (await shop.open(address)).page
                if page and is_product_page(page, is_expected=True):
                    names = [
                        product_identity(url) for url in (page.url, page.canonical_link) if url
                    ]
                    is_missed = not shop.queue.listed(names)
            if is_missed:
                shop.note_gap(f"{address.url} is in no list that was read")
                return
            shop.queue.settle(address, AddressState.PASSED)
