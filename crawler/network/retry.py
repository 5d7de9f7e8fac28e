"""Tries again after a growing pause, and gives up on a site that keeps refusing."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from time import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.utils.misc import load_object

from crawler.documents.urls import site_of
from crawler.network.errors import (
    REFUSALS,
    SECURITY_REJECTION,
    FetchError,
    NetworkFault,
    RequestError,
    UnreachableError,
    fetch_error_of,
    firewall_challenge,
    network_fault,
)
from crawler.network.sites import downloader_of
from crawler.outcomes import Outcome

logger = logging.getLogger(__name__)
# A certificate will be no better the next time, and each timeout is a long wait.
_MOST_RETRIES = {NetworkFault.UNTRUSTED: 0, NetworkFault.TIMEOUT: 1}


@dataclass(frozen=True)
class BackoffPolicy:
    """How long a failing site is paused, and after how many pages and seconds it is given up."""

    first_pause: float
    longest_pause: float
    pages: int
    seconds: float


@dataclass
class Streak:
    """A site's failures since its last good answer."""

    policy: BackoffPolicy
    started: float
    pages: set[object] = field(default_factory=set)
    rounds: int = 0
    round_ends: float = 0

    def add(self, page: object) -> bool:
        """Count a failed page, and return whether it is new to the streak."""
        known = page in self.pages
        self.pages.add(page)
        return not known

    def back_off(self, now: float, *, new_page: bool, retries: int) -> float:
        """The seconds to pause. Requests that fail together double the pause only once."""
        if new_page and now >= self.round_ends:
            self.rounds += 1
        doublings = min(max(self.rounds - 1, retries), 32)
        pause = min(self.policy.first_pause * 2.0**doublings, self.policy.longest_pause)
        self.round_ends = max(self.round_ends, now + pause)
        return pause

    def is_hopeless(self, now: float, *, by_firewall: bool = False) -> bool:
        """Whether enough pages have failed for long enough, or three times as many in any time.

        A firewall does not relent, so its refusals need not last long.
        """
        long_enough = by_firewall or now - self.started >= self.policy.seconds
        return len(self.pages) >= self.policy.pages * (1 if long_enough else 3)


def retry_after(header: str, now: float, server_date: str = "") -> float:
    """The seconds that a Retry-After header asks for. A date is read by the server's own clock."""
    try:
        seconds = float(header)
    except ValueError:
        seconds = (_timestamp(header) or 0) - (_timestamp(server_date) or now)
    return seconds if seconds > 0 else 0


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None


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
        challenge = firewall_challenge(response)
        may_pass = response.status in self.statuses
        if not (challenge or may_pass or response.status in REFUSALS):
            self.streaks.pop(site, None)
            return response
        error = challenge or fetch_error_of(response.replace(request=None))
        by_firewall = challenge is not None or response.status == SECURITY_REJECTION
        self._count(request, error, back_off=may_pass or by_firewall, by_firewall=by_firewall)
        self._honour_retry_after(site, response, error)
        if challenge:
            raise challenge
        if may_pass:
            return self._retry(request, error, self.retries) or response
        return response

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
        detail = f"{fault} (through a proxy)" if by_proxy else fault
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

    def _count(
        self, request: Request, error: RequestError, *, back_off: bool, by_firewall: bool = False
    ) -> None:
        site, now = site_of(request.url), time()
        downloader = downloader_of(self.crawler)
        streak = self.streaks.setdefault(site, Streak(self.policy, now))
        new_page = streak.add((request.url, request.body, repr(request.meta.get("type_into"))))
        if streak.is_hopeless(now, by_firewall=by_firewall):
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
        if seconds:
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
