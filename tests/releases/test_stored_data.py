"""What a release stored still opens, and its interrupted runs go on."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from crawler.documents.page import Page
from crawler.duplicates.url_rules import Rulebook
from crawler.extraction.wrapper import load_wrapper
from crawler.navigation.forms.recipe import Recipe
from tests.releases.jobs import BOOKS, JOBS, SITE
from tests.shops import Shop, book, by_isbn, isbn, outcomes, table_design

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/finished.tar.xz"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_a_finished_store_is_whole_and_serves_the_next_runs(wrapsmith, restore, crawl):
    restore("finished")
    shop = Shop(size=BOOKS)
    assert by_isbn(wrapsmith.rows("export", "records")) == shop.books
    expected = dict.fromkeys(map(isbn, range(BOOKS)), "found")
    assert outcomes(wrapsmith) == expected | {isbn(900): "not_found", "12": "invalid"}

    shop.books[3]["price"] = 2.5
    changes = crawl(shop, "refresh", "-a", "all=yes").items
    assert [(one["old"], one["new"]) for one in changes if one["field"] == "price"] == [
        (book(3)["price"], 2.5)
    ]

    again = crawl(shop, *JOBS["finished"].arguments, "-a", "retry=yes")
    assert len(again.items) == BOOKS
    assert not [path for path in again.paths if path.startswith("/book/")]


def prices_by_book(wrapsmith):
    prices = {}
    for row in wrapsmith.rows("export", "history"):
        prices.setdefault(row["key"], []).append(row["price"] or row["availability"])
    return prices


@pytest.mark.parametrize("pruned", [False, True], ids=["with-its-runs", "without"])
def test_past_changes_begin_the_history(wrapsmith, restore, crawl, pruned):
    restore("refreshed")
    if pruned:
        with closing(sqlite3.connect(wrapsmith.folder / ".wrapsmith/store.sqlite")) as old, old:
            old.execute("DELETE FROM items")
    expected = {isbn(number): [book(number)["price"]] for number in range(BOOKS)}
    expected[isbn(0)] += [4.5, 3.2]
    expected[isbn(1)] += [9.0]
    expected[isbn(38)] += ["Gone", book(38)["price"]]
    expected[isbn(39)] += ["Gone"]
    assert prices_by_book(wrapsmith) == expected
    changes = wrapsmith.rows("export", "changes")
    assert {(one["key"], one["title"], one["site"]) for one in changes} == {
        (isbn(number), book(number)["title"], "shop.test") for number in (0, 1, 38, 39)
    }

    crawl(Shop(size=BOOKS), "refresh", "-a", "all=yes")
    for number in (0, 1, 39):
        expected[isbn(number)].append(book(number)["price"])
    assert prices_by_book(wrapsmith) == expected


def test_a_look_up_killed_while_pages_waited_goes_on(restore, crawl):
    restore("lookup-learning")
    job = JOBS["lookup-learning"]
    result = crawl(job.site, *job.arguments)
    assert "Continuing run 1" in result.stderr
    assert by_isbn(result.items) == job.site.books
    assert sum(path.startswith("/book/") for path in result.paths) <= BOOKS - 10


def test_a_look_up_killed_after_learning_goes_on(restore, crawl):
    restore("lookup-extracting")
    job = JOBS["lookup-extracting"]
    result = crawl(job.site, *job.arguments)
    assert "Continuing run 1" in result.stderr
    assert "learned" not in result.stderr
    assert sorted((one["title"], one["author"]) for one in result.items) == sorted(
        (one["title"], one["author"]) for one in job.site.books
    )
    assert sum(path.startswith("/book/") for path in result.paths) <= BOOKS - 10


def test_a_killed_focused_crawl_goes_on(restore, crawl):
    restore("focused")
    job = JOBS["focused"]
    result = crawl(job.site, *job.arguments)
    assert "Continuing run 1" in result.stderr
    assert sorted(item["url"] for item in result.items) == sorted(
        f"{SITE}/n/{number}" for number in range(70)
    )
    assert len(result.paths) <= 50


def test_url_rules_come_back_from_the_store(wrapsmith, release, restore, crawl):
    restore("url-rules")
    mirror = wrapsmith.folder / ".wrapsmith/sites/shop.test/url-rules.json"
    mirror.unlink()
    job = JOBS["url-rules"]
    crawl(job.site, *job.arguments, "-a", "max_pages=1")
    assert json.loads(mirror.read_text()) == json.loads((release / mirror.name).read_text())


def test_files_of_rules_open(release):
    page = Page(SITE, Shop().framed("A book", table_design(book(77))))
    values = load_wrapper(release / "books-wrapper.json").extract(page)
    assert (values["title"], values["isbn13"]) == (book(77)["title"], isbn(77))

    recipe = Recipe.from_json((release / "books-search.json").read_text())
    assert recipe.submission("a b").url == f"{SITE}/search?q=a+b"

    rules = json.loads((release / "url-rules.json").read_text())
    assert len(Rulebook.from_json(rules).rules) == len(rules["rules"]) > 0


def test_a_wrapper_is_written_as_the_release_wrote_it(release):
    """The digest of a focused crawl holds its wrapper."""
    path = release / "books-wrapper.json"
    assert json.dumps(load_wrapper(path).to_json()) == json.dumps(json.loads(path.read_text()))


def test_a_stored_wrapper_is_not_taken_for_an_edit(wrapsmith, restore, crawl):
    restore("finished")
    path = wrapsmith.folder / ".wrapsmith/sites/shop.test/books-wrapper.json"
    before = path.read_bytes()
    path.touch()
    crawl(Shop(size=BOOKS), *JOBS["finished"].arguments)
    with closing(sqlite3.connect(wrapsmith.folder / ".wrapsmith/store.sqlite")) as store:
        assert store.execute("SELECT DISTINCT edited FROM documents").fetchall() == [(0,)]
    assert path.read_bytes() == before


def test_files_of_rules_serve_a_new_state_folder(wrapsmith, release, crawl):
    shutil.copytree(release, wrapsmith.folder / ".wrapsmith/sites/shop.test")
    job = JOBS["finished"]
    result = crawl(job.site, *job.arguments)
    assert "learned" not in result.stderr
    assert by_isbn(result.items) == job.site.books
