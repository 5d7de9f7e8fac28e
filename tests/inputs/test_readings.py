"""One reader of lists, and one decision on what kind of list it is."""

from pathlib import Path

import pytest

from crawler.catalogue.samples import ProductSamples
from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.io.inputs import typed_keys
from crawler.io.inputs.addresses import split_shops
from crawler.io.inputs.key_kinds import BOOK_KEYS, PAGE_KEYS, PRODUCT_KEYS, query_keys
from crawler.io.inputs.lists import read_list
from crawler.io.inputs.readings import choose_lookup, list_readings
from crawler.io.inputs.samples import read_item_samples
from crawler.store.database import Store
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.lists import read_shops
from crawler.watches.queries.watches import list_of
from crawler.web.uploads import Upload
from tests.shops import Shop

A, B, C = "9780804429573", "9780520963535", "9791090636071"
WRONG, EAN, UPC = "9780804429574", "4006381333931", "036000291452"
URL = "https://a.test/p/1"
KINDS = {"isbns": BOOK_KEYS, "codes": PRODUCT_KEYS, "urls": PAGE_KEYS}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text):
    Path("list.csv").write_text(text, encoding="utf-8")
    return "list.csv"


def keys(found):
    return [row.key for row in found.rows]


LISTS = [
    (f"{A},{B},AB-100", "codes", [A, B, "ab100"]),
    (f"{A}\n{B}\nAB-100", "codes", [A, B, "ab100"]),
    (f"{A} {B}", "isbns", [A, B]),
    (f"{A} {B}\n{C}", "isbns", [A, B, C]),
    (f"{A} {B}\n{EAN}", "codes", [A, B, EAN]),
    (f"{A}\n{B}\n{WRONG}", "isbns", [A, B, None]),
    (f"{A}\n{B}\nto be announced", "isbns", [A, B, None]),
    (f"{A}\n{B}\n{UPC[1:]}", "codes", [A, B, f"0{UPC}"]),
    (f"{A}\n{B}\nhttps://a.test/{C}", "codes", [A, B, f"https://a.test/{C}"]),
]
TABLES = [
    (f"{A},12\n{B},3\n{WRONG},1", "isbns", [A, B, None]),
    (f"sku,isbn\nS-1,{A}\nS-2,{B}\nS-3,", "isbns", [A, B, None]),
    (f"isbn,shelf\n{A},a\n,b\n,c", "isbns", [A, None, None]),
    (f"isbn,upc\n{A},\n{B},\n,{UPC}", "codes", [A, B, f"0{UPC}"]),
    (f"sku,name\n{A},a\n{B},b\nAB-100,c", "codes", [A, B, "title:c::::ab100"]),
    (f"sku,name\n{A},a\n{B},b\nX-1,c\nX-2,", "codes", [A, B, "title:c::::x1", "x2"]),
    (f"sku,shelf\n{A},a\n{B},b\nX-1,c\nX-2,d", "codes", [A, B, "x1", "x2"]),
    ("sku,title,author\nS-1,Moss,Ann Lee", "isbns", ["title:moss:annlee"]),
    (f"upc,title,author\n{UPC},Moss,Ann Lee", "codes", [f"0{UPC}"]),
    (f",sku\n0,AB-100\n1,{EAN}", "codes", ["ab100", EAN]),
]


@pytest.mark.parametrize(
    ("text", "kind", "expected", "is_file"),
    [(*case, is_file) for case in LISTS for is_file in (False, True)]
    + [(*case, True) for case in TABLES],
)
def test_a_crawl_a_watch_python_and_the_web_page_read_the_same(
    tmp_path, text, kind, expected, is_file
):
    source = saved(text) if is_file else text
    spider = "bookstore" if kind == "isbns" else "products"
    assert choose_lookup(source, has_sites=True) == (spider, kind)
    assert keys(read_list(source, KINDS[kind])) == expected
    with Store(tmp_path) as store:
        watch, _ = edit_watch(store, "w", WatchEdit(items=source, sites=["a.test"]))
        assert watch.kind == kind
        assert [line.key or None for line in list_of(store, watch).lines] == expected
    if is_file:
        assert keys(Upload(Path(source)).readings()[0]) == expected


@pytest.mark.parametrize("text", [f"{A} {B}", f"{A}, 080442957X\n{B}", f"ISBN\n{A} {B}"])
def test_two_isbns_on_a_line_are_the_same_books_for_both_crawls(text):
    assert keys(read_list(saved(text), BOOK_KEYS)) == [A, B]
    assert keys(read_list(saved(text), PRODUCT_KEYS)) == [A, B]


def test_addresses_are_read_where_no_shop_is_named():
    source = saved(f"sku,url\nAB-100,{URL}")
    assert choose_lookup(source, has_sites=True) == ("products", "codes")
    assert choose_lookup(source, has_sites=False) == ("products", "urls")


