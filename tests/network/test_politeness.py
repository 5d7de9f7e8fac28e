import json
import signal
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from scrapy.robotstxt import ProtegoRobotParser

from crawler.network.robots import RobotsRules
from crawler.network.sites import LocalRateLimit
from tests.network.crawling import crawl, crawling, step, steps_for
from tests.serving import Reply, redirect, serving
from tests.shops import Shop, isbns

PATHS = [f"/{number}" for number in range(40)]
FIREWALL = "the site's firewall asks for proof of a human visitor"


class NotedRateLimit(LocalRateLimit):
    """Prints every wait that it is asked for, and imposes none."""

    def reserve(self, site, gap):
        print(json.dumps([f"gap {site}", gap]), flush=True)
        return 0

    def pause(self, site, seconds):
        print(json.dumps([f"pause {site} {seconds:g}", True]), flush=True)


def with_robots(robots, page="fine"):
    return lambda asked: robots if asked.path == "/robots.txt" else page


def challenge(status, action):
    return Reply("<p>Wait</p>", status, {"x-amzn-waf-action": action, "Retry-After": 5})


def busy_once():
    replies = iter([None, Reply(status=429, headers={"Retry-After": 7})])
    return lambda asked: next(replies, "fine")


class Crowd:
    def __init__(self):
        self.inside, self.sizes, self.full = set(), [], threading.Event()

    def __call__(self, asked):
        if asked.path == "/robots.txt":
            return None
        self.inside.add(asked.path)
        self.sizes.append(len(self.inside))
        if len(self.inside) >= 4:
            self.full.set()
        self.full.wait(20)
        time.sleep(0.02)
        self.inside.remove(asked.path)
        return "fine"


@pytest.fixture(scope="module")
def run():
    crowd = Crowd()
    answers = {
        "ruled": with_robots("User-agent: wrapsmith\nDisallow: /0\nCrawl-delay: 3"),
        "robots down": with_robots(Reply(status=503)),
        "robots refused": with_robots(Reply("User-agent: *\nDisallow: /", 403)),
        "robots loops": with_robots(redirect("/robots.txt")),
        "glacial": with_robots("User-agent: *\nCrawl-delay: 86400"),
        "busy": busy_once(),
        "closed today": with_robots(None, Reply(status=503, headers={"Retry-After": 86400})),
        "refusing": with_robots(None, Reply(status=429)),
        "forbidding": with_robots(None, Reply(status=403)),
        "rejecting": with_robots(None, Reply(status=430, headers={"Retry-After": 9})),
        "robots rejected": with_robots(Reply(status=430)),
        "challenging": with_robots(None, challenge(202, "challenge")),
        "captcha": lambda asked: challenge(405, "captcha"),
        "patchy": lambda asked: Reply(status=500) if asked.path in PATHS[:5] else "fine",
        "crowd": crowd,
    }
    with ExitStack() as stack:
        sites = {name: stack.enter_context(serving(answer)) for name, answer in answers.items()}
        sites["referrer"] = stack.enter_context(
            serving(with_robots(None, redirect(f"{sites['ruled'].url}/0?referred")))
        )
        steps = [
            step(name + path, site.url + path)
            for name, site in sites.items()
            for path in (PATHS[:1] if name == "referrer" else PATHS)
        ]
        results = crawl(steps, SITE_RATE_LIMIT="tests.network.test_politeness.NotedRateLimit")
        yield SimpleNamespace(results=results, sites=sites, crowd=crowd)


def found(run, name):
    return [path for path in PATHS if "text" in run.results[name + path]]


@pytest.mark.parametrize("name", ["robots refused", "robots loops", "busy", "crowd"])
def test_sites_that_are_crawled_whole(run, name):
    assert found(run, name) == PATHS


def test_robots_txt_is_read_once_and_obeyed_after_a_redirect_too(run):
    forbidden = ["blocked", "robots.txt forbids this address", False]
    assert run.results["ruled/0"]["error"] == run.results["referrer/0"]["error"] == forbidden
    assert sorted(run.sites["ruled"].paths) == sorted(["/robots.txt", *PATHS[1:]])


@pytest.mark.parametrize(
    ("agent", "group", "applies"),
    [
        ("wrapsmith (you@example.es)", "es", False),
        ("wrapsmith/1.0 (+https://example.org/bot)", "bot", False),
        ("wrapsmith/1.0", "wrap", False),
        ("wrapsmith/1.0", "wrapsmith-news", False),
        ("wrapsmith (you@example.es)", "WrapSmith # us", True),
        ("wrapsmith/1.0", "wrapsmith/0.9", True),
        ("Mozilla/5.0 (compatible; Ternbot/2.1)", "ternbot", True),
        ("Mozilla/5.0 (compatible; Ternbot/2.1)", "Mozilla", False),
    ],
)
def test_a_group_applies_only_to_its_product_token(agent, group, applies):
    body = f"User-agent: {group}\nDisallow: /a\nCrawl-delay: 9\n\nUser-agent: *\nDisallow: /b"
    rules = RobotsRules(ProtegoRobotParser(body.encode(), None), body.encode())
    allowed = [rules.allowed(f"http://shop.test/{path}", agent) for path in "ab"]
    assert allowed == [not applies, applies]
    assert rules.crawl_delay(agent) == (9 if applies else None)


