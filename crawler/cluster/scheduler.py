"""Hands a look-up's first requests to whichever worker has room, through scrapy-redis."""

from __future__ import annotations

import asyncio
import math
from contextlib import suppress
from typing import Any, Self

import scrapy_redis.scheduler
from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler, Scheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.misc import build_from_crawler

from crawler.cluster import serializer
from crawler.crawls.run import run_of
from crawler.errors import WrapsmithError

SHARE = "share"  # the meta key of a request that any worker may take
_SECONDS_PER_POLL = 0.02


class SharedScheduler(BaseScheduler):
    """What follows from a request, such as a redirect, stays here with the cookies it needs."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._run = run_of(crawler)
        assert self._run.team is not None
        self._team = self._run.team
        self._own = build_from_crawler(Scheduler, crawler)
        self._shared = scrapy_redis.scheduler.Scheduler(
            self._team.redis,
            persist=True,
            queue_key=self._team.key(f"{self._run.id}:requests"),
            queue_cls="scrapy_redis.queue.FifoQueue",
            dupefilter=BaseDupeFilter(),  # The ledger knows what has been asked.
            serializer=serializer,
        )
        self._per_site = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._poll: asyncio.TimerHandle | None = None
        self._sites = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._own.open(spider)
        self._team.patiently(lambda: self._shared.open(spider))

    def close(self, reason: str) -> None:
        if self._poll:
            self._poll.cancel()
        self._own.close(reason)
        if reason == "finished":
            with suppress(WrapsmithError):
                self._team.patiently(self._shared.queue.clear)

    def start_taking(self, sites: int) -> None:
        self._sites = sites
        self._wake()

    def has_pending_requests(self) -> bool:
        """Shared requests do not count: the ledger says when the crawl is over."""
        return self._own.has_pending_requests()

    def enqueue_request(self, request: Request) -> bool:
        if not request.meta.pop(SHARE, False):
            return self._own.enqueue_request(request)
        return bool(self._with_redis(lambda: self._shared.enqueue_request(request)))

    def next_request(self) -> Request | None:
        request = self._own.next_request()
        if request is None and self._has_room():
            request = self._with_redis(self._shared.next_request)
            if request is None and self._poll is None:
                self._poll = asyncio.get_running_loop().call_later(_SECONDS_PER_POLL, self._wake)
        return request

    def _has_room(self) -> bool:
        """Without a limit, the worker that sends a request would always take it back itself."""
        engine: Any = self._crawler.engine
        fair_share = math.ceil(self._sites * self._per_site / len(self._team.members))
        return len(engine._slot.inprogress) + len(self._own) < fair_share

    def _wake(self) -> None:
        self._poll = None
        engine: Any = self._crawler.engine
        engine._slot.nextcall.schedule()

    def _with_redis(self, action: Any) -> Any:
        try:
            return self._team.patiently(action)
        except WrapsmithError as error:
            self._run.abort(error)
            return None
