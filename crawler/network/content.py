"""Leaves binary bodies on the server, and unpacks the others within the size limit."""

from __future__ import annotations

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.httpobj import urlparse_cached

from crawler.components.compat import demote_warnings
from crawler.network.errors import FetchError, is_binary_type
from crawler.network.faults import NetworkFault
from crawler.outcomes import Outcome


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
