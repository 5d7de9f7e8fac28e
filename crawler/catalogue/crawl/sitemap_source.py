"""A shop's sitemaps as the source of its catalogue."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from crawler.catalogue.crawl.shop import UNSURE, Opened, Shop, product_address
from crawler.catalogue.lists import breadcrumb_urls, items_on
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.sitemaps import Sitemap, absolute_urls, read_sitemap
from crawler.documents.urls import canonical_url, local_part, market_of, steps_of, url_template
from crawler.engine.concurrency import for_each
from crawler.navigation.side_effects import is_worth_a_request
from crawler.network.errors import FetchError
from crawler.network.robots import RobotsRules
from crawler.outcomes import Outcome
from crawler.products.read import is_product_page
from crawler.store.work import WorkItem

NAME = "its sitemap"
_NAMES_PRODUCTS = re.compile(r"produ[ck]t(?![-_]?(?:cat|tag|brand))|item|artikel|book", re.I)
_DEEPEST = 5
# A shop is taken to have no more products after this many sitemaps, or pages, without one.
_BARREN_SITEMAPS = 50
_BARREN_PAGES = 200
# Pages to open before a kind of address counts as no product's: in a folder, and at the top.
_SAMPLES_OF_A_FOLDER = 4
_SAMPLES = 12
_SMALL_GROUP = 3
_PAGES_TO_KEEP = 25


class SitemapSource:
    """Reads one sitemap at a step, and learns from a few pages which addresses are products.

    A category needs it only if a list's next page is blocked. Each product's page then tells
    whether it is in the category.
    """

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._state = shop.state.sitemap

    async def begin(self, start: Opened) -> Sequence[Opened]:
        shop, url = self._shop, start.page.url
        if not (shop.extent.is_whole_shop or shop.state.blocked_pages):
            return ()
        if market := market_of(shop.url):  # robots.txt may name only those of the site's root.
            self._queue(absolute_urls(url, [f"/{market}/sitemap.xml"]), [], is_guess=True)
        named = absolute_urls(url, await self._named(start))
        self._queue(named or absolute_urls(url, ["/sitemap.xml"]), [], is_guess=not named)
        return ()

    async def advance(self) -> Sequence[Opened] | None:
        shop, own = self._shop, self._state
        if candidates := shop.queue.first(AddressKind.CANDIDATE, shop.at_once):
            return await self._in_category(candidates)
        if not (pending := shop.queue.first(AddressKind.SITEMAP, 1)):
            return None
        if own.barren_sitemaps >= _BARREN_SITEMAPS or own.barren_pages >= _BARREN_PAGES:
            self._note_problem(pending[0], "was skipped, as many before it listed no products")
            return None
        address, opened, before = pending[0], [], shop.state.products
        sitemap = await self._read(address)
        if sitemap and sitemap.is_index:
            self._follow(address, sitemap.urls)
        elif sitemap:
            opened = await self._take(address, sitemap.urls)
        has_listed = shop.state.products > before or shop.queue.first(AddressKind.CANDIDATE, 1)
        own.barren_sitemaps = 0 if has_listed else own.barren_sitemaps + 1
        shop.queue.settle(address.key, Outcome.FOUND)
        return opened

    def has_listed_all(self) -> bool:
        shop, state = self._shop, self._shop.state
        if shop.extent.is_whole_shop or not self._state.found:
            return self._state.found
        for key in state.blocked_pages:  # The sitemap has taken their place.
            shop.queue.settle(key, Outcome.NOT_FOUND)
        if not state.stated_products:  # A product of two categories names only one.
            shop.note_gap("its next pages are blocked, and it does not state its size")
        return True

    async def _named(self, start: Opened) -> Sequence[str]:
        if self._shop.run.crawler.settings.getbool("ROBOTSTXT_OBEY"):
            return self._shop.loader.downloads_of(start.page.url).sitemaps
        with suppress(FetchError):
            robots = await self._shop.file(start.page.absolute("/robots.txt") or "")
            return RobotsRules.from_crawler(self._shop.run.crawler, robots.body).sitemaps
        return ()

    def _queue(self, urls: Sequence[str], above: list[str], *, is_guess: bool = False) -> None:
        own = [url for url in urls if self._shop.extent.is_in_market(url)]
        data = {"above": above, "is_guess": is_guess}
        ranks = {url: 0 if _NAMES_PRODUCTS.search(local_part(url)) else 1 for url in own or urls}
        self._shop.queue.add(
            WorkItem(_key(url), url, AddressKind.SITEMAP, rank, data) for url, rank in ranks.items()
        )

    async def _read(self, address: WorkItem) -> Sitemap | None:
        sitemap, problem = None, "is not a sitemap"
        try:
            response = await self._shop.file(address.url)
            sitemap = read_sitemap(response.url, response.body)
        except FetchError as error:
            problem = f"could not be read ({error.detail})"
        if sitemap and sitemap.problem:
            self._note_problem(address, sitemap.problem)
        elif not sitemap and not address.data["is_guess"]:
            self._note_problem(address, problem)
        return sitemap

    def _follow(self, index: WorkItem, urls: list[str]) -> None:
        above = [*index.data["above"], index.key]
        if any(_key(url) in above for url in urls):
            self._note_problem(index, "lists itself or an index above it, in a loop")
        if len(above) < _DEEPEST:
            self._queue(urls, above)
        else:
            self._note_problem(index, f"is nested more than {_DEEPEST} indexes deep")

    async def _take(self, sitemap: WorkItem, urls: list[str]) -> list[Opened]:
        shop, own = self._shop, self._state
        opened: list[Opened] = []
        family = re.sub(r"\d+", "", sitemap.url.partition("?")[0].rpartition("/")[2])
        if urls and not any(map(shop.extent.is_on_site, urls)):
            self._note_problem(sitemap, "lists only another site's addresses")
        in_shop = filter(shop.extent.is_in_shop, urls)
        wanted = [url for url in in_shop if is_worth_a_request(url, in_sitemap=True)]
        for pattern, group in _groups(wanted):
            name = f"{family} {pattern}"
            if name not in own.patterns and own.barren_pages < _BARREN_PAGES:
                product = await self._sample(pattern, group)
                if product or len(group) > _SAMPLES:
                    own.patterns[name] = product is not None
                if product and len(opened) < _PAGES_TO_KEEP and self._is_new(product):
                    opened.append(product)
            if own.patterns.get(name):
                self._list(group)
        if own.barren_pages >= _BARREN_PAGES:
            self._note_problem(
                sitemap, f"led to {_BARREN_PAGES} pages in a row that show no product"
            )
        return opened

    def _is_new(self, product: Opened) -> bool:
        """Return whether the sitemap will list this product, and no earlier source has."""
        return self._shop.extent.is_whole_shop and not self._shop.queue.listed(
            [product.address.key]
        )

    def _list(self, urls: Sequence[str]) -> None:
        self._state.found = True
        products = [product_address(url, UNSURE) for url in urls]
        if self._shop.extent.is_whole_shop:
            self._shop.list_products(products, NAME)
        else:
            self._shop.queue.add(one._replace(kind=AddressKind.CANDIDATE) for one in products)

    async def _in_category(self, candidates: Sequence[WorkItem]) -> list[Opened]:
        """List and return the products whose address or breadcrumbs are in the category."""
        shop, products = self._shop, list[Opened]()

        async def look_at(address: WorkItem) -> None:
            try:
                opened = await shop.open(address, may_be_login=True)
            except FetchError as error:
                shop.settle_failure(address, error)
                return
            places = (opened.page.url, *breadcrumb_urls(opened.page))
            if any(map(shop.extent.holds, places)) and is_product_page(opened.page):
                products.append(opened._replace(address=product_address(address.url)))
                shop.list_products([products[-1].address], NAME)
            else:
                shop.queue.settle(address.key, Outcome.NOT_FOUND)

        await for_each(candidates, look_at, shop.at_once)
        return products

    async def _sample(self, pattern: str, urls: list[str]) -> Opened | None:
        """Return the first product among a few pages from all over the group."""
        shop, own = self._shop, self._state
        most = _SAMPLES if pattern[0] == "*" else _SAMPLES_OF_A_FOLDER
        for url in urls[:: -max(len(urls) // most, 1)][: 2 * most]:
            try:
                opened = await shop.open(product_address(url), may_be_login=True)
            except FetchError as error:
                if not error.is_gone:
                    shop.note_gap(f"{url} could not be read ({error.detail})")
            else:
                if is_product_page(opened.page):
                    own.barren_pages = 0
                    return opened
                shown = (item.url for item in items_on(opened.page) if item.price)
                shop.suggest(product_address(one) for one in shown if shop.extent.holds(one))
            own.barren_pages += 1
        return None

    def _note_problem(self, sitemap: WorkItem, problem: str) -> None:
        if not self._state.has_complained:
            self._shop.tell(f"the sitemap {sitemap.url} {problem}")
        self._state.has_complained = True
        self._shop.note_gap(f"the sitemap {sitemap.url} {problem}")


def _groups(urls: list[str]) -> list[tuple[str, list[str]]]:
    """Return the addresses by their pattern, the largest group first."""
    groups = defaultdict(list)
    for url in urls:
        if steps_of(url) or "?" in url:
            groups[url_template(url)].append(url)
    if len(groups) > _SAMPLES:  # What looked like folders may be the products' names.
        for pattern in [one for one, group in groups.items() if len(group) < _SMALL_GROUP]:
            for url in groups.pop(pattern):
                groups[url_template(url, names_folder=False)].append(url)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _key(url: str) -> str:
    return f"sitemap {canonical_url(url)}"
