"""Scrapy's side of the frontier: it hands a request over only when it can be sent."""

from __future__ import annotations

import asyncio
import time
from typing import Any, Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from crawler.components.compat import is_being_scraped, is_in_progress, wake_engine
from crawler.errors import WrapsmithError
from crawler.focused.crawl.frontier import Frontier
from crawler.focused.crawl.site_picker import SitePick
from crawler.focused.queries import State
from crawler.network.sites import downloader_of


class FrontierScheduler(BaseScheduler):
    """Serves the engine from the spider's `frontier`, which owns the requests."""

    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        self._crawler = crawler
        self._frontier: Frontier = spider.frontier
        self._alarm: asyncio.TimerHandle | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def close(self, reason: str) -> None:
        if self._alarm:
            self._alarm.cancel()

    def enqueue_request(self, request: Request) -> bool:
        try:
            return self._frontier.add_request(request)
        except WrapsmithError as error:
            self._frontier.run.abort(error)
            return False

    def has_pending_requests(self) -> bool:
        try:
            return self._frontier.has_work()
        except WrapsmithError as error:
            self._frontier.run.abort(error)
            return True

    def next_request(self) -> Request | None:
        frontier = self._frontier
        try:
            frontier.top_up()
            if not frontier.ready and not frontier.run.error and not self._awaits_links():
                self._fill()
        except WrapsmithError as error:
            frontier.run.abort(error)
        if not frontier.ready:
            return None
        self._crawler.stats.inc_value("scheduler/dequeued")
        return frontier.ready.popleft()

    def _awaits_links(self) -> bool:
        """Whether a page is being read, whose links may be better than any in the queue."""
        for claim in list(self._frontier.claims.values()):
            if is_being_scraped(self._crawler, claim.request):
                return True
            if not is_in_progress(self._crawler, claim.request):  # Its callback failed or forgot.
                self._frontier.finish(claim.request, State.DEAD, detail="it gave no result")
        return False

    def _fill(self) -> None:
        frontier = self._frontier
        while not frontier.ready and frontier.budget_left > 0 and frontier.sites:
            pick = frontier.sites.pick(downloader_of(self._crawler))
            if not isinstance(pick, SitePick):
                self._wake_at(pick)
                return
            frontier.take(pick)

    def _wake_at(self, moment: float) -> None:
        """Make the engine ask again at that Unix time."""
        if self._alarm:
            self._alarm.cancel()
        loop = asyncio.get_running_loop()
        self._alarm = loop.call_later(moment - time.time(), wake_engine, self._crawler)
