"""One address's part of a crawl: list its items, and give each to the writer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from crawler.catalogue.crawl.shop import BudgetSpentError, Opened, Shop, product_address
from crawler.catalogue.queries import AddressKind
from crawler.documents.page import Page
from crawler.documents.urls import product_identity
from crawler.engine.concurrency import for_each, portions
from crawler.engine.record_writer import RecordWriter
from crawler.extraction.subject import Task
from crawler.extraction.teacher import Values
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import Outcome
from crawler.store.database import AnyRow
from crawler.store.held_pages import ItemPage
from crawler.store.work import WorkItem

ROWS_PER_READ = 200


@dataclass(frozen=True, kw_only=True)
class CrawlSpec:
    """What a crawl was asked to do, checked once."""

    urls: Sequence[str]
    details: bool = True
    budget: int | None = None
    render: str = "auto"
    relearn: bool = False

    def identity(self, samples: str) -> Iterator[str]:
        """Yield the texts that tell this job from others. Stored runs are found by them."""
        yield from self.urls
        yield from map(repr, (self.details, self.budget, samples, self.render))


class SiteCrawl(ABC):
    """Lists one address's items and reads each. A subclass knows what kind they are."""

    # Queues more items, and returns those of their pages that it opened. None means the end.
    _advance: Callable[[], Awaitable[Sequence[Opened] | None]]

    def __init__(self, spec: CrawlSpec, url: str, writer: RecordWriter) -> None:
        self.writer = writer
        self.shop = Shop(writer, url, budget=spec.budget)
        writer.wrappers.start_learning_if_outdated(0, relearn=spec.relearn)
        counts = self.shop.queue.counts(AddressKind.PRODUCT)
        self.settled = counts.total() - counts[Outcome.PENDING] - counts[Outcome.SUGGESTED]
        self.is_interrupted = False
        self._learns_from_more_pages = True
        self._sample_pages: dict[str, Opened] = {}  # by key, until a list names them

    @property
    @abstractmethod
    def extent_name(self) -> str:
        """What the summary calls all that the address lists."""

    @abstractmethod
    def why_nothing(self) -> str:
        """Return why the crawl gave no record."""

    @property
    def has_failed(self) -> bool:
        """Whether the address could not be read, or gave no record."""
        found = self.shop.queue.counts(AddressKind.PRODUCT)[Outcome.FOUND]
        return bool(self.shop.state.failure) or not found

    @property
    def expected(self) -> int:
        """How many items there are, as far as that is known."""
        return self.shop.state.products

    @property
    def left_out(self) -> int:
        """How many listed items gave no record, apart from those whose pages failed."""
        return 0

    def remarks(self) -> Iterator[str]:
        """Yield what the summary has to say beside the records and the failures."""
        yield from ()

    def news(self) -> str:
        """Return what is different since the last crawl, or ""."""
        new, gone, _ = self.writer.listings.count_news(self.shop.run.started_at)
        return f"{new:,} new and {gone:,} gone" if new or gone else ""

    @abstractmethod
    def _sample_urls(self) -> Sequence[str]:
        """Return the addresses that the samples name on this site."""

    @abstractmethod
    def _facts_of(self, address: WorkItem, page: Page) -> Values:
        """Return the cells of the sample that this page is about, if there is one."""

    @abstractmethod
    def _before_learning(self) -> None:
        """Deal with the samples that have not been found."""

    @abstractmethod
    async def _submit(self, address: WorkItem, opened: Opened | None) -> None:
        """Give the writer the item's page or rows. `opened` is its page, if that is at hand."""

    @abstractmethod
    async def _revisit_unlisted(self) -> None:
        """Find out what has become of the stored listings that the address no longer lists."""

    async def run(self) -> None:
        state = self.shop.state
        state.failure = ""
        try:
            await self._read_all()
            await self._release_held(loads_pages=not state.is_over_budget)
            await self._revisit_unlisted()
        except (FetchError, SiteGivenUpError) as error:
            state.failure = error.detail
            self.is_interrupted = self.settled > 0 and error.outcome is not Outcome.INVALID
            await self._release_held(loads_pages=False)
        self.shop.save()

    async def _read_all(self) -> None:
        shop = self.shop
        try:
            await self._hold_samples()
            await self._visit_pending()
            while (opened := await self._advance()) is not None:
                for one in opened:
                    await self._visit(one.address, one)
                await self._visit_pending()
        except BudgetSpentError:
            for address in chain.from_iterable(shop.queue.portions(AddressKind.PRODUCT)):
                if "at" in address.data:  # Its list or its JSON has given it.
                    await self._visit(address)
            shop.state.is_complete = False
            shop.state.last_gap = f"the crawl stopped at -a max_pages={shop.budget}"

    async def _hold_samples(self) -> None:
        """Fetch the pages that the samples name. They give a record only if they are listed."""
        shop, writer = self.shop, self.writer
        if writer.held or not writer.wrappers.is_learning:
            return
        for url in self._sample_urls()[: shop.run.crawler.settings.getint("LEARNING_PAGES")]:
            with suppress(FetchError):
                address, page, info, *_ = opened = await shop.open(product_address(url))
                self._sample_pages[address.key] = opened
                task = self._task(address, self._facts_of(address, page))
                writer.hold(ItemPage(page, replace(task, asked=False), info))

    async def _visit_pending(self) -> None:
        async def visit(address: WorkItem) -> None:
            with suppress(BudgetSpentError):  # The pages that are on their way still count.
                await self._visit(address)

        shop, writer = self.shop, self.writer
        while pending := shop.queue.first(AddressKind.PRODUCT, ROWS_PER_READ):
            if self._learns_from_more_pages and not writer.held:
                pages = sum("records" not in address.data for address in pending)
                writer.wrappers.start_learning_if_outdated(pages)
            await for_each(pending, visit, shop.at_once)
            if shop.state.is_over_budget:
                raise BudgetSpentError

    async def _visit(self, address: WorkItem, opened: Opened | None = None) -> None:
        shop = self.shop
        with shop.run.failing_alone(partial(shop.queue.settle, address.key)):
            try:
                await self._submit(address, opened)
            except FetchError as error:
                shop.settle_failure(address, error)
        self.settled += 1
        if self.writer.is_check_due:
            if self.writer.wrappers.is_learning:
                self._before_learning()
            await self.writer.check_if_due()

    async def _open(self, address: WorkItem) -> Opened:
        return self._sample_pages.pop(address.key, None) or await self.shop.open(address)

    def _task(self, address: WorkItem, facts: Values) -> Task:
        return Task("", self.shop.url, facts, queue=self.shop.url, work=address.key)

    async def _release_held(self, *, loads_pages: bool) -> None:
        if self.writer.held:
            if self.writer.wrappers.is_learning:
                self._before_learning()
            await self.writer.check(loads_pages=loads_pages)

    def _unseen(self) -> tuple[Sequence[AnyRow], dict[str, str]]:
        """Return the listings that this run has not read, and the addresses of the unlisted."""
        shop = self.shop
        unseen = self.writer.listings.unseen_since(
            shop.run.started_at, shop.url, anywhere=shop.state.is_whole_shop
        )
        unlisted: dict[str, str] = {}
        for portion in portions(unseen, ROWS_PER_READ):
            listed = shop.queue.listed([product_identity(one.url) for one in portion])
            unlisted |= {
                one.id: one.url for one in portion if product_identity(one.url) not in listed
            }
        return unseen, unlisted
