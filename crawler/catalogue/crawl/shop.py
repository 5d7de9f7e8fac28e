"""One shop as the parts of a catalogue crawl share it: its queue, its survey and its pages."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from crawler.catalogue.addresses import Extent
from crawler.catalogue.api import Listed, ShopApi
from crawler.catalogue.crawl.survey import Survey
from crawler.catalogue.queries import AddressKind, AddressState, ShopAddress, ShopAddresses
from crawler.catalogue.sitemaps import MAX_BYTES
from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.own_content import content_digest
from crawler.documents.page import Page
from crawler.documents.urls import is_home_page, product_identity, site_of
from crawler.engine.fetcher import Fetcher, fetched_from, page_request
from crawler.engine.run import Run
from crawler.navigation.page_types.blocking_pages import is_captcha, needs_browser
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.network.errors import FetchError, StatusError
from crawler.outcomes import Outcome
from crawler.store.product_pages import ReadFrom
from crawler.store.records import FetchInfo

# The data of an address that looks like a product's, and may yet be another page's.
UNSURE = {"is_unsure": True}
_GONE = (404, 410)


class BudgetSpentError(Exception):
    """The crawl has fetched as many of the shop's pages as it may."""


class Opened(NamedTuple):
    address: ShopAddress
    page: Page
    info: FetchInfo
    was_drawn: bool = False
    # The answers in JSON that a drawn page loaded.
    calls: Sequence[Page] = ()


class Shop:
    """Owns the survey of one shop, and its budget of pages."""

    def __init__(
        self,
        run: Run,
        fetcher: Fetcher,
        url: str,
        *,
        render: str,
        budget: int | None,
        anew: bool = False,
    ) -> None:
        self.run = run
        self.url = url
        self.site = site_of(url)
        self.budget = budget
        self.queue = ShopAddresses(run.store, run.id, url)
        if anew:
            self.queue.clear()
        self.survey = Survey(**self.queue.survey())
        self.api = ShopApi.from_json(self.survey.api) if self.survey.api else None
        self.at_once = run.crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._fetcher = fetcher
        self._render = render
        self._other_pages: deque[str] = deque(maxlen=100)  # their digests
        self.survey.renders |= render == "always"

    @property
    def extent(self) -> Extent:
        return Extent(self.survey.start_url, self.survey.is_whole_shop)

    @property
    def named_sitemaps(self) -> Sequence[str]:
        return self._fetcher.site(site_of(self.extent.url)).sitemaps

    def tell(self, message: str) -> None:
        self.run.tell(f"{self.site}: {message}.")

    def save(self) -> None:
        self.queue.save_survey(deepcopy(vars(self.survey)))

    def note_gap(self, why: str) -> None:
        self.survey.gap = self.survey.gap or why

    def list_products(self, products: Iterable[ShopAddress], source: str) -> int:
        """Queue the products that a source lists, and return how many of them are new."""
        new = self.queue.add_products(products)
        self.survey.products += new
        if new and source not in self.survey.used:
            self.survey.used.append(source)
        return new

    def suggest(self, products: Iterable[ShopAddress]) -> None:
        """Note products that a complete source must list too."""
        self.queue.add(products, AddressState.SUGGESTED)

    def settle_failure(self, address: ShopAddress, error: FetchError) -> None:
        """Note why the address gave no page. An error that ends the whole site is raised again."""
        if error.final:
            raise error
        state = AddressState.PASSED if is_gone(error) else AddressState(error.outcome.value)
        self.queue.settle(address, state, error.detail)

    def pass_over(self, address: ShopAddress, page: Page) -> None:
        """Settle a page that shows no product. Raises FetchError if it may stand in for one."""
        kind = kind_of(page)
        if kind is PageKind.LOGIN:
            raise FetchError(Outcome.BLOCKED, "the page asks for a login")
        if kind not in (PageKind.NOT_FOUND, PageKind.RESULTS) and not is_home_page(page.url):
            # A sitemap also lists other pages, but no two of those are the same.
            if address.data != UNSURE or content_digest(page) in self._other_pages:
                shown = (page.heading or page.title or page.text)[:60]
                raise FetchError(Outcome.FAILED, f'the page shows "{shown}" and no product')
            self._other_pages.append(content_digest(page))
        self.queue.settle(address, AddressState.PASSED)

    async def with_own_json(self, address: ShopAddress) -> ShopAddress:
        """Return the product with its records, if the shop has JSON for each product."""
        if "records" not in address.data and self.api and self.api.json_of(address.url):
            with suppress(FetchError, UnreadableJsonError):  # Its page may do better.
                listed, info = await self.item(address.url)
                return product_address(listed, info, ReadFrom.JSON) if listed else address
        return address

    async def open(self, address: ShopAddress, *, render: bool = False) -> Opened:
        """Return the page, drawn by the browser if it needs that."""
        render = render or self.survey.renders
        calls: list[tuple[str, str]] = []
        self._spend()
        meta = {"api_calls": calls} if render else {}
        page, info = await self._fetcher.fetch(page_request(address.url, render=render, meta=meta))
        if is_captcha(page):
            raise FetchError(Outcome.BLOCKED, "the site answered with a captcha")
        if not render and self._render == "auto" and needs_browser(page):
            self.survey.pages_fetched -= 1
            return await self.open(address, render=True)
        return Opened(address, page, info, render, [Page(*call) for call in calls])

    async def json(self, url: str) -> Response:
        self._spend()
        return await self._fetcher.download(json_request(url))

    async def item(self, url: str) -> tuple[Listed | None, FetchInfo]:
        """Return the product of this page from its own JSON. Raises UnreadableJsonError too."""
        assert self.api is not None
        answer, info = fetched_from(await self.json(self.api.json_of(url) or ""))
        return self.api.product_in(answer, url), info

    async def file(self, url: str) -> Response:
        """Return a sitemap or a robots.txt, which cost no budget."""
        response = await self._fetcher.download(
            page_request(url, meta={"download_maxsize": MAX_BYTES})
        )
        if response.status != 200:
            raise StatusError(response)
        return response

    def stop_if_closing(self) -> None:
        self._fetcher.stop_if_closing()

    def _spend(self) -> None:
        if self.budget is not None and self.survey.pages_fetched >= self.budget:
            self.survey.is_over_budget = True
            raise BudgetSpentError
        self.survey.pages_fetched += 1
        if self.budget is not None:
            self.save()


def product_address(listed: Listed, info: FetchInfo | None = None, source: str = "") -> ShopAddress:
    """Return the product as the queue keeps it, with any records and where they were read."""
    data = {}
    if listed.records and info:
        data = {"records": listed.records, "at": info.fetched_at, "source": source}
    return ShopAddress(product_identity(listed.url), listed.url, AddressKind.PRODUCT, data=data)


def json_request(url: str) -> Request:
    return page_request(url, headers={"Accept": "application/json"})


def is_gone(error: FetchError) -> bool:
    return isinstance(error, StatusError) and error.status in _GONE