@pytest.mark.parametrize(
    ("key_kinds", "text", "roles"),
    [
        (BOOK_KEYS, f"Titel,Nummer,Note\nMoss,{A},Moss", ["title", "isbn", ""]),
        (BOOK_KEYS, "Title,Authors,Shelf\nMoss,Ann & Bo,a", ["title", "authors", ""]),
        (PRODUCT_KEYS, f"SKU,EAN,Name\nS-1,{EAN},Pen", ["sku", "barcode", "title"]),
        (PRODUCT_KEYS, f"SKU,EAN,Link\nS-1,,{URL}\n,{EAN},\n,,{URL}", ["sku", "barcode", "url"]),
        (PAGE_KEYS, f"SKU,Link\nS-1,{URL}", ["sku", "url"]),
        (query_keys("model"), "Maker,Model\nCasio,EX-S8", ["", "query"]),
    ],
)
def test_a_table_keeps_its_cells_and_says_what_each_column_is(key_kinds, text, roles):
    found = read_list(saved(f"Stock list\n\n{text}"), key_kinds)
    header, *rows = (line.split(",") for line in text.splitlines())
    assert (found.columns, found.roles) == (header, roles)
    assert [row.cells for row in found.rows] == rows


def test_unnamed_and_repeated_columns_and_a_slipped_row():
    found = read_list(saved(f"ISBN,,,Note,Note\n{A},x,,a,b\n{B},x,,a,b,c\n"), BOOK_KEYS)
    assert found.columns == ["ISBN", "column 2", "Note", "Note_2"]
    assert [row.cells for row in found.rows] == [[A, "x", "a", "b"], [B, "", "", ""]]


def test_a_plain_list_of_pages_is_numbered_without_its_repeats():
    """Stored runs are found by these values."""
    rows = read_list(saved(f"url\n\n{URL}\n{URL}\nb.test\n"), PAGE_KEYS).rows
    assert [(row.line, row.query) for row in rows] == [(1, URL), (2, "https://b.test/")]


def test_a_samples_key_is_repaired_as_a_lists_is():
    text = "ISBN,Colour\n520963539,red"
    assert keys(read_item_samples(saved(text), PRODUCT_KEYS)) == [B]
    page = Page.from_bytes(URL, f"<h1>Pen</h1><p>Price: £4.00</p><p>UPC: {UPC}</p>".encode())
    samples = ProductSamples([{"barcode": UPC[1:], "colour": "red"}])
    assert samples.facts_of(URL, page) == {"colour": "red"}


@pytest.mark.parametrize("header", ["", "isbn\n", "isbn,shelf\n"])
def test_a_list_past_the_limit_is_refused_before_its_keys_are_read(monkeypatch, header):
    monkeypatch.setattr("crawler.io.inputs.table.MAX_ROWS", 1000)
    line = f"{A},top\n" if "," in header else f"{A}\n"
    assert len(next(list_readings(saved(header + line * 1000))).rows) == 1000
    read = []
    monkeypatch.setattr(typed_keys, "to_isbn13", lambda text: read.append(text) or A)
    with pytest.raises(InputError, match="limit of 1,000 rows"):
        next(list_readings(saved(header + line * 1001)))
    assert len(read) < 100


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tern=a.test,Quill = b.test", [("Tern", "a.test/"), ("Quill", "b.test/")]),
        ("Tern=a.test,b.test", [("Tern", "a.test/"), ("", "b.test/")]),
        ("a.test; Tern & Sons https://b.test", [("", "a.test/"), ("Tern & Sons", "b.test/")]),
        ("a.test https://b.test\r\n", [("", "a.test/"), ("", "b.test/")]),
        ("https://a.test/?a=1,b=2", [("", "a.test/?a=1,b=2")]),
        ("a.test?lang=en", [("", "a.test/?lang=en")]),
        ("a.test=b.test", [("a.test", "b.test/")]),
    ],
)
def test_the_command_and_the_web_page_read_the_same_shops(text, expected):
    expected = [(name, f"https://{address}") for name, address in expected]
    assert split_shops(text) == expected
    named = [("" if shop.name == shop.site else shop.name, shop.url) for shop in read_shops([text])]
    assert named == expected


def test_a_feed_of_products_with_no_rows_has_a_products_header(wrapsmith, serve):
    call = wrapsmith.crawl_arguments("products", codes="--", site=serve(Shop(size=1)).url)
    wrapsmith(*call, "-O", "out.csv")
    assert (wrapsmith.folder / "out.csv").read_text("utf-8-sig").strip().split(",") == [
        *("query", "site", "url", "title", "brand", "sku", "gtin", "mpn", "price", "list_price"),
        *("currency", "availability", "image", "description", "category", "variant"),
        *("pack_size", "condition"),
        "fetched_at",
    ]
