import csv
import io
import json
from decimal import Decimal

import pytest
from openpyxl import load_workbook

from crawler.errors import InputError
from crawler.io.outputs import workbook
from crawler.io.outputs.exporters import export_rows
from crawler.store.database import Store
from crawler.store.listings import FetchInfo, Listings
from crawler.store.tables.listings import misses
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.lists import read_shops
from crawler.watches.sheet import SheetOptions, compare_list, compare_watch, sheet_rows
from tests.shops import Shop, isbn, isbns

LIST = f"""Stock list;;;
ISBN;note;Mine;Cost
{isbn(0)};=1+1;£13;4,50
{isbn(1)};007;;
12345;<r>&</r>;ask;
{isbn(0)};again;12;
{isbn(2)};;9;
"""
USED = [{"condition": "used", "price": 1.0, "currency": "GBP"}]


def miss(site, number, outcome):
    return {"site": site, "key": isbn(number), "outcome": outcome, "detail": "", "asked_at": 2}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stock.csv").write_text(LIST)
    with Store(tmp_path) as store:
        for site, number, price, fields in [
            ("a.test", 0, 12.3, {}),
            ("b.test", 0, 5.0, {"availability": "OutOfStock"}),
            ("c.test", 0, 10.0, {"currency": "EUR"}),
            ("a.test", 2, 1.0, {}),
            ("b.test", 2, None, {}),
            ("c.test", 2, 2.0, {}),
        ]:
            known = {"url": f"http://{site}/{number}", "title": "Tides", "currency": "GBP"}
            record, used = known | {"price": price} | fields, [] if price else USED
            if (site, number) == ("a.test", 0):  # A later reading overrules this.
                store.execute(misses.insert().values(miss(site, 0, "failed")))
            listings = Listings(store, site, "products")
            listings.save(record, FetchInfo(1, 1), offers=used, asked=isbn(number))
        listings = Listings(store, "a.test", "products")
        listings.mark_gone(listings.with_keys([isbn(2)])[isbn(2)].id, 2)
        asked = [
            miss("a.test", 1, "not_found"),
            miss("b.test", 1, "blocked"),
            miss("c.test", 2, "failed"),
        ]
        store.execute(misses.insert().values(asked))
        yield store


def written(rows, format_name):
    file = io.BytesIO()
    export_rows(rows, file, format_name)
    if format_name == "xlsx":
        return load_workbook(file)
    return file.getvalue().decode("utf-8-sig")


def compared(store, **options):
    return compare_list(store, "stock.csv", SheetOptions(mine="mine", cost="Cost", **options))


def test_a_row_for_each_line_says_what_each_shop_said(store):
    comparison = compared(store)
    header, *rows = csv.reader(io.StringIO(written(sheet_rows(comparison), "csv")))
    assert header == [
        *("ISBN", "input_note", "Mine", "Cost", "title", "a.test", "b.test", "c.test"),
        *("cheapest_site", "cheapest_price", "difference", "margin", "note"),
    ]
    assert rows[0][:5] == [isbn(0), "'=1+1", "£13", "4,50", "Tides"]
    stale = "could not be asked (2.00 GBP on 1970-01-01)"
    assert [row[5:12] for row in rows] == [
        ["12.30", "sold out", "10.00 EUR", "a.test", "12.30", "0.70", "7.80"],
        ["lacks it", "could not be asked", "not asked yet", "", "", "", ""],
        [""] * 7,
        ["12.30", "sold out", "10.00 EUR", "a.test", "12.30", "-0.30", ""],
        ["no longer listed", "used only", stale, "", "", "", ""],
    ]
    assert rows[0][-1] == "c.test cannot be compared: no rate for EUR"
    assert "Mine was not used" in rows[2][-1]
    assert (
        "c.test cannot be compared for 2 items" in comparison.caveats(list(comparison.lines()))[0]
    )


def test_with_a_rate_a_foreign_shop_can_be_the_cheapest(store):
    text = written(sheet_rows(compared(store, rates="EUR=0.85")), "json")
    assert '"cheapest_site": "c.test", "cheapest_price": 8.50, "difference": 4.50' in text
    assert len(json.loads(text)) == 5


