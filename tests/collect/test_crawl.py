"""`scrapy crawl collect`, from the command line."""

import re
import signal
from collections import Counter

import pytest

import wrapsmith as api
from tests.collect.board import JOB_FIELDS, Board, framed, job, ruling, values, write_samples
from tests.runs.test_crashes import Tripwire
from tests.serving import Reply, redirect

ORIGIN = ["query", "site", "url", "fetched_at"]
RULING_FIELDS = ("title", "court", "judge")


def test_each_item_gives_one_record_and_nothing_else_does(user, serve):
    sticky = (
        '<li><a href="/job/ad">Retrain as a plumber</a></li><li><a href="/job/3?ref=top">Hot</a>'
    )
    site = serve(board := Board(size=32, sticky=sticky))
    board.answers["/job/ad"] = framed("Course", "<h1>Plumbing</h1><p>A course in six weeks.</p>")
    result = user.crawl("collect", site=f"{site.url}/jobs")
    assert values(result.items) == board.truth()
    assert list(result.items[0])[:5] == [*ORIGIN, "title"]
    assert "32 records, from its items' pages." in result.stderr
    assert "left out 1 page of another kind" in result.stderr
    folders = Counter(path.split("/")[1] for path in site.paths)
    assert folders == {"robots.txt": 1, "jobs": 7, "job": 33}


@pytest.mark.parametrize(
    "link", ["/job/ad", "/job/404", "http://elsewhere.test/job/1"], ids=["kind", "dead", "site"]
)
def test_a_list_whose_item_gave_no_record_is_not_called_complete(tmp_path, serve, link):
    site = serve(board := Board(per_page=8, sticky=f'<li><a href="{link}">Retrain now</a></li>'))
    board.answers["/job/ad"] = framed("Course", "<h1>Plumbing</h1><p>A course in six weeks.</p>")
    settings = {"STATE_DIR": tmp_path, "AUTOTHROTTLE_ENABLED": False}
    result = api.collect(f"{site.url}/jobs", settings=settings)
    [outcome] = result.outcomes
    assert values(result.records) == board.truth()
    assert outcome["outcome"] == "incomplete"
    assert "The list was read to its end, but 1 item gave no record." in outcome["detail"]


@pytest.mark.parametrize("naming", ["address", "value"])
def test_samples_give_the_columns_wherever_their_pages_are(user, serve, naming):
    site = serve(board := Board(size=60, per_page=20))
    rows = [
        ({"link": f"/job/{at}"} if naming == "address" else {})
        | {"role": job(at)["title"], "pay": job(at)["salary"], "until": job(at)["closes"]}
        for at in (2, 41, 59)
    ]
    samples = write_samples(user.wrapsmith.folder, rows)
    items = user.crawl("collect", site=f"{site.url}/jobs", samples=samples).items
    assert {tuple(one) for one in items} == {(*ORIGIN, "role", "pay", "until")}
    assert values(items, ("role", "pay", "until")) == board.truth(("title", "salary", "closes"))
    assert sum(path.startswith("/job/") for path in site.paths) <= 60 + 3


@pytest.mark.parametrize("columns", [["title"], ["title", "salary"]])
def test_few_columns_still_tell_records_from_other_pages(user, serve, columns):
    site = serve(board := Board(size=30, sticky='<li><a href="/job/ad">Retrain now</a></li>'))
    board.answers["/job/ad"] = framed("Course", "<h1>Plumbing</h1><p>A course in six weeks.</p>")
    board.answers["/job/29"] = re.sub("<dt>Salary.*?</dd>", "", board.job_page(29))
    rows = [{name: job(at)[name] for name in columns} for at in range(3)]
    samples = write_samples(user.wrapsmith.folder, rows)
    for _ in range(2):
        items = user.crawl("collect", site=f"{site.url}/jobs", samples=samples).items
        assert values(items, ["title"]) == board.truth(["title"])


