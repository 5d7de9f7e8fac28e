"""Keeps links and redirects from leading a crawl into the user's own network."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Self
from urllib.parse import urlsplit

from ada_url import URL
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.error import DNSLookupError

from crawler.documents.urls import site_of
from crawler.network.errors import FetchError
from crawler.network.sites import downloader_of
from crawler.outcomes import Outcome

# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_CARRY_IPV4 = [ip_network(net) for net in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


class Scope(Enum):
    PUBLIC = "public"
    PRIVATE = "private"
    LOOPBACK = "loopback"
    LINK_LOCAL = "link-local"


def scope_of(host: str) -> Scope | None:
    """The scope of an address in any spelling, or None for a name that only DNS can place."""
    bracketed = f"[{host.strip('[]').partition('%')[0]}]" if ":" in host else host
    try:
        name = URL(f"http://{bracketed}").hostname.rstrip(".")
        if name.rpartition(".")[2] == "localhost":
            return Scope.LOOPBACK
        address = ip_address(name.strip("[]"))
    except ValueError:
        return None
    return _scope_of_address(address)


def may_reach(site: str, scope: Scope, named: Mapping[str, Scope]) -> bool:
    """`named` holds the sites that the user named. Link-local is where clouds keep their keys."""
    if scope is Scope.PUBLIC or site in named:
        return True
    all_private = bool(named) and Scope.PUBLIC not in named.values()
    return all_private and scope is not Scope.LINK_LOCAL


def _scope_of_address(address: IPv4Address | IPv6Address) -> Scope:
    if address.is_loopback or address.is_unspecified:
        return Scope.LOOPBACK
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_IPV4):
            return _scope_of_address(IPv4Address(address.packed[-4:]))
        if address.sixtofour:
            return _scope_of_address(address.sixtofour)
        if address.is_site_local:
            return Scope.PRIVATE
    if address.is_link_local:
        return Scope.LINK_LOCAL
    return Scope.PUBLIC if address.is_global and not address.is_multicast else Scope.PRIVATE


class AddressGuard:
    """Refuses a request to a private address that the user did not name."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.first_url = ""
        self.allowed: set[tuple[str, str, bool]] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        parts = urlparse_cached(request)
        proxied = bool(request.meta.get("proxy"))
        key = (parts.scheme, parts.netloc, proxied)
        if key not in self.allowed:
            await self.check(request.url, proxied=proxied)
            self.allowed.add(key)

    async def check(self, url: str, *, proxied: bool) -> None:
        """Raise FetchError unless the crawl may reach `url`."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise FetchError(Outcome.BLOCKED, "only http and https addresses are fetched")
        # Built from the host that will be dialled, in case two URL parsers disagree about it.
        site = site_of(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
        if not site or not parts.hostname:
            raise FetchError(Outcome.FAILED, "the address is not valid")
        self.first_url = self.first_url or url
        scope = await _place(parts.hostname, proxied=proxied)
        is_restricted = self.crawler.settings["ALLOWED_PRIVATE_SITES"] is not None
        if is_restricted and proxied:  # The user's proxy may well reach the user's own network.
            with suppress(CannotResolveHostError):
                scope = await _place(parts.hostname, proxied=False)
        if scope is Scope.PUBLIC:
            return
        if is_restricted:
            if site not in self.crawler.settings.getlist("ALLOWED_PRIVATE_SITES"):
                cause = f"{site} is a {scope.value} address that the user has not allowed"
                raise FetchError(Outcome.BLOCKED, cause)
        elif not may_reach(site, scope, await self._named_sites(site, proxied=proxied)):
            cause = f"{site} is a {scope.value} address that you did not name"
            raise FetchError(Outcome.BLOCKED, cause)
        downloader_of(self.crawler).site(site).on_this_machine = scope is Scope.LOOPBACK

    def _named_urls(self) -> Sequence[str]:
        spider = self.crawler.spider
        named: Sequence[str] | None = getattr(spider, "named_urls", None)
        if named is None:  # a plain Scrapy spider, or `scrapy shell`
            return getattr(spider, "start_urls", None) or [self.first_url]
        return named

    async def _named_sites(self, wanted: str, *, proxied: bool) -> dict[str, Scope]:
        """The scope of each named site. A name counts as public until it must be looked up."""
        hosts = {site_of(url): urlsplit(url).hostname or "" for url in self._named_urls()}
        named = dict.fromkeys(hosts, Scope.PUBLIC)
        if wanted not in named:
            for site, host in hosts.items():
                with suppress(CannotResolveHostError):
                    named[site] = await _place(host, proxied=proxied)
                if named[site] is Scope.PUBLIC:
                    break
        return named


async def _place(host: str, *, proxied: bool) -> Scope:
    if scope := scope_of(host):
        return scope
    if proxied:
        return Scope.PUBLIC
    return scope_of(await resolve(host)) or Scope.PRIVATE


async def resolve(host: str) -> str:
    """Return the host's IP address. Scrapy caches it, so the one checked is the one dialled."""
    from twisted.internet import reactor

    if ":" in host:  # The resolver knows only IPv4.
        return host
    try:
        return await maybe_deferred_to_future(reactor.resolve(host))  # type: ignore[arg-type]
    except DNSLookupError as error:
        raise CannotResolveHostError(host) from error
