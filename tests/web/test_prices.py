"""An item's page and the list of records: best prices, history and changes."""

import csv

import pytest

from crawler.refresh.queries.bookmarks import add_bookmark
from crawler.store.database import Store
from crawler.store.tables.watches import alerts
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.events import Event
from crawler.watches.queries.alerts import alert_row
from crawler.watches.queries.watches import match_known_listings, watch_named
from crawler.watches.sheet import SheetOptions, compare_list, sheet_rows
from crawler.web.charts import price_chart
from tests.search.library import save_record
from tests.shops import Shop, book, isbn, isbns, write_samples
from tests.web.conftest import visiting
from tests.web.reading import page, rows, texts

BOOK = f"/record?key={isbn(0)}"


def store_offers(folder, *offers, **fields):
    with Store(folder / ".wrapsmith") as store:
        for site, price, currency, stock in offers:
            offer = {"price": price, "currency": currency, "availability": stock}
            save_record(store, site, isbn(0), title="Tides", **offer, **fields)


def test_a_book_shows_its_prices_across_shops_and_over_time(client, crawled):
    dear, cheap = crawled.shops
    found = page(client, BOOK)
    assert [row[:2] for row in rows(found)[:2]] == [[cheap, "4.25 GBP"], [dear, "5.49 GBP"]]
    assert rows(found)[2][1:] == [cheap, "Price", "9.99 GBP", "4.25 GBP"]
    seen = [dot.rpartition(" ")[2] for dot in texts(found, "circle") if dot.startswith(cheap)]
    assert seen[:2] == ["9.99", "4.25"]
    assert rows(page(client, "/records"))[0][2:] == [isbn(0), "2", f"4.25 GBP {cheap}"]


def test_one_shops_records_still_have_the_best_price_of_all_and_download_alone(client, crawled):
    dear, cheap = crawled.shops
    found = page(client, f"/records?site={dear}")
    assert rows(found)[0][3:] == ["2", "5.49 GBP", f"4.25 GBP {cheap}"]
    with client.get(found.xpath("//a[.='CSV']/@href").get()) as file:
        downloaded = list(csv.DictReader(file.text.splitlines()))
    assert [(row["site"], row["isbn13"]) for row in downloaded] == [
        (dear, row[2]) for row in rows(found)
    ]


@pytest.mark.parametrize(
    ("later", "mark"),
    [
        (("a", 5, "EUR", "OutOfStock"), "Sold out"),
        (("a", 1, "USD", "InStock"), "In stock In another currency, so not compared"),
        (("a", None, None, None), "Not stated"),
    ],
)
def test_an_offer_that_cannot_be_compared_is_marked_and_is_not_the_best(tmp_path, later, mark):
    store_offers(tmp_path, ("a", 5, "EUR", "InStock"), ("b", 9, "EUR", "InStock"), later)
    with visiting(tmp_path) as client:
        found = page(client, BOOK)
        assert texts(found, ".best") == ["Best price9.00 EURat b"]
        assert rows(found)[1][::2][:2] == ["a", mark]
        assert rows(page(client, "/records?site=a"))[0][-1] == "9.00 EUR b"


def test_what_is_sold_out_everywhere_has_no_best_price(tmp_path):
    store_offers(tmp_path, ("a", 5, "EUR", "OutOfStock"))
    with visiting(tmp_path) as client:
        assert texts(page(client, BOOK), ".best") == ["No shop is known to sell it now."]
        assert rows(page(client, "/records"))[0][-1] == "Sold out"


def test_a_book_that_a_shop_drops_is_marked_until_it_returns(wrapsmith, serve):
    site = serve(shop := Shop(size=8))
    job = {"isbns": isbns(range(8)), "site": site.url}
    wrapsmith.crawl("bookstore", **job)
    dropped = shop.books.pop(0)
    wrapsmith.crawl("bookstore", **job)
    with visiting(wrapsmith.folder) as client:
        found = page(client, BOOK)
        assert rows(found)[0][1:3] == ["was 5.49 GBP", "No longer listed"]
        assert not found.css(".best strong")
        for path in ("/records", f"/records?site={site.name}"):
            listed = page(client, path)
            with client.get(listed.xpath("//a[.='CSV']/@href").get()) as file:
                downloaded = list(csv.DictReader(file.text.splitlines()))
            assert [row["isbn13"] for row in downloaded] == [row[2] for row in rows(listed)]
            assert (downloaded[0]["price"], downloaded[0]["availability"]) == ("", "Gone")
        shop.books.append(dropped)
        wrapsmith.crawl("bookstore", **job)
        assert texts(page(client, BOOK), ".best strong") == ["5.49 GBP"]


