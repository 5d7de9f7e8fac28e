"""Fetches pages for the crawls that await their answers: look-ups and refreshes."""

from __future__ import annotations

from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response

from crawler.documents.page import Page
from crawler.engine.page_loader import StoppedError
from crawler.engine.run import Run
from crawler.navigation.consent import asks_only_for_consent, least_consent
from crawler.network.errors import ClosingError, FetchError, StatusError, fetch_error_of, page_of
from crawler.network.responses import fetch_info
from crawler.network.sites import Site, downloader_of
from crawler.outcomes import Outcome
from crawler.store.records import FetchInfo


class Fetched(NamedTuple):
    page: Page
    info: FetchInfo


class Fetcher:
    """Requests pass Scrapy's downloader and its middlewares. A failure is a FetchError."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._longest_url = run.crawler.settings.getint("URLLENGTH_LIMIT")

    async def fetch(self, request: Request) -> Fetched:
        """Return the page. Where a question about cookies stands in its way, agree to the least."""
        fetched = fetched_from(await self.download(request))
        if not asks_only_for_consent(fetched.page):
            return fetched
        if consent := least_consent(fetched.page):
            url, method, body, headers = consent
            await self.download(page_request(url, method=method, body=body, headers=headers))
            fetched = fetched_from(await self.download(request.copy()))
            if not asks_only_for_consent(fetched.page):
                return fetched
        detail = f"{fetched.page.url} asks about cookies; see the setting COOKIES_FILE"
        raise FetchError(Outcome.BLOCKED, detail)

    async def page(self, url: str, *, render: bool = False) -> Page:
        return (await self.fetch(page_request(url, render=render))).page

    async def body(self, url: str) -> bytes:
        """The bytes at the address, or none."""
        try:
            response = await self.download(page_request(url))
        except FetchError:
            return b""
        return response.body if response.status == 200 else b""

    async def download(self, request: Request) -> Response:
        if 0 < self._longest_url < len(request.url):
            raise FetchError(Outcome.FAILED, "the address is longer than URLLENGTH_LIMIT allows")
        self.stop_if_closing()
        try:
            return await self._run.crawler.engine.download_async(request)
        except Exception as error:
            raise fetch_error_of(error) from None
        finally:
            self.stop_if_closing()  # Closed pipelines could not take the page's item.

    def site(self, name: str) -> Site:
        """What the downloader knows of the site."""
        return downloader_of(self._run.crawler).site(name)

    def stop_if_closing(self) -> None:
        try:
            downloader_of(self._run.crawler).stop_if_closing()
        except ClosingError:
            raise StoppedError from None
        if self._run.error:
            raise StoppedError


def page_request(url: str, *, render: bool = False, **options: Any) -> Request:
    meta = {"render": True} if render else {}
    try:
        return Request(url, meta=meta | options.pop("meta", {}), dont_filter=True, **options)
    except ValueError:  # Browsers accept a few addresses that Python does not.
        raise FetchError(Outcome.FAILED, "the address is not valid") from None


def fetched_from(response: Response) -> Fetched:
    if not 200 <= response.status < 300:
        raise StatusError(response)
    return Fetched(page_of(response), fetch_info(response))
