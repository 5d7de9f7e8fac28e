"""Scrapy's own settings and `meta` keys hold under our downloader and middlewares."""

import os
import subprocess
import sys
import threading
from itertools import count

import pytest
from scrapy.robotstxt import RobotParser

from tests.conftest import PROJECT
from tests.network.crawling import crawl, step
from tests.network.rough import rough_site, self_signed
from tests.serving import Reply, redirect

NOTED = {"SITE_RATE_LIMIT": "tests.network.test_politeness.NotedRateLimit"}


class ForbidsSecrets(RobotParser):
    @classmethod
    def from_crawler(cls, crawler, robotstxt_body):
        return cls()

    def allowed(self, url, user_agent):
        return "secret" not in url


class FailsOnce:
    def process_request(self, request):
        if request.url.endswith("/flaky") and not request.meta.get("retry_times"):
            raise LookupError("not yet")


@pytest.mark.parametrize("key", ["shop.test", "www.shop.test", "www.shop.test:81"])
def test_download_slots_takes_a_host_or_a_site_and_outlasts_the_throttle(serve, key):
    proxy = serve(lambda asked: "fine")
    results = crawl(
        [
            step(
                "first", "http://www.shop.test:81/1", then=step("next", "http://www.shop.test:81/2")
            )
        ],
        environment={"http_proxy": proxy.url},
        DOWNLOAD_SLOTS={key: {"delay": 7}},
        AUTOTHROTTLE_ENABLED=True,
        **NOTED,
    )
    assert results["gap shop.test:81"] == 7


def test_requests_in_slots_of_their_own_go_at_once_and_keep_the_sites_crawl_delay(serve):
    both = threading.Barrier(2, timeout=5)

    def answer(asked):
        if asked.path == "/robots.txt":
            return "User-agent: *\nCrawl-delay: 3"
        both.wait()
        return "together"

    site = serve(answer)
    results = crawl(
        [step(name, f"{site.url}/{name}", meta={"download_slot": name}) for name in "ab"],
        CONCURRENT_REQUESTS_PER_DOMAIN=1,
        DOWNLOAD_SLOTS={"a": {"delay": 9}},
        RETRY_TIMES=0,
        **NOTED,
    )
    assert [results[name].get("text") for name in "ab"] == ["together"] * 2
    assert results[f"gap {site.name}"] == 3
    assert "pause a 9" in results


def test_a_redirect_to_another_site_leaves_the_first_ones_slot(serve):
    other = serve(lambda asked: "fine")
    site = serve(lambda asked: redirect(other.url) if asked.path == "/" else None)
    slots = {site.name: {"delay": 5}, other.name: {"delay": 2}}
    results = crawl([step("away", site.url)], DOWNLOAD_SLOTS=slots, **NOTED)
    assert results[f"gap {other.name}"] == 2
    assert f"pause {site.name} 5" not in results


def test_each_named_cookie_jar_keeps_its_own_session(serve):
    sessions = count()

    def answer(asked):
        if asked.path.startswith("/in/"):
            return Reply("in", headers={"Set-Cookie": f"user={asked.path[4:]}; Path=/"})
        return asked.headers["Cookie"] or "none"

    site = serve(answer)

    def visit(name, path, jar, then=None):
        meta = {} if jar is None else {"cookiejar": jar}
        more = {"then": then} if then else {}
        return step(name, f"{site.url}{path}?{next(sessions)}", meta=meta, **more)

    checks = visit("0", "/who", 0, visit("1", "/who", 1, visit("plain", "/who", None)))
    results = crawl([visit("in 0", "/in/ann", 0, visit("in 1", "/in/bob", 1, checks))])
    assert [results[name]["text"] for name in ("0", "1", "plain")] == [
        "user=ann",
        "user=bob",
        "none",
    ]


def test_retry_exceptions_says_what_is_tried_again(serve):
    site = serve(
        lambda asked: Reply("cut", headers={"Content-Length": "x"} if "cut" in asked.path else {})
    )
    results = crawl(
        [step(path, f"{site.url}/{path}") for path in ("flaky", "cut")],
        RETRY_EXCEPTIONS=["builtins.LookupError"],
        DOWNLOADER_MIDDLEWARES={
            f"{__name__}.FailsOnce": 800,
            "crawler.network.retry.BackOffMiddleware": 650,
            "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        },
    )
    assert results["flaky"]["text"] == "cut"
    assert "error" in results["cut"]
    assert site.paths.count("/cut") == 1


def test_the_chosen_robots_parser_decides(serve):
    site = serve(lambda asked: "User-agent: *\nDisallow: /open")
    results = crawl(
        [step(path, f"{site.url}/{path}") for path in ("open", "secret")],
        ROBOTSTXT_PARSER=f"{__name__}.ForbidsSecrets",
    )
    assert "error" not in results["open"]
    assert results["secret"]["error"][0] == "blocked"


def test_certifis_authorities_are_trusted_unless_the_user_names_a_bundle(tmp_path):
    certificate = self_signed(tmp_path / "site.pem")
    script = (
        "import certifi, sys\n"
        f"certifi.where = lambda: {str(certificate)!r}\n"
        "from tests.network.plain_spider import run\n"
        "run({'steps': [{'name': '', 'url': sys.argv[1]}], 'named': None, 'settings': {}})"
    )
    clean = {k: v for k, v in os.environ.items() if "proxy" not in k.lower() and "SSL_" not in k}
    with rough_site(certificate) as url:
        trusted, refused = (
            subprocess.check_output(
                [sys.executable, "-c", script, url],
                cwd=PROJECT,
                env=clean | more,
                stderr=subprocess.DEVNULL,
                text=True,
            )
            for more in ({}, {"SSL_CERT_FILE": str(self_signed(tmp_path / "other.pem"))})
        )
    assert '"text"' in trusted
    assert "the certificate is not trusted" in refused
