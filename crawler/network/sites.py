"""What a crawl may ask of the downloader about each site."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol, cast

from scrapy import Request
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler

from crawler.network.errors import RequestError, SiteGivenUpError
from crawler.network.rate_limit import LocalRateLimit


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
    """The part of `components.network.downloader` that crawls and middlewares use."""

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
