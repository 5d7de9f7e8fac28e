"""What the downloader knows of each site, and when the site may next be asked."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from time import time
from typing import Protocol, cast

from scrapy import Request
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler

from crawler.network.errors import RequestError, SiteGivenUpError


class LocalRateLimit:
    """Spaces the requests of one process. Owns the time of each site's next request.

    The SITE_RATE_LIMIT setting names the class. A replacement may have a `from_crawler`, and must
    answer fast.
    """

    def __init__(self) -> None:
        self._next: dict[str, float] = {}

    def reserve(self, site: str, gap: float) -> float:
        """Allow a request now and the next after `gap`, and return 0; or the seconds to wait."""
        now = time()
        if (wait := self.ready_at(site) - now) > 0:
            return wait
        self._next[site] = now + gap
        return 0

    def pause(self, site: str, seconds: float) -> None:
        """Allow no request for at least this long."""
        self._next[site] = max(self.ready_at(site), time() + seconds)

    def ready_at(self, site: str) -> float:
        """The Unix time from which the next request is allowed."""
        return self._next.get(site, 0)


@dataclass(slots=True)
class Site:
    """What the downloader knows of one site."""

    concurrency: int
    semaphore: asyncio.Semaphore
    line: asyncio.Lock = field(default_factory=asyncio.Lock)  # keeps waiting requests in order
    taken: int = 0  # requests between the scheduler and the spider
    crawl_delay: float = 0  # the least gap, from robots.txt or DOWNLOAD_SLOTS
    sitemaps: Sequence[str] = ()  # as its robots.txt names them
    last_forbidden: str = ""  # the address that robots.txt refused last
    on_this_machine: bool = False
    given_up: SiteGivenUpError | None = None


class SiteDownloader(Protocol):
    """The part of `PoliteDownloader` that crawls and middlewares use."""

    slots: dict[str, Slot]
    rate_limit: LocalRateLimit

    def site(self, name: str) -> Site: ...
    def ready_at(self, site: str) -> float: ...
    def give_up(self, name: str, error: RequestError) -> RequestError: ...
    def waiting(self) -> AbstractContextManager[None]: ...
    def stop_if_closing(self) -> None: ...
    def put_back(self, request: Request) -> Request: ...


def downloader_of(crawler: Crawler) -> SiteDownloader:
    """The crawl's downloader. It exists only after the middlewares are built."""
    return cast(SiteDownloader, crawler.engine.downloader)
