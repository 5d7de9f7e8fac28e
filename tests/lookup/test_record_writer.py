"""A shop's wrapper is learned, audited and repaired with no key, and off the event loop."""

import asyncio
import threading

import pytest

from crawler.documents.page import Page
from crawler.engine.page_loader import PageLoader
from crawler.engine.record_writer import RecordWriter
from crawler.extraction.subject import Task
from crawler.network.errors import SiteGivenUpError, WallError
from crawler.products.subject import Books
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from tests.lookup.offline import OfflineRun
from tests.shops import CAPTCHA, Shop, book, by_isbn, card_design, table_design

HOME = "http://shop.test"


def page_of(number, design=table_design):
    html = Shop(size=3).framed(book(number)["title"], design(book(number)))
    return Page(f"{HOME}/{number}", html)


def entry(page):
    return ItemPage(page, Task("", HOME, queue=HOME, work=page.url), FetchInfo(0, 0))


def submit(writer, pages, *, check=True):
    """The outcome of each page, after a check of those that were held."""

    async def work():
        outcomes = {page.url: await writer.submit(entry(page)) for page in pages}
        released = await writer.check(loads_pages=False) if check else ()
        return outcomes | {task.name: outcome for task, outcome in released}

    return list(asyncio.run(work()).values())


@pytest.fixture
def offline(tmp_path):
    offline = OfflineRun(tmp_path)
    yield offline
    offline.close()


@pytest.fixture
def writer(offline):
    writer = RecordWriter(offline.run, "shop.test", Books())
    assert submit(writer, list(map(page_of, range(8)))) == ["found"] * 8
    offline.items.clear()
    return writer


def test_held_pages_teach_with_no_key(writer, offline):
    assert submit(writer, [page_of(20)], check=False) == ["found"]
    assert by_isbn(offline.items) == [book(20)]


def test_a_redesign_is_suspected_and_repaired_with_no_key(writer, offline):
    pages = [page_of(number, card_design) for number in range(10, 15)]
    assert submit(writer, pages[:4], check=False) == ["waiting"] * 4
    assert not writer.is_check_due
    assert submit(writer, pages[4:], check=False) == ["waiting"]
    assert writer.is_check_due
    assert submit(writer, []) == ["found"] * 5
    assert by_isbn(offline.items) == list(map(book, range(10, 15)))
    assert "another layout" in offline.told[-1]


def test_a_page_that_no_rule_reads_fails_and_the_next_check_waits_for_more(writer, offline):
    blank = [Page(f"{HOME}/x{number}", "<p>Hello</p>") for number in range(21)]
    assert (submit(writer, blank[:1]), offline.items) == (["failed"], [])
    submit(writer, blank[1:20], check=False)
    assert not writer.is_check_due
    submit(writer, blank[20:], check=False)
    assert writer.is_check_due


def test_held_pages_outlast_the_process_and_wait_for_a_wrapper(offline):
    pages = list(map(page_of, range(24)))
    submit(RecordWriter(offline.run, "shop.test", Books()), pages, check=False)
    later = RecordWriter(offline.run, "shop.test", Books())
    assert {held.page.html for held in later.held} == {page.html for page in pages}
    assert (later.is_check_due, offline.items) == (False, [])
    submit(later, [page_of(24)], check=False)
    assert later.is_check_due


def test_the_event_loop_runs_while_a_wrapper_is_learned(offline):
    is_learning, loop_has_run = threading.Event(), threading.Event()

    class SlowBooks(Books):
        def learn(self, examples):
            is_learning.set()
            assert loop_has_run.wait(30)
            return super().learn(examples)

    writer = RecordWriter(offline.run, "shop.test", SlowBooks())
    submit(writer, list(map(page_of, range(3))), check=False)

    async def check():
        checking = asyncio.create_task(writer.check())
        await asyncio.to_thread(is_learning.wait, 30)
        loop_has_run.set()
        await checking

    asyncio.run(check())
    assert "title" in writer.wrappers.wrapper.fields


@pytest.mark.parametrize(
    "wall", [CAPTCHA, "<h1>Sign in</h1><form><input name=u><input type=password></form>"]
)
def test_eight_walls_in_a_row_give_the_site_up(tmp_path, wall):
    offline = OfflineRun(tmp_path, lambda asked: wall)
    loader = PageLoader(offline.crawler, "shop.test")
    for error in [WallError] * 7 + [SiteGivenUpError] * 2:
        with pytest.raises(error) as raised:
            asyncio.run(loader.load(HOME))
        assert raised.value.outcome == "blocked"
    assert len(offline.crawler.engine.asked) == 8
    offline.close()
