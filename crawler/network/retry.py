"""Tries again after a growing pause, and gives up on a site that keeps refusing."""

from __future__ import annotations

import logging
from time import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.utils.misc import load_object

from crawler.documents.urls import site_of
from crawler.network.backoff import BackoffPolicy, Streak, retry_after
from crawler.network.errors import (
    REFUSALS,
    FetchError,
    RequestError,
    UnreachableError,
    fetch_error_of,
)
from crawler.network.faults import NetworkFault, network_fault
from crawler.network.sites import downloader_of
from crawler.outcomes import Outcome

logger = logging.getLogger(__name__)

# A certificate will be no better the next time, and each timeout is a long wait.
_MOST_RETRIES = {NetworkFault.UNTRUSTED: 0, NetworkFault.TIMEOUT: 1}


class BackOffMiddleware:
    """Takes the place of Scrapy's RetryMiddleware. Owns each site's streak of failures."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self.crawler = crawler
        self.retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self.statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        # None stands for every fault of the network.
        self.exceptions: tuple[type, ...] | None = None
        if settings.getpriority("RETRY_EXCEPTIONS"):
            self.exceptions = tuple(map(load_object, settings.getlist("RETRY_EXCEPTIONS")))
        self.longest_wait = settings.getfloat("LONGEST_WAIT")
        self.policy = BackoffPolicy(
            first_pause=settings.getfloat("BACKOFF_START"),
            longest_pause=settings.getfloat("BACKOFF_MAX"),
            pages=settings.getint("GIVE_UP_PAGES"),
            seconds=settings.getfloat("GIVE_UP_SECONDS"),
        )
        self.streaks: dict[str, Streak] = {}
        self.answered: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        site = site_of(request.url)
        self.answered.add(site)
        passing = response.status in self.statuses
        if not passing and response.status not in REFUSALS:
            self.streaks.pop(site, None)
            return response
        error = fetch_error_of(response.replace(request=None))
        self._count(request, error, back_off=passing)
        if not passing:
            return response
        self._honour_retry_after(site, response, error)
        return self._retry(request, error, self.retries) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, RequestError):
            return None
        is_listed = isinstance(exception, self.exceptions or ())
        if not (fault := network_fault(exception)):
            reason = fetch_error_of(exception)
            return self._retry(request, reason, self.retries) if is_listed else None
        if fault is NetworkFault.TOO_LARGE:
            raise FetchError(Outcome.FAILED, fault)
        by_proxy = request.meta.get("proxy") and fault is not NetworkFault.PROXY_REFUSED
        detail = f"{fault} (by way of a proxy)" if by_proxy else fault
        error = UnreachableError(Outcome.FAILED, detail)
        self._count(request, error, back_off=fault is not NetworkFault.UNTRUSTED)
        retries = min(self.retries, _MOST_RETRIES.get(fault, self.retries))
        may_retry = is_listed or self.exceptions is None
        if may_retry and (again := self._retry(request, error, retries)):
            return again
        logger.info("Could not fetch %s: %s", request.url, fault)
        site = site_of(request.url)
        if site in self.answered or fault is NetworkFault.CUT_SHORT:
            raise error
        raise downloader_of(self.crawler).give_up(site, error)

    def _count(self, request: Request, error: RequestError, *, back_off: bool) -> None:
        site, now = site_of(request.url), time()
        downloader = downloader_of(self.crawler)
        streak = self.streaks.setdefault(site, Streak(self.policy, now))
        new_page = streak.add((request.url, request.body, repr(request.meta.get("type_into"))))
        if streak.is_hopeless(now):
            detail = f"{error.detail}, on {len(streak.pages)} pages in a row"
            raise downloader.give_up(site, FetchError(error.outcome, detail))
        if back_off:
            retries = request.meta.get("retry_times", 0)
            downloader.rate_limit.pause(
                site, streak.back_off(now, new_page=new_page, retries=retries)
            )

    def _honour_retry_after(self, site: str, response: Response, error: RequestError) -> None:
        header, date = (
            (response.headers.get(name) or b"").decode("latin-1")
            for name in ("Retry-After", "Date")
        )
        seconds = retry_after(header, time(), date)
        downloader = downloader_of(self.crawler)
        if seconds > self.longest_wait:
            detail = f"{error.detail}, and the site asks for a wait of {seconds:,.0f} seconds"
            raise downloader.give_up(site, FetchError(Outcome.BLOCKED, detail))
        downloader.rate_limit.pause(site, seconds)

    def _retry(self, request: Request, error: RequestError, retries: int) -> Request | None:
        if request.meta.get("dont_retry"):
            return None
        assert self.crawler.spider
        return get_retry_request(
            request,
            spider=self.crawler.spider,
            reason=error.detail,
            max_retry_times=request.meta.get("max_retry_times", retries),
        )
