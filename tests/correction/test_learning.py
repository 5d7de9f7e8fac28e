"""What one value teaches about a site's other pages."""

import json

import pytest
from sqlalchemy import create_engine

from crawler.engine.corrections import Corrector
from crawler.errors import InputError
from crawler.extraction.correction.learning import Pointer
from crawler.refresh.queries.bookmarks import add_bookmark
from crawler.store.database import Store
from crawler.store.listing_pages import ListingPages, trim_pages
from crawler.store.listings import FetchInfo, Listings, all_records
from crawler.store.migrations import migrate
from crawler.text.money import with_json_numbers
from tests.cluster.conftest import postgresql, store_flags  # noqa: F401
from tests.correction.trade_shop import SITE, WRAPPER, stock, trade_design, trade_price
from tests.shops import book, isbn, table_design

BOOKS = [book(number) for number in range(8)]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def correct(store, name, number, text, clicked=None):
    corrector = Corrector(store, SITE, "products")
    listing, item = corrector.item(isbn(number))
    pointer = Pointer(item, text, clicked and item.page.root.xpath(clicked)[0])
    corrector.apply(revision := corrector.correction(name, listing, pointer), None)
    return revision


def undo(store, name):
    corrector = Corrector(store, SITE, "products")
    corrector.apply(corrector.undoing(name), None)


def column(store, name):
    return [with_json_numbers(record.get(name)) for record in all_records(store)]


def adding(markup):
    return lambda one: table_design(one).replace("<table>", f"{markup(one)}<table>")


@pytest.mark.parametrize("typed", ["6.49", "£6.49", "6,49", " 6.49 GBP"])
def test_one_price_corrects_all_and_no_other_field(store, typed):
    stock(store)
    before = list(all_records(store))
    correct(store, "Price", 1, typed)
    assert list(all_records(store)) == [one | {"price": trade_price(one)} for one in before]
    fields = Corrector(store, SITE, "products").wrapper.fields
    assert [name for name in fields if fields[name].pinned] == ["price"]
    undo(store, "price")
    assert list(all_records(store)) == before


@pytest.mark.parametrize("on_sale", [{1}, {0, 1, 2, 3, 4, 6}], ids=["few", "most"])
def test_pages_without_a_sale_keep_their_price(store, on_sale):
    reduced = {isbn(number): trade_price(book(number)) for number in on_sale}
    sale = '<p class="now">£{:.2f}</p>'.format
    stock(
        store, adding(lambda one: sale(reduced[one["isbn13"]]) if one["isbn13"] in reduced else "")
    )
    revision = correct(store, "price", 1, "6.49")
    assert column(store, "price") == [reduced.get(one["isbn13"], one["price"]) for one in BOOKS]
    assert len(revision.changed) == len(on_sale)


def test_a_rule_that_read_another_field_does_not_fill_the_gaps(store):
    wrong = {"fields": WRAPPER["fields"] | {"publisher": "//tr[th='Author']/td"}}
    names = [one["publisher"] if one["pages"] < 200 else None for one in BOOKS]
    shown = dict(zip(map(isbn, range(8)), names, strict=True))
    stock(store, lambda one: table_design(one | {"publisher": shown[one["isbn13"]]}), wrapper=wrong)
    revision = correct(store, "publisher", 1, names[1].lower())
    assert column(store, "publisher") == names
    assert list(revision.cautions()) == [
        "On 5 pages the rule finds nothing, so publisher is blank."
    ]


def test_the_clicked_place_decides_between_two_with_the_value(store):
    def other_price(one):
        return one["price"] if one["isbn13"] == isbn(1) else trade_price(one)

    stock(store, adding(lambda one: f"<div><i>£{other_price(one):.2f}</i></div>"))
    correct(store, "price", 1, "8.49", clicked="//i")
    assert column(store, "price") == list(map(other_price, BOOKS))


def test_a_second_layout_joins_the_first_and_is_undone_alone(store):
    def markup(one):
        name = "dealer" if one["pages"] % 2 else "trade"
        return f'<div id="{name}">{"<i>Hi</i>" * (name == "dealer")}£{trade_price(one):.2f}</div>'

    stock(
        store,
        lambda one: markup(one) + table_design(one) if one["pages"] % 2 else adding(markup)(one),
    )
    correct(store, "price", 0, "3.49")
    first = column(store, "price")
    correct(store, "price", 1, "6.49")
    assert column(store, "price") == list(map(trade_price, BOOKS)) != first
    undo(store, "price")
    assert column(store, "price") == first


