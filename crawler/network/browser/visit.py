"""One page in the browser: waiting until it is drawn, and typing into its search box."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from http.cookiejar import Cookie
from importlib import resources
from time import monotonic
from typing import Any

from playwright import async_api as playwright
from playwright.async_api import BrowserContext, Error
from scrapy.exceptions import CannotResolveHostError
from scrapy.http import HtmlResponse, Response
from scrapy.http.cookies import CookieJar
from w3lib.encoding import resolve_encoding

from crawler.documents.page import squeeze
from crawler.documents.urls import site_of
from crawler.network.browser.chromium import Check
from crawler.network.cookies import jar_form, make_cookie
from crawler.network.errors import FetchError, RequestError, binary_error, is_binary_type
from crawler.outcomes import Outcome

_SCRIPT = resources.files(__package__).joinpath("visit.js").read_text(encoding="utf-8")
_AWAITED = frozenset({"document", "script", "xhr", "fetch"})
_MOST_CALLS = 40
_LARGEST_CALL = 5 * 1024 * 1024
_POLL_SECONDS = 0.05
# A page is at rest when it has waited for nothing, and drawn nothing, for this long.
_QUIET_SECONDS = 0.15
# Drawing alone is awaited no longer than this, since a ticker draws for ever.
_DRAWING_SECONDS = 1.0


class BrowserVisit:
    """Follows one page from its opening to its response. Owns the list of what it is loading."""

    page: playwright.Page

    def __init__(self, settle_seconds: float, check: Check) -> None:
        self.settle_seconds = settle_seconds
        self.check = check
        self.loading: set[playwright.Request] = set()
        self.request_count = 0
        self.navigation: playwright.Request | None = None
        self.answer: playwright.Response | None = None
        self.calls: list[playwright.Response] = []

    async def watch(self, page: playwright.Page) -> None:
        self.page = page
        page.on("request", self._started)
        page.on("response", self._answered)
        page.on("requestfinished", lambda request: self.loading.discard(request))
        page.on("requestfailed", lambda request: self.loading.discard(request))
        await page.add_init_script(_SCRIPT)
        await page.context.route_web_socket("**", self._open_socket)

    async def open(self, loading: Awaitable[object]) -> None:
        try:
            await loading
        except RuntimeError:  # scrapy-playwright's word for a download, which we refuse
            raise binary_error(self._head()) from None
        except playwright.Error:
            # Chromium takes an error status with no body for a failure of the network.
            if self.answer is None or self.answer.status < 400:
                raise
        await self._settle()

    async def type_into(self, xpath: str, text: str) -> None:
        if self._head().status >= 400:
            return
        box = self.page.locator(f"xpath={xpath}").first
        if not await box.count():
            raise FetchError(Outcome.FAILED, "the search box is not on the page")
        await box.evaluate("box => __wrapsmith.reveal(box)")
        await box.fill("")
        await box.press_sequentially(squeeze(text))
        await self._settle()
        before = await self._state()
        await self.page.keyboard.press("Enter")
        await self._settle()
        if await self._state() == before and await box.count():
            await box.evaluate("box => __wrapsmith.pressButtonBeside(box)")
            await self._settle()

    async def response(self) -> Response:
        head = self._head()
        if is_binary_type(head.headers.get("Content-Type") or b"", ""):
            raise binary_error(head)
        if self.page.url.startswith("chrome-error:"):
            if head.status >= 400:
                return head
            raise playwright.Error((self.navigation and self.navigation.failure) or "no page")
        # The page's own charset, which its forms expect back.
        encoding = resolve_encoding(await self.page.evaluate("document.characterSet")) or "utf-8"
        body = (await self.page.content()).encode(encoding, "xmlcharrefreplace")
        return head.replace(cls=HtmlResponse, url=self.page.url, body=body, encoding=encoding)

    async def api_calls(self) -> list[tuple[str, str]]:
        """The address and the text of each answer in JSON that the page's scripts got by GET."""
        calls = []
        for call in self.calls:
            with suppress(playwright.Error):  # The browser has let go of the body.
                if (
                    call.request not in self.loading
                    and len(body := await call.body()) <= _LARGEST_CALL
                ):
                    calls.append((call.url, body.decode(errors="replace")))
        return calls

    async def explain_failure(self) -> None:
        """Raise the FetchError for which the last navigation was refused, if it was."""
        if self.navigation:
            await self.check(self.navigation.url, True)

    def _head(self) -> Response:
        """The status and headers of the page now shown."""
        if self.answer is None:
            return Response(self.page.url)
        headers = {
            name: value
            for name, value in self.answer.headers.items()
            if name not in ("content-encoding", "content-length")
        }
        return Response(self.answer.url, self.answer.status, headers, flags=["playwright"])

    async def _settle(self) -> None:
        now = waited = drew = started = monotonic()
        seen = None
        while now - started < self.settle_seconds or self.navigation in self.loading:
            requests = self.request_count
            await asyncio.sleep(_POLL_SECONDS)
            try:
                timers, changes = await self.page.evaluate("__wrapsmith.activity()")
            except playwright.Error:  # between two documents
                if self.page.is_closed():
                    raise
                timers, changes = 1, None
            now = monotonic()
            if timers or self.loading or requests != self.request_count:
                waited = now
            if changes != seen:
                seen, drew = changes, min(now, waited + _DRAWING_SECONDS)
            if now - max(waited, drew) >= _QUIET_SECONDS:
                return

    async def _state(self) -> tuple[int, object]:
        return self.request_count, await self.page.evaluate("__wrapsmith.outline()")

    def _started(self, request: playwright.Request) -> None:
        if request.resource_type not in _AWAITED or request.frame != self.page.main_frame:
            return
        if request.is_navigation_request():
            self.navigation = request
            self.loading.clear()  # What the old document was loading never reports back.
        self.loading.add(request)
        self.request_count += 1

    def _answered(self, response: playwright.Response) -> None:
        # A page whose own site refused it its data would pass for one with no results.
        refused = response.status == 429 and site_of(response.url) == site_of(self.page.url)
        if refused or response.request == self.navigation:
            self.answer = response
        request, is_json = response.request, "json" in response.headers.get("content-type", "")
        is_call = request.resource_type in ("xhr", "fetch") and request.method == "GET"
        if is_call and is_json and response.ok and request in self.loading:
            self.calls = [*self.calls, response][-_MOST_CALLS:]

    async def _open_socket(self, socket: playwright.WebSocketRoute) -> None:
        try:
            await self.check(socket.url.replace("ws", "http", 1), False)
        except (RequestError, CannotResolveHostError):
            with suppress(playwright.Error):
                await socket.close()
        else:
            socket.connect_to_server()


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
