"""A shop's sitemaps as the source of its catalogue."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from crawler.catalogue.api import Listed
from crawler.catalogue.crawl.shop import UNSURE, Opened, Shop, product_address
from crawler.catalogue.lists import items_on
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.sitemaps import Sitemap, absolute_urls, read_sitemap
from crawler.documents.urls import canonical_url, steps_of, url_template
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
    """Reads one sitemap at a step, and learns from a few pages which addresses are products."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    async def begin(self, start: Opened) -> Sequence[Opened]:
        shop = self._shop
        shop.state.notes = {
            "patterns": {},
            "barren_sitemaps": 0,
            "barren_pages": 0,
            "found": False,
        }
        if shop.extent.is_whole_shop:
            named = absolute_urls(start.page.url, await self._named(start))
            self._queue(
                named or absolute_urls(start.page.url, ["/sitemap.xml"]), [], is_guess=not named
            )
        return ()

    async def advance(self) -> Sequence[Opened] | None:
        shop, notes = self._shop, self._shop.state.notes
        if not (pending := shop.queue.first(AddressKind.SITEMAP, 1)):
            return None
        if notes["barren_sitemaps"] >= _BARREN_SITEMAPS or notes["barren_pages"] >= _BARREN_PAGES:
            self._complain(
                pending[0], "is one of a long row that lists no products, so the rest are left"
            )
            return None
        address, opened, before = pending[0], [], shop.state.products
        sitemap = await self._read(address)
        if sitemap and sitemap.is_index:
            self._follow(address, sitemap.urls)
        elif sitemap:
            opened = await self._take(address, sitemap.urls)
        notes["barren_sitemaps"] = (
            0 if shop.state.products > before else notes["barren_sitemaps"] + 1
        )
        shop.queue.settle(address.key, Outcome.FOUND)
        return opened

    def has_listed_all(self) -> bool:
        return bool(self._shop.state.notes["found"])

    async def _named(self, start: Opened) -> Sequence[str]:
        if self._shop.run.crawler.settings.getbool("ROBOTSTXT_OBEY"):
            return self._shop.named_sitemaps
        with suppress(FetchError):
            robots = await self._shop.file(start.page.absolute("/robots.txt") or "")
            return RobotsRules.from_crawler(self._shop.run.crawler, robots.body).sitemaps
        return ()

    def _queue(self, urls: Iterable[str], above: list[str], *, is_guess: bool = False) -> None:
        urls = list(urls)
        own = [url for url in urls if not self._shop.extent.is_translation(url)]
        data = {"above": above, "is_guess": is_guess}
        self._shop.queue.add(
            WorkItem(
                _key(url),
                url,
                AddressKind.SITEMAP,
                int(not _NAMES_PRODUCTS.search(url.split("/", 3)[-1])),
                data,
            )
            for url in own or urls
        )

    async def _read(self, address: WorkItem) -> Sitemap | None:
        sitemap, problem = None, "is not a sitemap"
        try:
            response = await self._shop.file(address.url)
            sitemap = read_sitemap(response.url, response.body)
        except FetchError as error:
            problem = f"could not be read ({error.detail})"
        if sitemap and sitemap.problem:
            self._complain(address, sitemap.problem)
        elif not sitemap and not address.data["is_guess"]:
            self._complain(address, problem)
        return sitemap

    def _follow(self, index: WorkItem, urls: list[str]) -> None:
        above = [*index.data["above"], index.key]
        if any(_key(url) in above for url in urls):
            self._complain(index, "lists itself or an index above it, in a loop")
        if len(above) < _DEEPEST:
            self._queue(urls, above)
        else:
            self._complain(index, f"is nested more than {_DEEPEST} indexes deep")

    async def _take(self, sitemap: WorkItem, urls: list[str]) -> list[Opened]:
        shop, notes = self._shop, self._shop.state.notes
        opened: list[Opened] = []
        family = re.sub(r"\d+", "", sitemap.url.partition("?")[0].rpartition("/")[2])
        own = [
            url
            for url in urls
            if shop.extent.holds(url) and is_worth_a_request(url, in_sitemap=True)
        ]
        if urls and not any(map(shop.extent.is_on_site, urls)):
            self._complain(sitemap, "lists only another site's addresses")
        for pattern, group in _groups(own):
            name = f"{family} {pattern}"
            if name not in notes["patterns"] and notes["barren_pages"] < _BARREN_PAGES:
                product = await self._sample(
                    group, _SAMPLES if pattern[0] == "*" else _SAMPLES_OF_A_FOLDER
                )
                if product or len(group) > _SAMPLES:
                    notes["patterns"][name] = product is not None
                opened += [product] if product and len(opened) < _PAGES_TO_KEEP else []
            if notes["patterns"].get(name):
                notes["found"] = True
                shop.list_products(
                    (product_address(Listed(url))._replace(data=UNSURE) for url in group), NAME
                )
        if notes["barren_pages"] >= _BARREN_PAGES:
            self._complain(sitemap, f"led to {_BARREN_PAGES} pages in a row that show no product")
        return opened

    async def _sample(self, urls: list[str], most: int) -> Opened | None:
        """Return the first product among a few pages from all over the group."""
        shop, notes = self._shop, self._shop.state.notes
        for url in urls[:: -max(len(urls) // most, 1)][: 2 * most]:
            try:
                opened = await shop.open(product_address(Listed(url)), may_be_login=True)
            except FetchError as error:
                if not error.is_gone:
                    shop.note_gap(f"{url} could not be read ({error.detail})")
            else:
                if is_product_page(opened.page):
                    notes["barren_pages"] = 0
                    return opened
                shown = (item.url for item in items_on(opened.page) if item.price)
                shop.suggest(
                    product_address(Listed(one)) for one in shown if shop.extent.holds(one)
                )
            notes["barren_pages"] += 1
        return None

    def _complain(self, sitemap: WorkItem, problem: str) -> None:
        if not self._shop.state.notes.get("has_complained"):
            self._shop.tell(f"the sitemap {sitemap.url} {problem}")
        self._shop.state.notes["has_complained"] = True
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
