from ipaddress import IPv4Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.network.guard import Scope, may_reach, scope_of

PUBLIC, PRIVATE, LOOPBACK, LINK_LOCAL = Scope
SPELLINGS = {
    LOOPBACK: "127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 127.0.0.1. ①②⑦.0.0.1 0 0.0.0.0 ::1"
    " [::1] :: ::ffff:127.0.0.1 [::ffff:7f00:1] 64:ff9b::7f00:1 2002:7f00:1:: localhost LOCALHOST."
    " shop.localhost",
    PRIVATE: "10.0.0.1 172.16.0.1 192.168.1.1 3232235777 100.64.0.1 224.0.0.1 fd00::1 fec0::1",
    LINK_LOCAL: "169.254.0.7 0xa9fe0007 fe80::1 fe80::1%eth0 ::ffff:169.254.0.7",
    PUBLIC: "1.2.3.4 172.32.0.1 2a00::1 ::ffff:1.2.3.4",
    None: "example.org localhost.example.org 127.0.0.1.example.org intranet",
}


@pytest.mark.parametrize(
    ("host", "scope"), [(host, scope) for scope in SPELLINGS for host in SPELLINGS[scope].split()]
)
def test_scope(host, scope):
    assert scope_of(host) is scope


@given(st.integers(2, 2**32 - 1))
def test_every_spelling_of_an_address_has_one_scope(number):
    dotted = str(IPv4Address(number))
    spellings = [dotted, str(number), hex(number), f"0{number:o}", f"::ffff:{dotted}"]
    assert {scope_of(spelling) for spelling in spellings} == {scope_of(dotted)} - {None}


@pytest.mark.parametrize(
    ("scope", "named", "allowed"),
    [
        (PUBLIC, {}, True),
        (PUBLIC, {"a": LOOPBACK}, True),
        (LOOPBACK, {}, False),
        (LOOPBACK, {"a": PUBLIC}, False),
        (PRIVATE, {"a": PUBLIC, "b": PRIVATE}, False),
        (PRIVATE, {"a": PUBLIC, "target": PRIVATE}, True),
        (PRIVATE, {"a": LOOPBACK}, True),
        (LOOPBACK, {"a": PRIVATE, "b": LOOPBACK}, True),
        (LINK_LOCAL, {"a": LOOPBACK}, False),
        (LINK_LOCAL, {"a": LINK_LOCAL}, False),
        (LINK_LOCAL, {"target": LINK_LOCAL}, True),
    ],
)
def test_may_reach(scope, named, allowed):
    assert may_reach("target", scope, named) is allowed
