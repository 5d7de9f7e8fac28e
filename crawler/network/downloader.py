"""Scrapy's downloader, with a rate limit and a limit on requests at once for each site."""

from __future__ import annotations

import asyncio
import logging
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic, time
from typing import Any, TypeVar
from weakref import WeakSet

from scrapy import Request
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.pqueues import DownloaderAwarePriorityQueue
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from crawler.components.compat import QueuelessDownloader, is_closing, wake_engine
from crawler.documents.urls import site_of
from crawler.network.errors import ClosingError, RequestError, SiteGivenUpError
from crawler.network.sites import LocalRateLimit, Site, downloader_of

logger = logging.getLogger(__name__)
T = TypeVar("T")

# Scrapy sends no signal when it begins to close, so a waiting request checks this often.
_POLL_SECONDS = 0.2
# Waiting requests may outnumber CONCURRENT_REQUESTS by this factor, whatever the scheduler.
_WAITING_FACTOR = 8
# Tells a `download_slot` that we wrote, which a redirect carries along, from one of the user's.
_SITE_SLOT = "site_slot"


class PoliteDownloader(QueuelessDownloader):
    """Sends each request when its site may be asked. Owns the rate limit and each site's state."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.rate_limit: LocalRateLimit = build_from_crawler(
            load_object(self.settings["SITE_RATE_LIMIT"]), crawler
        )
        self._public_delay = self.settings.getfloat("PUBLIC_SITE_DELAY")
        self._limit = self.total_concurrency or sys.maxsize
        self._semaphore = asyncio.Semaphore(self._limit)
        self._sites: dict[str, Site] = {}
        self._waiting = 0
        self._put_back: WeakSet[Request] = WeakSet()

    def ready_at(self, site: str) -> float:
        """The Unix time before which a request to the site would wait."""
        state = self._sites.get(site)
        return 0 if state and state.given_up else self.rate_limit.ready_at(site)

    def site(self, name: str) -> Site:
        if name not in self._sites:
            own = self._slot_settings(name)
            at_once = own.get("concurrency", self.domain_concurrency)
            at_once = min(at_once or self._limit, self._limit)
            # As a floor, since AutoThrottle would lower the slot's own delay.
            floor = own.get("delay", 0)
            self._sites[name] = Site(at_once, asyncio.Semaphore(at_once), crawl_delay=floor)
        return self._sites[name]

    def _slot_settings(self, name: str) -> dict[str, Any]:
        """The entry of DOWNLOAD_SLOTS, whose keys are Scrapy's: with any `www.`, and no port."""
        host = re.sub(r":\d+$", "", name)
        for key in (name, f"www.{name}", host, f"www.{host}"):
            if key in self.per_slot_settings:
                return self.per_slot_settings.setdefault(name, self.per_slot_settings[key])
        return {}

    def give_up(self, name: str, error: RequestError) -> RequestError:
        """Fail the site's other requests at once. Returns the error, to be raised."""
        site = self.site(name)
        if site.given_up is None:
            site.given_up = SiteGivenUpError(error.outcome, error.detail)
            logger.info("Gave up on %s: %s", name, error)
            self.crawler.stats.inc_value("network/sites_given_up")
        return site.given_up.again()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Lend a waiting request's place among CONCURRENT_REQUESTS to another site."""
        self._waiting += 1
        if len(self.active) >= self._limit:
            wake_engine(self.crawler)
        try:
            yield
        finally:
            self._waiting -= 1

    def stop_if_closing(self) -> None:
        if is_closing(self.crawler):
            raise ClosingError

    def put_back(self, request: Request) -> Request:
        """A copy for the scheduler of a request that a shutdown cut short. It has not failed."""
        if request.callback is NO_CALLBACK or request in self._put_back:
            raise ClosingError  # `engine.download_async` would send it straight back here.
        again = request.replace(dont_filter=True)
        self._put_back.add(again)
        return again

    def get_slot_key(self, request: Request) -> str:
        chosen = request.meta.get(self.DOWNLOAD_SLOT)
        is_ours = chosen is None or chosen == request.meta.get(_SITE_SLOT)
        return site_of(request.url) if is_ours else str(chosen)

    def needs_backout(self) -> bool:
        active = len(self.active)
        return active - self._waiting >= self._limit or active >= self._limit * _WAITING_FACTOR

    def fetch(self, request: Request, spider: None = None) -> Deferred[Any]:  # type: ignore[override]
        site = self.site(self.get_slot_key(request))
        site.taken += 1
        return super().fetch(request).addBoth(_leave, site)

    async def send(
        self, request: Request, slot: Slot, download: Callable[[], Awaitable[Response]]
    ) -> Response | Request:
        name, key = site_of(request.url), request.meta[self.DOWNLOAD_SLOT]
        if key == name:
            request.meta[_SITE_SLOT] = name
        try:
            async with self.site(key).semaphore:
                await self._acquire(name, key, slot)
                try:
                    return await download()
                finally:
                    self._semaphore.release()
        except ClosingError:
            return self.put_back(request)

    async def _acquire(self, name: str, key: str, slot: Slot) -> None:
        """Wait until the rate limit allows a request, and take one of CONCURRENT_REQUESTS."""
        line = self.site(key).line
        if not line.locked() and not await self._try_acquire(name, key, slot):
            return
        with self.waiting():
            async with line:
                while wait := await self._try_acquire(name, key, slot):
                    self.stop_if_closing()
                    await asyncio.sleep(min(wait, _POLL_SECONDS))

    async def _try_acquire(self, name: str, key: str, slot: Slot) -> float:
        """Do what `_acquire` does and return 0, or else the seconds to wait."""
        if (site := self.site(name)).given_up:
            raise site.given_up.again()
        await self._semaphore.acquire()
        floor = max(site.crawl_delay, 0 if site.on_this_machine else self._public_delay)
        if key == name:
            wait = self.rate_limit.reserve(name, max(slot.download_delay(), floor))
        else:  # A slot of the user's has its own delay, and the site's least gap holds too.
            wait = max(self.rate_limit.ready_at(key) - time(), 0)
            if not (wait := wait or self.rate_limit.reserve(name, floor)):
                self.rate_limit.pause(key, max(slot.download_delay(), self.site(key).crawl_delay))
        if wait:
            self._semaphore.release()
        slot.lastseen = monotonic()
        return wait


def _leave(result: T, site: Site) -> T:
    site.taken -= 1
    return result


class SiteQueue(DownloaderAwarePriorityQueue):
    """Serves the least busy site that has room for a request. The engine asks again in time."""

    def pop(self) -> Request | None:
        downloader = downloader_of(self.crawler)
        sites = {name: downloader.site(name) for name in self.pqueues}
        with_room = [name for name, site in sites.items() if site.taken < site.concurrency]
        if not with_room:
            return None
        name = min(with_room, key=lambda name: sites[name].taken)
        queue = self.pqueues.pop(name)
        request = queue.pop()
        if len(queue):
            self.pqueues[name] = queue  # Now last, so that equally busy sites alternate.
        else:
            queue.close()
        return request
