"""Scrapy's downloader, with each site asked only in its turn."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar
from weakref import WeakSet

from scrapy import Request, signals
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from crawler.components.compat import wake_engine
from crawler.documents.sites import site_of
from crawler.network.errors import ClosingError, FetchError
from crawler.network.rate_limit import LocalRateLimit
from crawler.network.sites import Site

logger = logging.getLogger(__name__)
T = TypeVar("T")

# Scrapy sends no signal when it begins to close, so a waiting request looks up this often.
_GLANCE_SECONDS = 0.2
# Waiting requests may outnumber CONCURRENT_REQUESTS by this factor, whatever the scheduler.
_WAITING_FACTOR = 8


class PoliteDownloader(Downloader):
    """Scrapy's own slots overrun their concurrency, cannot pause, and delay a shutdown."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.turns: LocalRateLimit = build_from_crawler(
            load_object(self.settings["SITE_TURNS"]), crawler
        )
        self._public_delay = self.settings.getfloat("PUBLIC_SITE_DELAY")
        self._limit = self.total_concurrency or sys.maxsize
        self._lanes = asyncio.Semaphore(self._limit)
        self._sites: dict[str, Site] = {}
        self._waiting = 0
        self._put_back: WeakSet[Request] = WeakSet()

    def has_room(self, site: str) -> bool:
        """Whether a scheduler should hand over another request. The engine asks again in time."""
        state = self._sites.get(site)
        return state is None or state.taken < state.concurrency

    def ready_at(self, site: str) -> float:
        """The Unix time before which a request to the site would wait."""
        state = self._sites.get(site)
        return 0 if state and state.given_up else self.turns.ready_at(site)

    def site(self, name: str) -> Site:
        if name not in self._sites:
            own = self.per_slot_settings.get(name, {}).get("concurrency", self.domain_concurrency)
            concurrency = min(own or self._limit, self._limit)
            self._sites[name] = Site(concurrency, asyncio.Semaphore(concurrency))
        return self._sites[name]

    def give_up(self, name: str, trouble: FetchError) -> FetchError:
        """Fail the site's other requests at once. Returns the final Trouble, to be raised."""
        site = self.site(name)
        if site.given_up is None:
            site.given_up = FetchError(trouble.outcome, trouble.detail, final=True)
            logger.info("Gave up on %s: %s", name, trouble)
            self.crawler.stats.inc_value("network/sites_given_up")
        return site.given_up.again()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """While a request waits, its place among CONCURRENT_REQUESTS goes to another site."""
        self._waiting += 1
        if len(self.active) >= self._limit:
            wake_engine(self.crawler)
        try:
            yield
        finally:
            self._waiting -= 1

    def stop_if_closing(self) -> None:
        engine = self.crawler.engine._slot
        if engine is None or engine.closing is not None:
            raise ClosingError

    def put_back(self, request: Request) -> Request:
        """A request cut short by a shutdown has not failed: it goes back to the scheduler."""
        if request.callback is NO_CALLBACK or request in self._put_back:
            raise ClosingError  # `engine.download_async` would send it straight back here.
        again = request.replace(dont_filter=True)
        self._put_back.add(again)
        return again

    def get_slot_key(self, request: Request) -> str:
        return site_of(request.url)

    def needs_backout(self) -> bool:
        active = len(self.active)
        return active - self._waiting >= self._limit or active >= self._limit * _WAITING_FACTOR

    def fetch(self, request: Request, spider: None = None) -> Deferred[Any]:  # type: ignore[override]
        site = self.site(site_of(request.url))
        site.taken += 1
        return super().fetch(request).addBoth(_leave, site)

    async def _enqueue_request(self, request: Request) -> Any:
        name, slot = self._get_slot(request)
        site = self.site(name)
        request.meta[self.DOWNLOAD_SLOT] = name
        slot.active.add(request)
        self.signals.send_catch_log(
            signals.request_reached_downloader, request=request, spider=self.crawler.spider
        )
        try:
            async with site.lanes:
                await self._take_turn(name, site, slot)
                try:
                    return await self._download(slot, request)
                finally:
                    self._lanes.release()
        except ClosingError:
            return self.put_back(request)
        finally:
            slot.active.remove(request)

    async def _take_turn(self, name: str, site: Site, slot: Slot) -> None:
        """Returns holding one of the crawl's lanes."""
        if not site.line.locked() and not await self._try_turn(name, site, slot):
            return
        with self.waiting():
            async with site.line:
                while wait := await self._try_turn(name, site, slot):
                    self.stop_if_closing()
                    await asyncio.sleep(min(wait, _GLANCE_SECONDS))

    async def _try_turn(self, name: str, site: Site, slot: Slot) -> float:
        if site.given_up:
            raise site.given_up.again()
        await self._lanes.acquire()
        floor = 0 if site.on_this_machine else self._public_delay
        wait = self.turns.reserve(name, max(slot.download_delay(), site.crawl_delay, floor))
        if wait:
            self._lanes.release()
        slot.lastseen = monotonic()
        return wait

    def _process_queue(self, slot: Slot) -> None:
        """The slot's own queue stays empty."""


def _leave(result: T, site: Site) -> T:
    site.taken -= 1
    return result
