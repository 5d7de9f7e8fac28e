"""Collecting any list on the web page: the first rows, the columns, and the records after it."""

import csv
import time

import pytest

from tests.collect.board import Board, job
from tests.web.conftest import visiting
from tests.web.reading import page, rows, send, texts


@pytest.fixture
def visitor(tmp_path):
    with visiting(tmp_path) as client:
        yield client


def settled(client, path):
    """The page, once it follows no crawl."""
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        response = client.get(path, follow_redirects=True)
        if "data-live" not in response.text:
            return page(client, response.request.full_path)
        time.sleep(0.3)
    raise TimeoutError(path)


def link(found, text):
    return found.xpath("//main//a[normalize-space()=$text]/@href", text=text).get()


def test_the_user_chooses_the_columns_and_can_use_and_watch_the_records(visitor, serve):
    site = serve(board := Board(size=16, per_page=12))
    first = send(visitor, "/start/collect", shops=f"{site.url}/jobs")
    found = settled(visitor, first)
    assert {"title", "salary"} <= set(found.css("[name=keep][checked]::attr(value)").getall())
    assert len(rows(found)) == 5
    assert len([path for path in site.paths if path.startswith("/job/")]) < 16

    for sent, cause in (
        ({}, "Tick at least one"),
        ({"keep": ["title", "salary"], "name-salary": "Title"}, "Two columns"),
        ({"keep": "salary", "name-salary": "a,b=c"}, "cannot name a column"),
        ({"keep": "salary", "max_pages": "few"}, "whole number"),
    ):
        assert cause in texts(send(visitor, first, 400, **sent), "#problem")[0]

    run = settled(visitor, send(visitor, first, keep=["title", "salary"], **{"name-salary": "pay"}))
    assert texts(run, "#rows th") == ["title", "pay"]
    with visitor.get(link(run, "CSV")) as file:
        records = list(csv.DictReader(file.text.splitlines()))
    assert list(records[0])[4:] == ["title", "pay"]
    assert sorted(int(one["pay"]) for one in records) == sorted(job(n)["salary"] for n in range(16))

    record = page(visitor, link(run, job(3)["title"]))
    assert texts(record, "h1") == [job(3)["title"]]
    assert job(3)["title"] in texts(page(visitor, link(record, "Correct")), "main")[0]
    wrapper = page(visitor, link(page(visitor, "/sites"), site.name))
    assert texts(wrapper, "h2") == ["Wrapper for list jobs"]
    assert link(page(visitor, link(wrapper, "Its records")), job(3)["title"])

    form = page(visitor, link(run, "Watch this list"))
    watch = {"name": "jobs", "shops": texts(form, "textarea")[0], "event": "changed"}
    assert len(rows(settled(visitor, send(visitor, "/start/shop-watch", **watch)))) == 16
    board.jobs[3]["location"] = "Bath"
    settled(visitor, send(visitor, "/watches", name="jobs", do="check"))
    alerts = page(visitor, "/alerts")
    assert [row[1::3] for row in rows(alerts)] == [["Changed", "location: Bath"]]
    assert "Bath" in texts(page(visitor, link(alerts, job(3)["title"])), "dd")


def test_a_table_is_read_from_its_rows(visitor, serve):
    site = serve(Board())
    first = send(visitor, "/start/collect", shops=f"{site.url}/table", rows="yes")
    assert rows(settled(visitor, first))
    run = settled(visitor, send(visitor, first, keep="title"))
    assert len(rows(run)) == 8
    assert texts(page(visitor, link(run, job(3)["title"])), "h1") == [job(3)["title"]]


def test_an_address_that_shows_no_list_says_why_on_the_form(visitor, serve):
    url = f"{serve(Board()).url}/about"
    found = settled(visitor, send(visitor, "/start/collect", shops=url))
    assert "no list" in texts(found, "#problem")[0]
    assert found.css("#shops::attr(value)").get() == url
    for wrong in ("", "/etc/passwd", "a.test,b.test"):
        assert texts(send(visitor, "/start/collect", 400, shops=wrong), "#problem")
