import random
from decimal import Decimal

import pytest

from crawler.documents.page import Page
from crawler.products.quotes import offers_in
from crawler.products.read import read_record
from crawler.products.reader.books import BookReader, read_book
from crawler.products.reader.shipping import shipping_in
from crawler.products.record import as_new_and_copies, record_of
from crawler.products.subject import other_offers
from crawler.store.history import listing_changes
from tests.products.dealers import LAYOUTS, NEW_PRICE, options, table
from tests.products.pages import BUY, HARDBACK, PAPERBACK, offer, page, stated
from tests.products.test_teaching import PRODUCTS, learned

SHIPPING = {
    None: [
        *("Free delivery over £25", "Free delivery|on orders over £25", "Free delivery*"),
        *("Delivery from £2.50", "Members:|Free delivery", "Free delivery with Heron Club"),
        *("+ delivery|£3.00", "Shipping calculated at checkout", "Express delivery £6.00"),
        *("Delivery £2.50|Free delivery over £5", "Delivery|£9.00", "Free returns"),
        *("Versandkostenfrei ab 29 €", "Free delivery to store", "Spend £25, free delivery"),
        "About €12.00 (including postage)",
    ],
    0: [
        *("Free delivery", "FREE UK P&P", "£9.00 & free shipping", "Shipping:|Free"),
        *("Free delivery on all orders", "inkl. MwSt., versandkostenfrei", "Livraison gratuite"),
    ],
    2.5: [
        *("+ £2.50 delivery", "£9.00 + £2.50 p&p", "Postage: £2.50", "Shipping|£2.50"),
        *("zzgl. 2,50 € Versand", "Delivery £2.50|Free delivery over £25"),
        *("£2.50 shipping within United Kingdom", "Standard delivery £2.50|Next day delivery £6"),
    ],
}


@pytest.fixture(scope="module")
def wrapper():
    return learned()


def through_wrapper(wrapper, one):
    record = PRODUCTS.record(one, wrapper.read(one), None)[0]
    return record, other_offers(PRODUCTS, one, None, record["variant"], at_any_cost=False)


def summary(offers):
    return [
        (one["condition"], one["price"], one["shipping"], one["availability"]) for one in offers
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_copy_is_an_offer_and_none_is_the_new_price(wrapper, layout):
    body, expected = LAYOUTS[layout]
    record, offers = through_wrapper(wrapper, page(body))
    assert summary(offers_in(record, offers)) == expected
    assert {one["currency"] for one in offers_in(record, offers)} == {"GBP"}
    condition = min(one[0] for one in expected)
    for fields in (record, read_record(page(body))):
        assert (fields["price"], fields["condition"]) == (
            9 if condition == "new" else None,
            condition,
        )


def test_a_copy_has_its_seller_its_number_and_its_address():
    offers = read_book(page(LAYOUTS["a marketplace's tiles"][0])).offers
    assert [(one.seller, one.id, one.url) for one in offers] == [
        (f"Attic {number}", str(number), f"https://shop.example/copy/{number}")
        for number in (71, 72)
    ]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Heron Kettle, Box of 12", (9, 12, "new")),
        ("Heron Kettle (Used - Good)", (None, None, "used")),
        ("Refurbished Heron Kettle", (None, None, "refurbished")),
        ("Good Omens", (9, None, "new")),
    ],
)
def test_a_title_says_the_same_to_the_reader_a_wrapper_and_a_row(wrapper, title, expected):
    html = f"<main><h1>{title}</h1>{NEW_PRICE}</main>"
    row = record_of({"title": title, "price": "9", "currency": "GBP", "availability": "InStock"})
    pairs = through_wrapper(wrapper, Page("https://shop.example/p", html)), as_new_and_copies(row)
    for record, offers in pairs:
        assert summary(offers_in(record, offers)) == [(expected[2], 9, None, "InStock")]
    for record in (read_record(Page("https://shop.example/p", html)), pairs[0][0], pairs[1][0]):
        assert (record["price"], record["pack_size"], record["condition"]) == expected


def test_a_row_takes_its_pack_and_condition_from_its_variant_or_its_description():
    assert record_of({"title": "Pegs, 3-pack", "variant": "Box of 12"})["pack_size"] == 12
    assert record_of({"title": "Emma", "variant": "Used - Good"})["condition"] == "used"
    assert record_of({"title": "Soap", "variant": "Mint", "price": "2"})["condition"] == "new"
    assert (
        record_of({"title": "Emma", "description": "1970. Condition: Fair."})["condition"] == "used"
    )


