import random
import resource
import signal
import threading

import pytest

from tests.shops import Shop, book, by_isbn, isbns

BOOKS = 80


class Tripwire:
    """A site that holds back one answer, until the test has done what it wants at that moment."""

    def __init__(self, site):
        self.site = site
        self.countdown = -1
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self, asked):
        self.countdown -= 1
        if self.countdown == 0:
            self.reached.set()
            self.released.wait(60)
        return self.site(asked)

    def stop(self, wrapsmith, call, *, after, signal_number):
        self.countdown = after
        self.reached.clear()
        self.released.clear()
        with wrapsmith.start(*call) as process:
            try:
                assert self.reached.wait(120)
                process.send_signal(signal_number)
                self.released.set()
                return process.communicate(timeout=60)[1], process.returncode
            finally:
                process.kill()  # Else a hung crawl would hang the suite.


@pytest.mark.parametrize("seed", range(3))
def test_kills_at_any_moment_lose_nothing_and_repeat_little(wrapsmith, serve, seed):
    shop = Shop(size=BOOKS)
    site = serve(tripwire := Tripwire(shop))
    job = {"isbns": isbns(range(BOOKS)), "site": site.url}
    call = wrapsmith.crawl_arguments("bookstore", "-O", "feed.jsonl", **job)
    chance = random.Random(seed)
    # The first kill comes while pages wait for the wrapper.
    moments = [chance.randint(3, 50), chance.randint(5, 50), chance.randint(5, 50)]
    for moment in moments:
        tripwire.stop(wrapsmith, call, after=moment, signal_number=signal.SIGKILL)
        assert not (wrapsmith.folder / "feed.jsonl").exists()
    result = wrapsmith.crawl("bookstore", **job)
    assert "Continuing run 1" in result.stderr
    assert by_isbn(result.items) == shop.books
    assert len(site.asked) <= 2 * BOOKS + 2 + 26 * len(moments)


def test_ctrl_c_stops_cleanly_and_a_finished_run_is_not_continued(wrapsmith, serve):
    shop = Shop(size=BOOKS)
    site = serve(tripwire := Tripwire(shop))
    job = {"isbns": isbns(range(BOOKS)), "site": site.url}
    call = wrapsmith.crawl_arguments("bookstore", "-O", "feed.jsonl", **job)
    stderr, status = tripwire.stop(wrapsmith, call, after=80, signal_number=signal.SIGINT)
    assert status == 1
    assert "Traceback" not in stderr
    assert "same command again" in stderr
    assert by_isbn(wrapsmith.crawl("bookstore", **job).items) == shop.books
    site.asked.clear()
    assert "Continuing" not in wrapsmith.crawl("bookstore", **job).stderr
    assert len(site.asked) > BOOKS


def test_fresh_abandons_an_unfinished_run(wrapsmith, serve):
    site = serve(tripwire := Tripwire(Shop()))
    job = {"isbns": isbns(range(5)), "site": site.url}
    call = wrapsmith.crawl_arguments("bookstore", **job)
    tripwire.stop(wrapsmith, call, after=3, signal_number=signal.SIGKILL)
    wrapsmith.crawl("bookstore", **job, fresh="yes")
    assert [run["state"] for run in wrapsmith.rows("export", "runs")] == ["finished", "abandoned"]


def test_an_interrupted_fresh_run_says_how_to_continue_it(wrapsmith, serve):
    site = serve(tripwire := Tripwire(Shop(size=BOOKS)))
    call = wrapsmith.crawl_arguments("bookstore", isbns=isbns(range(BOOKS)), site=site.url)
    stderr, _ = tripwire.stop(
        wrapsmith, [*call, "-a", "fresh=yes"], after=5, signal_number=signal.SIGINT
    )
    assert "same command again, without -a fresh, to continue" in stderr


def test_a_full_disk_stops_the_run_with_a_sentence(wrapsmith, serve):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    shop = Shop(size=300)
    job = {"isbns": isbns(range(300)), "site": serve(shop).url}
    call = wrapsmith.crawl_arguments("bookstore", "-O", "feed.jsonl", **job)
    assert "Cannot use the store" in wrapsmith(*call, status=1, preexec_fn=little_room).stderr
    assert not (wrapsmith.folder / "feed.jsonl").exists()
    assert by_isbn(wrapsmith.crawl("bookstore", **job).items) == shop.books


def test_a_job_does_not_overlap_itself_but_shares_its_folder_with_another(wrapsmith, serve):
    site = serve(tripwire := Tripwire(Shop()))
    job = {"isbns": isbns(range(30)), "site": site.url}
    tripwire.countdown = 10
    with wrapsmith.start(*wrapsmith.crawl_arguments("bookstore", **job)) as first:
        assert tripwire.reached.wait(120)
        assert "still going" in wrapsmith.crawl("bookstore", **job, status=3).stderr
        other = wrapsmith.crawl("bookstore", isbns=isbns(range(30, 35)), site=site.url)
        tripwire.released.set()
        first.communicate(timeout=120)
    assert (first.returncode, len(other.items)) == (0, 5)
    assert len(wrapsmith.rows("export", "records")) == 35


DROPPING_MIDDLEWARE = f"""
from scrapy.exceptions import IgnoreRequest

class Middleware:
    def process_request(self, request):
        if request.url.endswith("{Shop().path_of(book(1))}"):
            raise IgnoreRequest
"""


def test_a_request_that_a_middleware_drops_does_not_hang_the_run(wrapsmith, serve):
    (wrapsmith.folder / "dropping.py").write_text(DROPPING_MIDDLEWARE)
    flags = ("-s", 'DOWNLOADER_MIDDLEWARES={"dropping.Middleware": 10}')
    job = {"isbns": isbns(range(3)), "site": serve(Shop()).url}
    result = wrapsmith.crawl("bookstore", *flags, **job, status=1)
    assert "2 found, 1 failed" in result.stderr


INTERRUPTING_PIPELINE = """
import asyncio, signal

class Pipeline:
    async def process_item(self, item):
        signal.raise_signal(signal.SIGINT)
        await asyncio.sleep(1)
        return item
"""


def test_ctrl_c_ends_a_crawl_whose_last_item_is_still_in_a_pipeline(wrapsmith, serve):
    site = serve(shop := Shop(size=6))
    wrapsmith.crawl("bookstore", isbns=isbns(range(6)), site=site.url)
    shop.books[0]["price"] = 77.5
    (wrapsmith.folder / "interrupting.py").write_text(INTERRUPTING_PIPELINE)
    flags = ("-s", 'ITEM_PIPELINES={"interrupting.Pipeline": 100}', "-s", "DOWNLOAD_DELAY=0.2")
    assert "is unfinished" in wrapsmith.crawl("refresh", *flags, all="yes", status=1).stderr
    assert [one["new"] for one in wrapsmith.crawl("refresh", all="yes").items] == [77.5]
