import math

import pytest
from scrapy import Request, Spider

from crawler.focused.crawl.frontier import request_from_json, request_key, request_to_json
from crawler.focused.crawl.job import top_level_domain
from crawler.focused.link_model import LinkModel
from crawler.focused.queries import Queue, State
from crawler.focused.ranker import RankedLink
from crawler.store.database import Store

SITE = "a.example"


def link(name, promise=0.1, inherited=0):
    url, clues = f"http://{SITE}/{name}", f"{SITE}/* {name}"
    return RankedLink(url, url, clues, promise, inherited, LinkModel().adjustment(clues))


def claimed(queue, count):
    return [row.key.rpartition("/")[2] for row in queue.claim(SITE, count, -math.inf)]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as opened:
        yield opened


def test_every_parent_counts(store):
    queue = Queue(store, 1)
    queue.offer([link(name, inherited=0.5) for name in ("up", "down", "same")], 1)
    queue.offer([link("up", inherited=0.9)], 1)
    queue.offer([link("down")], 1)
    assert claimed(queue, 9) == ["up", "same", "down"]


def test_the_link_model_reaches_links_that_are_already_queued(store):
    queue, link_model = Queue(store, 1), LinkModel()
    queue.offer([link("comet", 0.1), link("tax", 0.15)], 1)
    link_model.learn(link("comet").clues, 1)
    best = queue.best_links(10)
    queue.adjust(best, [link_model.adjustment(row.clues) for row in best])
    assert claimed(queue, 2) == ["comet", "tax"]


def test_a_claim_is_exclusive_and_an_unfinished_one_comes_back(store, tmp_path):
    queue = Queue(store, 1)
    queue.offer([link("a", 0.3), link("b", 0.2), link("c")], 1)
    assert claimed(queue, 2) == ["a", "b"]
    queue.finish(link("a").key, State.DONE)
    queue.offer([link("a", inherited=1), link("b", inherited=1)], 1)
    store.flush()
    with Store(tmp_path) as other:
        assert claimed(Queue(other, 1), 9) == ["c"]
    assert queue.release(claimed_before=0) == 0
    assert queue.release(claimed_before=math.inf) == 2
    assert claimed(queue, 9) == ["b", "c"]


def test_a_request_survives_as_json():
    spider = Spider("plain")
    request = Request(
        f"http://{SITE}/find",
        spider.parse,
        "POST",
        {"X-Name": "é"},
        b"q=\xff",
        meta={"path": [1, "a"]},
        priority=7,
    )
    again = request_from_json(request_to_json(request, spider), spider)
    assert again.to_dict(spider=spider) == request.to_dict(spider=spider)
    assert request_key(request) != request_key(request.replace(body="q=b"))


def test_a_stored_request_cannot_name_a_class_to_import():
    stored = request_to_json(Request(f"http://{SITE}/")) | {"_class": "no.such.Request"}
    assert type(request_from_json(stored)) is Request


def test_a_request_that_the_first_release_stored_loads():
    spider = Spider("plain")
    stored = {"callback": "parse", "errback": None, "method": "POST", "body": "q=\xff"}
    stored |= {"headers": {"X-Name": ["a"]}, "encoding": "utf-8", "cookies": {}, "priority": 7}
    stored |= {"meta": {"depth": 1}, "cb_kwargs": {}}
    request = request_from_json(stored | {"url": f"http://{SITE}/"}, spider)
    assert (request.callback, request.body, request.priority) == (spider.parse, b"q=\xff", 7)


@pytest.mark.parametrize(
    ("site", "ending"),
    [("a.co.in", ".in"), ("a.org:81", ".org"), ("10.0.0.1", "(none)"), ("[::1]:80", "(none)")],
)
def test_top_level_domain(site, ending):
    assert top_level_domain(site) == ending
