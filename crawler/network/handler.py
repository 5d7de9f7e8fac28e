"""Plain HTTP, and the browser for a request with `meta["render"]` or `meta["type_into"]`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from scrapy import Request
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.components.compat import demote_warnings, keep_no_connections, trust_also
from crawler.network.cookies import SiteCookiesMiddleware
from crawler.network.guard import AddressGuard
from crawler.network.robots import RobotsMiddleware

if TYPE_CHECKING:
    from crawler.network.browser.handler import Browser

# Scrapy builds one handler for http and one for https, and they share a browser.
_browsers: dict[Crawler, Browser] = {}


class WebHandler(HTTP11DownloadHandler):
    """Downloads over HTTP, and starts the browser for the first request that needs it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        demote_warnings(HTTP11DownloadHandler.__module__)
        # A server may have closed a kept connection. Twisted then sends a GET again but fails a
        # POST, so each of those gets a connection of its own.
        self._unpooled = HTTP11DownloadHandler(crawler)
        keep_no_connections(self._unpooled)
        # On macOS and Windows, OpenSSL's own store is often empty.
        is_verified = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        if is_verified and not os.environ.get("SSL_CERT_FILE"):
            for handler in (self, self._unpooled):
                trust_also(handler, _certifi_bundle)

    async def download_request(self, request: Request) -> Response:
        if not (request.meta.get("render") or request.meta.get("type_into")):
            if request.method != "GET":
                return await self._unpooled.download_request(request)
            return await super().download_request(request)
        if self.crawler not in _browsers:
            from crawler.network.browser.handler import Browser

            _browsers[self.crawler] = Browser(self.crawler, self._check)
        return await _browsers[self.crawler].render(request, self._jar(request))

    async def close(self) -> None:
        if browser := _browsers.pop(self.crawler, None):
            await browser.close()
        await super().close()

    def _jar(self, request: Request) -> CookieJar:
        cookies = self.crawler.get_downloader_middleware(SiteCookiesMiddleware)
        if cookies and not request.meta.get("dont_merge_cookies"):
            return cookies.jar(request)
        return CookieJar()

    async def _check(self, url: str, is_page: bool) -> None:
        """Apply the address guard and robots.txt to what the browser loads by itself."""
        parts = urlsplit(url)
        if guard := self.crawler.get_downloader_middleware(AddressGuard):
            proxied = parts.scheme in getproxies() and not proxy_bypass(parts.hostname or "")
            await guard.check(url, proxied=proxied)
        if is_page and (robots := self.crawler.get_downloader_middleware(RobotsMiddleware)):
            robots.check_known(url)


def _certifi_bundle() -> str:
    import certifi

    return certifi.where()
