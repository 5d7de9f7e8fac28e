"""Finds a shop's products, by the cheapest source that lists them all."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Protocol

from scrapy.settings import BaseSettings

from crawler.catalogue.addresses import markets_of
from crawler.catalogue.crawl.json_source import JsonSource, NumberedSource
from crawler.catalogue.crawl.list_source import ListSource
from crawler.catalogue.crawl.shop import Opened, Shop, product_address
from crawler.catalogue.crawl.sitemap_source import SitemapSource
from crawler.catalogue.lists import read_list_page
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.state import NUMBERS, SourceName
from crawler.documents.urls import is_home_page, market_of, product_identity
from crawler.errors import InputError
from crawler.navigation.results.record_list import record_links
from crawler.navigation.results.record_rows import record_rows
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.read import is_product_page

_SHOP_ORDER = (SourceName.JSON, SourceName.SITEMAP, SourceName.LISTS, NUMBERS)
# A sitemap does not say which products are in a category, so each of them must be opened.
_CATEGORY_ORDER = (SourceName.JSON, SourceName.LISTS, SourceName.SITEMAP)
# Nor does it have their titles.
_TITLES_ORDER = (*_CATEGORY_ORDER, NUMBERS)
_SUGGESTIONS_TO_OPEN = 3


def source_names(settings: BaseSettings) -> list[str]:
    names = [name.strip().lower() for name in settings.getlist("CATALOGUE_SOURCES")]
    if not set(names) <= set(SourceName):
        raise InputError(
            f"CATALOGUE_SOURCES may name {', '.join(SourceName)}, not {', '.join(names)}."
        )
    return names


class CatalogueSource(Protocol):
    """Lists products in the shop's queue. A step returns the product pages that it has opened."""

    async def begin(self, start: Opened) -> Sequence[Opened]: ...

    async def advance(self) -> Sequence[Opened] | None:
        """Take one step, or return None if there is none left."""

    def has_listed_all(self) -> bool:
        """Return whether it has listed every product, apart from any gap that it noted."""


class Inventory:
    """Reads a shop's sources in turn, until one has listed every product. Owns their order."""

    def __init__(
        self,
        shop: Shop,
        names: Collection[str],
        *,
        details: bool = True,
        trusts_json: bool = True,
        wants_titles: bool = False,
    ) -> None:
        self._shop_order = _TITLES_ORDER if wants_titles else _SHOP_ORDER
        self._shop = shop
        self._start: Opened | None = None
        self._sources: dict[str, CatalogueSource] = {}
        json = None
        if details and SourceName.JSON in names:
            json = JsonSource(shop, trusts_values=trusts_json)
            self._sources |= {SourceName.JSON: json, NUMBERS: NumberedSource(shop)}
        if details and SourceName.SITEMAP in names:
            self._sources[SourceName.SITEMAP] = SitemapSource(shop)
        if SourceName.LISTS in names:
            self._sources[SourceName.LISTS] = ListSource(shop, json, details=details)
        shop.state.sources = [name for name in shop.state.sources if name in self._sources]

    async def advance(self) -> Sequence[Opened] | None:
        """Take a step and return the product pages that it opened, or None if there is none left.

        Those pages are still pending in the queue.
        """
        state = self._shop.state
        if state.start_url and not state.sources:
            return None
        opened = await (self._step() if state.start_url else self._open_the_shop())
        if not state.sources:
            self._shop.queue.move([Outcome.SUGGESTED], Outcome.PENDING)
        self._shop.save()
        return opened

    def shows_records(self) -> bool:
        """Return whether the start page has a list or a table, of whatever things."""
        page = self._start and self._start.page
        return bool(page and record_rows(page, record_links(page)))

    async def _open_the_shop(self) -> Sequence[Opened]:
        shop, state = self._shop, self._shop.state
        start = await self._start_page()
        state.is_whole_shop = is_home_page(shop.url)
        if not state.is_whole_shop and is_home_page(start.page.url):
            raise FetchError(Outcome.FAILED, f"{shop.url} leads to the front page")
        if not market_of(start.page.url).startswith(market_of(shop.url)):
            raise FetchError(
                Outcome.FAILED, f"{shop.url} leads to another market: {start.page.url}"
            )
        state.start_url, state.markets = start.page.url, markets_of(shop.url, start.page)
        if not state.is_whole_shop and is_product_page(start.page):
            shop.list_products([start.address], "that product's page")
            state.is_complete = True
            return [start]
        order = self._shop_order if state.is_whole_shop else _CATEGORY_ORDER
        state.sources = [str(name) for name in order if name in self._sources]
        found = read_list_page(start.page, shop.extent, is_start=True)
        shop.note_size(found.total, is_of_products=found.is_priced)
        if found.is_priced and state.sources[:1] != [SourceName.LISTS]:
            shop.suggest(product_address(item.url) for item in found.items)
        return ()

    async def _start_page(self) -> Opened:
        if self._start is None:
            self._start = await self._shop.open(product_address(self._shop.url))
            if self._start.was_drawn:
                self._shop.loader.use_browser()
        return self._start

    async def _step(self) -> Sequence[Opened]:
        state = self._shop.state
        source = self._sources[state.sources[0]]
        if not state.has_begun:
            opened = await source.begin(await self._start_page())
            state.has_begun = True
            return opened
        if (found := await source.advance()) is not None:
            return found
        if source.has_listed_all() and not state.gap and state.products:
            await self._look_for_gaps()
            state.is_complete = not state.gap
        state.sources = [] if state.is_complete else state.sources[1:]
        state.has_begun = False
        state.last_gap, state.gap = state.gap or state.last_gap, ""
        return ()

    async def _look_for_gaps(self) -> None:
        """Note a gap if the shop has counted more products, or shown one that is not listed."""
        shop, state = self._shop, self._shop.state
        if state.products < state.stated_products:
            stated = f"{state.stated_products:,} products that the shop states"
            shop.note_gap(f"only {state.products:,} of the {stated} were listed")
            return
        for address in shop.queue.first(
            AddressKind.PRODUCT, _SUGGESTIONS_TO_OPEN, Outcome.SUGGESTED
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
            shop.queue.settle(address.key, Outcome.NOT_FOUND)