@pytest.mark.parametrize(
    "refusal", [Reply(status=430), Reply("", 202, {"x-amzn-waf-action": "challenge"})]
)
@pytest.mark.parametrize("open_paths", [["/robots.txt"], ["/robots.txt", "/"]])
def test_a_look_up_behind_a_firewall_is_blocked(wrapsmith, serve, refusal, open_paths):
    shop = Shop()
    site = serve(lambda asked: shop(asked) if asked.path in open_paths else refusal)
    quick = ("-s", "BACKOFF_START=0.01", "-s", "BACKOFF_MAX=0.02")
    wrapsmith.crawl("bookstore", *quick, isbns=isbns(range(30)), site=site.url, status=1)
    assert {row["outcome"] for row in wrapsmith.rows("export", "outcomes")} == {"blocked"}
    assert len(site.asked) <= 35


def test_the_waits_that_a_site_asks_for(run):
    assert run.results[f"gap {run.sites['ruled'].name}"] == 3
    assert run.results[f"gap {run.sites['crowd'].name}"] == 0
    assert f"pause {run.sites['busy'].name} 7" in run.results
    assert f"pause {run.sites['rejecting'].name} 9" in run.results
    assert f"pause {run.sites['challenging'].name} 5" in run.results


@pytest.mark.parametrize(
    ("name", "outcome", "detail", "most_pages"),
    [
        ("robots down", "failed", "robots.txt could not be read (HTTP 503 after 4 tries)", 1),
        ("glacial", "blocked", "robots.txt asks for 86,400 seconds between requests", 1),
        ("closed today", "blocked", "HTTP 503, and the site asks for a wait of 86,400 seconds", 5),
        ("refusing", "blocked", "HTTP 429, on 24 pages in a row", 30),
        ("forbidding", "blocked", "HTTP 403, on 24 pages in a row", 30),
        ("rejecting", "blocked", "HTTP 430, on 8 pages in a row", 14),
        ("robots rejected", "blocked", "robots.txt could not be read (HTTP 430 after 4 tries)", 1),
        ("challenging", "blocked", f"{FIREWALL} (HTTP 202), on 8 pages in a row", 14),
        ("captcha", "blocked", f"{FIREWALL} (HTTP 405), on 8 pages in a row", 14),
    ],
)
def test_sites_that_are_given_up(run, name, outcome, detail, most_pages):
    assert run.results[name + PATHS[-1]]["error"] == [outcome, detail, True]
    assert len(set(run.sites[name].paths)) <= most_pages


def test_a_few_broken_pages_cost_only_themselves(run):
    assert found(run, "patchy") == PATHS[5:]
    assert run.results["patchy/0"]["error"] == ["failed", "HTTP 500 after 4 tries", False]


def test_a_site_has_four_requests_at_most(run):
    assert max(run.crowd.sizes) == 4


def test_a_public_site_has_a_least_delay_and_cannot_redirect_into_the_machine(serve):
    inside = serve(lambda asked: "secret")
    port = inside.name.split(":")[1]
    hosts = ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"]
    proxy = serve(lambda asked: redirect(f"http://{asked.fields().get('to', hosts[0])}:{port}/"))
    results = crawl(
        [step(host, f"http://shop.test/?to={host}", dont_filter=True) for host in hosts],
        environment={"http_proxy": proxy.url, "no_proxy": "127.0.0.1,localhost"},
        SITE_RATE_LIMIT="tests.network.test_politeness.NotedRateLimit",
    )
    assert results["gap shop.test"] == 0.5
    for host in hosts:
        assert results[host]["error"][0] == "blocked"
        assert results[host]["error"][1].endswith("is a loopback address that you did not name")
    assert inside.asked == []
    assert {asked.headers["Host"] for asked in proxy.asked} == {"shop.test"}


def test_paused_sites_hold_up_neither_the_others_nor_ctrl_c(serve):
    come_later = Reply(status=429, headers={"Retry-After": 290})
    paused = [serve(with_robots(None, come_later)), serve(lambda asked: come_later)]
    paused.append(serve(with_robots("User-agent: *\nCrawl-delay: 290")))
    healthy = serve(lambda asked: "fine")
    chain = step("last", f"{healthy.url}/last")
    for path in PATHS[:20]:
        chain = step(path, healthy.url + path, then=chain)
    steps = [*(one for site in paused for one in steps_for(site, *PATHS)), chain]
    with crawling(steps, CONCURRENT_REQUESTS=2) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        results = [json.loads(process.stdout.readline())[1] for _ in range(21)]
        process.send_signal(signal.SIGINT)
        # Nothing more: a request that was still waiting has not failed.
        assert process.communicate() == ("", "")
        watchdog.cancel()
    assert process.returncode == 0
    assert {result["text"] for result in results} == {"fine"}
    assert all(len(site.asked) <= 3 for site in paused)
