"""Lends a site's cookie jar to the browser for one visit, and takes the changes back."""

from __future__ import annotations

from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from playwright.async_api import BrowserContext, Error
from scrapy.http.cookies import CookieJar

from crawler.network.cookie_file import jar_form, make_cookie


class BrowserCookies:
    """One visit's loan of a jar. Owns the note of what was lent."""

    def __init__(self, jar: CookieJar) -> None:
        self.jar = jar
        self.lent: dict[tuple[str, str, str], Cookie] = {}

    async def lend(self, context: BrowserContext) -> None:
        for cookie in list(self.jar):
            with suppress(Error):  # One by one: Chromium refuses some that Python keeps.
                await context.add_cookies([_for_browser(cookie)])
        self.lent = await _cookies_in(context)

    async def take_back(self, context: BrowserContext) -> None:
        """Copy only the changes to the jar, as other requests may have used it meanwhile."""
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
