import json
import operator
import os
from itertools import count, islice

import pytest

from crawler.parallel import map_in_order
from tests.extraction.made_sites import job, job_page, news_page

DETAIL = "<h1>{title}</h1><p><b>Pages</b>: {pages}</p>"


@pytest.fixture
def shelf(tmp_path, books):
    """Saved pages, and a table of the first three in a folder beside them."""
    for folder in ("pages", "tables"):
        (tmp_path / folder).mkdir()
    for book in books:
        (tmp_path / f"pages/{book['at']}.html").write_text(DETAIL.format(**book))
    rows = [
        f"../pages/{b['at']}.html,{b['title']},{b['pages']},{b['publisher']}" for b in books[:3]
    ]
    (tmp_path / "tables/s.csv").write_text("\n".join(["page,Title,pages,publisher", *rows]))
    return tmp_path


def test_learn_then_extract(wrapsmith, shelf, books):
    learned = wrapsmith("learn", "tables/s.csv", "pages", "-O", "w.json")
    assert "title (text): matched 3 of 3 samples" in learned.stdout
    assert "//h1" in learned.stdout
    assert "Could not learn 'publisher': the site does not show it" in learned.stderr
    assert wrapsmith.rows("extract", "w.json", "pages") == [
        {"page": f"pages/{b['at']}.html", "title": b["title"], "pages": b["pages"]} for b in books
    ]


def test_learning_again_keeps_a_pinned_field(wrapsmith, shelf, books):
    fields = {"title": "h2", "pages": {"xpath": "p", "pinned": True}}
    (shelf / "w.json").write_text(json.dumps({"rows": "//li", "fields": fields}))
    assert "would be lost" in wrapsmith("learn", "tables/s.csv", "-O", "w.json", status=2).stderr

    fields["pages"]["xpath"] = "//b"
    (shelf / "w.json").write_text(json.dumps({"fields": fields}))
    assert "pages: pinned" in wrapsmith("learn", "tables/s.csv", "-O", "w.json").stdout
    assert wrapsmith.rows("extract", "w.json", "pages/0.html") == [
        {"page": "pages/0.html", "title": books[0]["title"], "pages": "Pages"}
    ]


def test_a_sample_page_may_be_a_url(wrapsmith, serve, books, tmp_path):
    site = serve(lambda asked: DETAIL.format(**books[0]) if asked.path == "/b" else None)
    (tmp_path / "s.csv").write_text(f"page,pages\n{site.url.rstrip('/')}/b,345\n")
    wrapsmith("learn", "s.csv", "-O", "w.json")
    assert json.loads((tmp_path / "w.json").read_text())["fields"]["pages"]["example"] == "345"


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("file,title\npages/0.html,A", "needs a column 'page'"),
        ("page,title\npages/0.html,A\nlost.html,B", "line 3"),
        ("page,title\npages,A", "several pages"),
        ("page,title\npages/0.html,Not There", "No field could be learned"),
    ],
)
def test_an_unusable_table_leaves_no_wrapper(wrapsmith, shelf, table, complaint):
    (shelf / "s.csv").write_text(table)
    assert complaint in wrapsmith("learn", "s.csv", "-O", "w.json", status=2).stderr
    assert not (shelf / "w.json").exists()


def test_extract_says_when_a_rule_reads_nothing(wrapsmith, shelf):
    (shelf / "w.json").write_text('{"fields": {"title": "//h2"}}')
    assert "'title' is blank on 10 of 10 pages" in wrapsmith("extract", "w.json", "pages").stderr


def test_parallel_work_streams_in_order():
    results = map_in_order(str, count(), workers=2, alone_for=0)
    assert list(islice(results, 500)) == [str(number) for number in range(500)]
    results.close()


def test_parallel_work_runs_in_other_processes():
    assert set(map_in_order(operator.call, [os.getpid] * 50, workers=2, alone_for=0)) - {
        os.getpid()
    }


def test_learn_finds_the_fields_of_pages_alone(wrapsmith, tmp_path):
    (tmp_path / "jobs").mkdir()
    pages = [*map(job_page, range(7)), job_page(7, salary="Competitive, plus £500"), news_page(1)]
    for number, page in enumerate(pages):
        (tmp_path / f"jobs/{number}.html").write_text(page.html, encoding="utf-8")
    learned = wrapsmith("learn", "jobs", "-O", "w.json")
    assert "closes date 100% 2031-03-01" in " ".join(learned.stdout.split())
    assert "Left out 1 page of another kind" in learned.stderr
    result = wrapsmith("extract", "w.json", "jobs/2.html", "jobs/7.html", "-O", "-:jsonl")
    first, second = map(json.loads, result.stdout.splitlines())
    assert first == {"page": "jobs/2.html", **job(2), "salary_currency": "GBP"}
    assert second["salary"] is None
    assert "'salary' is blank for 1 value of the wrong type" in result.stderr
    assert "comparing pages" in wrapsmith("learn", "jobs/1.html", status=2).stderr
