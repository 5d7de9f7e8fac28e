"""One cookie jar a site, which starts with that site's cookies from COOKIES_FILE."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from http.cookiejar import Cookie
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.components.compat import OfflineCookiesMiddleware
from crawler.documents.urls import site_of
from crawler.network.cookie_file import belongs_to, jar_form, read_cookies


class SiteCookiesMiddleware(OfflineCookiesMiddleware):
    """Keeps sites' cookies apart, even on one host. Owns the jars."""

    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self.logins: Sequence[Cookie] = ()
        self._logged_in: set[tuple[Hashable, str]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        if path := crawler.settings.get("COOKIES_FILE"):
            middleware.logins = read_cookies(path)
        return middleware

    def jar(self, request: Request) -> CookieJar:
        """The jar that `meta["cookiejar"]` names, or else the site's."""
        key, site = _jar_key(request), site_of(request.url)
        if (key, site) not in self._logged_in:
            self._logged_in.add((key, site))
            for cookie in self.logins:
                if belongs_to(cookie, site):
                    self.jars[key].set_cookie(jar_form(cookie))
        return self.jars[key]

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        if len(self.jar(request)) or request.cookies or b"Cookie" in request.headers:
            with _naming_its_jar(request):
                super().process_request(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        # The browser hands over its cookies itself, and its last page may be another site's.
        if b"Set-Cookie" not in response.headers or "playwright" in response.flags:
            return response
        with _naming_its_jar(request):
            return super().process_response(request, response)


def _jar_key(request: Request) -> Hashable:
    named: Hashable = request.meta.get("cookiejar")
    return ("site", site_of(request.url)) if named is None else named


@contextmanager
def _naming_its_jar(request: Request) -> Iterator[None]:
    """Only for a moment, as a redirect to another site would take the name along."""
    named = request.meta.get("cookiejar")
    request.meta["cookiejar"] = _jar_key(request)
    try:
        yield
    finally:
        if named is None:
            del request.meta["cookiejar"]
