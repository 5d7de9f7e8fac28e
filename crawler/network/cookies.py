"""One cookie jar a site, which starts with that site's cookies from COOKIES_FILE."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from http.cookiejar import Cookie
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.components.compat import OfflineCookiesMiddleware
from crawler.documents.urls import site_of
from crawler.errors import InputError
from crawler.files import read_bytes


def read_cookies(path: str) -> list[Cookie]:
    """The file's valid cookies. Python's own reader insists on a line that many exports lack."""
    cookies = []
    text = read_bytes(path).decode("utf-8-sig", "replace")
    for number, line in enumerate(text.splitlines(), start=1):
        line = line.removeprefix("#HttpOnly_")
        if not line.strip() or line.startswith("#"):
            continue
        try:
            domain, subdomains, where, secure, expires, name, *value = line.split("\t", 6)
            cookie = make_cookie(
                name,
                "".join(value),
                domain=("." if subdomains.upper() == "TRUE" else "") + domain.lstrip("."),
                path=where,
                secure=secure.upper() == "TRUE",
                expires=int(float(expires or 0)),
            )
        except (ValueError, OverflowError):
            raise InputError(
                f"{path}, line {number}: COOKIES_FILE must be a Netscape cookies.txt,"
                " with seven fields a line and tabs between them."
            ) from None
        cookies.append(cookie)
    cookies = [cookie for cookie in cookies if not cookie.is_expired()]
    if not cookies:
        raise InputError(f"{path} has no cookie that is still valid: log in and export it again.")
    return cookies


def make_cookie(
    name: str, value: str, *, domain: str, path: str, secure: bool, expires: float
) -> Cookie:
    """Build a cookie. A leading dot includes subdomains, and an expiry up to 0 means none."""
    return Cookie(
        version=0,
        name=name,
        value=value,
        port=None,
        port_specified=False,
        domain=domain.lower(),
        domain_specified=domain.startswith("."),
        domain_initial_dot=domain.startswith("."),
        path=path or "/",
        path_specified=True,
        secure=secure,
        expires=int(expires) if expires > 0 else None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={},
    )


def belongs_to(cookie: Cookie, site: str) -> bool:
    """Whether the cookie is for the site, on any port and with or without `www.`."""
    host = site if site.endswith("]") else site.rsplit(":", 1)[0]
    if cookie.domain.startswith("."):
        return f".www.{host}".endswith(cookie.domain)
    return cookie.domain in (host, f"www.{host}")


def jar_form(cookie: Cookie) -> Cookie:
    """A copy as Python's jar files it: under HOST.local, if the host has no dot."""
    cookie = copy(cookie)
    if "." not in cookie.domain.lstrip("."):
        cookie.domain += ".local"
    return cookie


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
