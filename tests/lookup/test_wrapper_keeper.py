"""A site's wrapper is learned, audited and repaired with no key, and off the event loop."""

import asyncio
import threading

import pytest

from crawler.documents.page import Page
from crawler.engine.wrapper_keeper import NoWrapperYet, UnreadablePage, WrapperKeeper
from crawler.extraction.subject import Task
from crawler.products.subject import Books
from crawler.store.held_pages import MatchedPage
from crawler.store.records import FetchInfo
from tests.lookup.offline import OfflineRun
from tests.shops import Shop, book, card_design, facts, table_design

KEYLESS = Task("", "")


def page_of(number, design=table_design):
    html = Shop(size=3).framed(book(number)["title"], design(book(number)))
    return Page(f"http://shop.test/{number}", html)


def hold(keeper, numbers, design=table_design):
    for number in numbers:
        keeper.held.add(MatchedPage(page_of(number, design), KEYLESS, FetchInfo(0, 0)))


@pytest.fixture
def offline(tmp_path):
    offline = OfflineRun(tmp_path)
    yield offline
    offline.close()


@pytest.fixture
def keeper(offline):
    keeper = WrapperKeeper(offline.run, "shop.test", Books())
    hold(keeper, range(8))
    asyncio.run(keeper.learn(keeper.lesson()))
    keeper.held.clear()
    return keeper


def test_held_pages_teach_with_no_key(keeper):
    page = page_of(20)
    assert keeper.suspect_fields(KEYLESS.example(page)) == []
    assert facts(keeper.extract(page, KEYLESS, was_held=False)) == book(20)


def test_a_redesign_is_suspected_and_repaired_with_no_key(keeper, offline):
    page = page_of(20, card_design)
    assert "title" in keeper.suspect_fields(KEYLESS.example(page))
    hold(keeper, range(10, 15), card_design)
    assert asyncio.run(keeper.repair([]))
    assert facts(keeper.extract(page, KEYLESS, was_held=True)) == book(20)
    assert "learned again" in offline.told[-1]


def test_a_page_that_no_rule_reads_is_refused(keeper):
    with pytest.raises(UnreadablePage):
        keeper.extract(Page("http://shop.test/x", "<p>Hello</p>"), KEYLESS, was_held=True)


def test_held_pages_outlast_the_process_and_wait_for_a_wrapper(offline):
    hold(WrapperKeeper(offline.run, "shop.test", Books()), range(3))
    later = WrapperKeeper(offline.run, "shop.test", Books())
    assert [match.page.html for match in later.held] == [page_of(n).html for n in range(3)]
    with pytest.raises(NoWrapperYet):
        later.extract(page_of(0), KEYLESS, was_held=True)


def test_the_event_loop_runs_while_a_wrapper_is_learned(offline):
    loop_has_run = threading.Event()

    class SlowBooks(Books):
        def learn(self, examples):
            assert loop_has_run.wait(30)
            return super().learn(examples)

    keeper = WrapperKeeper(offline.run, "shop.test", SlowBooks())
    hold(keeper, range(3))

    async def learn():
        asyncio.get_running_loop().call_later(0.05, loop_has_run.set)
        await keeper.learn(keeper.lesson())

    asyncio.run(learn())
    assert "title" in keeper.wrapper.fields
