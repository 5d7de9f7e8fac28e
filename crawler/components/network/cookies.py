"""One cookie jar a site, which starts with that site's cookies from COOKIES_FILE."""

from __future__ import annotations

from collections.abc import Sequence
from http.cookiejar import Cookie
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.documents.sites import site_of
from crawler.network.cookie_file import belongs_to, jar_form, read_cookies


class SiteCookiesMiddleware(CookiesMiddleware):
    """Keeps sites' cookies apart, even on one host. Owns the jars."""

    logins: Sequence[Cookie] = ()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        if path := crawler.settings.get("COOKIES_FILE"):
            middleware.logins = read_cookies(path)
        return middleware

    def jar(self, site: str) -> CookieJar:
        if site not in self.jars:
            jar = self.jars[site]
            for cookie in self.logins:
                if belongs_to(cookie, site):
                    jar.set_cookie(jar_form(cookie))
        return self.jars[site]

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        site = request.meta["cookiejar"] = site_of(request.url)
        if len(self.jar(site)) or request.cookies or b"Cookie" in request.headers:
            super().process_request(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        # The browser hands over its cookies itself, and its last page may be another site's.
        if b"Set-Cookie" not in response.headers or "playwright" in response.flags:
            return response
        return super().process_response(request, response)
