"""Lends a site's cookie jar to the browser for one visit, and takes the changes back."""

from __future__ import annotations

from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from playwright.async_api import BrowserContext, Error
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.cookies import CookieJar

from crawler.components.network.cookies import SiteCookiesMiddleware, jar_form
from crawler.documents.sites import site_of
from crawler.network.cookie_file import make_cookie


class BrowserCookies:
    def __init__(self, crawler: Crawler, request: Request) -> None:
        middleware = crawler.get_downloader_middleware(SiteCookiesMiddleware)
        shared = middleware and not request.meta.get("dont_merge_cookies")
        self.jar = middleware.jar(site_of(request.url)) if middleware and shared else CookieJar()
        self.lent: dict[tuple[str, str, str], Cookie] = {}

    async def lend(self, context: BrowserContext) -> None:
        for cookie in list(self.jar):
            with suppress(Error):  # One by one: Chromium refuses some that Python keeps.
                await context.add_cookies([_for_browser(cookie)])
        self.lent = await _cookies_in(context)

    async def take_back(self, context: BrowserContext) -> None:
        """Only what changed, as other requests may have used the jar meanwhile."""
        now = await _cookies_in(context)
        for gone in self.lent.keys() - now.keys():
            with suppress(KeyError):
                self.jar.clear(*gone)
        for key, cookie in now.items():
            if key not in self.lent or self.lent[key].value != cookie.value:
                self.jar.set_cookie(cookie)


def _for_browser(cookie: Cookie) -> Any:
    plain = cookie.domain.removesuffix(".local")
    return {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": cookie.domain if "." in plain.lstrip(".") else plain,
        "path": cookie.path,
        "secure": cookie.secure,
        "expires": cookie.expires or -1,
    }


async def _cookies_in(context: BrowserContext) -> dict[tuple[str, str, str], Cookie]:
    cookies = (
        jar_form(
            make_cookie(
                found["name"],
                found["value"],
                domain=found["domain"],
                path=found["path"],
                secure=found["secure"],
                expires=found["expires"],
            )
        )
        for found in await context.cookies()
    )
    return {(cookie.domain, cookie.path, cookie.name): cookie for cookie in cookies}
