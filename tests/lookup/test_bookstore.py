import csv
import json
import socket
from contextlib import ExitStack, suppress

import pytest

from crawler.demo.catalogue import books as demo_books
from tests.conftest import PROJECT
from tests.serving import Reply
from tests.shops import Shop, book, by_isbn, card_design, isbn, isbns, outcomes, write_samples


def test_the_first_run_needs_only_the_seed_file(wrapsmith):
    seeds = PROJECT / "seed.txt"
    first = wrapsmith("crawl", "bookstore", "-a", f"isbns={seeds}")
    assert "bundled demo shop" in first.stderr
    assert "-a site=" in first.stderr
    assert "export records --run 1" in first.stdout
    records = wrapsmith.rows("export", "records")
    titles = {one.isbn13: one.title for one in demo_books()}
    assert len(records) >= 25
    assert all(record["title"] == titles[record["isbn13"]] for record in records)


def test_the_demo_shop_is_found_again_when_its_usual_port_was_taken(wrapsmith):
    seeds = PROJECT / "seed.txt"
    with ExitStack() as neighbour:
        with suppress(OSError):  # Taken already, which does as well.
            neighbour.enter_context(socket.create_server(("127.0.0.1", 8642)))
        first = wrapsmith.crawl("bookstore", isbns=seeds)
    assert "30 unchanged" in wrapsmith.crawl("refresh", all="yes").stderr
    second = wrapsmith.crawl("bookstore", isbns=seeds)
    assert {item["url"] for item in second.items} == {item["url"] for item in first.items}


def test_samples_teach_and_are_exported_only_when_asked_for(wrapsmith, serve):
    site = serve(Shop())
    samples = write_samples(wrapsmith.folder, [book(number) for number in range(6)])
    result = wrapsmith.crawl("bookstore", isbns=isbns(range(5, 40)), site=site.url, samples=samples)
    assert by_isbn(result.items) == [book(number) for number in range(5, 40)]
    assert list(result.items[0]) == [
        *("query", "site", "url", "isbn13", "isbn10", "title", "author", "authors", "publisher"),
        *("year", "pages", "price", "currency", "availability", "format"),
        *("list_price", "image", "description", "category", "fetched_at"),
    ]
    assert {item["currency"] for item in result.items} == {"GBP"}
    assert (
        "blank on every page: availability, format, image, description, category." in result.stderr
    )
    assert {request.method for request in site.asked} == {"GET"}
    assert len(site.asked) <= 3 + 2 * 40  # robots.txt, the home page and the negative control
    assert all(request.headers["User-Agent"].startswith("wrapsmith/") for request in site.asked)


def test_every_line_gets_an_outcome_on_every_site(wrapsmith, serve):
    small, large = serve(Shop(size=4)), serve(Shop(design=card_design))
    lines = ["isbn;sku", f"{isbn(1)};a", f"{isbn(9)};b", "9781800000019;c", f"ISBN {isbn(1)};d"]
    (wrapsmith.folder / "list.csv").write_text("\n".join(lines))
    result = wrapsmith.crawl("bookstore", isbns="list.csv", site=f"{small.url},{large.url}")
    assert "Line 4" in result.stderr
    ledger = wrapsmith.rows("export", "outcomes")
    on = {
        site.name: [row["outcome"] for row in ledger if row["site"] == site.name]
        for site in (small, large)
    }
    assert on[small.name] == ["found", "not_found", "invalid", "found"]
    assert on[large.name] == ["found", "found", "invalid", "found"]
    assert sorted(item["input_sku"] for item in result.items) == ["a", "a", "b", "d", "d"]


def test_a_second_run_reuses_the_rules_and_goes_straight_to_known_pages(wrapsmith, serve):
    site = serve(Shop())
    wrapsmith.crawl("bookstore", isbns=isbns(range(30)), site=site.url)
    site.asked.clear()
    again = wrapsmith.crawl("bookstore", isbns=isbns(range(30)), site=site.url)
    assert "learned" not in again.stderr
    assert len(again.items) == 30
    assert len(site.asked) == 31  # and robots.txt


def test_searches_are_skipped_where_urls_follow_from_the_isbn(wrapsmith, serve):
    shop = Shop(isbn_in_url=True)
    regular_path = shop.path_of
    shop.path_of = lambda one: "/book/odd" if one == book(30) else regular_path(one)
    site = serve(shop)
    result = wrapsmith.crawl("bookstore", isbns=isbns(range(41)), site=site.url)
    assert by_isbn(result.items) == shop.books
    assert site.paths.count("/search") <= 10
    assert outcomes(wrapsmith)[isbn(40)] == "not_found"


def test_a_missing_row_shifts_nothing_and_csv_is_safe(wrapsmith, serve):
    shop = Shop()
    shop.books[33] |= {"publisher": None}
    shop.books[34] |= {"title": "=1+1"}
    site = serve(shop)
    result = wrapsmith.crawl(
        "bookstore", "-O", "b.csv", "-O", "b.json", isbns=isbns(range(40)), site=site.url
    )
    assert by_isbn(result.items) == shop.books
    assert json.loads((wrapsmith.folder / "b.json").read_text()) == result.items
    with (wrapsmith.folder / "b.csv").open(encoding="utf-8-sig", newline="") as table:
        assert {row["isbn13"]: row["title"] for row in csv.DictReader(table)}[isbn(34)] == "'=1+1"