def test_the_workbook_has_numbers_links_and_a_mark(store):
    edit = WatchEdit(items="stock.csv", sites=["Tern & Sons=a.test,b.test"], mine="Mine")
    watch, remarks = edit_watch(store, "rivals", edit)
    assert [remark[:6] for remark in remarks] == ["Read 5", "Kept, ", "Line 5", "Line 5"]
    sheet = written(sheet_rows(compare_watch(store, watch)), "xlsx").active
    assert (sheet.freeze_panes, sheet["F1"].value, sheet["H2"].value) == (
        "A2",
        *["Tern & Sons"] * 2,
    )
    assert (sheet["F2"].value, sheet["F2"].hyperlink.target) == (12.3, "http://a.test/0")
    assert (sheet["F2"].number_format, sheet["C2"].value) == ('#,##0.00" GBP"_0_0', 13)
    assert [sheet[name].fill.fill_type for name in ("F2", "G2")] == ["solid", None]
    texts = [(sheet[name].value, sheet[name].data_type) for name in ("A2", "B2", "B3", "B4")]
    assert texts == [(isbn(0), "s"), ("=1+1", "s"), ("007", "s"), ("<r>&</r>", "s")]


def test_past_excels_limits_no_row_or_link_is_lost(store, monkeypatch):
    monkeypatch.setattr(workbook, "_LINKS_PER_SHEET", 0)
    monkeypatch.setattr(workbook, "_ROWS_MEASURED", 2)
    monkeypatch.setattr(workbook, "_ROWS_PER_SHEET", 3)
    first, second = written(sheet_rows(compared(store)), "xlsx")
    assert (first.max_row, second.max_row) == (4, 3)
    assert second["F2"].value == '=HYPERLINK("http://a.test/0",12.30)'


def test_a_missing_column_is_refused_with_those_there_are(store):
    with pytest.raises(InputError, match=r"no column 'price'\. It has ISBN, note, Mine, Cost"):
        compare_list(store, "stock.csv", SheetOptions(mine="price"))


@pytest.mark.parametrize(
    "edit",
    [
        {"when": "below-mine"},
        {"every": "0"},
        {"currency": "quid"},
        {"render": "yes"},
        {"sites": ["A=a.test,A=b.test"]},
        {"sites": ["file:///etc"]},
        {"sites": None},
        {"sites": ["a.test/mugs,a.test/pans"]},
        {"items": None, "mine": "url"},
        {"items": None, "when": "below-mine"},
        {"items": None, "sites": None},
    ],
    ids=str,
)
def test_a_wrong_watch_is_refused(store, edit):
    with pytest.raises(InputError):
        edit_watch(store, "rivals", WatchEdit(**{"items": "stock.csv", "sites": ["a.test"]} | edit))


def test_shops_are_named_in_a_list_or_a_table(store, tmp_path):
    (tmp_path / "shops.csv").write_text("Shop,URL\nTern,www.a.test\n,https://b.test/?lang=en\n")
    for given in ("shops.csv", "Tern=www.a.test, https://b.test/?lang=en"):
        assert [(one.name, one.url) for one in read_shops([given])] == [
            ("Tern", "https://www.a.test/"),
            ("b.test", "https://b.test/?lang=en"),
        ]


def test_odd_values_survive_a_workbook():
    row = {"a": float("nan"), "b": 10**17, "c": "\x01\ud800", "d": [1, 2], "e": Decimal("1E+2")}
    _, cells = written([row], "xlsx").active.values
    assert cells == ("nan", str(10**17), "_x0001_?", "1; 2", 100)


def test_a_feed_can_be_a_workbook_but_not_grow(wrapsmith, serve):
    shop = Shop(size=3)
    shop.books[0]["price"] = 12.3
    call = wrapsmith.crawl_arguments("bookstore", isbns=isbns([0]), site=serve(shop).url)
    wrapsmith(*call, "-O", "books.xlsx", "-O", "books.csv")
    assert ",12.30," in (wrapsmith.folder / "books.csv").read_text()
    assert "cannot be appended" in wrapsmith(*call, "-o", "books.xlsx", status=1).stderr
    record = dict(zip(*load_workbook(wrapsmith.folder / "books.xlsx").active.values, strict=True))
    assert (record["isbn13"], record["price"], record["year"]) == (isbn(0), 12.3, 1970)
