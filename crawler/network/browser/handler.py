"""Renders a request through scrapy-playwright. Imported only when the first one needs it."""

from __future__ import annotations

import asyncio
import re
from base64 import b64decode
from contextlib import suppress
from functools import partial
from itertools import count
from time import monotonic
from typing import Any
from urllib.request import getproxies

from playwright import async_api as playwright
from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler  # type: ignore[import-untyped]

from crawler.components.compat import close_playwright_context, demote_warnings, launch_playwright
from crawler.network.browser.chromium import Check, Chromium
from crawler.network.browser.relay import Relay
from crawler.network.browser.visit import BrowserCookies, BrowserVisit
from crawler.network.errors import FetchError, NetworkFault, RequestError, SiteGivenUpError
from crawler.network.sites import downloader_of
from crawler.outcomes import Outcome

# Chromium's network errors as Scrapy's, so that they are retried and worded alike.
_ERRORS: dict[str, type[Exception]] = {
    "NAME_NOT_RESOLVED": exceptions.CannotResolveHostError,
    "CONNECTION_REFUSED": exceptions.DownloadConnectionRefusedError,
    "SOCKS_CONNECTION_FAILED": exceptions.DownloadConnectionRefusedError,
    "CONNECTION_TIMED_OUT": exceptions.DownloadTimeoutError,
    "CONNECTION_RESET": exceptions.DownloadFailedError,
    "CONNECTION_CLOSED": exceptions.DownloadFailedError,
    "EMPTY_RESPONSE": exceptions.DownloadFailedError,
}
_PASSED_ON = ("content-type", "referer")
_CHOOSES_ROUTE = re.compile(r"--proxy-|--host-(?:resolver-)?rules")


class Browser(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """Owns the crawl's Chromium. `check` is asked about everything that a page loads."""

    def __init__(self, crawler: Crawler, check: Check) -> None:
        super().__init__(crawler)
        demote_warnings("scrapy-playwright")
        self.settings = crawler.settings
        self.downloader = downloader_of(crawler)
        self.check = check
        self.pages = asyncio.Semaphore(self.settings.getint("BROWSER_PAGES"))
        self.numbers = count()
        self.relay = Relay(check)
        self.started = asyncio.create_task(self._start())

    async def render(self, request: Request, jar: CookieJar) -> Response:
        if failure := await self.started:
            raise failure.again()
        async with self.pages:
            self.downloader.stop_if_closing()
            # A context of its own: closing it also ends pop-ups, workers and a hung script.
            context = f"visit-{next(self.numbers)}"
            visit = BrowserVisit(self.settings.getfloat("BROWSER_SETTLE_SECONDS"), self.check)
            try:
                async with asyncio.timeout(request.meta.get("download_timeout")):
                    return await self._visit(request, visit, context, BrowserCookies(jar))
            except TimeoutError:
                raise exceptions.DownloadTimeoutError(request.url) from None
            except playwright.Error as error:
                await visit.explain_failure()
                raise _translated(error.message) from None
            finally:
                with suppress(playwright.Error):
                    await close_playwright_context(self, context)

    async def close(self) -> None:
        await super().close()
        self.relay.close()

    async def _start(self) -> RequestError | None:
        if self.config.use_threaded_loop:  # Windows, where the crawl's loop cannot run Playwright
            detail = "the site needs a browser, which does not work on Windows: run this in WSL"
            return SiteGivenUpError(Outcome.FAILED, detail)
        # The relay would go around a route that the user has chosen.
        has_proxy = not getproxies().keys().isdisjoint({"http", "https", "all"})
        if not (has_proxy or _CHOOSES_ROUTE.search(str(self.settings["CHROMIUM_ARGUMENTS"]))):
            await self.relay.start()
        provider = partial(Chromium, settings=self.settings, check=self.check)
        try:
            await launch_playwright(self, provider, _headers)
        except RequestError as failure:
            return failure
        return None

    async def _visit(
        self, request: Request, visit: BrowserVisit, context: str, cookies: BrowserCookies
    ) -> Response:
        async def prepare(page: playwright.Page, _: Request) -> None:
            page.set_default_navigation_timeout(0)  # One limit covers the whole visit.
            await visit.watch(page)
            await cookies.lend(page.context)

        # On a twin, so that the request itself stays fit for JSON.
        twin = request.replace(
            meta={
                "playwright": True,
                "playwright_context": context,
                "playwright_context_kwargs": self._context_options(request),
                "playwright_include_page": True,
                "playwright_page_goto_kwargs": {"wait_until": "domcontentloaded"},
                "playwright_page_init_callback": prepare,
            }
        )
        started = monotonic()
        await visit.open(self.download_request(twin))
        request.meta["download_latency"] = monotonic() - started
        if typing := request.meta.get("type_into"):
            await visit.type_into(typing["box"], typing["text"])
        response = await visit.response()
        if "api_calls" in request.meta:
            request.meta["api_calls"][:] = await visit.api_calls()  # A retry shares the list.
        await cookies.take_back(visit.page.context)
        limit = request.meta.get("download_maxsize", self.settings.getint("DOWNLOAD_MAXSIZE"))
        if 0 < limit < len(response.body):
            raise FetchError(Outcome.FAILED, NetworkFault.TOO_LARGE)
        if response.url != request.url:
            request.meta["redirect_urls"] = [*request.meta.get("redirect_urls", ()), request.url]
        return response

    def _context_options(self, request: Request) -> dict[str, Any]:
        return {
            "user_agent": request.headers.to_unicode_dict().get("User-Agent"),
            "ignore_https_errors": not self.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            "accept_downloads": False,
            "service_workers": "block",
            "proxy": _proxy(request) or ({"server": self.relay.url} if self.relay.url else None),
        }


async def _headers(
    *, playwright_request: playwright.Request, scrapy_request_data: dict[str, Any], **_: Any
) -> dict[str, str]:
    """The browser's own headers, since those set here would follow a redirect to any site."""
    headers = playwright_request.headers
    if playwright_request.url == scrapy_request_data["url"].partition("#")[0]:
        ours = scrapy_request_data["headers"].to_unicode_dict()
        return {name: ours[name] for name in _PASSED_ON if name in ours} | headers
    return headers


def _proxy(request: Request) -> dict[str, str] | None:
    if not (server := request.meta.get("proxy")):
        return None
    proxy = {"server": server, "bypass": getproxies().get("no", "")}
    if login := request.headers.get("Proxy-Authorization"):
        user, _, password = b64decode(login.split()[-1]).decode("latin-1").partition(":")
        proxy |= {"username": user, "password": password}
    return proxy


def _translated(message: str) -> Exception:
    """The error for Chromium's code, which Playwright gives only inside its message."""
    if not (found := re.search(r"net::ERR_(\w+)", message)):
        return FetchError(Outcome.FAILED, f"the browser failed ({message.splitlines()[0]})")
    code = found[1]
    if code in _ERRORS:
        return _ERRORS[code](code)
    if code.startswith("CERT_"):
        return FetchError(Outcome.FAILED, NetworkFault.UNTRUSTED)
    return FetchError(Outcome.FAILED, f"the browser reports: {code.replace('_', ' ').lower()}")
