"""One shop's part of a catalogue crawl: list its products, and make a record of each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from crawler.catalogue.api import Listed
from crawler.catalogue.crawl.inventory import Inventory
from crawler.catalogue.crawl.product_sender import ProductSender
from crawler.catalogue.crawl.shop import UNSURE, BudgetSpentError, Opened, Shop, product_address
from crawler.catalogue.crawl.spec import CatalogueSpec
from crawler.catalogue.product_pages import is_product_page
from crawler.catalogue.queries import AddressKind, AddressState, ShopAddress
from crawler.documents.page import Page
from crawler.documents.urls import is_home_page, site_of
from crawler.engine.concurrency import for_each
from crawler.engine.fetcher import Fetcher
from crawler.engine.page_loader import StoppedError
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.errors import WrapsmithError
from crawler.extraction.subject import Task
from crawler.navigation.page_types.items import declares_item
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.network.errors import FetchError
from crawler.products.fields import CODE_FIELDS
from crawler.store.held_pages import MatchedPage

_ROWS_PER_READ = 200
# Pages wait no longer than this for the samples' products to turn up, or for a repair.
_MOST_HELD = 800


class SiteCatalogue:
    """Owns the order of things for one shop, and when its wrapper is learned or checked."""

    def __init__(
        self, run: Run, spec: CatalogueSpec, url: str, fetcher: Fetcher, wrappers: WrapperKeeper
    ) -> None:
        self._run = run
        self._samples = spec.samples
        self.shop = shop = Shop(run, fetcher, url, render=spec.render, budget=spec.budget)
        self.wrappers = wrappers
        self._inventory = Inventory(
            shop,
            spec.sources,
            details=spec.details,
            trusts_json=not (spec.samples or wrappers.pinned),
        )
        self._sender = ProductSender(shop, self.wrappers)
        self._learning_pages = self._held_per_check = run.crawler.settings.getint("LEARNING_PAGES")
        if not wrappers.was_learned_in_this_run:
            wrappers.is_learning |= spec.relearn or wrappers.is_outdated(0)
        self._taught = {match.name for match in self.wrappers.held if match.task.facts}
        counts = shop.queue.counts(AddressKind.PRODUCT)
        self.settled = (
            counts.total() - counts[AddressState.PENDING] - counts[AddressState.SUGGESTED]
        )
        self.is_interrupted = False

    async def run(self) -> None:
        survey = self.shop.survey
        survey.failure = ""
        try:
            await self._hold_samples()
            await self._visit_pending()
            while (opened := await self._inventory.advance()) is not None:
                for one in opened:
                    await self._visit(one.address, one)
                await self._visit_pending()
        except BudgetSpentError:
            for address in self.shop.queue.all_pending(AddressKind.PRODUCT):
                if "records" in address.data:
                    await self._visit(address)
            survey.is_complete = False
            survey.last_gap = f"the crawl stopped at -a max_pages={self.shop.budget}"
        except FetchError as error:
            survey.failure = error.detail
            self.is_interrupted = self.settled > 0
        await self._check_wrapper()
        self.shop.save()

    async def _hold_samples(self) -> None:
        """Fetch the pages that the samples name. They only teach, unless a source lists them."""
        shop, keeper = self.shop, self.wrappers
        urls = [url for url in self._samples.urls if site_of(url) == shop.site]
        for url in urls[: self._learning_pages] if keeper.is_learning and not keeper.held else ():
            with suppress(FetchError):
                _, page, info, *_ = await shop.open(product_address(Listed(url)))
                match = MatchedPage(
                    page, Task("", shop.url, self._samples.facts_of(url, page), asked=False), info
                )
                keeper.held.add(match)
                self._taught.add(match.name)

    async def _visit_pending(self) -> None:
        async def visit(address: ShopAddress) -> None:
            with suppress(BudgetSpentError):  # The pages that are on their way still count.
                await self._visit(address)

        keeper = self.wrappers
        while pending := self.shop.queue.first(AddressKind.PRODUCT, _ROWS_PER_READ):
            if not keeper.was_learned_in_this_run and not keeper.held:
                keeper.is_learning |= keeper.is_outdated(
                    sum("records" not in one.data for one in pending)
                )
            await for_each(
                (one for one in pending if not self._is_check_due), visit, self.shop.at_once
            )
            if self.shop.survey.is_over_budget:
                raise BudgetSpentError
            if self._is_check_due:
                await self._check_wrapper()

    async def _visit(self, address: ShopAddress, opened: Opened | None = None) -> None:
        shop = self.shop
        with self._failing_alone(address):
            address = address if opened else await shop.with_own_json(address)
            if "records" in address.data:
                failure = await self._sender.send_records(
                    address, partial(shop.queue.settle, address)
                )
            else:
                failure = await self._take(opened or await shop.open(address))
            self._note_failure(address, failure)
        self.settled += 1

    async def _take(self, opened: Opened) -> str:
        """Send the page, or hold it for the wrapper. Return why it failed, if it did."""
        keeper, queue, (address, page, info, *_) = self.wrappers, self.shop.queue, opened
        if not self._is_product(page, is_expected=address.data != UNSURE):
            self.shop.pass_over(address, page)
            return ""
        facts = self._samples.facts_of(address.url, page) if keeper.is_learning else {}
        match = MatchedPage(page, Task("", self.shop.url, facts), info)
        if not (keeper.is_learning or keeper.suspect_fields(match.example)):
            return await self._sender.send_page(
                match, partial(queue.settle, address), was_held=False
            )
        with self._run.store.unit_of_work():
            keeper.held.add(match)
            queue.settle(address)
        self._taught |= {match.name} if facts else set()
        return ""

    def _is_product(self, page: Page, *, is_expected: bool) -> bool:
        """The reader is slow, so it is spared a page that declares a product and reads as one."""
        readings = self.wrappers.read(page)
        is_read = any(readings[name].value for name in (*CODE_FIELDS, "price") if name in readings)
        if is_read and declares_item(page):
            return True
        if is_read and not is_expected and self.wrappers.wrapper:
            is_expected = self.wrappers.wrapper.fits(page) and kind_of(page) is not PageKind.RESULTS
        return is_product_page(page, is_expected=is_expected and not is_home_page(page.url))

    @property
    def _is_check_due(self) -> bool:
        held = len(self.wrappers.held)
        if not self.wrappers.is_learning:
            return held >= self._held_per_check
        awaits_samples = len(self._taught) < min(len(self._samples), self._learning_pages)
        return held >= (_MOST_HELD if awaits_samples else self._learning_pages)

    async def _check_wrapper(self) -> None:
        """Have the wrapper learned or repaired from the held pages, and release them."""
        keeper, lesson = self.wrappers, self._lesson()
        if not keeper.held:
            return
        if keeper.is_learning and self._samples and not self._taught:
            self.shop.tell("none of the samples was found, so its pages teach the rules alone")
        if not keeper.is_learning and not await keeper.repair([]):
            # They were merely unusual. Learning is costly, so the next attempt waits for more.
            self._held_per_check = min(2 * self._held_per_check, _MOST_HELD)
        # The first page takes the lesson to the induce pipeline, unless another pipeline drops it.
        if keeper.is_learning and (
            first := next((one for one in keeper.held if one.task.asked), None)
        ):
            await self._release(first, lesson)
        if keeper.is_learning and keeper.held:
            await keeper.learn(lesson)
        for match in keeper.held:
            await self._release(match, ())
        self._run.store.flush()

    def _lesson(self) -> list[str]:
        usual = self.wrappers.lesson()
        return list(dict.fromkeys([*sorted(self._taught), *usual]))[: len(usual)]

    async def _release(self, match: MatchedPage, lesson: Sequence[str]) -> None:
        done = partial(self.wrappers.held.remove, match.name)
        with self._failing_alone(address := product_address(Listed(match.page.url))):
            if match.task.asked:
                failure = await self._sender.send_page(match, done, was_held=True, lesson=lesson)
                self._note_failure(address, failure)
        done()

    @contextmanager
    def _failing_alone(self, address: ShopAddress) -> Iterator[None]:
        """A strange page fails alone. Left pending, it would hold up every later start."""
        try:
            yield
        except FetchError as error:
            self.shop.settle_failure(address, error)
        except (WrapsmithError, StoppedError, BudgetSpentError):
            raise
        except Exception as error:
            self._run.note_crash()
            self._note_failure(address, f"unexpected error: {error!r}")

    def _note_failure(self, address: ShopAddress, failure: str) -> None:
        if failure:
            self.shop.queue.settle(address, AddressState.FAILED, failure)
