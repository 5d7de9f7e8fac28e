import re
import socket
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import pytest
from redis import Redis

from tests.shops import Shop, by_isbn, isbn, isbns

BOOKS = 150


class Gate:
    """A site that answers nothing until all workers have come, and can stop for a moment later."""

    def __init__(self, site, workers, stop_after=None, meet_at="/"):
        self.meet_at = meet_at
        self.site, self.workers, self.stop_after = site, workers, stop_after
        self.seen, self.times = set(), []
        self.all_here, self.stopped, self.go_on = (threading.Event() for _ in range(3))

    def __call__(self, asked):
        self.seen.add(asked.headers["User-Agent"])
        if len(self.seen) == self.workers:
            self.all_here.set()
        if re.fullmatch(self.meet_at, asked.path):
            self.all_here.wait(25)
        self.times.append(time.monotonic())
        if self.stop_after and len(self.times) >= self.stop_after:
            self.stopped.set()
            self.go_on.wait(25)
        return self.site(asked)


@contextmanager
def workers(wrapsmith, count, spider, *flags, **job):
    """Each has a state folder and a name of its own, as on separate machines."""
    with ExitStack() as stack:
        started = []
        for number in range(count):
            own = (
                "-s",
                f"STATE_DIR=worker{number}",
                "-s",
                f"USER_AGENT={number}",
                "-O",
                f"{number}.jsonl",
            )
            call = wrapsmith.crawl_arguments(spider, *flags, *own, **job)
            started.append(stack.enter_context(wrapsmith.start(*call)))
            stack.callback(started[-1].kill)
        yield started


def finish(processes):
    said = [process.communicate(timeout=150)[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes), said
    assert not any("Traceback" in text for text in said), said
    return "".join(said)


@pytest.mark.parametrize("victim", ["leader", "follower"])
def test_three_workers_survive_a_kill_with_every_record_once(
    wrapsmith, serve, cluster_flags, victim
):
    shop = Shop(size=BOOKS)
    site = serve(gate := Gate(shop, workers=3, stop_after=130))
    job = {"isbns": isbns(range(BOOKS + 5)), "site": site.url}
    with workers(wrapsmith, 3, "bookstore", *cluster_flags, **job) as team:
        assert gate.stopped.wait(60)
        searchers = [asked.headers["User-Agent"] for asked in site.asked if asked.path == "/search"]
        leader = int(searchers[0])
        doomed = leader if victim == "leader" else (leader + 1) % 3
        team.pop(doomed).kill()
        gate.go_on.set()
        finish(team)
    assert set(searchers) == {"0", "1", "2"}
    exported = wrapsmith.rows("export", "records", "--run", "1", *cluster_flags)
    assert by_isbn(exported) == by_isbn(wrapsmith.read(f"{(doomed + 1) % 3}.jsonl")) == shop.books
    ledger = [row["outcome"] for row in wrapsmith.rows("export", "outcomes", *cluster_flags)]
    assert ledger == ["found"] * BOOKS + ["not_found"] * 5
    assert not list(wrapsmith.folder.glob("worker*/sites/*/*wrapper.previous.json"))
    assert len(site.asked) < 2 * BOOKS + 70


def test_the_delay_holds_across_workers_and_one_of_them_learns(wrapsmith, serve, cluster_flags):
    site = serve(gate := Gate(Shop(), workers=2))
    flags = (*cluster_flags, "-s", "DOWNLOAD_DELAY=0.2")
    with workers(wrapsmith, 2, "bookstore", *flags, isbns=isbns(range(15)), site=site.url) as team:
        assert finish(team).count(": learned") == 1
    # The site's clock sees a busy machine's jitter, so this judges gaps by the ten.
    assert all(b - a > 1.5 for a, b in pairwise(gate.times[4::10]))


def test_a_short_outage_of_both_servers_is_survived(
    wrapsmith, serve, cluster_flags, postgresql, redis_server
):
    shop = Shop(size=60)
    site = serve(gate := Gate(shop, workers=2, stop_after=80))
    job = {"isbns": isbns(range(60)), "site": site.url}
    with workers(wrapsmith, 2, "bookstore", *cluster_flags, **job) as team:
        assert gate.stopped.wait(60)
        for server in (postgresql, redis_server):
            server.stop()
        gate.go_on.set()
        time.sleep(1)
        for server in (postgresql, redis_server):
            server.start()
        finish(team)
    assert by_isbn(wrapsmith.rows("export", "records", "--run", "1", *cluster_flags)) == shop.books


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("REDIS_URL=redis://:secret@127.0.0.1:{}", "Cannot use Redis"),
        ("STORE_URL=postgresql://me:secret@127.0.0.1:{}/books", "Cannot use the store"),
    ],
)
def test_a_server_that_is_down_gives_one_sentence(wrapsmith, cluster_flags, setting, complaint):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        flags = (*cluster_flags, "-s", setting.format(closed.getsockname()[1]))
        result = wrapsmith.crawl("bookstore", *flags, isbns=isbn(1), status=1)
    assert complaint in result.stderr
    assert "secret" not in result.stderr
    assert len(result.stderr.splitlines()) == 1


def linked_pages(asked):
    if not asked.path[1:].isdigit():
        links = "".join(f'<a href="/{number}">planet</a> ' for number in range(20))
        return f"<title>Start</title>{links}" if asked.path == "/" else None
    number = int(asked.path[1:])
    own = " ".join(f"w{number}x{word}" for word in range(40))
    links = "".join(f'<a href="/{(number * step + 1) % 97}">planet</a> ' for step in range(1, 6))
    return f"<title>Planet {number}</title><h1>Planet {number}</h1><p>{own}</p>{links}"


@pytest.mark.parametrize(("budget", "expected"), [(60, 60), (500, 98)])
def test_workers_share_a_focused_crawl_and_its_budget(
    wrapsmith, serve, cluster_flags, redis_server, budget, expected
):
    site = serve(gate := Gate(linked_pages, workers=3, stop_after=40, meet_at=r"/\d+"))
    job = {"keywords": "planet", "urls": site.url, "max_pages": budget}
    with workers(wrapsmith, 3, "focused", *cluster_flags, **job) as team:
        assert gate.stopped.wait(60)
        doomed = int(site.asked[-1].headers["User-Agent"])
        team.pop(doomed).kill()
        with Redis("127.0.0.1", redis_server.port) as redis:  # The budget outlives Redis's count.
            assert redis.delete(*redis.keys("*:taken"))
        gate.go_on.set()
        finish(team)
    assert len(gate.seen) == 3
    pages = wrapsmith.rows("export", "pages", "--run", "1", *cluster_flags)
    assert len({page["url"] for page in pages}) == len(pages) == expected
    assert len(wrapsmith.read(f"{(doomed + 1) % 3}.jsonl")) == expected
    assert [page["score"] for page in pages] == sorted(
        (page["score"] for page in pages), reverse=True
    )
    assert len(site.asked) <= expected + 15


def test_a_focused_crawl_keeps_its_budget_through_an_outage_of_redis(
    wrapsmith, serve, cluster_flags, redis_server
):
    site = serve(gate := Gate(linked_pages, workers=1, stop_after=10, meet_at=r"/\d+"))
    job = {"keywords": "planet", "urls": site.url, "max_pages": 30}
    with workers(wrapsmith, 1, "focused", *cluster_flags, **job) as team:
        assert gate.stopped.wait(60)
        redis_server.stop()
        gate.go_on.set()
        time.sleep(1)
        redis_server.start()
        finish(team)
    assert len(wrapsmith.read("0.jsonl")) == 30
