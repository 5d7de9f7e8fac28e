import time

import pytest
from sqlalchemy import func, select

from crawler.errors import InputError
from crawler.extraction.changes import Change
from crawler.extraction.subject import Seed
from crawler.outcomes import Outcome
from crawler.refresh.history import DAY
from crawler.refresh.queries.bookmarks import add_bookmark, all_bookmarks, remove_bookmark
from crawler.refresh.queries.plan import Plan
from crawler.store.changes import ChangeSubject, changes_of, save_changes
from crawler.store.database import Store
from crawler.store.ledger import Ledger
from crawler.store.listings import FetchInfo, Listings
from crawler.store.pages import Pages, StoredPage, rubric_of, save_rubric
from crawler.store.pruning import TABLES_OF_A_RUN, prune
from crawler.store.runs import RunItems, all_runs, begin_run, end_run
from crawler.store.tables import all_tables

NOW = 1000 * DAY


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def new_run(store, job):
    return begin_run(store, job, fresh=False, scrapyd_job=None, spider="s", arguments={})[0].id


def save_page(store, url, run):
    blank = {"title": "", "text": "", "score": 0, "keywords": [], "depth": 0, "digest": ""}
    place = {"key": url, "url": url, "site": "a.test", "run": run}
    Pages(store).save(StoredPage(**place, **blank, size=7, fetched_at=NOW))


def test_a_bookmark_is_one_page_however_it_is_spelled(store):
    assert add_bookmark(store, "http://a.test/x?b=1&a=2")
    assert not add_bookmark(store, "http://A.test/x?a=2&b=1&utm_source=mail#top")
    assert add_bookmark(store, "http://a.test/Mars_(planet),_1")
    assert not add_bookmark(store, "http://a.test/Mars_%28planet%29%2c_1")
    assert remove_bookmark(store, "http://a.test/Mars_%28planet%29,_1")
    assert remove_bookmark(store, "http://a.test/x?a=2&b=1")
    assert all_bookmarks(store) == []
    for url in ("file:///notes.txt", "kettles", "http://a.test/" + "x" * 3000):
        with pytest.raises(InputError):
            add_bookmark(store, url)


def test_a_budget_goes_to_bookmarks_and_then_to_the_stalest(store):
    listings = Listings(store, "a.test", "products")
    for age in range(100):
        listings.save({"url": f"http://a.test/{age}"}, FetchInfo(NOW - age * DAY, 10))
    save_page(store, "http://a.test/fresh", 0)
    add_bookmark(store, "http://a.test/3")
    add_bookmark(store, "http://a.test/unstored")
    run = new_run(store, "refresh")
    for _ in range(2):  # as when the run continues
        plan = Plan(store, run)
        plan.fill({}, NOW, done_since=NOW + 1, budget=60)

    def pending(kind):
        return [item.url[14:] for portion in plan.pending("a.test", kind) for item in portion]

    assert pending("products") == ["3", *map(str, range(99, 41, -1))]
    assert pending("page") == ["unstored"]
    assert (plan.counts()[Outcome.DEFERRED], plan.stored_bytes([Outcome.DEFERRED])) == (40, 400)
    assert (plan.not_due, plan.not_due_bytes) == (2, 17)


def test_prune_takes_old_history_and_nothing_current(store):
    scored, plain, unfinished = runs = [new_run(store, job) for job in "abc"]
    for run in runs:
        RunItems(store, run).add("k", {})
        Ledger(store, run).fill([Seed(line=1, query="q", key="q")], ["a.test"])
        about = ChangeSubject("http://a.test/1", "a.test", "k", {})
        save_changes(store, run, [Change("price", 0, run)], about, 0, time.time())
        save_rubric(store, run, {"keywords": ["k"]})
    save_page(store, "http://a.test/1", scored)
    Listings(store, "a.test", "products").save({"url": "http://a.test/1"}, FetchInfo(0, 1))
    for run in (scored, plain):
        end_run(store, run, finished=True, exit_status=0, summary="")

    assert prune(store, time.time() - DAY) == (0, 0)
    assert prune(store, time.time() + 1) == (2, 2)
    assert [run.id for run in all_runs(store)] == [unfinished]
    assert [change["new"] for change in changes_of(store, "http://a.test/1#x")] == [unfinished]
    assert [bool(rubric_of(store, run)) for run in runs] == [True, False, True]
    for name in ("items", "inputs", "work_items", "pages", "listings"):
        assert store.scalar(select(func.count()).select_from(all_tables().tables[name])) == 1


def test_prune_knows_every_table_that_names_a_run():
    named = {name for name, table in all_tables().tables.items() if "run" in table.c}
    assert named - set(TABLES_OF_A_RUN) == {"pages", "forms", "rubrics", "changes"}


def test_the_outcomes_of_the_last_ten_refreshes_that_visited_anything_are_kept(store):
    save_page(store, "http://a.test/1", 0)
    plans = []
    for everything in [True] * 12 + [False] * 12 + [True]:
        plans.append(Plan(store, run := new_run(store, "refresh")))
        plans[-1].fill({}, NOW, done_since=NOW + 1, everything=everything)
        end_run(store, run, finished=True, exit_status=0, summary="")
    assert [at for at, plan in enumerate(plans) if plan.counts()] == [*range(3, 12), 24]
