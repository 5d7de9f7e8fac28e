import re
import signal
import zlib
from collections import Counter

import pytest

from tests.runs.test_crashes import Tripwire
from tests.serving import Reply, redirect
from tests.shops import (
    CAPTCHA,
    Shop,
    book,
    by_isbn,
    card_design,
    isbns,
    table_design,
    write_samples,
)


class Moody:
    """A site with ETags, some of whose pages a test can replace."""

    def __init__(self, site):
        self.site = site
        self.replaced = {}
        self.not_modified = 0

    def __call__(self, asked):
        page = self.replaced.get(asked.path) or self.site(asked)
        if not isinstance(page, str):
            return page
        etag = f'"{zlib.crc32(page.encode())}"'
        if asked.headers["If-None-Match"] == etag:
            self.not_modified += 1
            return Reply(status=304)
        return Reply(page, headers={"ETag": etag})


def changes(result):
    return sorted((one["url"], one["field"], one["old"], one["new"]) for one in result.items)


def refresh_all(wrapsmith, status=0):
    return wrapsmith.crawl("refresh", "-s", "RETRY_ENABLED=0", all="yes", status=status)


def test_changes_absences_and_failures_of_records(wrapsmith, serve):
    shop = Shop(size=20)
    site = serve(moody := Moody(shop))
    seeds = "".join(f"{one['isbn13']},top\n" for one in shop.books)
    (wrapsmith.folder / "seeds.csv").write_text(f"isbn,shelf\n{seeds}")
    wrapsmith.crawl("bookstore", isbns="seeds.csv", site=site.url)
    site.asked.clear()
    result = wrapsmith.crawl("refresh")
    assert (result.items, site.asked) == ([], [])
    assert "Saved 20 requests" in result.stderr

    paths = [shop.path_of(one) for one in shop.books]
    urls = [site.url + path for path in paths]
    shop.books[4]["price"] = 99.5
    shop.books[5]["title"] = "A Better Title"
    shop.books[6]["publisher"] = ""
    moody.replaced = {
        paths[7]: Reply(status=410),
        paths[8]: shop.framed("Sorry", "<h1>Page not found</h1>"),
        paths[9]: shop.framed("Other", table_design(book(77))),
        paths[10]: redirect("/"),
        paths[11]: CAPTCHA,
        paths[12]: Reply(status=500),
        paths[13]: "<h1>Back in five minutes</h1>",
    }
    result = refresh_all(wrapsmith, status=1)
    edits = [
        (urls[4], "price", book(4)["price"], 99.5),
        (urls[5], "title", book(5)["title"], "A Better Title"),
        (urls[6], "publisher", book(6)["publisher"], None),
    ]
    assert changes(result) == sorted(
        edits + [(url, "page", "present", "gone") for url in urls[7:11]]
    )
    assert moody.not_modified == 10
    assert "3 changed, 10 unchanged, 4 gone, 1 blocked, 2 failed" in result.stderr
    stored = wrapsmith.rows("export", "records")
    assert by_isbn(stored)[7:] == shop.books[11:]
    assert all(one["query"] == one["isbn13"] and one["input_shelf"] == "top" for one in stored)

    moody.replaced = {paths[7]: Reply(status=410)}
    result = refresh_all(wrapsmith)
    assert changes(result) == sorted((url, "page", "gone", "present") for url in urls[8:11])
    assert len(wrapsmith.rows("export", "changes")) == 10


def test_a_redesign_is_repaired_or_failed_and_never_reported_as_changes(wrapsmith, serve):
    shop = Shop(size=20)
    site = serve(shop)
    wrapsmith.crawl("bookstore", isbns=isbns(range(20)), site=site.url)
    shop.design = lambda one: f"<h1>A book</h1><p>ISBN {one['isbn13']}</p><img src=facts.png>"
    result = refresh_all(wrapsmith, status=1)
    assert "20 failed (the design has changed" in result.stderr
    assert wrapsmith.rows("export", "changes") == []

    sale = '£60.00</del></p><p class="sale">Our price: £'
    shop.design = lambda one: table_design(one).replace("£", f"<del>{sale}")
    assert {one[1:] for one in changes(refresh_all(wrapsmith))} == {("list_price", None, 60)}
    shop.design = table_design
    assert {one[1:] for one in changes(refresh_all(wrapsmith))} == {("list_price", 60, None)}

    shop.design = card_design
    shop.books[9]["price"] = 42.0
    result = refresh_all(wrapsmith)
    assert "were learned again" in result.stderr
    assert [one[1:] for one in changes(result)] == [("price", book(9)["price"], 42.0)]
    assert by_isbn(wrapsmith.rows("export", "records")) == shop.books


def test_books_that_sell_out_and_lose_their_price_have_changed(wrapsmith, serve):
    def sold_out(one):
        return re.sub(r"£[\d.]+", "", table_design(one)) + '<p class="stock">Out of stock</p>'

    shop = Shop(size=6, design=lambda one: table_design(one) + '<p class="stock">In stock</p>')
    wrapsmith.crawl("bookstore", isbns=isbns(range(6)), site=serve(shop).url)
    shop.design = sold_out
    seen = Counter((one["field"], one["new"]) for one in refresh_all(wrapsmith).items)
    assert (seen["price", None], seen["availability", "OutOfStock"]) == (6, 6)


