"""Values and changes in words: on Changes, on Bookmarks and in search results."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extraction.changes import text_change
from crawler.refresh.queries.bookmarks import add_bookmark
from crawler.store.changes import ChangeSubject, save_changes
from crawler.store.database import Store
from crawler.store.listings import Listings
from crawler.web.display import changed_words
from tests.search.library import save_page, save_record, url_of
from tests.web.conftest import visiting
from tests.web.reading import page, rows, texts

KETTLE = {"title": "Kettle", "sku": "K1", "currency": "GBP", "availability": "InStock"}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / ".wrapsmith") as store:
        yield store


def visit(store, path):
    store.flush()
    with visiting(store.folder.parent) as client:
        return page(client, path)


def test_changes_and_bookmarks_are_in_words_and_an_old_price_keeps_its_currency(store):
    save_record(store, "a.test", "k1", **KETTLE, price=12.5)
    later = {"currency": "EUR", "availability": "OutOfStock"}
    save_record(store, "a.test", "k1", **KETTLE | later, price=14.0)
    records = Listings(store, "a.test", "products")
    records.mark_gone(records.newest(1)[0].id, 1.79e9)
    add_bookmark(store, "http://a.test/item/k1")
    assert sorted(row[1:2] + row[3:] for row in rows(visit(store, "/changes"))) == [
        ["Kettle", "Availability", "In stock", "Out of stock"],
        ["Kettle", "Currency", "GBP", "EUR"],
        ["Kettle", "No longer listed"],
        ["Kettle", "Price", "12.50 GBP", "14.00 EUR"],
    ]
    bookmarks = visit(store, "/bookmarks")
    assert texts(bookmarks, "td .strong") == ["Kettle"]
    assert {"No longer listed", "Price 12.50 GBP → 14.00 EUR"} < set(texts(bookmarks, ".change"))


def test_a_record_with_no_title_field_is_named_by_its_name(store):
    for place in ("Leeds", "Bath"):
        fields = {"role": "Night nurse", "place": place, "availability": "From May"}
        save_record(store, "a.test", "", "listed-jobs-1", **fields)
    assert [row[1] for row in rows(visit(store, "/changes"))] == ["Night nurse"]
    found = visit(store, "/search?q=nurse")
    assert (texts(found, ".results h2 a"), texts(found, ".results p")) == (
        ["Night nurse"],
        ["Bath · From May"],
    )


def test_a_snippet_has_prices_and_stock_in_words(store):
    save_record(store, "a.test", "k1", **KETTLE, price=Decimal("12.5"), list_price=Decimal(15))
    save_page(store, "Kettles", "They boil.", record={"price": 9.5, "currency": "GBP"})
    assert sorted(texts(visit(store, "/search?q=kettle"), ".results p")) == [
        "12.50 GBP · list price 15.00 GBP · K1 · In stock",
        "They boil. · 9.50 GBP · GBP",
    ]


@pytest.mark.parametrize("path", ["/bookmarks", "/changes"])
def test_a_new_paragraph_can_be_read_whole_and_is_marked(store, path):
    paragraph = " ".join(f"<word{number}>" for number in range(80))
    change = text_change(
        "The hall opens. Tickets here.", f"The hall opens. {paragraph} Tickets here."
    )
    url = url_of("Hall")
    save_changes(store, 1, [change], ChangeSubject(url, "pages.test", url, {}), 0, 1.7e9)
    save_page(store, "Hall", "Anything")
    add_bookmark(store, url)
    found = visit(store, path)
    assert (texts(found, "td.strong, td .strong"), texts(found, "mark")) == (["Hall"], [paragraph])


@given(st.text("ab 月\n"), st.text("ab 月\n"))
def test_marking_loses_no_word(text, other):
    assert "".join(part for part, _ in changed_words(text, other)) == text.lstrip()
    assert not any(is_marked for _, is_marked in changed_words(text, text))
