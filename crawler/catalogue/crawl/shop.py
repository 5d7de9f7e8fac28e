"""One shop as the parts of a catalogue crawl share it: its queue, its state and its pages."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from scrapy.http import Response

from crawler.catalogue.addresses import Extent
from crawler.catalogue.api import Listed, ShopApi
from crawler.catalogue.crawl.json_rows import fetch_json, with_variants
from crawler.catalogue.product_check import ProductCheck
from crawler.catalogue.queries import AddressKind, CatalogueQueue
from crawler.catalogue.sitemaps import MAX_BYTES
from crawler.catalogue.state import CatalogueState
from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.own_content import content_digest
from crawler.documents.page import Page
from crawler.documents.urls import canonical_url, is_home_page, product_identity
from crawler.engine.absences import caption_of
from crawler.engine.page_loader import StoppedError, page_and_fetch
from crawler.engine.record_writer import RecordWriter
from crawler.io.outputs.terminal import printable
from crawler.navigation.page_types.blocking_pages import is_login_wall
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.store.listings import FetchInfo
from crawler.store.work import WorkItem

logger = logging.getLogger(__name__)

# The data of an address that looks like a product's, and may yet be another page's.
UNSURE = {"is_unsure": True}
# After this many missing answers in a row, the shop is taken to have no JSON for barcodes.
_MISSING_TO_STOP = 3


class BudgetSpentError(StoppedError):
    """The crawl has fetched as many of the shop's pages as it may."""


class Opened(NamedTuple):
    address: WorkItem
    page: Page
    info: FetchInfo
    was_drawn: bool = False
    # The answers in JSON that a drawn page loaded.
    calls: Sequence[Page] = ()


class Shop:
    """Owns the state of one shop's catalogue, and its budget of pages."""

    def __init__(self, writer: RecordWriter, url: str, *, budget: int | None) -> None:
        self.writer = writer
        self.run, self.site, self.loader = writer.run, writer.site, writer.loader
        self.url = url
        self.budget = budget
        self.queue = CatalogueQueue(self.run.store, self.run.id, self.site, url)
        self.state = CatalogueState.from_json(self.queue.saved_state())
        self.api = ShopApi.from_json(self.state.api) if self.state.api else None
        self.at_once = self.run.crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._other_pages: deque[str] = deque(maxlen=100)  # their digests
        self._missing_in_a_row = 0
        self._product_check = ProductCheck()

    @property
    def extent(self) -> Extent:
        return Extent(self.state.start_url, self.state.is_whole_shop, self.state.markets)

    def tell(self, message: str) -> None:
        self.run.tell(f"{self.site}: {message}.")

    def log(self, message: str) -> None:
        logger.info("%s: %s.", self.site, printable(message))

    def save(self) -> None:
        self.queue.save_state(self.state.to_json())

    def note_gap(self, why: str) -> None:
        self.state.gap = self.state.gap or why

    def note_size(self, size: int | None, *, is_of_products: bool) -> None:
        """Note what a list says of its size. The catalogue has no fewer products than that."""
        self.state.stated = max(self.state.stated, size or 0)
        if is_of_products:
            self.state.stated_products = max(self.state.stated_products, size or 0)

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

    def is_product_page(self, page: Page, *, is_expected: bool = False) -> bool:
        """Return whether the page is one product's. It `is_expected` to be if a source says so."""
        wrappers = self.writer.wrappers
        readings = wrappers.read(page)
        return self._product_check.passes(page, wrappers.wrapper, readings, is_expected=is_expected)

    def skip(self, address: WorkItem, page: Page) -> None:
        """Settle a page that shows no product. Raise FetchError if it may be an error page."""
        is_known_kind = kind_of(page) in (PageKind.NOT_FOUND, PageKind.RESULTS)
        if not is_known_kind and not is_home_page(page.url):
            # A sitemap also lists other pages, but no two of those are the same.
            if address.data != UNSURE or content_digest(page) in self._other_pages:
                raise FetchError(
                    Outcome.FAILED, f'the page shows "{caption_of(page)}" and no product'
                )
            self._other_pages.append(content_digest(page))
        self.queue.settle(address.key, Outcome.NOT_FOUND)

    async def with_own_json(self, address: WorkItem, *, barcodes: bool = True) -> WorkItem:
        """Return the product with the records from its own JSON, where that adds to its list's.

        Unless `barcodes` are wanted, those alone are not worth a request.
        """
        api, records = self.api, address.data.get("records")
        if api and not records and api.json_of(address.url):
            with suppress(FetchError, UnreadableJsonError):  # Its page may do better.
                listed, info = await self.item(address.url)
                return listed_address(listed, info) if listed else address
        product = Listed(address.url, row=address.data.get("row"))
        lacks_barcodes = barcodes and not (records and all(one["gtin"] for one in records))
        if api and (product.row or lacks_barcodes) and api.variants_url(product):
            return await self._with_variants(api, product) or address
        return address

    async def _with_variants(self, api: ShopApi, product: Listed) -> WorkItem | None:
        """Return the product's records. Without them its page is read, which may lack some."""
        if not product.row and self._missing_in_a_row >= _MISSING_TO_STOP:
            return None
        try:
            listed, info = await with_variants(self.json, api, product)
        except (FetchError, UnreadableJsonError) as error:
            if isinstance(error, FetchError) and error.is_gone and not product.row:
                self._missing_in_a_row += 1
            else:
                unread = json_address(api.variants_url(product) or "")
                self.queue.put([unread], Outcome.FAILED)
                self.queue.settle(unread.key, Outcome.FAILED, str(error))
            return None
        self._missing_in_a_row = 0
        return listed_address(listed, info) if listed.records else None

    async def open(self, address: WorkItem, *, may_be_login: bool = False) -> Opened:
        """Return the page. Among a shop's links, one to its login page is no wall."""
        self._spend()
        is_usable = is_login_wall if may_be_login else None
        opened = Opened(address, *await self.loader.load(address.url, is_usable=is_usable))
        extent, url = self.extent, opened.page.url
        has_left_market = extent.is_in_shop(address.url) and not extent.is_in_market(url)
        if has_left_market and address.kind != AddressKind.LINK and not is_home_page(url):
            raise FetchError(Outcome.FAILED, "it leads to another market")
        return opened

    async def json(self, url: str) -> Response:
        self._spend()
        return await fetch_json(self._file, self.api, url)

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


def product_address(url: str, data: Mapping[str, Any] | None = None) -> WorkItem:
    return WorkItem(product_identity(url), url, AddressKind.PRODUCT, data=data or {})


def listed_address(listed: Listed, info: FetchInfo, source: ReadFrom = ReadFrom.JSON) -> WorkItem:
    """Return the product as the queue keeps it, with any records and where they were read."""
    if not listed.records:
        return product_address(listed.url, listed.row and {"row": listed.row})
    data = {"records": listed.records, "at": info.fetched_at, "source": source}
    return product_address(listed.url, data)


def json_address(url: str) -> WorkItem:
    return WorkItem(f"json {canonical_url(url)}", url, AddressKind.JSON)
