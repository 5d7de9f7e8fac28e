"""The crawl behind `scrapy read URL` and the like. It is not listed, as only they start it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.engine.arguments import Arguments
from crawler.engine.concurrency import for_each
from crawler.engine.page_loader import PageLoader, page_request
from crawler.engine.run import Report
from crawler.errors import WrapsmithError
from crawler.network.errors import RequestError

from .base import RunSpider

_PAGES_AT_ONCE = 16


class FetchArguments(Arguments):
    urls: str  # a list in JSON


class FetchSpider(RunSpider):
    """Saves each page in the state folder. Its outcome names the file, or says what went wrong."""

    name = "fetch"
    argument_model = FetchArguments

    def read_arguments(self, arguments: FetchArguments) -> Iterable[str]:
        self.named_urls = json.loads(arguments.urls)
        return [arguments.urls]

    def open_run(self) -> None:
        self._loaders: dict[str, PageLoader] = {}
        self._outcomes: list[dict[str, Any]] = []

    async def work(self) -> None:
        await for_each(self.named_urls, self._fetch, _PAGES_AT_ONCE)

    def progress(self) -> tuple[int, int | None]:
        return len(self._outcomes), len(self.named_urls)

    def report(self) -> Report:
        return Report()

    def outcomes(self) -> Iterable[dict[str, Any]]:
        return self._outcomes

    async def _fetch(self, url: str) -> None:
        try:
            request = page_request(url)
            if (site := site_of(url)) not in self._loaders:
                self._loaders[site] = PageLoader(self.crawler, site)
            page = (await self._loaders[site].load(request, is_usable=_is_json)).page
        except RequestError as error:
            self._outcomes.append({"query": url, "problem": f"Could not fetch {url}: {error}."})
            return
        body, encoding = _encoded(page)
        file = self.run.store.folder / f"page-{len(self._outcomes)}"
        try:
            file.write_bytes(body)
        except OSError as error:
            raise WrapsmithError(f"Cannot write {file}: {error.strerror}.") from error
        self._outcomes.append({"query": url, "url": page.url, "file": file, "encoding": encoding})


def _is_json(page: Page) -> bool:
    return page.html.lstrip().startswith(("{", "["))


def _encoded(page: Page) -> tuple[bytes, str]:
    """Return the page in the encoding that it came in if possible, as its forms depend on that."""
    if not page.encoding.startswith("utf"):
        with suppress(UnicodeError):
            return page.html.encode(page.encoding), page.encoding
    return page.html.encode(errors="replace"), "utf-8"
