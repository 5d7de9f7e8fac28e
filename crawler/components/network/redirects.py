"""Redirects that never vanish without a word."""

from __future__ import annotations

import re
from typing import Any

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.errors import FailureKind
from crawler.network.errors import FetchError

_MENTIONS_REFRESH = re.compile(rb"refresh", re.I)


class _Accountable(redirect.BaseRedirectMiddleware):
    def _redirect(self, redirected: Request, request: Request, reason: Any) -> Request:
        try:
            redirected = super()._redirect(redirected, request, reason)
        except IgnoreRequest:
            raise FetchError(FailureKind.FAILED, "the redirects never end") from None
        # A page may set a cookie and lead back to itself, which the duplicate filter would drop.
        if redirected.url in redirected.meta["redirect_urls"]:
            redirected.dont_filter = True
        return redirected


class RedirectMiddleware(_Accountable, redirect.RedirectMiddleware):
    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if not 300 <= response.status < 400:
            return response
        try:
            return super().process_response(request, response)
        except ValueError:
            raise FetchError(
                FailureKind.FAILED, "it redirects to an address that is not valid"
            ) from None


class MetaRefreshMiddleware(_Accountable, redirect.MetaRefreshMiddleware):
    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        # Scrapy's own test costs several passes over the top of every page.
        if not _MENTIONS_REFRESH.search(response.body, 0, 4096):
            return response
        try:
            return super().process_response(request, response)
        except ValueError:
            return response
