"""The cookies of a login, from a Netscape cookies.txt as browsers export it."""

from __future__ import annotations

from copy import copy
from http.cookiejar import Cookie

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
