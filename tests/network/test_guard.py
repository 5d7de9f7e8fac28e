"""Names are answered from a table, and every one leads to the test's own server."""

import pytest
from scrapy.resolver import CachingThreadedResolver
from twisted.internet import defer
from twisted.internet.error import DNSLookupError

from tests.network.crawling import crawl, step


class TableResolver(CachingThreadedResolver):
    def getHostByName(self, name, timeout=()):  # noqa: N802
        if name == "unknown.test":
            return defer.fail(DNSLookupError(name))
        return defer.succeed("127.0.0.1")


@pytest.mark.parametrize(("also_named", "reached"), [([], True), (["http://unknown.test"], False)])
def test_an_unnamed_private_name_is_reached_only_if_all_named_sites_are_private(
    serve, also_named, reached
):
    site = serve(lambda asked: "fine")
    named, linked = (site.url.replace("127.0.0.1", host) for host in ("named.test", "linked.test"))
    results = crawl(
        [step("named", named), step("linked", linked), step("unknown", "http://unknown.test")],
        named=[named, *also_named],
        TWISTED_DNS_RESOLVER="tests.network.test_guard.TableResolver",
    )
    assert results["named"]["text"] == "fine"
    assert results["unknown"]["error"] == ["failed", "the host name was not found", True]
    assert any(asked.headers["Host"].startswith("linked") for asked in site.asked) is reached
    if not reached:
        assert results["linked"]["error"][0] == "blocked"


def test_a_proxy_is_no_way_to_a_private_name_that_was_not_allowed(serve):
    proxy = serve(lambda asked: "fine")
    results = crawl(
        [step(name, f"http://{name}.test/") for name in ("intranet", "allowed", "unknown")],
        environment={"http_proxy": proxy.url},
        ALLOWED_PRIVATE_SITES=["allowed.test"],
        TWISTED_DNS_RESOLVER="tests.network.test_guard.TableResolver",
    )
    assert results["intranet"]["error"][0] == "blocked"
    assert {asked.headers["Host"] for asked in proxy.asked} == {"allowed.test", "unknown.test"}