def test_a_field_may_change_in_every_record(user, serve):
    site = serve(board := Board())
    user.crawl("collect", site=f"{site.url}/jobs")
    for number, one in board.jobs.items():
        one["closes"] = job(number + 9)["closes"]
    assert values(user.crawl("collect", site=f"{site.url}/jobs").items) == board.truth()


def test_a_list_that_a_form_pages_is_not_called_complete(user, serve):
    site = serve(board := Board(size=5))
    turn = """<a href="javascript:__doPostBack('grid','next')">Next</a></main>"""
    board.answers["/jobs"] = board.job_list(1).replace("</main>", turn)
    result = user.crawl("collect", site=f"{site.url}/jobs")
    assert "not known to be complete: its next page needs a form or a script" in result.stderr


def test_a_row_of_totals_is_no_sample(user, serve):
    site = serve(board := Board())
    rows = [{"link": f"/job/{at}", "pay": job(at)["salary"]} for at in range(3)]
    total = {"link": "Total", "pay": sum(row["pay"] for row in rows)}
    samples = write_samples(user.wrapsmith.folder, [*rows, total])
    result = user.crawl("collect", site=f"{site.url}/jobs", samples=samples)
    assert list(result.items[0]) == [*ORIGIN, "pay"]
    assert values(result.items, ["pay"]) == board.truth(["salary"])
    assert "could not" not in result.stderr


def test_samples_of_another_site_give_no_records(user, serve):
    site = serve(Board())
    samples = write_samples(user.wrapsmith.folder, [{"title": "Astronaut", "pay": "£9"}])
    result = user.crawl("collect", site=f"{site.url}/jobs", samples=samples, status=1)
    assert result.items == []
    assert "none of the samples (Astronaut) was found in 8 pages" in result.stderr


def test_the_first_rows_and_then_the_chosen_columns(user, serve):
    site = serve(board := Board(size=30))
    url = f"{site.url}/jobs"
    assert len(user.crawl("collect", site=url, max_pages=6).items) == 5
    wrong = user.crawl("collect", site=url, fields="title,salary=pay", status=2)
    assert "the new name comes first, as in pay=salary" in wrong.stderr
    result = user.crawl("collect", site=url, fields="pay=salary,title=employer")
    assert "learned" not in result.stderr
    assert " new" not in result.stderr
    assert list(result.items[0]) == [*ORIGIN, "pay", "title"]
    assert values(result.items, ("pay", "title")) == board.truth(("salary", "employer"))
    assert values(user.rows("export", "records")) == board.truth()


def test_a_second_run_tells_what_is_new_gone_and_changed(user, serve):
    site = serve(board := Board(size=12))
    user.crawl("collect", site=f"{site.url}/jobs")
    del board.jobs[2], board.jobs[3]
    board.answers["/job/3"] = framed("Sorry", "<h1>Sorry</h1><p>This job has expired.</p>")
    board.unlisted.add(4)
    board.jobs[5]["location"] = "Bath"
    board.jobs[20] = job(20)
    result = user.crawl("collect", site=f"{site.url}/jobs")
    assert "1 new, 2 gone and 1 changed since it was last crawled" in result.stderr
    assert "not counted as gone: 1 record" in result.stderr
    changes = user.rows("export", "changes")
    assert sorted((one["url"].rpartition("/")[2], one["field"], one["new"]) for one in changes) == [
        ("2", "page", "gone"),
        ("20", "page", "present"),
        ("3", "page", "gone"),
        ("5", "location", "Bath"),
    ]


def test_a_record_that_moves_is_no_news(user, serve):
    board = Board()
    site = serve(lambda asked: board.job_page(2) if asked.path == "/job/2-cook" else board(asked))
    user.crawl("collect", site=f"{site.url}/jobs")
    board.answers["/job/2"] = redirect("/job/2-cook")
    board.answers["/jobs"] = Board(per_page=8).job_list(1).replace('/job/2"', '/job/2-cook"')
    result = user.crawl("collect", site=f"{site.url}/jobs")
    assert " new" not in result.stderr
    assert "not counted as gone" not in result.stderr
    assert values(user.rows("export", "records")) == board.truth()