def test_a_copy_of_another_edition_is_not_this_ones():
    rows = ((PAPERBACK, "Good", "£4.00"), (HARDBACK, "Fine", "£6.00"))
    one = page(table("ISBN,Condition,Price", *rows))
    assert read_book(one, HARDBACK).fields["price"] is None
    offers = other_offers(PRODUCTS, one, HARDBACK, None, at_any_cost=False)
    assert summary(offers) == [("used", 6, None, None)]


def test_a_used_variant_has_only_its_own_copy():
    one = page(options(("Small / Used", 4), ("Large / Used", 6), ("Large / New", 9)))
    assert read_record(one, code="HK-6")["price"] is None
    offers = other_offers(PRODUCTS, one, "HK6", None, at_any_cost=False)
    assert summary(offers) == [("used", 6, None, "InStock")]


@pytest.mark.parametrize(
    "more",
    [
        "<p>Free delivery over £25</p><p><a href='/terms'>Terms and conditions</a></p>",
        "<footer><p>Free delivery</p><p>Gifts from £3.00</p></footer>",
        "<p>Condition: New</p><p>Sold by Heron</p><ul><li>Mint<li>Fine</ul><p>Excellent</p>",
        "<p>Delivery</p><p>Shipping is calculated at checkout.</p>",
    ],
)
def test_an_ordinary_page_costs_only_the_wrapper(more):
    def body(number):
        return f'<p class="price">£{number + 10}.50</p><p class="stock">In stock</p>{BUY}'

    one = page(body(5) + more)
    record, offers = through_wrapper(learned(body), one)
    assert (record["price"], record["condition"], offers) == (15.5, "new", [])
    assert not BookReader.has_read(one)


@pytest.mark.parametrize(
    ("cost", "text"), [(cost, text) for cost in SHIPPING for text in SHIPPING[cost]]
)
def test_shipping_counts_only_if_it_holds_for_every_order(cost, text):
    assert shipping_in(text.split("|"), Decimal(9)) == cost


def rate(value, **more):
    return {"shippingRate": {"value": value, "currency": "GBP"}, **more}


@pytest.mark.parametrize(
    ("body", "cost"),
    [
        (NEW_PRICE + "<p>+ <span>£2.50</span> delivery</p>", 2.5),
        (NEW_PRICE + "<p>Free delivery</p>", 0),
        (stated(offer(9, shippingDetails=rate(0))) + NEW_PRICE, 0),
        (stated(offer(9, shippingDetails=[rate(6), rate("2.50")])) + NEW_PRICE, 2.5),
        (stated(offer(9, shippingDetails=rate("ask us"))) + NEW_PRICE, None),
        (stated(offer(9, shippingDetails=rate(0, freeShippingThreshold=25))) + NEW_PRICE, None),
        (options(("Small", 9), ("Large", 12)) + "<p>Postage: £2.50</p>", 2.5),
    ],
)
def test_a_wrappers_page_gives_its_shipping(wrapper, body, cost):
    assert summary(offers_in(*through_wrapper(wrapper, page(body)))) == [
        ("new", 9, cost, "InStock")
    ]


def test_any_mix_of_words_gives_a_cost_or_nothing():
    chance = random.Random(24)
    words = " ".join(text for texts in SHIPPING.values() for text in texts).split()
    for _ in range(300):
        cost = shipping_in(" ".join(chance.choices(words, k=4)).split("|"), Decimal(9))
        assert cost is None or cost >= 0


def test_a_record_of_an_earlier_release_has_not_changed_for_lack_of_the_two_fields():
    new = record_of({"title": "Pegs, 3-pack", "price": "9"})
    old = {name: value for name, value in new.items() if name not in ("pack_size", "condition")}
    states = ({"data": data, "source": "json", "gone": False} for data in (old, new))
    assert listing_changes(*states) == []


def test_a_new_confidence_of_a_match_is_no_change_of_the_product():
    old, new = (
        {"data": {"match": match, "price": price}, "source": "page", "gone": False}
        for match, price in ((0.99, 5), (0.97, 6))
    )
    assert [change.field for change in listing_changes(old, new)] == ["price"]
