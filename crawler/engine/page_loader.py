"""The one way for a crawl to get a page."""

from __future__ import annotations

import logging
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.components.compat import is_closing
from crawler.documents.page import Page
from crawler.documents.urls import leads_home, site_of
from crawler.errors import WrapsmithError
from crawler.navigation.consent import asks_only_for_consent, least_consent
from crawler.navigation.page_types.blocking_pages import needs_browser, wall_of
from crawler.network.errors import (
    FetchError,
    RequestError,
    SiteGivenUpError,
    StatusError,
    WallError,
    fetch_error_of,
    network_fault,
    page_of,
)
from crawler.network.responses import fetch_info
from crawler.network.sites import Site, downloader_of
from crawler.outcomes import Outcome
from crawler.store.listings import FetchInfo

logger = logging.getLogger(__name__)

# After so many pages in a row that needed the browser, the site's pages go straight to it.
_PAGES_THAT_PROVE_SCRIPTS = 3
_WALLS_TO_GIVE_UP = 8
_MIDDLEWARE_METHODS = ("process_request", "process_response", "process_exception")


class StoppedError(Exception):
    """The crawl is closing. That is no page's failure: what is pending waits for the next start."""


class Loaded(NamedTuple):
    """A page that no wall stands in front of."""

    page: Page
    fetch: FetchInfo
    is_rendered: bool = False
    calls: Sequence[Page] = ()  # the answers in JSON that a rendered page loaded


class NotModified(NamedTuple):
    """The site says that the stored copy is still current."""

    fetch: FetchInfo


class PageLoader:
    """Loads one site's pages. Owns consent, walls, and the choice of the browser.

    A page that is gone, blocked or failed is a FetchError. SiteGivenUpError ends the whole site.
    `render` is the user's choice: auto, always or never. `on_browser` hears that auto has become
    always.
    """

    def __init__(
        self,
        crawler: Crawler,
        site: str,
        render: str = "auto",
        on_browser: Callable[[], None] = lambda: None,
    ) -> None:
        self.site = site
        self.render = render
        self.uses_browser = render == "always"
        self._crawler = crawler
        self._longest_url = crawler.settings.getint("URLLENGTH_LIMIT")
        self._on_browser = on_browser
        self._drawn_in_a_row = self._walls_in_a_row = 0
        self._given_up: SiteGivenUpError | None = None

    @property
    def downloads(self) -> Site:
        """What the downloader knows of the site's host."""
        return self.downloads_of(f"http://{self.site}")

    def downloads_of(self, url: str) -> Site:
        return downloader_of(self._crawler).site(site_of(url))

    def use_browser(self) -> None:
        """Render the site's pages from now on, unless the user has forbidden that."""
        if self.render == "auto" and not self.uses_browser:
            self.uses_browser = True
            self._on_browser()

    async def open_session(self, url: str) -> None:
        """Visit a page for the cookies that the site's other pages expect."""
        with suppress(FetchError):
            await self.load(url, is_usable=bool)

    async def load(
        self,
        target: str | Request,
        *,
        render: bool | None = None,
        is_usable: Callable[[Page], object] | None = None,
    ) -> Loaded:
        """Return the page. Unless `render` says otherwise, it is rendered if it needs that.

        A page that `is_usable` as it came is not taken for a wall, nor sent to the browser.
        """
        if self._given_up:
            raise self._given_up.again()
        request = page_request(target) if isinstance(target, str) else target
        is_rendered = self.uses_browser if render is None else render
        loaded = await self._past_consent(request, is_rendered)
        may_render = render is None and not is_rendered and self.render == "auto"
        wall = wall_of(loaded.page)
        is_undrawn = may_render and not wall and needs_browser(loaded.page)
        if (wall or is_undrawn) and not (is_usable and is_usable(loaded.page)):
            if wall:
                raise self._blocked(wall)
            return await self._load_drawn(request)
        self._walls_in_a_row = 0
        if may_render:
            self._drawn_in_a_row = 0
        return loaded

    async def reload(
        self,
        url: str,
        stored: FetchInfo | None,
        *,
        is_usable: Callable[[Page], object] | None = None,
    ) -> Loaded | NotModified:
        """Load a stored page again, at the cost of a 304 if it has not changed."""
        # A script's data can change while the page that loads it does not.
        conditions = _conditions(stored) if stored and not self.uses_browser else {}
        request = page_request(url, headers=conditions)
        try:
            loaded = await self.load(request, is_usable=is_usable)
        except StatusError as error:
            if not (stored and conditions and error.status == 304):
                raise
            # After a redirect only an ETag shows that it is the same page: any page has a date.
            if error.url != request.url and (stored.last_modified or leads_home(url, error.url)):
                return await self.reload(url, None, is_usable=is_usable)
            return NotModified(replace(stored, fetched_at=time.time()))
        if loaded.page.url != request.url:
            return loaded._replace(fetch=replace(loaded.fetch, last_modified=None))
        return loaded

    async def file(self, url: str, **options: Any) -> Response:
        """Return a successful answer that is no page, such as JSON or a sitemap."""
        response = await self.download(page_request(url, **options))
        if not 200 <= response.status < 300:
            raise StatusError(response)
        return response

    async def download(self, request: Request) -> Response:
        """Send the request through Scrapy's downloader and its middlewares."""
        if 0 < self._longest_url < len(request.url):
            raise FetchError(Outcome.FAILED, "the address is longer than URLLENGTH_LIMIT allows")
        self.stop_if_closing()
        if self.site.startswith(f"{site_of(request.url)}/"):
            # A market's cookies would change the currency of the site's other shops.
            request.meta.setdefault("cookiejar", self.site)
        try:
            return await self._crawler.engine.download_async(request)
        except Exception as error:
            if middleware := _broken_middleware(error):
                logger.exception("%s failed on %s", middleware, request.url)
                raise WrapsmithError(f"{middleware} failed with {error!r}.") from error
            raise fetch_error_of(error) from None
        finally:
            self.stop_if_closing()  # Closed pipelines could not take the page's item.

    def stop_if_closing(self) -> None:
        if is_closing(self._crawler):
            raise StoppedError

    def _blocked(self, wall: str) -> RequestError:
        self._walls_in_a_row += 1
        if self._walls_in_a_row < _WALLS_TO_GIVE_UP:
            return WallError(Outcome.BLOCKED, wall)
        self._given_up = SiteGivenUpError(Outcome.BLOCKED, wall)
        return self._given_up.again()

    async def _load_drawn(self, request: Request) -> Loaded:
        self._drawn_in_a_row += 1
        if self._drawn_in_a_row >= _PAGES_THAT_PROVE_SCRIPTS:
            self.use_browser()
        return await self.load(_unconditional(request), render=True)

    async def _past_consent(self, request: Request, is_rendered: bool) -> Loaded:
        """Fetch the page. If it asks about cookies first, agree to as few as possible."""
        loaded = await self._fetch(request, is_rendered)
        if not asks_only_for_consent(loaded.page):
            return loaded
        if consent := least_consent(loaded.page):
            url, method, body, headers = consent
            await self.download(page_request(url, method=method, body=body, headers=headers))
            loaded = await self._fetch(request, is_rendered)
            if not asks_only_for_consent(loaded.page):
                return loaded
        detail = f"{loaded.page.url} asks about cookies; see the setting COOKIES_FILE"
        raise FetchError(Outcome.BLOCKED, detail)

    async def _fetch(self, request: Request, is_rendered: bool) -> Loaded:
        calls: list[tuple[str, str]] = []
        request = request.copy()  # The middlewares write to it, and it may be sent again.
        if is_rendered:
            request.meta.update(render=True, api_calls=calls)
        page, fetch = page_and_fetch(await self.download(request))
        if is_rendered:
            fetch = FetchInfo(fetch.fetched_at, fetch.size)
        return Loaded(page, fetch, is_rendered, [Page(*call) for call in calls])


