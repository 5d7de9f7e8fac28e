"""Fills a shop's index, from key to address, by reading its catalogue."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from hashlib import sha256

from crawler.catalogue.api import Listed, ShopApi
from crawler.catalogue.crawl.inventory import Inventory, source_names
from crawler.catalogue.crawl.json_rows import saved_api
from crawler.catalogue.crawl.shop import UNSURE, BudgetSpentError, Opened, Shop, product_address
from crawler.catalogue.leads import LeadRank
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.state import SourceName
from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.urls import is_home_page
from crawler.engine.concurrency import for_each, portions
from crawler.engine.page_loader import Loaded, page_and_fetch
from crawler.engine.record_writer import ItemRows, RecordWriter
from crawler.extraction.subject import Task
from crawler.lookup.choice import SeenProduct, is_disputed
from crawler.lookup.copies import wants_copies
from crawler.lookup.crawl.catalogue_gaps import CatalogueGaps
from crawler.lookup.crawl.catalogue_pages import CataloguePages, Hit, TakeHits
from crawler.lookup.crawl.search_keeper import SearchKeeper
from crawler.lookup.crawl.task_runner import TaskRunner
from crawler.lookup.health import Miss
from crawler.lookup.key_lookup import LookupFailure, home_of, why_outside
from crawler.lookup.wanted import WantedKeys
from crawler.matching.description import Description
from crawler.navigation.page_types.blocking_pages import needs_browser
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.products.read import is_product_page
from crawler.products.reader.books import read_book
from crawler.products.record import keys_of
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from crawler.store.shops import IndexEntry, ProductPages
from crawler.store.work import WorkItem
from crawler.wording import counted

_ROWS_PER_READ = 500
_PAGES_PER_STEP = 16
_JSON_RESULTS = 3
_JSON_PAGES_PER_KEY = 10
_PRODUCTS_PER_JSON_PAGE = 25  # at the least
# A run that is continued later than this reads its pages again.
_SECONDS_FRESH = 3600
# Categories leave products out more often than a sitemap or an API does.
_MISSES_PER_CHECK, _MISSES_PER_CHECK_OF_LISTS, _FEWEST_CHECKS = 25, 4, 5
_Taken = tuple[Task, str, Sequence[Hit]]  # a key that an address shows, and what bore that out


class _CachingShop(Shop):
    """A shop that keeps each product's page until it has been read, to fetch it only once."""

    def __init__(self, writer: RecordWriter, url: str) -> None:
        super().__init__(writer, url, budget=None, anew=True)
        self.at_hand: dict[str, Opened] = {}

    def keep(self, loaded: Loaded) -> None:
        address = product_address(Listed(loaded.page.url))
        self.at_hand[address.key] = Opened(address, *loaded)

    async def open(self, address: WorkItem, *, may_be_login: bool = False) -> Opened:
        if opened := self.at_hand.get(address.key):
            return opened._replace(address=address)
        opened = await super().open(address, may_be_login=may_be_login)
        if address.kind == AddressKind.PRODUCT and is_product_page(opened.page):
            self.at_hand[address.key] = opened
        return opened


