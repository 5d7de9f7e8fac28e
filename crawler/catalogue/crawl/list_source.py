"""A shop's list pages as the source of its catalogue."""

from __future__ import annotations

from collections.abc import Sequence

from crawler.catalogue.addresses import plain_list
from crawler.catalogue.api import Listed
from crawler.catalogue.crawl.json_source import JsonSource
from crawler.catalogue.crawl.list_follower import ListFollower, ListPosition, is_next_page
from crawler.catalogue.crawl.shop import Opened, Shop, listed_address, product_address
from crawler.catalogue.leads import LeadRank, empty_search, leads_on
from crawler.catalogue.lists import ListPage, read_list_page
from crawler.catalogue.queries import AddressKind
from crawler.documents.urls import product_identity, url_template
from crawler.navigation.link_text import forbids_following
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.products.reader.listing import ListedItem
from crawler.products.record import record_of
from crawler.store.work import WorkItem

NAME = "its list pages"
# Pages in a row with no new product, after which the other links are left: at the least, once
# one list has shown every product, and among the links that are unlikely to be lists.
_MOST_EMPTY = 60
_MOST_EMPTY_AFTER_ALL = 25
_MOST_EMPTY_UNLIKELY = 8
_MOST_PATTERNS = 50


class ListSource(ListFollower):
    """Reads a few pages at a step, the likeliest lists first. `json` may take over a drawn list.

    Without `details`, a product's record is what its list shows.
    """

    def __init__(self, shop: Shop, json: JsonSource | None, *, details: bool) -> None:
        super().__init__(shop)
        self._json = json
        self._details = details
        self._state = shop.state.lists

    async def begin(self, start: Opened) -> Sequence[Opened]:
        await self._read(
            start._replace(address=_link(start.page.url, LeadRank.MENU)), is_start=True
        )
        if self._shop.extent.is_whole_shop:
            self._state.last_resort = empty_search(start.page, self._shop.extent)
        own = {plain_list(start.page.url), start.address.url}
        links = {link.key: link for link in (_link(url, LeadRank.MENU) for url in own)}
        self._shop.queue.put(links.values(), Outcome.FOUND)
        return ()

    async def advance(self) -> Sequence[Opened] | None:
        shop = self._shop
        if self._json and await self._json.advance() is not None:
            return ()
        # Until a list has been found, any one page may change the order of the others.
        at_once = shop.at_once if shop.state.products and not shop.loader.uses_browser else 1
        pending = shop.queue.first(AddressKind.LINK, at_once)
        if not pending or self._gives_up_at(pending[0].rank):
            return self._queue_empty_search()
        pending = [one for one in pending if one.rank == pending[0].rank]
        pages = await self._open_all(pending)
        if pending[0].rank == LeadRank.UNLIKELY:
            self._state.unlikely += len(pending)
        else:
            self._state.barren += len(pending)
        return list(filter(None, [await self._take(opened) for opened in pages]))

    def _queue_empty_search(self) -> Sequence[Opened] | None:
        """Queue the empty search as the last step, unless a list has been found."""
        url, self._state.last_resort = self._state.last_resort, None
        if self._state.lists or not url:
            return None
        self._shop.queue.add([_link(url, LeadRank.NEXT_PAGE, is_empty_search=True)])
        return ()

    def has_listed_all(self) -> bool:
        if not self._state.lists:
            self._shop.note_gap("it shows selections of products, but no categories")
        return True

    def _gives_up_at(self, rank: int) -> bool:
        state, own = self._shop.state, self._state
        if rank == LeadRank.NEXT_PAGE:
            return False
        # A list of everything had no prices, and each of its items has turned out to be a product.
        if 0 < own.all_cards <= state.products and rank > LeadRank.CARD:
            return True
        if 0 < state.products <= own.all:
            is_past_menu = rank > LeadRank.MENU
            return is_past_menu or (state.is_whole_shop and own.barren >= _MOST_EMPTY_AFTER_ALL)
        if rank == LeadRank.UNLIKELY:
            return own.unlikely >= _MOST_EMPTY_UNLIKELY
        if rank > LeadRank.MENU and own.barren >= max(_MOST_EMPTY, state.products // 2):
            self._shop.note_gap(f"the crawl stopped after {own.barren:,} pages with no new product")
            return True
        return False

    def _is_a_list(self, address: WorkItem, error: FetchError) -> bool:
        is_likely = error.outcome is Outcome.FAILED and address.rank < LeadRank.OTHER
        return is_likely or url_template(address.url) in self._state.patterns

    async def _take(self, opened: Opened) -> Opened | None:
        """Read a page as a list, or return it if it is a new product's."""
        shop, page, address = self._shop, opened.page, opened.address
        is_next, is_item = is_next_page(address), "of_a_category" in address.data
        if is_next or not shop.is_product_page(page):
            if is_next or address.data.get("of_the_start") or shop.extent.holds(page.url):
                await self._read(opened)
        # Of a category, only what its lists show is a part.
        elif (
            self._details
            and shop.extent.is_in_shop(page.url)
            and (shop.extent.is_whole_shop or is_item)
        ):
            product = product_address(address.url)
            if shop.list_products([product], NAME):
                self._state.barren = self._state.unlikely = 0
                if address.data.get("of_a_category"):
                    self._state.lists += 1
                return opened._replace(address=product)
            return None
        shop.queue.settle(address.key, Outcome.FOUND)
        return None

    async def _read(self, opened: Opened, *, is_start: bool = False) -> None:
        shop, own, (address, page, *_) = self._shop, self._state, opened
        before, is_next = shop.state.products, is_next_page(address)
        # Like a front page, an empty search shows either everything or a mere selection.
        is_broad = is_start or "is_empty_search" in address.data
        found = read_list_page(page, shop.extent, is_start=is_broad, is_next=is_next)
        shop.note_size(found.total, is_of_products=found.is_priced)
        if self._obeys_robots and forbids_following(page):
            if found.is_priced or is_start:
                shop.note_gap(f"{page.url} asks that its links not be followed")
            return
        # The links of a blog or a calendar are unlikely to be lists, too.
        least = address.rank if address.rank == LeadRank.UNLIKELY and not found.is_priced else 0
        await self._take_list(opened, found, least, is_start=is_start)
        if shop.state.products > before:
            own.barren = own.unlikely = 0
            if not (is_start or is_next):
                own.patterns = sorted({url_template(address.url), *own.patterns})[:_MOST_PATTERNS]
        leads = leads_on(
            page, shop.extent, own.patterns, is_start=is_start, has_items=found.is_priced
        )
        shop.queue.add(_link(url, max(least, rank)) for url, rank in leads.items())

    async def _take_list(
        self, opened: Opened, found: ListPage, least_rank: int, *, is_start: bool
    ) -> None:
        """Queue the list's items and its next page, or leave both to the JSON behind it."""
        before = self._shop.state.products
        if self._json and not is_start and await self._json.follow(opened, found.items):
            if not found.is_selection:
                self._state.lists += 1
            return
        self._queue_items(opened, found, max(least_rank, LeadRank.CARD), is_start=is_start)
        if not least_rank:
            keys = [product_identity(item.url) for item in found.items]
            has_new_items = self._shop.state.products > before
            self._go_on(opened.address, found, keys, has_new_items=has_new_items)

    def _queue_items(self, opened: Opened, found: ListPage, rank: int, *, is_start: bool) -> None:
        shop = self._shop
        if not found.is_priced:  # They may be products, articles or categories. Their pages tell.
            facts = {"of_a_category": not found.is_selection, "of_the_start": is_start}
            shop.queue.add(_link(item.url, rank, **facts) for item in found.items)
        elif found.is_selection:
            shop.suggest(self._product(item, opened) for item in found.items)
        else:
            shop.list_products((self._product(item, opened) for item in found.items), NAME)

    def _product(self, item: ListedItem, opened: Opened) -> WorkItem:
        if self._details:
            return product_address(item.url, {"title": item.title})
        price = item.price and f"{item.price:f}"
        record = record_of({"title": item.title, "price": price, "currency": item.currency})
        return listed_address(Listed(item.url, [record]), opened.info, ReadFrom.LIST)

    def _end(
        self, last: WorkItem, progress: ListPosition, found: ListPage, *, has_grown: bool
    ) -> None:
        if not progress.is_priced or found.is_selection:
            if progress.is_all and has_grown and progress.seen >= (progress.total or 0):
                self._state.all_cards = progress.seen
        elif gap := progress.gap_at(last.url, "products", has_grown=has_grown):
            self._shop.note_gap(gap)
        else:
            self._state.lists += 1
            if progress.is_all:
                self._state.all = max(self._state.all, progress.seen)


def _link(url: str, rank: int, **data: object) -> WorkItem:
    return WorkItem(product_identity(url), url, AddressKind.LINK, int(rank), data)
