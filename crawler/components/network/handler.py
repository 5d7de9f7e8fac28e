"""Plain HTTP, and the browser for a request with `meta["render"]` or `meta["type_into"]`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.components.network.quiet import demote_warnings

if TYPE_CHECKING:
    from crawler.components.browser.handler import Browser

# Scrapy builds one handler for http and one for https, and they share a browser.
_browsers: dict[Crawler, Browser] = {}


class WebHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        demote_warnings(HTTP11DownloadHandler.__module__)
        # A server may have closed a kept connection. Twisted then sends a GET again but fails a
        # POST, so each of those gets a connection of its own.
        self._unpooled = HTTP11DownloadHandler(crawler)
        self._unpooled._pool.persistent = False

    async def download_request(self, request: Request) -> Response:
        if not (request.meta.get("render") or request.meta.get("type_into")):
            if request.method != "GET":
                return await self._unpooled.download_request(request)
            return await super().download_request(request)
        if self._crawler not in _browsers:
            from crawler.components.browser.handler import Browser

            _browsers[self._crawler] = Browser(self._crawler)
        return await _browsers[self._crawler].render(request)

    async def close(self) -> None:
        if browser := _browsers.pop(self._crawler, None):
            await browser.close()
        await super().close()
