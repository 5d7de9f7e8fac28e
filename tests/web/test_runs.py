"""A run's page: its outcomes, their downloads, and whether it lives."""

import csv
import shlex
import signal
import threading

import pytest

from crawler.extraction.subject import Seed
from crawler.store.database import Store
from crawler.store.ledger import Ledger
from crawler.store.runs import begin_run, end_run, note_progress
from crawler.web.charts import harvest_chart
from tests.shops import Shop, book, isbn, isbns
from tests.web.conftest import visiting
from tests.web.reading import page, rows, send, texts


def downloaded(client, found):
    with client.get(found.xpath("//a[.='CSV']/@href").get()) as file:
        return list(csv.reader(file.data.decode("utf-8-sig").splitlines()))


def test_a_run_shows_every_input_on_every_site_and_an_invalid_line_once(client, crawled):
    found = page(client, "/runs/1?tab=outcomes")
    assert len(rows(found)) == 13
    assert texts(found, ".chips a")[:4] == ["all 13", "found 11", "not found 1", "invalid 1"]
    [(query, site, _, detail)] = rows(page(client, "/runs/1?outcome=invalid"))
    assert (query, site) == ("123", "")
    assert "10 or 13 digits" in detail


def test_a_miss_has_its_title_and_a_reason(client, crawled):
    [(query, site, outcome, reason)] = rows(page(client, "/runs/1?outcome=not_found"))
    assert query.startswith(f"{isbn(5)} =1+1")
    assert (site, outcome) == (crawled.shops[1], "Not found")
    assert reason


def test_a_repeated_line_counts_each_time(wrapsmith, serve):
    wrapsmith.crawl("bookstore", isbns=isbns([0, 1, 0, 99, 99]), site=serve(Shop()).url)
    with visiting(wrapsmith.folder) as client:
        found = page(client, "/runs/1?tab=outcomes")
    assert texts(found, ".chips a") == ["all 5", "found 3", "not found 2"]
    assert len(rows(found)) == 5


@pytest.mark.parametrize("query", ["", "outcome=found", "outcome=invalid", "site=b&outcome=found"])
def test_the_pages_of_a_long_list_are_its_download(tmp_path, query):
    seeds = [Seed(n, f"q{n}", f"k{n % 170}" if n % 4 else None) for n in range(450)]
    with Store(tmp_path / ".wrapsmith") as store:
        run, _ = begin_run(store, "j", fresh=False, scrapyd_job=None, spider="lookup", arguments={})
        (ledger := Ledger(store, run.id)).fill(seeds, ["a", "b"])
        for number in range(170):
            ledger.queue("ab"[number % 2]).settle(f"k{number}", "found" if number % 3 else "failed")
    with visiting(tmp_path) as client:
        shown, path = [], f"/runs/1?{query}"
        _, *lines = downloaded(client, page(client, path))
        while path:
            found = page(client, path)
            shown += (row[:2] for row in rows(found))
            path = found.css("a[rel=next]::attr(href)").get()
    if not query:  # The export has an invalid line for each site.
        lines = [
            [q, "" if o == "invalid" else s] for q, s, o, _ in lines if (s, o) != ("b", "invalid")
        ]
    assert len(shown) > 50
    assert shown == [line[:2] for line in lines]


def test_a_runs_records_are_in_words(client, crawled):
    first = f"{book(0)['title']} {book(0)['author']} · {isbn(0)}"
    assert [first, crawled.shops[0], "", "5.49 GBP"] in rows(page(client, "/runs/1?tab=results"))


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("/runs/1?outcome=found", 11),
        ("/runs/1?outcome=invalid", 1),
        ("/runs/1?site={}", 6),
        ("/runs/1?site={}&outcome=not_found", 1),
        ("/runs/1?outcome=failed", 0),
        ("/runs/2?outcome=changed", 1),
        ("/runs/1?tab=changes", 0),
        ("/alerts?event=rise", 0),
    ],
)
def test_a_download_has_the_rows_shown_and_always_a_header(client, crawled, path, count):
    found = page(client, path.format(crawled.shops[1]))
    header, *lines = downloaded(client, found)
    assert len(lines) == len(rows(found)) == count
    assert "site" in header
    assert [line[1] for line in lines] == [row[1] for row in rows(found)]


def test_a_killed_crawl_looks_dead_and_its_command_continues_it(wrapsmith, serve):
    shop, reached, released = Shop(), threading.Event(), threading.Event()

    def held(asked):
        if asked.path.startswith("/book/"):
            reached.set()
            released.wait(120)
        return shop(asked)

    job = {"isbns": isbns(range(4)), "site": serve(held).url, "fresh": "yes"}
    with visiting(wrapsmith.folder) as client:
        with wrapsmith.start(*wrapsmith.crawl_arguments("bookstore", **job)) as crawl:
            assert reached.wait(120)
            assert texts(page(client, "/runs/1"), "h1 .badge") == ["Running"]
            assert send(client, "/runs/1/continue", back="/runs/1") == "/runs/1"
            crawl.send_signal(signal.SIGKILL)
        released.set()
        found = page(client, "/runs/1")
        assert (
            texts(found, "h1 .badge") == texts(page(client, "/runs"), ".badge") == ["Interrupted"]
        )
        command = shlex.split(texts(found, "details .command")[0])[1:]
        assert "Continuing run 1" in wrapsmith(*command, "-s", "AUTOTHROTTLE_ENABLED=0").stderr
        assert texts(page(client, "/runs"), ".badge") == ["Finished"]


def test_the_harvest_curve_rises_with_each_hit():
    chart = harvest_chart([(1, 1), (1, 0), (2, 2)])
    assert chart.lines[0].strokes == [[(0, 100), (25, 75), (50, 75), (100, 25)]]


def test_a_finished_lookup_shows_its_records_first(client):
    found = page(client, "/runs/1")
    assert texts(found, "#list nav a")[0] == texts(found, "#list [aria-current]")[0] == "Records"
    assert len(rows(found)) == 11
    assert found.xpath("//*[@id='rows']/following::h2[.='Harvest']")


@pytest.mark.parametrize(
    ("spider", "done", "total", "text"),
    [
        ("catalogue", 8, 8, "8 so far"),
        ("collect", 8, 20, "8 of at least 20"),
        ("refresh", 8, 8, "8 so far"),
        ("bookstore", 66, 198, "66 of 198"),
    ],
)
def test_a_stopped_run_never_sounds_finished(tmp_path, spider, done, total, text):
    with Store(tmp_path / ".wrapsmith") as store:
        run, _ = begin_run(store, "j", fresh=False, scrapyd_job=None, spider=spider, arguments={})
        note_progress(store, run.id, done, total)
        end_run(store, run.id, finished=False, exit_status=1, summary="")
    with visiting(tmp_path) as client:
        found = page(client, "/runs/1")
        assert texts(found, ".progress") == [text]
        assert bool(found.css("progress")) == (text == "66 of 198")
        assert [rows(page(client, path))[0][2] for path in ("/", "/runs")] == [
            f"Stopped {text}"
        ] * 2
