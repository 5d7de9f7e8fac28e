"""The child process of `blocking_fetch`: settings and URLs in, pages out."""

from __future__ import annotations

import asyncio
import pickle
import sys
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess

from crawler.cli.blocking_fetch import Fetched
from crawler.errors import WrapsmithError
from crawler.network.errors import binary_error, fetch_error_of, is_binary

# Only the download side of the project's settings applies.
_NO_CRAWL: dict[str, Any] = {
    "EXTENSIONS": {},
    "EXTENSIONS_BASE": {"scrapy.extensions.throttle.AutoThrottle": 0},
    "ITEM_PIPELINES": {},
    "SCHEDULER": "scrapy.core.scheduler.Scheduler",
    "SPIDER_MIDDLEWARES": {},
    "SPIDER_MODULES": [],
    "JOBDIR": None,
    "LOG_STDOUT": False,
}


class FetchSpider(Spider):
    name = "fetch"

    async def start(self) -> AsyncIterator[Any]:
        while url := await asyncio.to_thread(_receive):
            try:
                _send(await self._fetch(url))
            except Exception as error:
                _send(WrapsmithError(f"Could not fetch {url}: {fetch_error_of(error)}."))
        return
        yield

    async def _fetch(self, url: str) -> Fetched:
        self.named_urls = [*getattr(self, "named_urls", ()), url]
        response = await self.crawler.engine.download_async(Request(url))
        if response.status >= 300:
            raise fetch_error_of(response)
        if is_binary(response):
            raise binary_error(response)
        content_type = response.headers.get("Content-Type")
        return response.url, response.body, content_type.decode("latin-1") if content_type else None


def _receive() -> Any:
    try:
        return pickle.load(sys.stdin.buffer)
    except EOFError:
        return None


def _send(answer: Fetched | WrapsmithError) -> None:
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def main() -> None:
    process = AsyncCrawlerProcess(_receive() | _NO_CRAWL)
    process.crawl(FetchSpider)
    process.start(install_signal_handlers=False)


if __name__ == "__main__":
    main()
