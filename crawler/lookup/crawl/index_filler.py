"""Fills a shop's index, from key to address, by reading its catalogue."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from crawler.catalogue.api import ShopApi
from crawler.catalogue.crawl.json_rows import saved_api
from crawler.catalogue.crawl.shop import (
    UNSURE,
    listed_address,
    product_address,
)
from crawler.catalogue.queries import AddressKind
from crawler.documents.json_data import UnreadableJsonError
from crawler.engine.concurrency import for_each, portions
from crawler.engine.page_loader import Loaded, page_and_fetch
from crawler.engine.record_writer import ItemRows, RecordWriter
from crawler.extraction.subject import Task
from crawler.lookup.choice import SeenProduct, is_disputed
from crawler.lookup.copies import wants_copies
from crawler.lookup.crawl.catalogue_gaps import why_incomplete, why_unread
from crawler.lookup.crawl.catalogue_pages import CataloguePages, Hit, TakeHits
from crawler.lookup.crawl.lookup_shop import LookupShop
from crawler.lookup.crawl.search_keeper import SearchKeeper
from crawler.lookup.crawl.task_runner import TaskRunner
from crawler.lookup.health import Miss
from crawler.lookup.key_lookup import LookupFailure, why_outside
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

_ROWS_PER_READ = 500
_PAGES_PER_STEP = 16
_JSON_RESULTS = 3
_JSON_PAGES_PER_KEY = 10

_Taken = tuple[Task, str, Sequence[Hit]]  # a key that an address shows, and its verified pages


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
        self.shop = LookupShop(writer, home, by_titles=by_titles)
        self._wanted = WantedKeys(())
        self._take_hits = take_hits
        self._matcher = runner.shop
        self._pages = CataloguePages(self.shop, runner, searches.recipe)
        self._index = ProductPages(writer.run.store, writer.site)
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
                addresses[url] = product_address(url)
        await self._want(known)
        await self._read_all(addresses.values())
        read_again = partial(self._pages.match_again, take_hits=self._take_hits)
        await for_each(paired, read_again, self.shop.at_once)

    async def read_everything(self, tasks: Iterable[Task], *, can_search: bool = False) -> None:
        """Read first the products whose address or title suggests a wanted key, then the rest.

        If the look-up `can_search`, the search gets the codes that no title has led to.
        """
        await self._want(tasks)
        while self._wanted.asked:
            await self._read_likely()
            if not (self._wanted.asked and await self.shop.list_more()):
                break
        wanted, leaves_codes = self._wanted, can_search and self.shop.by_titles
        doubtful = await self._pages.match_all(wanted, self._take_hits, is_last=False)
        read_before = self.shop.state.pages_fetched
        with_codes = wanted.with_codes_to_find(self.shop.state.products, can_search=leaves_codes)
        if with_codes and not leaves_codes:
            await self._read_rest()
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
        shop = self.shop
        shop.page_limit = _JSON_PAGES_PER_KEY * self._wanted.asked
        while self._wanted.asked:
            await self._read_likely()
            if shop.api and shop.api.search_for(""):
                await self._search_json(shop.api)
                return
            has_no_json = not shop.api and shop.state.api_attempts
            if has_no_json or not self._wanted.asked:
                return
            if not await shop.list_more():
                break
        if shop.api and shop.api.items:
            await self._read_rest()

    async def misses(self, no_search: FetchError | None = None) -> list[Miss]:
        """Return the outcome of each key that was not found. `no_search` says why none was used."""
        shop, wanted = self.shop, self._wanted
        if not wanted.asked:
            return []
        unread = why_unread(shop, has_descriptions=wanted.has_descriptions)
        doubt = unread or await why_incomplete(shop, wanted.codes_seen, self._searched)
        if doubt and no_search and not (shop.state.is_complete or shop.state.is_over_budget):
            doubt = LookupFailure(no_search.outcome, f"{no_search.detail}; {doubt.detail}")
        misses = wanted.misses(shop.state.products, doubt, is_only_gap=bool(doubt and not unread))
        return [one for one in misses if one.task.asked]

    async def _read_likely(self) -> None:
        before = self.shop.state.pages_fetched
        await self._read_all(self._likely())
        self.shop.free_pages += self.shop.state.pages_fetched - before

    async def _read_rest(self) -> None:
        pending = partial(self.shop.queue.first, AddressKind.PRODUCT, _PAGES_PER_STEP)
        while self._wanted.asked and (rest := pending()) and (left := self.shop.pages_left()):
            await self._read_all(rest[:left])

    async def _read_untitled(self) -> None:
        """Read the products whose titles no list has shown, while a described item is wanted."""
        shop = self.shop
        untitled = self._pages.untitled if self._wanted.asked else ()
        for portion in portions(untitled, _PAGES_PER_STEP):
            if not shop.pages_left():
                return
            rows = shop.queue.with_keys([address.key for address in portion])
            unread = {row.key for row in rows if row.outcome == Outcome.PENDING}
            await self._read_all(address for address in portion if address.key in unread)

    def _likely(self) -> Iterator[WorkItem]:
        """Yield the newly listed products that may be wanted. Put off or rule out the others.

        What an earlier run saw on a page proves nothing now. Such pages come last, oldest first,
        so that a second run goes on where CATALOGUE_LOOKUP_PAGES ended the first.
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
                is_likely = not was_opened and wanted.hinted_at(address.url, title or "")
                has_key = not wanted.tasks.keys().isdisjoint(keys)
                if has_key or is_likely or address.key in self.shop.at_hand:
                    yield address
                elif wanted.has_all_codes(records) or (
                    was_opened and entry.seen_at >= self.shop.fresh_since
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
                listed.extend(listed_address(one, fetch) for one in products)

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
            shop.skip(address, page)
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


def _codes_in_json(address: WorkItem) -> list[str]:
    return [key for record in address.data.get("records", ()) for key in keys_of(record)]
