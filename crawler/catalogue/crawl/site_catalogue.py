"""The crawl of a shop or a category, whose items are products."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from crawler.catalogue.crawl.inventory import Inventory
from crawler.catalogue.crawl.json_rows import JsonRows
from crawler.catalogue.crawl.shop import UNSURE, Opened
from crawler.catalogue.crawl.site_crawl import CrawlSpec, SiteCrawl
from crawler.catalogue.samples import ProductSamples
from crawler.documents.page import Page
from crawler.documents.urls import is_home_page, product_identity, shop_of
from crawler.engine.record_writer import ItemRows, RecordWriter
from crawler.engine.revisits import Revisitor
from crawler.extraction.teacher import Values
from crawler.io.outputs.terminal import command_hint
from crawler.navigation.page_types.items import declares_item
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.products.fields import CODE_FIELDS
from crawler.products.identity import ReadFrom
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from crawler.store.work import WorkItem
from crawler.wording import counted


@dataclass(frozen=True, kw_only=True)
class CatalogueSpec(CrawlSpec):
    sources: Sequence[str]
    samples: ProductSamples = field(default_factory=lambda: ProductSamples([]))


class SiteCatalogue(SiteCrawl):
    """Lists products by the cheapest source, and knows a product's page from others."""

    def __init__(self, spec: CatalogueSpec, url: str, writer: RecordWriter) -> None:
        super().__init__(spec, url, writer)
        self._details, self._samples = spec.details, spec.samples
        trusts_json = not (spec.samples or writer.wrappers.pinned)
        self._inventory = Inventory(
            self.shop, spec.sources, details=spec.details, trusts_json=trusts_json
        )
        self._advance = self._inventory.advance
        writer.awaited_samples = len(spec.samples)

    @property
    def extent_name(self) -> str:
        return "catalogue" if self.shop.state.is_whole_shop else "category"

    def why_nothing(self) -> str:
        state = self.shop.state
        if state.failure:
            return f"no products could be read ({state.failure})"
        if state.is_over_budget:
            return f"no products were found: {state.last_gap}"
        advice = []
        if not self.shop.loader.uses_browser:
            advice.append("if a script draws them, try -a render=always")
        if self._inventory.shows_records():
            advice.append(f"for jobs or other records, use {command_hint('crawl collect')}")
        nothing = f"no products were found on {counted(state.pages_fetched, 'page')}"
        return "; ".join([nothing, *advice])

    def _sample_urls(self) -> Sequence[str]:
        return [url for url in self._samples.urls if shop_of(url) == shop_of(self.shop.url)]

    def _facts_of(self, address: WorkItem, page: Page) -> Values:
        return self._samples.facts_of(address.url, page)

    def _before_learning(self) -> None:
        if self.writer.awaited_samples and not self.writer.with_samples:
            self.writer.awaited_samples = 0
            self.shop.tell("none of the samples was found, so the fields are learned without them")

    async def _submit(self, address: WorkItem, opened: Opened | None) -> None:
        if opened is None:
            address = await self.shop.with_own_json(address, barcodes=False)
        writer, data = self.writer, address.data
        if "records" in data:
            fetch, source = FetchInfo(data["at"], 0), ReadFrom(data["source"])
            task = self._task(address, {})
            await writer.submit(ItemRows(address.url, data["records"], task, fetch, source))
            return
        _, page, info, *_ = opened or await self._open(address)
        if not self._is_product(page, is_expected=data != UNSURE):
            self.shop.skip(address, page)
            return
        facts = self._facts_of(address, page) if writer.wrappers.is_learning else {}
        await writer.submit(ItemPage(page, self._task(address, facts), info))

    def _is_product(self, page: Page, *, is_expected: bool) -> bool:
        """Skip the slow reader if the page declares a product, and the wrapper reads one."""
        wrappers = self.writer.wrappers
        readings = wrappers.read(page)
        is_read = any(readings[name].value for name in (*CODE_FIELDS, "price") if name in readings)
        if is_read and declares_item(page):
            return True
        if is_read and not is_expected and wrappers.wrapper:
            is_expected = wrappers.wrapper.fits(page) and kind_of(page) is not PageKind.RESULTS
        is_expected = is_expected and not is_home_page(page.url)
        return self.shop.is_product_page(page, is_expected=is_expected)

    async def _revisit_unlisted(self) -> None:
        """Ask for each stored listing that the whole catalogue has lacked. Most will be gone."""
        shop = self.shop
        if not shop.state.is_complete or shop.queue.failures(1):
            return
        unseen, unlisted = self._unseen()
        # A listed product may have lost a variant, which only its page or its JSON shows.
        ids = {listing.id for listing in unseen} if self._details else unlisted.keys()
        revisitor = Revisitor(self.writer, JsonRows(self.writer))
        await revisitor.visit_all(ids)
        await revisitor.settle_missing(lacked=ids)
        if shop.state.is_whole_shop:
            self._check_none_is_on_sale(unlisted)

    def _check_none_is_on_sale(self, unlisted: Iterable[str]) -> None:
        """Mark the catalogue as incomplete if a product that it lacks is still for sale."""
        shop, since = self.shop, self.shop.run.started_at
        for listing in self.writer.listings.each(unlisted):
            is_listed = shop.queue.listed([product_identity(listing.url)])  # It may have moved.
            if listing.fetched_at >= since and not (listing.gone or is_listed):
                shop.state.is_complete = False
                shop.state.last_gap = f"{listing.url} is for sale, but no list shows it"
                return
