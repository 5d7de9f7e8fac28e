"""Middlewares for responses: binary bodies, compression and redirects, each with its cause."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import redirect
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.httpobj import urlparse_cached

from crawler.components.compat import demote_warnings
from crawler.network.errors import FetchError, NetworkFault, is_binary_type
from crawler.outcomes import Outcome
from crawler.store.listings import FetchInfo

_MENTIONS_REFRESH = re.compile(rb"refresh", re.I)


class ContentMiddleware(HttpCompressionMiddleware):
    """Stops a binary download at its headers, and fails a broken compression with its cause."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        crawler.signals.connect(middleware.headers_received, signals.headers_received)
        demote_warnings(HttpCompressionMiddleware.__module__)
        return middleware

    def headers_received(self, headers: Headers, request: Request) -> None:
        # robots.txt and the files of Scrapy's media pipelines are fetched with no callback.
        if request.callback is not NO_CALLBACK and is_binary_type(
            headers.get(b"Content-Type") or b"", urlparse_cached(request).path
        ):
            raise StopDownload(fail=False)

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if not response.body or b"Content-Encoding" not in response.headers:
            return response
        try:
            return super().process_response(request, response)
        except IgnoreRequest:
            raise FetchError(Outcome.FAILED, NetworkFault.TOO_LARGE) from None
        except Exception as error:  # Each of the four codecs has errors of its own.
            raise FetchError(Outcome.FAILED, "the page's compression is broken") from error


class RedirectMiddleware(redirect.RedirectMiddleware):
    """Follows HTTP redirects, and fails one that cannot be followed with its cause."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if not 300 <= response.status < 400:
            return response
        try:
            return _follow(super().process_response, request, response)
        except ValueError:
            raise FetchError(
                Outcome.FAILED, "it redirects to an address that is not valid"
            ) from None


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    """Follows `<meta http-equiv="refresh">`, and fails a loop with its cause."""

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        # Scrapy's own test costs several passes over the top of every page.
        if not _MENTIONS_REFRESH.search(response.body, 0, 4096):
            return response
        try:
            return _follow(super().process_response, request, response)
        except ValueError:
            return response


def _follow(
    process: Callable[[Request, Response], Request | Response], request: Request, response: Response
) -> Request | Response:
    try:
        result = process(request, response)
    except IgnoreRequest:
        raise FetchError(Outcome.FAILED, "the redirects never end") from None
    # A page may set a cookie and lead back to itself, which the duplicate filter would drop.
    if isinstance(result, Request) and result.url in result.meta["redirect_urls"]:
        result.dont_filter = True
    return result


def fetch_info(response: Response) -> FetchInfo:
    """Return what the store keeps of the response, for a later visit."""
    etag, modified = (response.headers.get(name) for name in (b"ETag", b"Last-Modified"))
    return FetchInfo(
        time.time(),
        len(response.body),
        etag.decode("latin-1") if etag else None,
        modified.decode("latin-1") if modified else None,
    )