def test_the_seed_files_own_price_teaches_nothing(wrapsmith, serve):
    site = serve(Shop())
    rows = [
        {"ISBN": isbn(n), "Title": book(n)["title"], "Price": book(n)["pages"]} for n in range(8)
    ]
    result = wrapsmith.crawl(
        "bookstore", isbns=write_samples(wrapsmith.folder, rows), site=site.url
    )
    assert by_isbn(result.items) == [book(number) for number in range(8)]
    assert all(item["input_price"] == str(item["pages"]) for item in result.items)


def test_another_shops_records_teach_a_shop_without_labels(wrapsmith, serve):
    def bare(one):
        cells = "".join(f"<div class=c{n}>{one[name]}</div>" for n, name in enumerate(one))
        return f"<div id=x>{cells}</div>"

    labelled, unlabelled = serve(Shop()), serve(Shop(design=bare))
    wrapsmith.crawl("bookstore", isbns=isbns(range(12)), site=labelled.url)
    result = wrapsmith.crawl("bookstore", isbns=isbns(range(20)), site=unlabelled.url)
    read = {item["isbn13"]: (item["author"], item["publisher"]) for item in result.items}
    assert read == {isbn(n): (book(n)["author"], book(n)["publisher"]) for n in range(20)}


def test_search_url_stands_in_for_a_form(wrapsmith, serve):
    shop = Shop()
    shop.form = lambda: ""
    site = serve(shop)
    refused = wrapsmith.crawl("bookstore", isbns=isbn(9), site=site.url, status=1)
    assert "no search form" in refused.stderr
    result = wrapsmith.crawl(
        "bookstore", isbns=isbn(1), search_url=f"{site.url}/search?q={{query}}"
    )
    assert by_isbn(result.items) == [book(1)]


def test_an_unreachable_site_fails_alone(wrapsmith, serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{closed.getsockname()[1]}"
        sites = f"http://{dead},{serve(Shop()).url}"
        result = wrapsmith.crawl(
            "bookstore", "-s", "RETRY_TIMES=0", isbns=isbns(range(3)), site=sites, status=1
        )
    assert f"{dead}: 3 failed (the connection was refused)." in result.stderr
    assert len(result.items) == 3


def test_robots_txt_is_obeyed(wrapsmith, serve):
    shop = Shop()
    rules = Reply("User-agent: *\nDisallow: /search", headers={"Content-Type": "text/plain"})
    site = serve(lambda asked: rules if asked.path == "/robots.txt" else shop(asked))
    result = wrapsmith.crawl("bookstore", isbns=isbn(9), site=site.url, status=1)
    assert "robots.txt" in result.stderr
    assert "/search" not in site.paths
    assert outcomes(wrapsmith) == {isbn(9): "blocked"}


def test_retry_asks_only_for_what_failed_and_keeps_the_feed_whole(wrapsmith, serve):
    shop = Shop()
    broken = {shop.path_of(book(7))}
    site = serve(lambda asked: Reply("", 500) if asked.path in broken else shop(asked))
    job = {"isbns": isbns([*range(10), 99]), "site": site.url}
    assert len(wrapsmith.crawl("bookstore", "-s", "RETRY_TIMES=0", **job, status=1).items) == 9
    broken.clear()
    site.asked.clear()
    result = wrapsmith.crawl("bookstore", **job, retry="yes")
    assert by_isbn(result.items) == [book(number) for number in range(10)]
    control, *searched = (one.fields()["q"] for one in site.asked if one.path == "/search")
    assert (control in job["isbns"], searched) == (False, [isbn(7)])
    assert outcomes(wrapsmith)[isbn(99)] == "not_found"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "-a isbns is missing"),
        ({"isbns": "nowhere.txt"}, "nowhere.txt"),
        ({"isbns": "empty.txt"}, "empty.txt"),
        ({"isbn": isbn(1)}, "did you mean isbns?"),
        ({"isbns": isbn(1), "start": "1"}, "Unknown argument -a start"),
        ({"isbns": isbn(1), "site": "ftp://127.0.0.1/"}, "http"),
        ({"isbns": isbn(1), "render": "maybe"}, "auto, always, never"),
        ({"isbns": isbn(1), "search_url": "http://127.0.0.1/search"}, "{query}"),
    ],
)
def test_a_wrong_call_gets_one_sentence(wrapsmith, arguments, complaint):
    (wrapsmith.folder / "empty.txt").touch()
    result = wrapsmith.crawl("bookstore", **arguments, status=2)
    assert complaint in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert result.items is None


def test_a_run_that_was_refused_is_not_continued(wrapsmith, serve):
    job = {"isbns": isbn(1), "site": serve(Shop()).url}
    for _ in range(2):
        refused = wrapsmith.crawl("bookstore", retry="yes", status=2, **job)
        assert "-a retry needs a finished run" in refused.stderr
    assert "Continuing" not in wrapsmith.crawl("bookstore", **job).stderr