def test_an_address_that_is_both_a_record_and_a_page_changes_once(wrapsmith, serve):
    shop = Shop(size=3)
    site = serve(moody := Moody(shop))
    wrapsmith.crawl("bookstore", isbns=isbns(range(3)), site=site.url)
    wrapsmith.crawl("focused", keywords="books", urls=site.url)
    path = shop.path_of(book(1))
    gone = (site.url + path, "page", "present", "gone")
    moody.replaced = {path: Reply(status=404)}
    assert changes(refresh_all(wrapsmith)) == [gone]
    moody.replaced = {}
    wrapsmith("bookmark", site.url + path)
    assert len(wrapsmith.crawl("refresh", max_pages=1).items) == 1
    assert refresh_all(wrapsmith).items == []
    assert [one["new"] for one in wrapsmith.rows("export", "changes")] == ["gone", "present"]


def test_a_page_that_has_moved_still_costs_only_a_304(wrapsmith, serve):
    pages = {"/old": redirect("/new"), "/new": "<h1>Tides</h1><p>High water is at noon.</p>"}
    site = serve(moody := Moody(lambda asked: pages.get(asked.path)))
    wrapsmith("bookmark", f"{site.url}/old")
    wrapsmith.crawl("refresh")
    assert "(1 answered with 304)" in wrapsmith.crawl("refresh").stderr
    assert moody.not_modified == 1


def test_every_result_of_a_look_up_is_refreshed_through_a_redesign(wrapsmith, serve):
    shop = Shop(size=48)
    site = serve(shop)
    columns = {"name": "title", "maker": "publisher", "cost": "price"}
    rows = [{name: book(number)[field] for name, field in columns.items()} for number in range(4)]
    samples = write_samples(wrapsmith.folder, rows)
    found = wrapsmith.crawl(
        "lookup", queries="Harbour", match="all", samples=samples, site=site.url
    )
    assert len(found.items) == 6
    shop.design = card_design
    shop.books[8]["price"] = 42.0
    (change,) = refresh_all(wrapsmith).items
    assert (change["url"], change["field"]) == (site.url + shop.path_of(book(8)), "cost")
    assert float(change["new"]) == 42


def test_a_killed_refresh_continues_with_every_change_once(wrapsmith, serve):
    shop = Shop(size=60)
    site = serve(tripwire := Tripwire(shop))
    wrapsmith.crawl("bookstore", isbns=isbns(range(60)), site=site.url)
    (wrapsmith.folder / "feed.jsonl").unlink()
    for one in shop.books:
        one["price"] += 100
    site.asked.clear()
    call = wrapsmith.crawl_arguments("refresh", "-O", "feed.jsonl", all="yes")
    tripwire.stop(wrapsmith, call, after=25, signal_number=signal.SIGKILL)
    stderr, status = tripwire.stop(wrapsmith, call, after=10, signal_number=signal.SIGINT)
    assert (status, "Traceback" in stderr) == (1, False)
    result = refresh_all(wrapsmith)
    assert "Continuing run 2" in result.stderr
    expected = sorted((site.url + shop.path_of(one), one["price"]) for one in shop.books)
    for items in (result.items, wrapsmith.rows("export", "changes")):
        assert sorted((one["url"], one["new"]) for one in items) == expected
    assert len(site.asked) <= 60 + 3 + 20


def test_bookmarks_are_fetched_by_every_refresh(wrapsmith, serve):
    news = {"/tides": "High water is at noon.", "/ferry": "The crossing costs £4."}

    def answer(asked):
        if asked.path in news:
            advert = f"<aside>Offer {len(site.asked)}</aside>"
            return f"<title>Harbour</title>{advert}<main><p>{news[asked.path]}</p></main>"
        return None

    site = serve(answer)
    wrapsmith("bookmark", f"{site.url}/tides", f"{site.url}/ferry")
    assert "2 pages: 2 new" in wrapsmith.crawl("refresh").stderr
    news["/ferry"] = "The crossing costs £5."
    assert changes(wrapsmith.crawl("refresh")) == [
        (f"{site.url}/ferry", "content", "The crossing costs £4.", "The crossing costs £5.")
    ]
    left = wrapsmith.rows("bookmark", "--remove", f"{site.url}/tides")
    assert [one["url"] for one in left] == [f"{site.url}/ferry"]
    assert wrapsmith("prune", "--older-than", "0").stdout == "Removed 2 runs and 1 change.\n"


def test_pages_of_a_focused_crawl_are_scored_as_that_crawl_did(wrapsmith, serve):
    texts = {"/a": "A kettle boils water.", "/b": "Socks keep feet warm.", "/c": "Tea needs time."}

    def answer(asked):
        if asked.path == "/":
            return "<h1>Shop</h1>" + "".join(f'<p><a href="/{name}">More</a></p>' for name in "abc")
        clock = f"<p>Generated at 10:00:{len(site.asked):02}</p>"
        return f"<h1>Note</h1><p>{texts[asked.path]}</p>{clock}" if asked.path in texts else None

    site = serve(answer)
    wrapsmith.crawl("focused", keywords="kettle", urls=site.url)
    texts["/b"] = "A kettle, and one more kettle."
    del texts["/c"]
    seen = {(one["url"][-2:], one["field"]): one for one in refresh_all(wrapsmith).items}
    assert seen.keys() == {
        ("/b", "score"),
        ("/b", "content"),
        ("/c", "page"),
    }
    best = wrapsmith.rows("export", "pages")[0]
    assert (best["url"], best["score"]) == (f"{site.url}/b", seen["/b", "score"]["new"])
    assert "kettle" in best["keywords"]


@pytest.mark.parametrize("call", [("prune", "--older-than", "nan"), ("bookmark", "ftp://a.test/")])
def test_a_wrong_call_gets_one_sentence_and_leaves_no_store(wrapsmith, call):
    assert wrapsmith(*call, status=2).stderr.count("\n") == 1
    assert not (wrapsmith.folder / ".wrapsmith").exists()