def test_past_prices_keep_the_currency_that_they_were_in(tmp_path):
    prices = [(5, "GBP"), (6.5, "GBP"), (900, "JPY"), (900, "JPY"), (900, "JPY")]
    store_offers(tmp_path, *(("a", *price, None) for price in prices))
    with visiting(tmp_path) as client:
        found = page(client, BOOK)
    assert {
        texts(chart, "h2")[0][-3:]: [dot.rpartition(" ")[2] for dot in texts(chart, "circle")]
        for chart in found.css("section.card")
    } == {"GBP": ["5.00", "6.50"], "JPY": ["900.00", "900.00"]}
    assert ["Price", "5.00 GBP", "6.50 GBP"] in [row[2:] for row in rows(found)]


def test_a_product_has_an_items_page_whose_picture_is_only_a_link(tmp_path):
    image = "http://a.test/kettle.png"
    store_offers(tmp_path, ("a", 20, "EUR", None), subject="products", brand="Hob", image=image)
    with visiting(tmp_path) as client:
        assert rows(page(client, "/records")) == [["Tides", "Hob", isbn(0), "1", "20.00 EUR"]]
        found = page(client, BOOK)
    assert image in found.css("a::attr(href)").getall()
    assert not found.css("main img")


def test_two_shops_own_numbers_do_not_make_one_item(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        for site, title, price in (("a", "Kettle", 20), ("b", "Spoon", 2)):
            offer = {"title": title, "price": price, "currency": "EUR", "query": f"http://{site}/"}
            save_record(store, site, "hw1", "products", sku="HW-1", **offer)
    with visiting(tmp_path) as client:
        found = page(client, "/records")
        assert [row[::4] for row in rows(found)] == [
            ["Kettle", "20.00 EUR a"],
            ["Spoon", "2.00 EUR b"],
        ]
        items = [page(client, link) for link in found.css("tbody a::attr(href)").getall()]
    assert [texts(item, ".best strong") for item in items] == [["20.00 EUR"], ["2.00 EUR"]]


def test_a_book_that_was_found_by_its_title_has_its_page(wrapsmith, serve):
    lines = [{name: book(n)[name] for name in ("title", "author")} for n in range(3)]
    titles = write_samples(wrapsmith.folder, lines)
    wrapsmith.crawl("bookstore", isbns=titles, site=serve(Shop(size=6)).url)
    with visiting(wrapsmith.folder) as client:
        for path in ("/runs/1?tab=records", "/runs/1/comparison"):
            link = page(client, path).xpath(f"//a[.='{book(1)['title']}']/@href").get()
            assert texts(page(client, link), ".best strong") == ["8.49 GBP"]


def test_a_price_holds_until_the_next_is_seen_or_the_item_cannot_be_bought():
    chart = price_chart({"shop": [(0, 10), (25, 20), (50, None), (100, 10)]})
    low, high = ({label: y for y, label in chart.up}[price] for price in ("10.00", "20.00"))
    assert chart.lines[0].strokes == [[(0, low), (25, low), (25, high), (50, high)], [(100, low)]]


def sell(store, site, number, price, currency="GBP", **fields):
    offer = {"title": f"Book {number}", "price": price, "currency": currency}
    save_record(store, site, isbn(number), gtin=isbn(number), **offer, **fields)


def test_a_list_and_its_items_are_compared_in_one_currency(tmp_path):
    """Most of the list's offers are in dollars, and most of the store's in euros."""
    with Store(tmp_path / ".wrapsmith") as store:
        for number in (0, 1):
            sell(store, "usd.test", number, 5, "USD")
        for number in (0, 2, 3):
            sell(store, "eur.test", number, 9, "EUR")
        row, _ = sheet_rows(compare_list(store, isbns([0, 1]), SheetOptions()))
    assert row["cheapest_site"] == "eur.test"
    with visiting(tmp_path) as client:
        assert texts(page(client, BOOK), ".best") == ["Best price9.00 EURat eur.test"]
        assert rows(page(client, "/records"))[0][-1] == "9.00 EUR eur.test"


def test_a_watched_item_has_the_shops_and_the_currency_of_its_watch(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        for offer in (("a.test", 0, 8), ("b.test", 0, 1, "EUR"), ("c.test", 0, 2)):
            sell(store, *offer)
        edit_watch(store, "w", WatchEdit(items=isbn(0), sites=["a.test,b.test"], currency="GBP"))
    with visiting(tmp_path) as client:
        found, sheet = page(client, BOOK), page(client, "/watch?name=w")
        assert rows(page(client, "/records"))[0][-1] == "8.00 GBP a.test, of the shops in w"
    assert texts(found, ".best") == ["Best price of the shops in w8.00 GBPat a.test"]
    assert rows(found)[2][:3] == [
        "c.test",
        "2.00 GBP",
        "Not stated Not in the watch, so not compared",
    ]
    assert rows(sheet)[0][-1] == "8.00 a.test"
    assert texts(sheet, ".problem")[0].startswith(
        "b.test cannot be compared for 1 item: its prices"
    )


def test_a_watched_item_stays_the_listing_that_it_is_matched_with(tmp_path):
    """The shop gives the code to another product."""
    with Store(tmp_path / ".wrapsmith") as store:
        save_record(store, "a.test", "hw1", title="Kettle", price=20, currency="GBP", sku="HW-1")
        watch, _ = edit_watch(store, "w", WatchEdit(items="HW-1", sites=["a.test"]))
        match_known_listings(store, watch)
        spoon = {"title": "Spoon", "price": 2, "currency": "GBP", "url": "http://a.test/spoon"}
        save_record(store, "a.test", "hw1", sku="HW-1", **spoon)
    with visiting(tmp_path) as client:
        sheet = page(client, "/watch?name=w")
        item = page(client, sheet.css("tbody a::attr(href)").get())
    assert rows(sheet)[0][-1] == "20.00 a.test"
    assert texts(item, "h1, .best strong") == ["Kettle", "20.00 GBP"]


def test_a_gtin_makes_one_item_of_listings_that_were_found_by_other_keys(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        sell(store, "a.test", 0, 8, variant="Large")
        save_record(store, "b.test", "hw1", gtin=isbn(0), sku="HW-1", price=7, currency="GBP")
    with visiting(tmp_path) as client:
        [row] = rows(page(client, "/records"))
        assert row[::4] == ["Book 0 Large", "7.00 GBP b.test"]
        assert [row[0] for row in rows(page(client, "/record?key=hw1"))] == [
            "b.test",
            "a.testLarge",
        ]


def test_a_bookmark_follows_a_page_that_moves(tmp_path):
    old = f"http://a.test/item/{isbn(0)}"
    with Store(tmp_path / ".wrapsmith") as store:
        sell(store, "a.test", 0, 8)
        add_bookmark(store, old)
        sell(store, "a.test", 0, 8, url="http://a.test/new")
    with visiting(tmp_path) as client:
        for path in (BOOK, f"/?q={isbn(0)}"):
            assert page(client, path).css("[name=remove]::attr(value)").getall() == [old]
        assert "It is at a.test/new" in rows(page(client, "/bookmarks"))[0][0]


def watch_at(store, name, text, **settings):
    (listed := store.folder / "list.csv").write_text(text)
    watch, _ = edit_watch(store, name, WatchEdit(items=str(listed), mine="price", **settings))
    match_known_listings(store, watch)


def test_an_item_of_two_watches_is_shown_as_the_one_has_it_that_it_is_opened_from(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        for offer in (("a.test", 0, 9), ("b.test", 0, 20), ("a.test", 0, 8)):
            sell(store, *offer)
        euros = {"currency": "EUR", "rates": "GBP=2"}
        watch_at(store, "one", f"isbn,price\n{isbn(0)},7", sites=["Ash=a.test,b.test"])
        watch_at(store, "two", f"isbn,price\n{isbn(0)},30", sites=["Elm=a.test"], **euros)
        watch_at(store, "zed", f"isbn,price\n{isbn(0)},5", sites=["Yew=a.test"])
        alert = alert_row(watch_named(store, "two"), Event.DROP, "a.test", "", 1, isbn(0))
        store.execute(alerts.insert(), alert)
    with visiting(tmp_path) as client:
        assert rows(page(client, "/alerts"))[0][2] == "Elm"
        for path in ("/watch?name=two", "/alerts"):
            found = page(client, page(client, path).css("tbody a::attr(href)").get())
            assert texts(found, ".best, dd")[:3] == [
                "Best price of the shops in two16.00 EURat Elm",
                "two",
                "30.00 EUR",
            ]
            assert texts(found, ".legend li") == ["Elm", "b.test", "My price, 30.00"]
            assert not {"Ash", "Yew"} & set(texts(found, "main")[0].split())


def test_a_chart_has_my_price_and_the_price_that_is_compared(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        for price in (24, 12):
            sell(store, "a.test", 0, price, pack_size=12)
        watch_at(store, "w", f"isbn,price\n{isbn(0)},1.10", sites=["a.test"])
    with visiting(tmp_path) as client:
        found = page(client, BOOK)
    assert [dot.rpartition(" ")[2] for dot in texts(found, "circle")] == ["2.00", "1.00"]
    dear, cheap, mine = (
        float(height.rstrip("%"))
        for height in (*found.css("circle::attr(cy)").getall(), found.css("line.mine").attrib["y1"])
    )
    assert mine == pytest.approx(cheap + (dear - cheap) / 10, abs=0.1)


def test_a_sheet_has_a_shops_titles_only_if_they_differ_from_the_lists(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        sell(store, "a.test", 0, 8)
        save_record(store, "b.test", isbn(0), gtin=isbn(0), title="Book 0, The", price=7)
        (listed := tmp_path / "list.csv").write_text(f"isbn,title\n{isbn(0)},Book 0")
        [row] = sheet_rows(compare_list(store, str(listed), SheetOptions()))
    assert [name for name in row if ".test" in name] == ["a.test", "b.test", "b.test title"]
