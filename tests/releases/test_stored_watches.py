"""Watches, corrections, marks and catalogues that a release stored, as their user sees them."""

import json
from pathlib import Path

import pytest

from tests.catalogue.shops import ShopifyShop, SitemapShop, offers, product, truth
from tests.correction.trade_shop import trade_price
from tests.releases.jobs import (
    BOOKMARKED,
    BOOKS,
    BY_CODE,
    BY_ISBN,
    CATALOGUE,
    HIDDEN,
    LIKED,
    REFRESH,
    SITE,
    WATCHED,
    Town,
    edit_rule,
    page_of,
    staff_note,
)
from tests.shops import book, by_isbn, isbn

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/watched.tar.xz"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
both_wrappers = pytest.mark.parametrize("job", ["pinned-books", "pinned-products"])

STORED_ALERTS = [
    ("delisted", isbn(4), "rival.test", 17.49, None),
    ("drop", isbn(1), "rival.test", 8.49, 7.25),
    ("drop", isbn(3), "rival.test", 14.49, 13.0),
    ("sold-out", isbn(2), "rival.test", "InStock", "OutOfStock"),
]


@pytest.fixture
def town(restore):
    """The shops as the stored watch last saw them."""
    restore("watched")
    town = Town()
    town.first_move()
    town.second_move()
    return town


def alerts(wrapsmith):
    rows = wrapsmith.rows("export", "alerts")
    return sorted((row["event"], row["key"], row["site"], row["old"], row["new"]) for row in rows)


def history(wrapsmith):
    lines = {}
    for row in wrapsmith.rows("export", "history"):
        seen = row["price"] if row["availability"] == "InStock" else row["availability"]
        lines.setdefault((row["site"], row["key"]), []).append(seen)
    return lines


def stored_history():
    lines = {}
    for one in map(book, range(WATCHED)):
        lines["shop.test", one["isbn13"]] = [trade_price(one)]
        lines["rival.test", one["isbn13"]] = [one["price"]]
        lines["third.test", one["isbn13"]] = [one["price"]]
    for number, seen in {1: 7.25, 2: "OutOfStock", 3: 13.0, 4: "Gone"}.items():
        lines["rival.test", isbn(number)].append(seen)
    return lines


def test_a_watch_exports_whole(wrapsmith, town):
    records = wrapsmith.rows("export", "records")
    expected = {
        "shop.test": [one | {"price": trade_price(one)} for one in town.shop.books],
        "rival.test": by_isbn(town.rival.books),
        "third.test": town.third.books,
    }
    for site, books in expected.items():
        assert by_isbn(one for one in records if one["site"] == site) == books
    assert alerts(wrapsmith) == STORED_ALERTS
    assert history(wrapsmith) == stored_history()
    assert sorted(row["key"] for row in wrapsmith.rows("export", "changes")) == [
        isbn(number) for number in (1, 2, 3, 4)
    ]
    assert len(wrapsmith.rows("export", "runs")) == 3
    assert [row["undelivered"] for row in wrapsmith.rows("watch")] == [2]
    assert [row["to"] for row in wrapsmith.rows("correct", SITE)] == ["6.49"]
    sheet = wrapsmith.rows("compare", "rivals")
    assert [row["Rival"] for row in sheet[:5]] == [5.49, 7.25, "sold out", 13, "no longer listed"]
    assert (sheet[0]["cheapest_site"], sheet[0]["difference"]) == ("Shop", 1.51)


def test_a_watch_goes_on(wrapsmith, town, crawl):
    visited = [SITE + path for path in crawl(town, "refresh").paths if path.startswith("/book/")]
    assert visited == [page_of(BOOKMARKED)]  # Nothing else is due.
    (digest,) = (one["message"] for one in town.hook.messages)
    assert [number for number in range(WATCHED) if isbn(number) in digest] == [3, 4]

    assert crawl(town, *REFRESH).items == []
    assert (alerts(wrapsmith), len(town.hook.messages)) == (STORED_ALERTS, 1)
    assert history(wrapsmith) == stored_history()

    town.shop.books[8]["price"], town.rival.books[1]["price"] = 9.0, 7.0
    town.rival.books[2]["sold_out"] = False
    town.rival.books.append(book(4))
    crawl(town, *REFRESH)
    new = [
        ("drop", isbn(8), "shop.test", 7.49, 7.0),
        ("drop", isbn(1), "rival.test", 7.25, 7.0),
        ("restock", isbn(2), "rival.test", "OutOfStock", "InStock"),
        ("listed", isbn(4), "rival.test", None, 17.49),
    ]
    assert (alerts(wrapsmith), len(town.hook.messages)) == (sorted(STORED_ALERTS + new), 2)
    expected = stored_history()
    for (_, key, site, _, _), price in zip(new, (7.0, 7.0, 11.49, 17.49), strict=True):
        expected[site, key].append(price)
    assert history(wrapsmith) == expected


def test_a_stored_correction_can_be_undone(wrapsmith, town, crawl):
    wrapsmith("correct", SITE, "price", "--undo")
    records = wrapsmith.rows("export", "records")
    assert by_isbn(one for one in records if one["site"] == "shop.test") == town.shop.books
    crawl(town, *REFRESH)
    assert alerts(wrapsmith) == STORED_ALERTS


