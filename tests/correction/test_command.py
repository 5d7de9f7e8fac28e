"""`scrapy correct` between real crawls."""

import pytest

from crawler.store.database import Store
from crawler.store.runs import begin_run
from tests.catalogue.shops import ShopifyShop, product
from tests.correction.trade_shop import SITE, stock, trade_design, trade_price
from tests.shops import Shop, book, isbn, isbns

BOOKS = 8


def prices(wrapsmith):
    return [row["price"] for row in wrapsmith.rows("export", "records")]


@pytest.mark.parametrize(
    ("megabytes", "next_crawl"),
    [(100, "refresh"), (0.002, "refresh"), (0.002, "bookstore")],
    ids=["all-kept", "some-kept", "some-kept-look-up"],
)
def test_a_correction_is_no_price_change_now_or_later(wrapsmith, serve, megabytes, next_crawl):
    shop, room = Shop(size=BOOKS, design=trade_design), ("-s", f"KEPT_PAGES_MB={megabytes}")
    site = serve(shop)
    (wrapsmith.folder / "list.csv").write_text("\n".join(["isbn", *map(isbn, range(BOOKS))]))
    wrapsmith("watch", "rivals", "--list", "list.csv", "--site", site.url)
    wrapsmith.crawl("refresh", *room)
    assert prices(wrapsmith) == [one["price"] for one in shop.books]

    site.asked.clear()
    call = ("correct", site.url, "price", "--on", site.url + shop.path_of(book(1)), "--to", "6.49")
    preview = wrapsmith.rows(*call, "--dry-run")
    assert all(row["new"] == trade_price({"price": row["old"]}) for row in preview)
    assert prices(wrapsmith) == [one["price"] for one in shop.books]
    told, left = wrapsmith(*call).stderr, BOOKS - len(preview)
    assert site.asked == []
    assert (f"no stored page: {left} records" in told) == (megabytes < 1)
    cells = [row[site.name] for row in wrapsmith.rows("compare", "rivals")]
    assert cells.count("not yet corrected") == left

    shop.books[1]["price"] = 8.0
    later = (
        {"all": "yes"}
        if next_crawl == "refresh"
        else {"isbns": isbns(range(BOOKS)), "site": site.url}
    )
    wrapsmith.crawl(next_crawl, *room, **later)
    assert prices(wrapsmith) == list(map(trade_price, shop.books))
    assert not any("uncorrected" in row for row in wrapsmith.rows("export", "records"))
    for kind in ("alerts", "changes"):
        assert [(row["old"], row["new"]) for row in wrapsmith.rows("export", kind)] == [(6.49, 6.0)]


def test_a_pin_outlasts_learning_anew_until_it_is_undone(wrapsmith, serve):
    site = serve(Shop(size=BOOKS, design=trade_design))
    job = {"isbns": isbns(range(4)), "site": site.url}
    wrapsmith.crawl("bookstore", **job)
    wrapsmith("correct", site.name, "price", "--on", isbn(1), "--to", "£6.49")
    again = wrapsmith.crawl("bookstore", **job, relearn="yes").items
    assert sorted(one["price"] for one in again) == [trade_price(book(n)) for n in range(4)]
    assert [row["to"] for row in wrapsmith.rows("correct", site.name)] == ["£6.49"]
    wrapsmith("correct", site.name, "price", "--undo")
    assert prices(wrapsmith) == [book(number)["price"] for number in range(4)]


@pytest.mark.parametrize("next_crawl", ["refresh", "catalogue"])
def test_records_from_a_shops_json_are_corrected_by_their_pages(wrapsmith, serve, next_crawl):
    site = serve(shop := ShopifyShop(size=6))
    wrapsmith.crawl("catalogue", site=site.url)
    call = ("correct", site.name, "title", "--on", product(1)["sku"], "--to", "Bay 14")
    assert "read from the shop's JSON" in wrapsmith(*call, status=2).stderr
    urls = [site.url + shop.path_of(product(number)) for number in (1, 2, 3)]
    wrapsmith.crawl("products", urls=",".join(urls))
    assert "Not yet corrected" in wrapsmith(*call).stderr
    wrapsmith.crawl(next_crawl, **{"all": "yes"} if next_crawl == "refresh" else {"site": site.url})
    # The first product's variants have other keys on their page than in the JSON.
    records = [
        one
        for one in wrapsmith.rows("export", "records")
        if "uncorrected" not in one or shop.path_of(product(0)) not in one["url"]
    ]
    assert {(one["title"], "uncorrected" in one) for one in records} == {
        (f"Bay {number * 3 + 11}", False) for number in range(6)
    }
    assert not {"title", "price"} & {one["field"] for one in wrapsmith.rows("export", "changes")}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (f"{SITE} price --to 6.49", "Name a site and a field"),
        (f"shop.tset price --on {isbn(1)} --to 6.49", f"the store has {SITE}"),
        (f"{SITE} price --on {isbn(50)} --to 6.49", "has no record with the key"),
        (f"{SITE} price --on {isbn(7)} --to 6.49", "is not stored"),
        (f"{SITE} price --undo", "no correction of 'price' to undo"),
        (f"www.{SITE} price --on 978-1-80000-001-8 --to 6.49", "Run 1 is reading records now"),
    ],
)
def test_a_call_that_cannot_work_says_why(wrapsmith, call, message):
    with Store(wrapsmith.folder / ".wrapsmith") as store:
        stock(store, room=1200)
        assert store.lock_job("job")
        begin_run(store, "job", fresh=False, scrapyd_job=None, spider="refresh", arguments={})
        assert message in wrapsmith("correct", *call.split(), status=2).stderr
