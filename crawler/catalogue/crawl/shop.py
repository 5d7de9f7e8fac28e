"""One shop as the parts of a catalogue crawl share it: its queue, its state and its pages."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from scrapy.http import Response

from crawler.catalogue.addresses import Extent
from crawler.catalogue.api import Listed, ShopApi
from crawler.catalogue.crawl.json_rows import ACCEPT_JSON
from crawler.catalogue.queries import AddressKind, CatalogueQueue
from crawler.catalogue.sitemaps import MAX_BYTES
from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.own_content import content_digest
from crawler.documents.page import Page
from crawler.documents.urls import is_home_page, product_identity
from crawler.engine.page_loader import StoppedError, page_and_fetch
from crawler.engine.record_writer import RecordWriter
from crawler.navigation.page_types.blocking_pages import is_login_wall
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.store.listings import FetchInfo
from crawler.store.work import WorkItem

# The data of an address that looks like a product's, and may yet be another page's.
UNSURE = {"is_unsure": True}


class BudgetSpentError(StoppedError):
    """The crawl has fetched as many of the shop's pages as it may."""


class SourceName(StrEnum):
    """The values of the setting CATALOGUE_SOURCES, the cheapest first."""

    JSON = "json"
    SITEMAP = "sitemap"
    LISTS = "lists"


@dataclass
class CatalogueState:
    """Plain data, which the store keeps so that an interrupted run goes on where it was."""

    start_url: str = ""  # after redirects; empty until that page has been read
    is_whole_shop: bool = False
    pages_fetched: int = 0
    is_over_budget: bool = False
    products: int = 0  # that the sources have listed
    stated: int = 0  # the size of the longest list that states one
    # The sources that are left, of which the first is being read.
    sources: list[str] = field(default_factory=list)
    has_begun: bool = False
    # That source's own notes, and why it may have missed products.
    notes: dict[str, Any] = field(default_factory=dict)
    gap: str = ""
    last_gap: str = ""  # of the sources before it
    used: list[str] = field(default_factory=list)  # in words, the sources that listed products
    api: dict[str, Any] | None = None
    api_attempts: int = 0
    is_complete: bool = False
    failure: str = ""  # why the shop could not be read at all


class Opened(NamedTuple):
    address: WorkItem
    page: Page
    info: FetchInfo
    was_drawn: bool = False
    # The answers in JSON that a drawn page loaded.
    calls: Sequence[Page] = ()


class Shop:
    """Owns the state of one shop's catalogue, and its budget of pages."""

    def __init__(
        self, writer: RecordWriter, url: str, *, budget: int | None, anew: bool = False
    ) -> None:
        self.writer = writer
        self.run, self.site, self.loader = writer.run, writer.site, writer.loader
        self.url = url
        self.budget = budget
        self.queue = CatalogueQueue(self.run.store, self.run.id, self.site, url)
        if anew:
            self.queue.clear()
        self.state = CatalogueState(**self.queue.saved_state())
        self.api = ShopApi.from_json(self.state.api) if self.state.api else None
        self.at_once = self.run.crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._other_pages: deque[str] = deque(maxlen=100)  # their digests

    @property
    def extent(self) -> Extent:
        return Extent(self.state.start_url, self.state.is_whole_shop)

    @property
    def named_sitemaps(self) -> Sequence[str]:
        return self.loader.downloads_of(self.extent.url).sitemaps

    def tell(self, message: str) -> None:
        self.run.tell(f"{self.site}: {message}.")

    def save(self) -> None:
        self.queue.save_state(deepcopy(vars(self.state)))

    def note_gap(self, why: str) -> None:
        self.state.gap = self.state.gap or why

    def list_products(self, products: Iterable[WorkItem], source: str) -> int:
        """Queue the products that a source lists, and return how many of them are new."""
        new = self.queue.add_products(products)
        self.state.products += new
        if new and source not in self.state.used:
            self.state.used.append(source)
        return new

    def suggest(self, products: Iterable[WorkItem]) -> None:
        """Note products that a complete source must list too."""
        self.queue.add_products(products, Outcome.SUGGESTED)

    def settle_failure(self, address: WorkItem, error: FetchError) -> None:
        outcome = Outcome.NOT_FOUND if error.is_gone else error.outcome
        self.queue.settle(address.key, outcome, error.detail)

    def pass_over(self, address: WorkItem, page: Page) -> None:
        """Settle a page that shows no product. Raises FetchError if it may stand in for one."""
        is_known_kind = kind_of(page) in (PageKind.NOT_FOUND, PageKind.RESULTS)
        if not is_known_kind and not is_home_page(page.url):
            # A sitemap also lists other pages, but no two of those are the same.
            if address.data != UNSURE or content_digest(page) in self._other_pages:
                shown = (page.heading or page.title or page.text)[:60]
                raise FetchError(Outcome.FAILED, f'the page shows "{shown}" and no product')
            self._other_pages.append(content_digest(page))
        self.queue.settle(address.key, Outcome.NOT_FOUND)

    async def with_own_json(self, address: WorkItem) -> WorkItem:
        """Return the product with its records, if the shop has JSON for each product."""
        if "records" not in address.data and self.api and self.api.json_of(address.url):
            with suppress(FetchError, UnreadableJsonError):  # Its page may do better.
                listed, info = await self.item(address.url)
                return product_address(listed, info, ReadFrom.JSON) if listed else address
        return address

    async def open(self, address: WorkItem, *, may_be_login: bool = False) -> Opened:
        """Return the page. Among a shop's links, one to its login page is no wall."""
        self._spend()
        is_usable = is_login_wall if may_be_login else None
        return Opened(address, *await self.loader.load(address.url, is_usable=is_usable))

    async def json(self, url: str) -> Response:
        self._spend()
        return await self._file(url, headers=ACCEPT_JSON)

    async def item(self, url: str) -> tuple[Listed | None, FetchInfo]:
        """Return the product of this page from its own JSON. Raises UnreadableJsonError too."""
        assert self.api is not None
        answer, info = page_and_fetch(await self.json(self.api.json_of(url) or ""))
        return self.api.product_in(answer, url), info

    async def file(self, url: str) -> Response:
        """Return a sitemap or a robots.txt, which cost no budget."""
        return await self._file(url, meta={"download_maxsize": MAX_BYTES})

    async def _file(self, url: str, **options: Any) -> Response:
        try:
            return await self.loader.file(url, **options)
        except SiteGivenUpError as error:
            if self.extent.is_on_site(url):
                raise
            raise FetchError(error.outcome, error.detail) from None  # It was another site.

    def _spend(self) -> None:
        if self.budget is not None and self.state.pages_fetched >= self.budget:
            self.state.is_over_budget = True
            raise BudgetSpentError
        self.state.pages_fetched += 1
        if self.budget is not None:
            self.save()


def product_address(listed: Listed, info: FetchInfo | None = None, source: str = "") -> WorkItem:
    """Return the product as the queue keeps it, with any records and where they were read."""
    data = {}
    if listed.records and info:
        data = {"records": listed.records, "at": info.fetched_at, "source": source}
    return WorkItem(product_identity(listed.url), listed.url, AddressKind.PRODUCT, data=data)
