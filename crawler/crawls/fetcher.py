"""Carries a site's hunts to the downloader and back."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.crawls.site_state import SiteState
from crawler.documents.page import Page
from crawler.lookup.key_lookup import KeyLookup, Purpose
from crawler.lookup.reading import StepReader
from crawler.lookup.repair import Visit
from crawler.navigation.recipes.recipe import Submission
from crawler.network.errors import ClosingError, FetchError, fetch_error_of, page_of
from crawler.network.fetch_info import fetch_info
from crawler.store.records import FetchInfo
from crawler.subjects.subject import Readings

MatchedPage = tuple[Visit, FetchInfo, Readings]


class Fetcher:
    def __init__(self, site: SiteState) -> None:
        self._site = site
        self._crawler = site.run.crawler
        settings = self._crawler.settings
        self._results_to_open = settings.getint("RESULTS_TO_OPEN")
        self._result_pages = {
            False: settings.getint("RESULT_PAGES"),
            True: settings.getint("RESULT_PAGES_MATCH_ALL"),
        }
        self.frame: frozenset[str] = frozenset()
        self.final_trouble: FetchError | None = None

    def reader(self, *, collects_all: bool = False, trusts_wrapper: bool = True) -> StepReader:
        return StepReader(
            subject=self._site.subject,
            wrapper=self._site.wrapper if trusts_wrapper else None,
            results_to_open=self._results_to_open,
            result_pages=self._result_pages[collects_all],
            frame=self.frame,
        )

    def request(
        self,
        hunt: KeyLookup,
        callback: Callable[..., Any] | None = None,
        errback: Callable[..., Any] | None = None,
    ) -> Request:
        step, recipe = hunt.steps[0], hunt.recipe
        meta: dict[str, Any] = {"hunt": hunt}
        if recipe.render:
            meta["render"] = True
        url, method, body, headers = Submission(step.url, "GET", b"", {})
        if step.purpose is Purpose.SEARCH:
            url, method, body, headers = recipe.submission(step.text)
            if recipe.box:
                meta["type_into"] = {"box": recipe.box, "text": step.text}
        # Two keys may lead to one page, and each of them needs its answer.
        return Request(
            url, callback, method, headers, body, meta=meta, errback=errback, dont_filter=True
        )

    def advance(
        self, hunt: KeyLookup, answer: Response | BaseException, *, trusts_wrapper: bool = True
    ) -> MatchedPage | None:
        """Take the hunt's step with the answer to its request."""
        reader = self.reader(collects_all=hunt.collects_all, trusts_wrapper=trusts_wrapper)
        response = answer if isinstance(answer, Response) else getattr(answer, "response", None)
        try:
            page = _page(answer if response is None else response)
        except FetchError as trouble:
            status = None if response is None else response.status
            reader.stumble(hunt, trouble.outcome.value, trouble.detail, status)
            if trouble.final:
                self.final_trouble = trouble
                hunt.trouble = (trouble.outcome.value, trouble.detail)
                hunt.steps.clear()
            return None
        if (readings := reader.read(hunt, page)) is None:
            return None
        assert response is not None
        return Visit(page, hunt.task), fetch_info(response), readings

    async def probe(self, hunt: KeyLookup) -> MatchedPage | None:
        """Run a hunt to its end here and now. It may be testing the wrapper, so it uses none."""
        catch = None
        while hunt.steps:
            answer = await self._download(self.request(hunt))
            catch = self.advance(hunt, answer, trusts_wrapper=False)
        if self.final_trouble:
            raise self.final_trouble
        return catch and (catch[0], catch[1], {})

    async def page(self, url: str, *, render: bool = False) -> Page:
        return _page(await self._download(Request(url, meta={"render": True} if render else {})))

    async def body(self, url: str) -> bytes:
        answer = await self._download(Request(url))
        return answer.body if isinstance(answer, Response) and answer.status == 200 else b""

    async def _download(self, request: Request) -> Response | Exception:
        if self._site.run.error or self._site.run.close_reason:
            raise asyncio.CancelledError
        try:
            return await self._crawler.engine.download_async(request)
        except ClosingError:
            raise asyncio.CancelledError from None
        except Exception as error:
            return error


def _page(answer: Response | BaseException) -> Page:
    if not isinstance(answer, Response) or not 200 <= answer.status < 300:
        raise fetch_error_of(answer)
    return page_of(answer)
