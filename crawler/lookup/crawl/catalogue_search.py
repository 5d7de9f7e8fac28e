"""Finds a look-up's keys in a shop's catalogue, without the shop's search."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress

from crawler.catalogue.api import Listed, ShopApi
from crawler.catalogue.crawl.inventory import Inventory, source_names
from crawler.catalogue.crawl.json_rows import saved_api
from crawler.catalogue.crawl.shop import BudgetSpentError, Opened, Shop, product_address
from crawler.catalogue.leads import LeadRank
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.state import SourceName
from crawler.catalogue.wanted import WantedTasks
from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.urls import is_home_page
from crawler.engine.concurrency import for_each, portions
from crawler.engine.page_loader import page_and_fetch
from crawler.engine.record_writer import RecordWriter
from crawler.extraction.subject import Task
from crawler.lookup.crawl.catalogue_matcher import CatalogueMatcher, Found
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.store.shops import ProductPages
from crawler.store.work import WorkItem
from crawler.wording import counted

_PER_READ = 500
_PER_STEP = 16
_RESULTS = 3


class CatalogueSearch:
    """Owns the order in which a shop's products are looked at, and the budget for that.

    It opens the pages that the store knows, then those whose address holds a key or a title,
    and then the rest.
    """

    def __init__(self, writer: RecordWriter, home: str) -> None:
        settings = writer.run.crawler.settings
        front = home if is_home_page(home) else "/".join(home.split("/")[:3]) + "/"
        self.shop = Shop(writer, front, budget=0, anew=True)
        self._inventory = Inventory(
            self.shop, source_names(settings), trusts_json=not writer.wrappers.pinned
        )
        self._pages = ProductPages(writer.run.store, writer.site)
        self._most_pages = settings.getint("CATALOGUE_LOOKUP_PAGES")
        self.wanted = WantedTasks()
        self._matcher = CatalogueMatcher(self.shop, self.wanted)
        self._opened: dict[str, Opened] = {}  # by a source, and not yet looked at

    async def known(self, tasks: Iterable[Task]) -> AsyncIterator[Found]:
        """Yield the keys that are still where an earlier run saw them, for a request each."""
        shop, saved = self.shop, saved_api(self.shop.run, self.shop.site).value
        shop.api = shop.api or (saved if saved and saved.items else None)
        for portion in portions((task for task in tasks if task.code), _PER_READ):
            urls = {row.key: row.url for row in self._pages.with_keys([one.key for one in portion])}
            urls |= {task.key: task.stored["url"] for task in portion if task.stored}
            self.wanted.add(task for task in portion if task.key in urls)
            addresses = [product_address(Listed(url)) for url in dict.fromkeys(urls.values())]
            async for match in self._open(addresses, is_free=True):
                yield match

    async def is_cheaper(self, keys: int) -> bool:
        """Return whether all of the shop's products cost fewer requests than searching would."""
        state, grew_at = self.shop.state, 0
        most_pages = 24 + keys // 6  # They are wasted if the answer is no.
        while True:
            patience = min(8 + keys // 20, 30) if state.products else self._pages_to_start(keys)
            self._allow(min(grew_at + patience, most_pages) - state.pages_fetched)
            before = state.products
            if not await self._advance():
                return state.is_complete
            grew_at = state.pages_fetched if state.products > before else grew_at
            per_request = 25 if self.shop.api and self.shop.api.has_values else 1
            if max(state.products, state.stated) > keys * per_request:
                return False

    def _pages_to_start(self, keys: int) -> int:
        """Return after how many pages some product must have been listed. Most shops are large."""
        if self.shop.state.sources[:1] != [SourceName.LISTS]:
            return 16
        links = self.shop.queue.first(AddressKind.LINK, 1)
        return 3 + keys // 200 if links and links[0].rank <= LeadRank.MENU else 0

    async def find(self, tasks: Iterable[Task], *, thorough: bool = True) -> AsyncIterator[Found]:
        """Yield the keys' pages or records. Unless `thorough`, only the shop's JSON is searched."""
        shop, queue = self.shop, self.shop.queue
        self.wanted.add(tasks)
        self._allow(self._most_pages if thorough else 10 * self.wanted.asked)
        async for match in self._listed(thorough=thorough):
            yield match
        for match in self._matcher.best_titles() if thorough else ():
            yield match
        while self.wanted.asked and (
            thorough or (shop.api and shop.api.items and not shop.api.search_for(""))
        ):
            rest = queue.first(AddressKind.PRODUCT, _PER_STEP)
            if not rest or shop.state.is_over_budget:
                break
            async for match in self._open(rest):
                yield match
        for match in self._matcher.best_titles() if thorough else ():
            yield match

    async def _listed(self, *, thorough: bool) -> AsyncIterator[Found]:
        """Read the sources, and yield what the products that hint at a key have."""
        shop = self.shop
        while self.wanted.asked:
            async for match in self._open(self._matcher.hinted(), is_free=True):
                yield match
            if not thorough and shop.api and shop.api.search_for(""):
                async for match in self._ask_the_json(shop.api):
                    yield match
                return
            is_in_vain = not thorough and not shop.api and shop.state.api_attempts
            if is_in_vain or not self.wanted.asked or not await self._advance():
                return

    async def _advance(self) -> bool:
        """Take a step through the sources. Return False at their end, or at the budget's."""
        with suppress(BudgetSpentError):
            if (opened := await self._inventory.advance()) is not None:
                self._opened |= {one.address.key: one for one in opened}
                return True
        return False

    def misses(self) -> Iterator[tuple[Task, Outcome, str]]:
        """Yield the outcome of each key that was not found."""
        doubt = self._doubt()
        for task in list(self.wanted.by_key.values()):
            yield task, *self._matcher.verdict(task, doubt)

    def _doubt(self) -> str:
        """Return why the whole catalogue was not seen, if it was not."""
        state = self.shop.state
        if state.is_over_budget:
            pages = counted(self._most_pages, "page")
            advice = "raise CATALOGUE_LOOKUP_PAGES, or run again to read on"
            return f"it was not on {pages} of a larger catalogue: {advice}"
        if not state.is_complete:
            why = state.last_gap or "no source was read to its end"
            return f"it was not found, but the catalogue is not known to be complete: {why}"
        for failure in self.shop.queue.failures(1):
            why = f"{failure.url} could not be read ({failure.detail})"
            return f"the catalogue was not seen whole: {why}"
        return ""

    def _allow(self, pages: int) -> None:
        self.shop.budget = self.shop.state.pages_fetched + pages
        self.shop.state.is_over_budget = False

    async def _open(
        self, addresses: Iterable[WorkItem], *, is_free: bool = False
    ) -> AsyncIterator[Found]:
        """Yield what these products match. Those that are `is_free` cost none of the budget."""
        shop = self.shop
        found: list[Found] = []

        async def look_at(address: WorkItem) -> None:
            if self.wanted.asked:
                with suppress(BudgetSpentError):
                    found.extend(
                        await self._matcher.look_at(address, self._opened.pop(address.key, None))
                    )

        for portion in portions(addresses, _PER_STEP):
            left = (shop.budget or 0) - shop.state.pages_fetched
            if is_free:
                self._allow(2 * len(portion))
            await for_each(portion, look_at, shop.at_once)
            if is_free:
                self._allow(left)
            while found:
                yield found.pop(0)

    async def _ask_the_json(self, api: ShopApi) -> AsyncIterator[Found]:
        """Yield the keys that the list's own search finds."""
        shop, found = self.shop, list[WorkItem]()

        async def ask(task: Task) -> None:
            with suppress(FetchError, UnreadableJsonError, BudgetSpentError):
                answer, info = page_and_fetch(await shop.json(api.search_for(task.key) or ""))
                listed = api.products_in(answer)[:_RESULTS]
                found.extend(product_address(one, info, ReadFrom.JSON) for one in listed)

        for tasks in portions([one for one in self.wanted.by_key.values() if one.code], _PER_STEP):
            await for_each(tasks, ask, shop.at_once)
            async for match in self._open(
                [one for one in found if "records" in one.data or api.items]
            ):
                yield match
            found.clear()