class IndexFiller:
    """Reads a shop's products until the wanted keys have turned up, the likeliest first.

    `take_hits` gets the pages or the rows of each such key. `searched` is the search's first hit.
    A look-up `by_titles` prefers lists to sitemaps, and opens only the likeliest pages.
    """

    def __init__(
        self,
        writer: RecordWriter,
        home: str,
        runner: TaskRunner,
        searches: SearchKeeper,
        take_hits: TakeHits,
        searched: ItemPage | None,
        *,
        by_titles: bool,
    ) -> None:
        run, settings = writer.run, writer.run.crawler.settings
        front = home if is_home_page(home) else home_of(home)
        self.shop = _CachingShop(writer, front)
        self._wanted = WantedKeys(())
        self._last_source = ""
        self._is_over_budget = False
        self._take_hits = take_hits
        self._by_titles = by_titles
        self._matcher = runner.shop
        self._pages = CataloguePages(self.shop, runner, searches.recipe)
        self._inventory = Inventory(
            self.shop,
            source_names(settings),
            trusts_json=not writer.wrappers.pinned,
            wants_titles=by_titles,
        )
        self._index = ProductPages(run.store, writer.site)
        self._budget = settings.getint("CATALOGUE_LOOKUP_PAGES")
        self._free_pages = 0  # Those that hint at a key cost none of the budget.
        self._fresh_since = max(run.started_at, time.time() - _SECONDS_FRESH)
        self._searched = [searched] if searched else []
        if searched:
            self.shop.keep(Loaded(searched.page, searched.fetch))
        if (start := searches.start_page) and not (start.is_rendered or needs_browser(start.page)):
            self.shop.keep(start)

    async def read_known(self, tasks: Iterable[Task]) -> None:
        """Read the pages at which the store has last seen the codes, and no other."""
        saved = saved_api(self.shop.run, self.shop.site).value
        self.shop.api = saved if saved and saved.items else None
        known, paired, addresses = [], [], {}
        for task in (one for one in tasks if not (one.address or wants_copies(one))):
            if task.stored and task.pairing:
                paired.append(task)
            elif not task.code:
                continue
            elif url := task.stored["url"] if task.stored else self._index.address(task.key):
                known.append(task)
                addresses[url] = product_address(Listed(url))
        await self._want(known)
        await self._read_all(addresses.values())
        read_again = partial(self._pages.match_again, take_hits=self._take_hits)
        await for_each(paired, read_again, self.shop.at_once)

    async def is_small(self, keys: int) -> bool:
        """Return whether all of the shop's products cost fewer requests than searching would."""
        shop, state, grew_at = self.shop, self.shop.state, 0
        # They are wasted if the answer is no. A title takes several searches, and a code one.
        most_pages = 12 + keys if self._by_titles else 24 + keys // 6
        while True:
            before = state.products
            if not await self._list_more(min(grew_at + self._patience(keys), most_pages)):
                self._free_pages = state.pages_fetched
                return state.is_complete
            if state.products > before:
                grew_at = state.pages_fetched
            has_cards = self._by_titles and self._last_source != SourceName.SITEMAP
            is_paged = has_cards or (shop.api and shop.api.has_values)
            per_request = _PRODUCTS_PER_JSON_PAGE if is_paged else 1
            if max(state.products, state.stated) > keys * per_request:
                return False

    async def read_everything(self, tasks: Iterable[Task], *, can_search: bool = False) -> None:
        """Read the products that hint at a key as they are listed, and then the rest.

        Where the look-up `can_search`, codes that the titles have not led to are left to that.
        """
        await self._want(tasks)
        while self._wanted.asked:
            await self._read_hinted()
            if not (self._wanted.asked and await self._list_more(self._budget + self._free_pages)):
                break
        wanted, leaves_codes = self._wanted, can_search and self._by_titles
        doubtful = await self._pages.match_all(wanted, self._take_hits, is_last=False)
        read_before = self.shop.state.pages_fetched
        with_codes = wanted.with_codes_to_find(self.shop.state.products, can_search=leaves_codes)
        if with_codes and not leaves_codes:
            await self._read_rest(self._budget)
        else:
            await self._read_untitled()
        wanted.take(with_codes if leaves_codes else ())
        await self._take_copies()
        if self._pages.untitled or self.shop.state.pages_fetched > read_before:
            doubtful = await self._pages.match_all(wanted, self._take_hits, is_last=True)
        for task in wanted.take(doubtful):
            await self._take_hits(doubtful[task.key])

    async def _want(self, tasks: Iterable[Task]) -> None:
        self._wanted = WantedKeys(tasks)
        if self._wanted.has_descriptions:
            await self._matcher.load()

    async def _take_copies(self) -> None:
        for task in self._wanted.take(self._wanted.copies):
            urls = self._wanted.copies[task.key]
            await self._hand_over(task, urls[0], await self._pages.copies(task, urls))

    async def read_json(self, tasks: Iterable[Task]) -> None:
        """Read what the JSON has of a shop that is drawn by script."""
        await self._want(task for task in tasks if task.code)
        shop, budget = self.shop, _JSON_PAGES_PER_KEY * self._wanted.asked
        while self._wanted.asked:
            await self._read_hinted()
            if shop.api and shop.api.search_for(""):
                await self._search_json(shop.api)
                return
            has_no_json = not shop.api and shop.state.api_attempts
            if has_no_json or not self._wanted.asked:
                return
            if not await self._list_more(budget + self._free_pages):
                break
        if shop.api and shop.api.items:
            await self._read_rest(budget)

    async def misses(self, no_search: FetchError | None = None) -> list[Miss]:
        """Return the outcome of each key that has not turned up.

        Where the catalogue is not complete, only the search could have told: `no_search` says
        why it did not.
        """
        state = self.shop.state
        doubt = gap = None
        if self._wanted.asked:
            gaps = CatalogueGaps(
                self.shop, self._wanted.codes_seen, self._searched, self._fresh_since
            )
            doubt = self._failure() or (gap := await gaps.first())
        if doubt and no_search and not (state.is_complete or self._is_over_budget):
            doubt = LookupFailure(no_search.outcome, f"{no_search.detail}; {doubt.detail}")
        misses = self._wanted.misses(state.products, doubt, is_only_gap=gap is not None)
        return [one for one in misses if one.task.asked]

    def sample(self, misses: Sequence[Miss]) -> list[Miss]:
        """Return the misses that a search must confirm. The list's order plays no part."""
        is_of_lists = self._last_source == SourceName.LISTS and not self._by_titles
        count = len(misses) // (_MISSES_PER_CHECK_OF_LISTS if is_of_lists else _MISSES_PER_CHECK)
        shuffled = sorted(misses, key=lambda miss: sha256(miss.task.key.encode()).digest())
        return shuffled[: max(count, _FEWEST_CHECKS)]

    def _patience(self, keys: int) -> int:
        """Return within how many pages a new product must be listed. Most shops are large."""
        if self.shop.state.products:
            return min(8 + keys // 20, 30)
        if self.shop.state.sources[:1] != [SourceName.LISTS]:
            return 16
        links = self.shop.queue.first(AddressKind.LINK, 1)
        return 3 + keys // 200 if links and links[0].rank <= LeadRank.MENU else 0

    async def _list_more(self, most_pages: int) -> bool:
        """Take a step through the sources. Return False at their end, or at `most_pages` in all."""
        shop = self.shop
        self._last_source = next(iter(shop.state.sources), self._last_source)
        shop.budget = most_pages
        try:
            opened = await self._inventory.advance()
        except BudgetSpentError:
            self._is_over_budget = True
            return False
        finally:
            shop.budget = None
        shop.at_hand |= {one.address.key: one for one in opened or ()}
        return opened is not None

    async def _read_hinted(self) -> None:
        before = self.shop.state.pages_fetched
        await self._read_all(self._hinted())
        self._free_pages += self.shop.state.pages_fetched - before

    async def _read_rest(self, budget: int) -> None:
        shop = self.shop
        while self._wanted.asked and (
            rest := shop.queue.first(AddressKind.PRODUCT, _PAGES_PER_STEP)
        ):
            pages_left = budget + self._free_pages - shop.state.pages_fetched
            if pages_left <= 0:
                self._is_over_budget = True
                return
            await self._read_all(rest[:pages_left])

    async def _read_untitled(self) -> None:
        """Read the products whose titles no list has shown, while a described item is wanted."""
        shop = self.shop
        for portion in portions(
            self._pages.untitled if self._wanted.asked else (), _PAGES_PER_STEP
        ):
            if shop.state.pages_fetched >= self._budget + self._free_pages:
                self._is_over_budget = True
                return
            rows = shop.queue.with_keys([address.key for address in portion])
            unread = {row.key for row in rows if row.outcome == Outcome.PENDING}
            await self._read_all(address for address in portion if address.key in unread)

    def _hinted(self) -> Iterator[WorkItem]:
        """Yield the newly listed products that may be wanted. Put off or rule out the others.

        What an earlier run saw on a page proves nothing now. Such pages come last, oldest first.
        """
        queue, wanted = self.shop.queue, self._wanted
        for addresses in queue.portions(AddressKind.PRODUCT, _ROWS_PER_READ):
            known = self._index.last_readings([address.key for address in addresses])
            later = []
            for address in addresses:
                if wanted.has_descriptions:
                    self._pages.note_listed(address)
                records = address.data.get("records", ())
                title = records[0]["title"] if records else address.data.get("title")
                entry = known.get(address.key, IndexEntry([]))
                keys = [*_codes_in_json(address), *entry.keys]
                # The index has no titles, and JSON may have fewer codes than the page.
                was_opened = entry.source is ReadFrom.PAGE and not wanted.has_descriptions
                is_hinted = not was_opened and wanted.hinted_at(address.url, title or "")
                has_key = not wanted.tasks.keys().isdisjoint(keys)
                if has_key or is_hinted or address.key in self.shop.at_hand:
                    yield address
                elif wanted.has_all_codes(records) or (
                    was_opened and entry.seen_at >= self._fresh_since
                ):
                    self._mark_read(address, keys)
                else:
                    later.append(address._replace(rank=1 + int(entry.seen_at // 60)))
            queue.put(later)

    async def _search_json(self, api: ShopApi) -> None:
        """Ask the search of the shop's JSON for each code."""
        listed: list[WorkItem] = []

        async def search(task: Task) -> None:
            with suppress(FetchError, UnreadableJsonError):
                answer, fetch = page_and_fetch(await self.shop.json(api.search_for(task.key) or ""))
                products = api.products_in(answer)[:_JSON_RESULTS]
                listed.extend(product_address(one, fetch, ReadFrom.JSON) for one in products)

        with_codes = [task for task in self._wanted.tasks.values() if task.code]
        for tasks in portions(with_codes, _PAGES_PER_STEP):
            await for_each(tasks, search, self.shop.at_once)
            await self._read_all([one for one in listed if "records" in one.data or api.items])
            listed.clear()

    async def _read_all(self, addresses: Iterable[WorkItem]) -> None:
        hits: list[_Taken] = []

        async def read(address: WorkItem) -> None:
            try:
                if self._wanted.asked:
                    hits.extend(await self._read(address))
            except FetchError as error:
                self.shop.settle_failure(address, error)
            self.shop.at_hand.pop(address.key, None)

        for portion in portions(addresses, _PAGES_PER_STEP):
            await for_each(portion, read, self.shop.at_once)
            for hit in hits:
                await self._hand_over(*hit)
            hits.clear()

    async def _read(self, address: WorkItem) -> list[_Taken]:
        """Note one product's codes in the index, and take those that are wanted."""
        shop, wanted = self.shop, self._wanted
        self._check_market(address.url)
        listed = address
        if address.key not in shop.at_hand or address.data.keys() & {"records", "row"}:
            address = await shop.with_own_json(address, barcodes=wanted.has_gtins)
        # A plain page costs one request and says more than a list in JSON. A drawn one costs many.
        is_drawn = shop.loader.uses_browser or bool(shop.api and shop.api.items)
        records = address.data.get("records", ())
        can_skip_page = wanted.has_all_codes(records) and not wanted.has_descriptions
        if can_skip_page and (is_drawn or address is not listed):
            self._note(address, _codes_in_json(address), ReadFrom.JSON, address.data["at"])
            return self._take_in_json(address)
        _, page, fetch, *_ = await shop.open(address)
        self._check_market(page.url)
        if not is_product_page(page, is_expected=address.data != UNSURE):
            shop.pass_over(address, page)
            return []
        self._note(address, read_book(page).keys, ReadFrom.PAGE, fetch.fetched_at)
        tasks = wanted.take_on_page(page)
        is_copy = any(page.url in wanted.copies.get(key, ()) for key in read_book(page).keys)
        if wanted.has_descriptions or is_copy:
            self._pages.note_page(address, page, fetch)
        verify = partial(self._pages.verified, loaded=Loaded(page, fetch))
        return [
            *[(task, page.url, await verify(task)) for task in tasks],
            *self._take_in_json(address),
        ]

    def _take_in_json(self, address: WorkItem) -> list[_Taken]:
        hits: list[_Taken] = []
        for record in address.data.get("records", ()):
            keys, fetch = keys_of(record), FetchInfo(address.data["at"], 0)
            product = SeenProduct(address.url, Description.of(record))
            tasks = filter(None, map(self._wanted.tasks.get, keys))
            agreed = [task.key for task in tasks if not is_disputed(task, product)]
            for task in self._wanted.take(key for key in agreed if key not in self._wanted.copies):
                self._index.note(address.url, keys, ReadFrom.JSON, fetch.fetched_at)
                rows = ItemRows(address.url, [record], replace(task, pairing=None), fetch)
                hits.append((task, address.url, [rows]))
        return hits

    def _check_market(self, url: str) -> None:
        if why := why_outside(self.shop.site, url):
            raise FetchError(Outcome.FAILED, why)

    def _note(self, address: WorkItem, keys: Collection[str], source: ReadFrom, at: float) -> None:
        self._index.note(address.url, keys, source, at)
        self._mark_read(address, keys)

    def _mark_read(self, address: WorkItem, keys: Collection[str]) -> None:
        self._wanted.note_codes(keys)
        self.shop.queue.settle(address.key, Outcome.FOUND)

    async def _hand_over(self, task: Task, url: str, hits: Sequence[Hit]) -> None:
        if hits:
            await self._take_hits(hits)
        else:
            self._wanted.put_back(task, url)

    def _failure(self) -> LookupFailure | None:
        """Return why some of the catalogue was not read, if it was not."""
        if self._is_over_budget:
            pages = counted(self._budget, "page")
            advice = "raise CATALOGUE_LOOKUP_PAGES, or run again to read on"
            detail = f"it was not on {pages} of a larger catalogue: {advice}"
            return LookupFailure(Outcome.FAILED, detail)
        matters = self.shop.state.is_complete or self._wanted.has_descriptions
        if matters and (failures := self.shop.queue.failures(1)):
            why = f"{failures[0].url} could not be read ({failures[0].detail})"
            detail = f"the catalogue was not seen whole: {why}"
            return LookupFailure(Outcome(failures[0].outcome), detail)
        return None


def _codes_in_json(address: WorkItem) -> list[str]:
    return [key for record in address.data.get("records", ()) for key in keys_of(record)]