def test_a_field_that_had_no_rule_is_learned_from_the_pages_own_word(store):
    stock(store, adding(lambda one: f"<i>{'Sold out' if one['pages'] % 2 else 'In stock'}</i>"))
    correct(store, "availability", 1, "OutOfStock")
    assert column(store, "availability") == ["InStock", "OutOfStock"] * 4


def test_a_pin_wins_over_the_reader_on_a_page_with_variants(store):
    def variants(one):
        offer = {"@type": "Offer", "priceCurrency": "GBP"}
        editions = [
            {"@type": "Product", "gtin13": code, "offers": offer | {"price": price}}
            for code, price in ((one["isbn13"], one["price"]), (isbn(99), trade_price(one)))
        ]
        group = {"@type": "ProductGroup", "name": one["title"], "hasVariant": editions}
        return f'<script type="application/ld+json">{json.dumps(group)}</script>{trade_design(one)}'

    stock(store, variants)
    correct(store, "price", 1, "6.49")
    assert column(store, "price") == list(map(trade_price, BOOKS))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("price", "6.94", "not on the stored page .* nearest values are '£6.49', '£8.49'"),
        ("title", "The Salt Orchid", "nearest values are 'The Salt Orchard'"),
        ("price", "1.23", "nearest values are '£6.49', '£8.49'.$"),
        ("price", "cheap", "'cheap' cannot be the price"),
        ("list_price", "6.49", "a list price must be above the price"),
        ("title", "", "cannot be the title"),
        ("title", "x" * 30_000, "at most 20,000"),
        ("prise", "6.49", "did you mean price"),
        ("isbn13", isbn(2), "no field that can be corrected"),
    ],
    ids=lambda text: text[:12],
)
def test_a_refusal_says_why_and_changes_nothing(store, name, text, message):
    stock(store)
    with pytest.raises(InputError, match=message):
        correct(store, name, 1, text)
    assert Corrector(store, SITE, "products").log == []


def test_an_edit_of_the_users_stays_theirs(store):
    stock(store)
    path = store.folder / "sites" / SITE / "books-wrapper.json"
    path.write_text(json.dumps({"fields": WRAPPER["fields"] | {"title": "//article/h1"}}))
    correct(store, "price", 1, "6.49")
    saved = json.loads(path.read_text())
    assert (saved["format"], saved["fields"]["title"]["rules"]) == (2, [{"xpath": "//article/h1"}])
    assert Corrector(store, SITE, "products").version.edited


def test_records_past_the_room_are_marked_until_the_correction_is_undone(store):
    stock(store, room=1200)
    kept = ListingPages(store, SITE, "products").ids()
    assert 1 < len(kept) < 8
    assert correct(store, "price", 1, "6.49").uncorrected == 8 - len(kept)
    assert column(store, "uncorrected") == [None] * len(kept) + [["price"]] * (8 - len(kept))
    undo(store, "price")
    assert column(store, "uncorrected") == [None] * 8


def test_a_page_does_not_outlive_its_reading_and_can_be_trimmed(store):
    stock(store)
    records = Listings(store, SITE, "products", room=10**6)
    records.save(records.with_keys([isbn(0)])[isbn(0)].data, FetchInfo(2e9, 0))
    kept = records.pages.read(records.pages.ids())
    assert [listing.key for listing, _ in kept] == list(map(isbn, range(1, 8)))
    assert (trim_pages(store, 10**6), trim_pages(store, 1), trim_pages(store, 0)) == (0, 6, 1)


def test_an_upgraded_store_on_postgresql_is_corrected_and_trimmed(tmp_path, store_flags):  # noqa: F811
    url = store_flags[1].removeprefix("STORE_URL=")
    with (engine := create_engine(url)).begin() as connection:
        migrate(connection, "0001")
        connection.exec_driver_sql(
            "INSERT INTO bookmarks VALUES (%s, %s, 1)", ("http://a/%28",) * 2
        )
    engine.dispose()
    with Store(tmp_path, url) as store:
        assert not add_bookmark(store, "http://a/(")
        stock(store)
        assert trim_pages(store, 1) == 7
        assert correct(store, "price", 0, "3.49").uncorrected == 7
        assert column(store, "price")[:2] == [3.49, 8.49]
