"""A shop's catalogue as a look-up reads it: within a limit of pages, and each page once."""

from __future__ import annotations

import time

from crawler.catalogue.crawl.inventory import Inventory, source_names
from crawler.catalogue.crawl.shop import BudgetSpentError, Opened, Shop, product_address
from crawler.catalogue.leads import LeadRank
from crawler.catalogue.queries import AddressKind, CatalogueQueue
from crawler.catalogue.state import SourceName
from crawler.documents.urls import is_home_page
from crawler.engine.page_loader import Loaded
from crawler.engine.record_writer import RecordWriter
from crawler.lookup.key_lookup import home_of
from crawler.products.read import is_product_page
from crawler.store.work import WorkItem

_PRODUCTS_PER_LIST_PAGE = 25  # at the least
# A run that is continued later than this reads its pages again.
_SECONDS_FRESH = 3600


class LookupShop(Shop):
    """Lists the whole shop from the start. A look-up `by_titles` prefers lists to sitemaps."""

    def __init__(self, writer: RecordWriter, home: str, *, by_titles: bool) -> None:
        run, url = writer.run, home if is_home_page(home) else home_of(home)
        CatalogueQueue(run.store, run.id, writer.site, url).clear()
        super().__init__(writer, url, budget=None)
        self.by_titles = by_titles
        self.at_hand: dict[str, Opened] = {}  # products' pages that were opened, and not yet read
        self.last_source = ""
        self.page_limit = run.crawler.settings.getint("CATALOGUE_LOOKUP_PAGES")
        self.free_pages = 0  # Pages that were likely to have a wanted key do not count.
        self.fresh_since = max(run.started_at, time.time() - _SECONDS_FRESH)
        sources, trusts_json = source_names(run.crawler.settings), not writer.wrappers.pinned
        self._inventory = Inventory(self, sources, trusts_json=trusts_json, wants_titles=by_titles)

    def keep(self, loaded: Loaded) -> None:
        address = product_address(loaded.page.url)
        self.at_hand[address.key] = Opened(address, *loaded)

    async def open(self, address: WorkItem, *, may_be_login: bool = False) -> Opened:
        if opened := self.at_hand.get(address.key):
            return opened._replace(address=address)
        opened = await super().open(address, may_be_login=may_be_login)
        if address.kind == AddressKind.PRODUCT and is_product_page(opened.page):
            self.at_hand[address.key] = opened
        return opened

    def pages_left(self) -> int:
        """Return how many more pages may be fetched, and note it if there are none."""
        left = max(self.page_limit + self.free_pages - self.state.pages_fetched, 0)
        self.state.is_over_budget |= not left
        return left

    async def list_more(self, most_pages: int | None = None) -> bool:
        """Take a step through the sources. Return False at their end, or at the limit of pages."""
        self.last_source = next(iter(self.state.sources), self.last_source)
        self.budget = self.page_limit + self.free_pages if most_pages is None else most_pages
        try:
            opened = await self._inventory.advance()
        except BudgetSpentError:
            return False
        finally:
            self.budget = None
        self.at_hand |= {one.address.key: one for one in opened or ()}
        return opened is not None

    async def is_small(self, keys: int) -> bool:
        """Return whether all of the shop's products cost fewer requests than searching would."""
        state, grew_at = self.state, 0
        # These are wasted if the answer is no. A title takes several searches, and a code one.
        most_pages = 12 + keys if self.by_titles else 24 + keys // 6
        while True:
            before = state.products
            if not await self.list_more(min(grew_at + self._pages_to_grow(keys), most_pages)):
                self.free_pages = state.pages_fetched
                return state.is_complete
            if state.products > before:
                grew_at = state.pages_fetched
            has_cards = self.by_titles and self.last_source != SourceName.SITEMAP
            is_paged = has_cards or (self.api and self.api.has_values)
            per_request = _PRODUCTS_PER_LIST_PAGE if is_paged else 1
            if max(state.products, state.stated) > keys * per_request:
                return False

    def _pages_to_grow(self, keys: int) -> int:
        """Return within how many pages a new product must be listed. Most shops are large."""
        if self.state.products:
            return min(8 + keys // 20, 30)
        if self.state.sources[:1] != [SourceName.LISTS]:
            return 16
        links = self.queue.first(AddressKind.LINK, 1)
        return 3 + keys // 200 if links and links[0].rank <= LeadRank.MENU else 0
