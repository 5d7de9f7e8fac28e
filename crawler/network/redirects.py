"""Redirects that never vanish without a word."""

from __future__ import annotations

import re
from collections.abc import Callable

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler.network.errors import FetchError
from crawler.outcomes import Outcome

_MENTIONS_REFRESH = re.compile(rb"refresh", re.I)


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