def test_two_lists_and_other_samples_stay_apart(user, serve):
    site = serve(board := Board())
    jobs, rulings = f"{site.url}/jobs", f"{site.url}/rulings"
    items = user.crawl("collect", site=f"{jobs},{rulings}").items
    assert values(one for one in items if one["query"] == jobs) == board.truth()
    assert values((one for one in items if one["query"] == rulings), RULING_FIELDS) == values(
        map(ruling, range(7)), RULING_FIELDS
    )
    rows = [{"url": f"{site.url}/job/{at}", "title": job(at)["employer"]} for at in range(3)]
    items = user.crawl(
        "collect", site=jobs, samples=write_samples(user.wrapsmith.folder, rows)
    ).items
    assert values(items, ["title"]) == board.truth(["employer"])
    assert values(user.crawl("collect", site=jobs).items) == board.truth()
    assert user.rows("export", "changes") == []


def test_rows_with_no_links_keep_their_identity(user, serve):
    site = serve(board := Board(size=12))
    board.jobs[11] = job(1) | {"location": "Bath", "salary": 90_000}  # It shares a reference.
    arguments = {"site": f"{site.url}/table", "details": "no"}
    assert values(user.crawl("collect", **arguments).items) == board.truth()
    board.jobs = dict(reversed(board.jobs.items()))
    board.jobs[6]["salary"] += 500
    del board.jobs[7]
    assert values(user.crawl("collect", **arguments).items) == board.truth()
    changes = [one for one in user.rows("export", "changes") if one["field"] != "rank"]
    assert sorted((one["field"], one["title"]) for one in changes) == [
        ("page", job(7)["title"]),
        ("salary", job(6)["title"]),
    ]
    assert set(site.paths) == {"/robots.txt", "/table"}


def test_rows_with_links_open_no_page(user, serve):
    site = serve(Board())
    items = user.crawl("collect", site=f"{site.url}/jobs", details="no").items
    assert sorted(one["url"] for one in items) == [f"{site.url}/job/{at}" for at in range(8)]
    for one in items:
        own = job(int(one["url"][-1]))
        assert {own["title"], own["employer"], own["location"]} <= set(one.values())
    assert set(site.paths) == {"/robots.txt", "/jobs"}


def test_a_list_that_breaks_off_marks_no_row_gone(user, serve):
    board = Board()
    is_broken = False
    site = serve(lambda asked: Reply("", 500) if is_broken and asked.fields() else board(asked))
    user.crawl("collect", site=f"{site.url}/table", details="no")
    is_broken = True
    result = user.crawl("collect", site=f"{site.url}/table", details="no", status=1)
    assert "not known to be complete" in result.stderr
    assert values(user.rows("export", "records")) == board.truth()


@pytest.mark.parametrize(
    ("path", "seen"),
    [
        ("/about", 'it shows no list: the page "About" has'),
        ("/job/1", "the details of one item"),
        ("/table", "5 rows that lead to no pages. Add -a details=no"),
        ("/nowhere", "404"),
    ],
)
def test_an_address_with_no_list_says_what_it_shows(user, serve, path, seen):
    result = user.crawl("collect", site=serve(Board()).url + path, status=1)
    assert seen in result.stderr
    assert result.items == []


def test_catalogue_points_to_collect(user, serve):
    result = user.crawl("catalogue", site=f"{serve(Board()).url}/rulings", status=1)
    assert " crawl collect`" in result.stderr


@pytest.mark.parametrize(("path", "details", "after"), [("jobs", "yes", 45), ("table", "no", 9)])
def test_a_killed_crawl_loses_nothing(wrapsmith, user, serve, path, details, after):
    site = serve(tripwire := Tripwire(board := Board(size=70)))
    arguments = {"site": f"{site.url}/{path}", "details": details}
    call = wrapsmith.crawl_arguments("collect", **arguments)
    tripwire.stop(wrapsmith, call, after=after, signal_number=signal.SIGKILL)
    result = user.crawl("collect", **arguments)
    assert "The list is complete." in result.stderr
    assert values(result.items, JOB_FIELDS) == board.truth()
