"""Which addresses a crawl may reach. Nothing here opens a socket or asks DNS."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from ada_url import URL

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