def test_marks_stay_and_follow_their_books(wrapsmith, town, crawl):
    def check():
        def found(number, *profile):
            return wrapsmith.rows("search", isbn(number), *profile)

        assert (len(found(HIDDEN)), found(HIDDEN, "--as", "vera")) == (1, [])
        leads = {row["kind"]: row["leads_to"] for row in wrapsmith.rows("profile", "vera")}
        assert "ferry" in leads["like"], book(LIKED)
        assert [row["url"] for row in wrapsmith.rows("bookmark")] == [page_of(BOOKMARKED)]

    check()
    del town.shop.books[HIDDEN : BOOKMARKED + 1]
    crawl(town, *REFRESH)
    check()


def trade_books(town):
    return [one | {"price": trade_price(one)} for one in town.shop.books]


@both_wrappers
def test_a_book_that_was_stored_twice_is_one_record(wrapsmith, restore, crawl, job):
    restore(job)
    town = Town()
    records = wrapsmith.rows("export", "records")
    assert sorted((one["isbn13"], one["gtin"], one["author"]) for one in records) == [
        (one["isbn13"], one["isbn13"], one["author"]) for one in town.shop.books
    ]
    trusted = [one for one in records if not one.get("uncorrected")]
    assert [one for one in by_isbn(trusted) if one not in trade_books(town)] == []

    def price_changes():
        result = crawl(town, *REFRESH)
        assert sum(path.startswith("/book/") for path in result.paths) <= WATCHED + 4
        return [(one["old"], one["new"]) for one in result.items if one["field"] == "price"]

    assert price_changes() == []
    assert by_isbn(wrapsmith.rows("export", "records")) == trade_books(town)
    before = history(wrapsmith)
    town.shop.books[3]["price"] = 14.0
    assert price_changes() == [(12.49, 12.0)]
    before["shop.test", isbn(3)].append(12.0)
    assert history(wrapsmith) == before
    assert len(before) == WATCHED


@both_wrappers
def test_a_pin_and_an_edit_in_two_wrappers_both_hold(wrapsmith, restore, crawl, job):
    restore(job)
    town = Town()
    for arguments in (BY_ISBN, BY_CODE):
        items = crawl(town, *arguments).items
        assert by_isbn(items) == trade_books(town)
        assert {one["description"] for one in items} == set(map(staff_note, town.shop.books))
    assert len(wrapsmith.rows("export", "records")) == WATCHED
    assert [row["to"] for row in wrapsmith.rows("correct", SITE)] == ["6.49"]


@pytest.mark.parametrize("job", ["watched", "pinned-books", "pinned-products"])
def test_an_edit_to_the_documented_files_still_wins(wrapsmith, restore, crawl, job):
    restore(job)
    town, folder = Town(), wrapsmith.folder / ".wrapsmith/sites/shop.test"
    crawl(town, *BY_ISBN)
    edit_rule(folder / "books-wrapper.json", "category", "//div[@class='staff']")
    recipe = json.loads((folder / "books-search.json").read_text())
    (folder / "books-search.json").write_text(json.dumps(recipe | {"url": f"{SITE}/ours"}))

    def with_two_searches(asked):
        return town.shop.results(asked.fields()["q"]) if asked.path == "/ours" else town(asked)

    town.shop.books.append(added := book(WATCHED))
    result = crawl(with_two_searches, "bookstore", "-a", f"isbns={isbn(WATCHED)}", *BY_ISBN[3:])
    assert [(one["category"], one["price"]) for one in result.items] == [
        (staff_note(added), trade_price(added))
    ]
    assert "/ours" in result.paths
    assert "/search" not in result.paths


def test_a_catalogue_from_json_is_refreshed_from_json(wrapsmith, restore, crawl):
    restore("catalogue-json")
    shop = ShopifyShop(size=WATCHED)
    stored = offers(wrapsmith.rows("export", "records"))
    assert [one for one in stored if not one[0].endswith("-L")] == truth(range(WATCHED))
    assert [(sku, price) for sku, _, price, _ in stored if sku.endswith("-L")] == [
        ("HW-1000-L", 8.99),
        ("HW-1010-L", 22.09),
    ]

    shop.changes[4] = {"cents": 1000}
    result = crawl(shop, *REFRESH)
    assert [(one["title"], one["field"], one["new"]) for one in result.items] == [
        (product(4)["title"], "price", 10.0)
    ]
    assert sum(path.startswith("/products/") for path in result.paths) <= 6

    assert len(crawl(shop, *CATALOGUE).items) == len(stored)
    assert len(wrapsmith.rows("export", "records")) == len(stored)
    lines = history(wrapsmith)
    assert len(lines) == len(stored)
    assert [line for line in lines.values() if len(line) > 1] == [[11.23, 10.0]]


def test_a_killed_catalogue_crawl_goes_on(wrapsmith, restore, crawl):
    restore("catalogue-killed")
    result = crawl(SitemapShop(size=60), *CATALOGUE)
    assert "Continuing run 1" in result.stderr
    assert offers(result.items) == offers(wrapsmith.rows("export", "records")) == truth(range(60))
    assert sum("-no-" in path for path in result.paths) <= 35


def test_a_killed_refresh_goes_on(wrapsmith, restore, crawl):
    restore("refresh-killed")
    town = Town(BOOKS)
    town.raise_prices()
    result = crawl(town, *REFRESH)
    assert "Continuing run 2" in result.stderr
    assert sum(path.startswith("/book/") for path in result.paths) <= BOOKS - 15
    assert [one[:2] for one in alerts(wrapsmith)] == [("rise", isbn(n)) for n in range(BOOKS)]
    (digest,) = (one["message"] for one in town.hook.messages)
    assert [digest.count(isbn(number)) for number in range(BOOKS)] == [1] * BOOKS
