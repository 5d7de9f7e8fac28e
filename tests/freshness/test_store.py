import time

import pytest
from sqlalchemy import func, select

from crawler.errors import InputError
from crawler.extraction.subject import Seed
from crawler.refresh.crawl.plan import due_targets
from crawler.refresh.history import DAY
from crawler.refresh.queries.bookmarks import add_bookmark, all_bookmarks, remove_bookmark
from crawler.refresh.queries.revisits import Plan
from crawler.refresh.verdict import Ending
from crawler.store.changes import changes_of, save_change
from crawler.store.database import Store
from crawler.store.ledger import Ledger
from crawler.store.pages import Pages, StoredPage, rubric_of, save_rubric
from crawler.store.pruning import TABLES_OF_A_RUN, prune
from crawler.store.records import FetchInfo, Records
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
    records = Records(store, "a.test", "books")
    for age in range(100):
        records.save(str(age), {"url": f"http://a.test/{age}"}, FetchInfo(NOW - age * DAY, 10))
    save_page(store, "http://a.test/fresh", 0)
    add_bookmark(store, "http://a.test/3")
    add_bookmark(store, "http://a.test/unstored")
    plan = Plan(store, new_run(store, "refresh"))
    plan.fill(due_targets(store, all_bookmarks(store), NOW, everything=False), 60)
    plan.fill(due_targets(store, [], NOW, everything=True), None)  # as when the run continues
    keys = [revisit.target.key for revisit in plan.pending("a.test", "books")]
    assert keys == ["3", *map(str, range(99, 41, -1))]
    assert [revisit.stored for revisit in plan.pending("a.test", "")] == [None]
    assert plan.totals()[Ending.DEFERRED] == (40, 400)
    assert plan.left_out() == (2, 17)


def test_prune_takes_old_history_and_nothing_current(store):
    scored, plain, unfinished = runs = [new_run(store, job) for job in "abc"]
    for run in runs:
        RunItems(store, run).add("k", {})
        Ledger(store, run).fill([Seed(line=1, query="q", key="q")], ["a.test"])
        save_change(store, run, {"url": "http://a.test/1", "new": run}, time.time())
        save_rubric(store, run, {"keywords": ["k"]})
    save_page(store, "http://a.test/1", scored)
    Records(store, "a.test", "books").save("k", {"url": "http://a.test/1"}, FetchInfo(0, 1))
    for run in (scored, plain):
        end_run(store, run, finished=True, exit_status=0, summary="")

    assert prune(store, time.time() - DAY) == (0, 0)
    assert prune(store, time.time() + 1) == (2, 2)
    assert [run.id for run in all_runs(store)] == [unfinished]
    assert [change["new"] for change in changes_of(store, "http://a.test/1#x")] == [unfinished]
    assert [bool(rubric_of(store, run)) for run in runs] == [True, False, True]
    for name in ("items", "inputs", "tasks", "pages", "records"):
        assert store.scalar(select(func.count()).select_from(all_tables().tables[name])) == 1


def test_prune_knows_every_table_that_names_a_run():
    named = {name for name, table in all_tables().tables.items() if "run" in table.c}
    assert named - set(TABLES_OF_A_RUN) == {"pages", "forms", "rubrics", "changes"}


def test_the_outcomes_of_the_last_ten_refreshes_that_visited_anything_are_kept(store):
    save_page(store, "http://a.test/1", 0)
    plans = []
    for everything in [True] * 12 + [False] * 12 + [True]:
        plans.append(Plan(store, run := new_run(store, "refresh")))
        plans[-1].fill(due_targets(store, [], NOW, everything=everything), None)
        end_run(store, run, finished=True, exit_status=0, summary="")
    assert [at for at, plan in enumerate(plans) if plan.groups()] == [*range(3, 12), 24]
