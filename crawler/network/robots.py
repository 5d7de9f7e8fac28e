"""robots.txt as RFC 9309 reads it, and its Crawl-delay."""

from __future__ import annotations

import asyncio
import re
from typing import Self
from urllib.parse import urlsplit

from protego import Protego
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured, StopDownload
from scrapy.http import Headers
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.python import to_unicode

from crawler.components.compat import has_own_proxy
from crawler.documents.urls import site_of
from crawler.network.errors import (
    SECURITY_REJECTION,
    ClosingError,
    FetchError,
    RequestError,
    SiteGivenUpError,
    UnreachableError,
    fetch_error_of,
)
from crawler.network.sites import downloader_of
from crawler.outcomes import Outcome

_GROUP = re.compile(r"(?:^|\r)[ \t]*user[- ]?agent[ \t]*:?[ \t]*([^#\r\n]+)", re.I | re.M)
# RFC 9309 asks for at least 500 KiB to be read.
_MAX_BYTES = 512 * 1024
_RECEIVED = "robotstxt_bytes"


class RobotsRules(RobotParser):
    """Asks the parser that ROBOTSTXT_PARSER names, and adds `sitemaps` to its interface."""

    def __init__(self, parser: RobotParser, body: bytes) -> None:
        self._parser = parser
        self._text = body.decode("utf-8-sig", errors="ignore")
        names: list[str] = _GROUP.findall(self._text)
        self._groups = {product_token(name): name.strip() for name in names}

    @classmethod
    def from_crawler(cls, crawler: Crawler, robotstxt_body: bytes) -> Self:
        chosen = load_object(crawler.settings["ROBOTSTXT_PARSER"])
        return cls(build_from_crawler(chosen, crawler, robotstxt_body), robotstxt_body)

    @property
    def sitemaps(self) -> list[str]:
        return list(Protego.parse(self._text).sitemaps)

    def allowed(self, url: str | bytes, user_agent: str | bytes) -> bool:
        return self._parser.allowed(url, self._group_of(user_agent))

    def crawl_delay(self, user_agent: str | bytes) -> float | None:
        return self._parser.crawl_delay(self._group_of(user_agent))

    def _group_of(self, user_agent: str | bytes) -> str:
        """The parsers match any part of the name that they get, such as `es` in an address."""
        return self._groups.get(product_token(to_unicode(user_agent)), "*")


def product_token(user_agent: str) -> str:
    """Return the name by which robots.txt addresses the agent: `wrapsmith` for `Wrapsmith/1.0`."""
    name = re.split(r"(?i)\(compatible;", user_agent, maxsplit=1)[-1]
    token = re.search(r"[\w-]+", name)
    return token[0].lower() if token else "*"


# The rules; None where there are none; or why they could not be read.
Verdict = RobotsRules | RequestError | None


class RobotsMiddleware:
    """Holds a request until its robots.txt is read, and obeys it. Owns each origin's rules."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self.crawler = crawler
        self.agent: str = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"]
        self.timeout = min(map(settings.getfloat, ("ROBOTSTXT_TIMEOUT", "DOWNLOAD_TIMEOUT")))
        self.longest_wait = settings.getfloat("LONGEST_WAIT")
        self.readings: dict[tuple[str, str], asyncio.Task[Verdict]] = {}
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._bytes_received, signals.bytes_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Request | None:
        parts = urlparse_cached(request)
        if request.meta.get("dont_obey_robotstxt") or parts.scheme not in ("http", "https"):
            return None
        origin = (parts.scheme, parts.netloc)
        if origin not in self.readings:
            self.readings[origin] = asyncio.create_task(self._read(request))
        reading = self.readings[origin]
        if not reading.done():
            with downloader_of(self.crawler).waiting():
                await reading
        if isinstance(reading.result(), ClosingError):
            return downloader_of(self.crawler).put_back(request)
        self._apply(reading.result(), request.url)
        return None

    def check_known(self, url: str) -> None:
        """Raise FetchError if a robots.txt that has been read forbids `url`. Fetches nothing."""
        reading = self.readings.get(urlsplit(url)[:2])
        if reading and reading.done():
            self._apply(reading.result(), url)

    def _apply(self, verdict: Verdict, url: str) -> None:
        if isinstance(verdict, RequestError):
            raise verdict.again()
        if verdict and not verdict.allowed(url, self.agent):
            self.crawler.stats.inc_value("robotstxt/forbidden")
            downloader_of(self.crawler).site(site_of(url)).last_forbidden = url
            raise FetchError(Outcome.BLOCKED, "robots.txt forbids this address")

    async def _read(self, first: Request) -> Verdict:
        parts = urlparse_cached(first)
        meta = {"dont_obey_robotstxt": True, "download_timeout": self.timeout, _RECEIVED: 0}
        url = f"{parts.scheme}://{parts.netloc}/robots.txt"
        # Uncompressed, so that a file that is cut off can still be read.
        headers = {"Accept-Encoding": "identity"}
        request = Request(url, NO_CALLBACK, headers=headers, meta=meta, dont_filter=True)
        if has_own_proxy(first):
            request.meta["proxy"] = first.meta["proxy"]
        self.crawler.stats.inc_value("robotstxt/request_count")
        try:
            response = await self.crawler.engine.download_async(request)
        except IgnoreRequest as error:
            # A file that loops, cannot be unpacked or leads somewhere refused counts as absent.
            stops = UnreachableError | ClosingError | SiteGivenUpError
            return error if isinstance(error, stops) else None
        if response.status >= 500 or response.status in (429, SECURITY_REJECTION):
            refusal = fetch_error_of(response)
            detail = f"robots.txt could not be read ({refusal.detail})"
            return downloader_of(self.crawler).give_up(
                site_of(url), FetchError(refusal.outcome, detail)
            )
        if response.status >= 300:
            return None
        body = response.body
        if len(body) > _MAX_BYTES:  # Half a line would be a broader rule than the whole.
            body = body[:_MAX_BYTES].rpartition(b"\n")[0]
        return await self._take_in(body, first)

    def _headers_received(self, headers: Headers, request: Request) -> None:
        """Let a robots.txt of any size begin, since it is cut off and not refused."""
        if _RECEIVED in request.meta:
            is_packed = headers.get("Content-Encoding") not in (None, b"identity")
            limit = self.crawler.settings.getint("DOWNLOAD_MAXSIZE") if is_packed else 0
            request.meta.update({_RECEIVED: 0, "download_maxsize": limit})

    def _bytes_received(self, data: bytes, request: Request) -> None:
        if _RECEIVED in request.meta and not request.meta["download_maxsize"]:
            request.meta[_RECEIVED] += len(data)
            if request.meta[_RECEIVED] > _MAX_BYTES:
                raise StopDownload(fail=False)

    async def _take_in(self, body: bytes, first: Request) -> Verdict:
        parser = RobotsRules.from_crawler(self.crawler, body)
        await self.crawler.signals.send_catch_log_async(
            signals.robots_parsed, robotparser=parser, request=first
        )
        name, downloader = site_of(first.url), downloader_of(self.crawler)
        delay = parser.crawl_delay(self.agent) or 0
        if delay > self.longest_wait:
            detail = f"robots.txt asks for {delay:,.0f} seconds between requests"
            return downloader.give_up(name, FetchError(Outcome.BLOCKED, detail))
        site = downloader.site(name)
        site.sitemaps = parser.sitemaps or site.sitemaps
        site.crawl_delay = max(site.crawl_delay, delay)
        downloader.rate_limit.pause(name, delay)
        return parser
