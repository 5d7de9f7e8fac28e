"""One address's part of a catalogue crawl: list its products, and give each to the writer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from crawler.catalogue.api import Listed
from crawler.catalogue.crawl.inventory import Inventory
from crawler.catalogue.crawl.json_rows import JsonRows
from crawler.catalogue.crawl.shop import UNSURE, BudgetSpentError, Opened, Shop, product_address
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.samples import ProductSamples
from crawler.documents.page import Page
from crawler.documents.urls import is_home_page, product_identity, shop_of
from crawler.engine.concurrency import for_each, portions
from crawler.engine.record_writer import ItemRows, RecordWriter
from crawler.engine.revisits import Revisitor
from crawler.extraction.subject import Task
from crawler.extraction.teacher import Values
from crawler.navigation.page_types.items import declares_item
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import Outcome
from crawler.products.fields import CODE_FIELDS
from crawler.products.identity import ReadFrom
from crawler.products.read import is_product_page
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from crawler.store.work import WorkItem

_ROWS_PER_READ = 200


@dataclass(frozen=True, kw_only=True)
class CatalogueSpec:
    """What a catalogue crawl was asked to do, checked once."""

    urls: Sequence[str]
    sources: Sequence[str]
    details: bool = True
    budget: int | None = None
    samples: ProductSamples = field(default_factory=lambda: ProductSamples([]))
    render: str = "auto"
    relearn: bool = False

    def identity(self) -> Iterator[str]:
        """What makes this job another than the last. Stored runs are found by these texts."""
        yield from self.urls
        yield from map(repr, (self.details, self.budget, self.samples.digest, self.render))


class SiteCatalogue:
    """Owns the order of things for one shop or category."""

    def __init__(self, spec: CatalogueSpec, url: str, writer: RecordWriter) -> None:
        self._spec = spec
        self._writer = writer
        self._samples = spec.samples
        self.shop = Shop(writer, url, budget=spec.budget)
        trusts_json = not (spec.samples or writer.wrappers.pinned)
        self._inventory = Inventory(
            self.shop, spec.sources, details=spec.details, trusts_json=trusts_json
        )
        writer.awaited_samples = len(spec.samples)
        writer.wrappers.start_learning_if_outdated(0, relearn=spec.relearn)
        counts = self.shop.queue.counts(AddressKind.PRODUCT)
        self.settled = counts.total() - counts[Outcome.PENDING] - counts[Outcome.SUGGESTED]
        self.is_interrupted = False

    async def run(self) -> None:
        state = self.shop.state
        state.failure = ""
        try:
            await self._read_all()
            await self._release_held(loads_pages=not state.is_over_budget)
            if state.is_complete and not self.shop.queue.failures(1):
                await self._revisit_unlisted()
        except (FetchError, SiteGivenUpError) as error:
            state.failure = error.detail
            self.is_interrupted = self.settled > 0
            await self._release_held(loads_pages=False)
        self.shop.save()

    async def _read_all(self) -> None:
        shop = self.shop
        try:
            await self._hold_samples()
            await self._visit_pending()
            while (opened := await self._inventory.advance()) is not None:
                for one in opened:
                    await self._visit(one.address, one)
                await self._visit_pending()
        except BudgetSpentError:
            for address in chain.from_iterable(shop.queue.portions(AddressKind.PRODUCT)):
                if "records" in address.data:
                    await self._visit(address)
            shop.state.is_complete = False
            shop.state.last_gap = f"the crawl stopped at -a max_pages={shop.budget}"

    async def _hold_samples(self) -> None:
        """Fetch the pages that the samples name. They only teach, unless a source lists them."""
        shop, writer = self.shop, self._writer
        if writer.held or not writer.wrappers.is_learning:
            return
        urls = [url for url in self._samples.urls if shop_of(url) == shop_of(shop.url)]
        for url in urls[: shop.run.crawler.settings.getint("LEARNING_PAGES")]:
            with suppress(FetchError):
                address, page, info, *_ = await shop.open(product_address(Listed(url)))
                task = self._task(address, self._samples.facts_of(url, page))
                writer.hold(ItemPage(page, replace(task, asked=False), info))

    async def _visit_pending(self) -> None:
        async def visit(address: WorkItem) -> None:
            with suppress(BudgetSpentError):  # The pages that are on their way still count.
                await self._visit(address)

        shop, writer = self.shop, self._writer
        while pending := shop.queue.first(AddressKind.PRODUCT, _ROWS_PER_READ):
            if not writer.held:
                pages = sum("records" not in address.data for address in pending)
                writer.wrappers.start_learning_if_outdated(pages)
            await for_each(pending, visit, shop.at_once)
            if shop.state.is_over_budget:
                raise BudgetSpentError

    async def _visit(self, address: WorkItem, opened: Opened | None = None) -> None:
        shop = self.shop
        with shop.run.failing_alone(partial(shop.queue.settle, address.key)):
            try:
                product = address if opened else await shop.with_own_json(address, barcodes=False)
                await self._submit(product, opened)
            except FetchError as error:
                shop.settle_failure(address, error)
        self.settled += 1
        if self._writer.is_check_due:
            self._tell_of_missing_samples()
            await self._writer.check_if_due()

    async def _submit(self, address: WorkItem, opened: Opened | None) -> None:
        writer, data = self._writer, address.data
        if "records" in data:
            fetch, source = FetchInfo(data["at"], 0), ReadFrom(data["source"])
            task = self._task(address, {})
            await writer.submit(ItemRows(address.url, data["records"], task, fetch, source))
            return
        _, page, info, *_ = opened or await self.shop.open(address)
        if not self._is_product(page, is_expected=data != UNSURE):
            self.shop.pass_over(address, page)
            return
        facts = self._samples.facts_of(address.url, page) if writer.wrappers.is_learning else {}
        await writer.submit(ItemPage(page, self._task(address, facts), info))

    def _task(self, address: WorkItem, facts: Values) -> Task:
        return Task("", self.shop.url, facts, queue=self.shop.url, work=address.key)

    def _is_product(self, page: Page, *, is_expected: bool) -> bool:
        """The reader is slow, so it is spared a page that declares a product and reads as one."""
        wrappers = self._writer.wrappers
        readings = wrappers.read(page)
        is_read = any(readings[name].value for name in (*CODE_FIELDS, "price") if name in readings)
        if is_read and declares_item(page):
            return True
        if is_read and not is_expected and wrappers.wrapper:
            is_expected = wrappers.wrapper.fits(page) and kind_of(page) is not PageKind.RESULTS
        return is_product_page(page, is_expected=is_expected and not is_home_page(page.url))

    async def _release_held(self, *, loads_pages: bool) -> None:
        if self._writer.held:
            self._tell_of_missing_samples()
            await self._writer.check(loads_pages=loads_pages)

    def _tell_of_missing_samples(self) -> None:
        writer = self._writer
        if writer.wrappers.is_learning and writer.awaited_samples and not writer.with_samples:
            writer.awaited_samples = 0
            self.shop.tell("none of the samples was found, so its pages teach the rules alone")

    async def _revisit_unlisted(self) -> None:
        """Ask for each stored listing that the whole catalogue has lacked. Most will be gone."""
        shop, listings = self.shop, self._writer.listings
        since = shop.run.started_at
        unseen = listings.unseen_since(since, shop.url, anywhere=shop.state.is_whole_shop)
        unlisted: dict[str, str] = {}
        for portion in portions(unseen, _ROWS_PER_READ):
            listed = shop.queue.listed([product_identity(one.url) for one in portion])
            unlisted |= {
                one.id: one.url for one in portion if product_identity(one.url) not in listed
            }
        # A listed product may have lost a variant, which only its page or its JSON shows.
        ids = {listing.id for listing in unseen} if self._spec.details else unlisted.keys()
        revisitor = Revisitor(self._writer, JsonRows(self._writer))
        await revisitor.visit_all(ids)
        await revisitor.settle_missing(lacked=ids)
        if shop.state.is_whole_shop:
            self._withdraw_claim_if_on_sale(unlisted)

    def _withdraw_claim_if_on_sale(self, unlisted: Iterable[str]) -> None:
        """A catalogue that lacks a listing whose page still answers is not complete."""
        shop, since = self.shop, self.shop.run.started_at
        for portion in portions(unlisted, _ROWS_PER_READ):
            for listing in self._writer.listings.with_ids(portion).values():
                is_listed = shop.queue.listed([product_identity(listing.url)])  # It may have moved.
                if listing.fetched_at >= since and not (listing.gone or is_listed):
                    shop.state.is_complete = False
                    shop.state.last_gap = f"{listing.url} is on sale, and in no list that was read"
                    return