def page_request(url: str, **options: Any) -> Request:
    try:
        return Request(url, dont_filter=True, **options)
    except ValueError:  # Browsers accept a few addresses that Python does not.
        raise FetchError(Outcome.FAILED, "the address is not valid") from None


def page_and_fetch(response: Response) -> tuple[Page, FetchInfo]:
    """Return the parsed answer, and what the store keeps of the fetch."""
    if not 200 <= response.status < 300:
        raise StatusError(response)
    return page_of(response), fetch_info(response)


def _conditions(stored: FetchInfo) -> dict[str, bytes]:
    given = {"If-None-Match": stored.etag, "If-Modified-Since": stored.last_modified}
    return {name: value.encode("latin-1") for name, value in given.items() if value}


def _unconditional(request: Request) -> Request:
    plain = request.copy()
    for name in ("If-None-Match", "If-Modified-Since"):
        plain.headers.pop(name, None)
    return plain


def _broken_middleware(error: Exception) -> str | None:
    """Return the middleware whose own fault the error is. It would fail every page alike."""
    if isinstance(error, IgnoreRequest) or network_fault(error):
        return None
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    # Scrapy's own raise errors for what a server has sent.
    if any(
        frame.f_globals["__name__"].startswith("scrapy.downloadermiddlewares") for frame in frames
    ):
        return None
    for frame in reversed(frames):
        is_scrapys = frame.f_globals["__name__"].startswith("scrapy.")
        if frame.f_code.co_name in _MIDDLEWARE_METHODS and not is_scrapys:
            return f"The middleware {frame.f_code.co_qualname}"
    return None
