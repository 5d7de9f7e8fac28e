"""Whether a reading is of a stored listing: any one sign may change, and a successor is another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.products.identity import Identity, Likeness, likeness

SAME, OTHER, UNSURE = Likeness
STAND = {"url": "http://a.test/item/stand-2", "title": "Oak Stand 2"}
CODED = STAND | {"sku": "ST-2", "gtin": "5012345678900"}
ELSEWHERE = {"url": "http://a.test/item/stand-3"}
CHANGES = [
    {"url": "http://a.test/goods/77"},
    {"title": "A Stand of Oak"},
    {"sku": "N-70001"},
    {"gtin": "4006381333931"},
    {"variant": "Large"},
]


def judged(old, change, source="page", **options):
    before = Identity.of("products", old, "page")
    return likeness(before, Identity.of("products", old | change, source), **options)


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: next(iter(change)))
def test_any_one_sign_may_change(change):
    assert judged(CODED, change) is SAME


@pytest.mark.parametrize(
    ("old", "change", "verdict"),
    [
        (STAND, ELSEWHERE | {"title": "Oak Stand 3"}, OTHER),
        (STAND, {"title": "Oak Stand 3"}, OTHER),
        (STAND, {"title": "Oak Stand 2, new finish"}, SAME),
        (STAND, {"title": "Oaken Stand 2"}, SAME),
        (STAND, {"title": "Oak Stand 2 - 20% off"}, SAME),
        (STAND | {"title": "Oak Stand"}, {"title": "Oak Table"}, UNSURE),
        (STAND | {"title": "Oak Stand"}, {"title": "Coat Hook"}, OTHER),
        (STAND, {"title": None}, UNSURE),
        (STAND, ELSEWHERE, SAME),
        (STAND | {"sku": "ST-2"}, ELSEWHERE | {"sku": "ST-3"}, OTHER),
        (STAND | {"sku": "ST-2"}, ELSEWHERE | {"title": "Pine Table"}, OTHER),
        (CODED | {"gtin": "9780306406157"}, {"gtin": "9781916993174"}, OTHER),
        (STAND | {"variant": "Large"}, {"variant": "Small"}, OTHER),
        (STAND | {"variant": "Large"}, {"variant": None}, UNSURE),
        (STAND | {"variant": "Large", "sku": "ST-L"}, {"variant": None, "sku": "ST-S"}, OTHER),
    ],
)
def test_what_the_listings_own_address_leads_to(old, change, verdict):
    assert judged(old, change, is_expected=True) is verdict


def test_a_namesake_elsewhere_is_another_unless_its_address_ends_alike():
    assert judged(STAND, ELSEWHERE) is OTHER
    assert judged(STAND, {"url": "http://a.test/goods/stand-2"}) is SAME


@pytest.mark.parametrize("old", [STAND, STAND | {"sku": "ST-2"}, CODED])
def test_two_pages_that_both_answer_are_one_listing_only_at_one_price(old):
    old, twin = old | {"price": 5}, {"url": "http://a.test/goods/stand-2"}
    assert judged(old, twin, both_answer=True) is SAME
    assert judged(old, twin | {"price": 6}, both_answer=True) is OTHER
    assert judged(old, twin | {"price": 6}) is SAME


def test_a_reused_code_at_an_unforeseen_address_needs_the_same_title():
    assert judged(STAND | {"sku": "ST-2"}, ELSEWHERE | {"title": "Oak Stand 2 Cover"}) is OTHER


def test_a_record_that_two_addresses_show_is_one_if_its_fields_agree():
    def found(query, judge):
        record = {"url": f"http://a.test/case/3?hl={query}", "title": "Elm Estate", "judge": judge}
        return Identity.of("by-title", record, "page")

    first, again, namesake = found("elm", "Ash"), found("estate", "Ash"), found("e", "Yew")
    assert set(first.index_keys) & set(again.index_keys)
    assert likeness(first, again, both_answer=True) is SAME
    assert likeness(first, namesake) is OTHER
    assert likeness(found("1", "Ash"), found("2", "Ash")) is OTHER


def test_a_page_that_names_a_variant_otherwise_than_the_json_proves_nothing():
    large = STAND | {"variant": "L", "sku": "ST-L"}
    assert judged(large, {"variant": "Large", "sku": "4471"}, source="json") is UNSURE


@given(
    st.fixed_dictionaries(
        {"url": st.sampled_from([STAND["url"], ELSEWHERE["url"]])},
        optional=dict.fromkeys(("title", "sku", "gtin", "mpn", "variant"), st.text(max_size=9)),
    )
)
def test_a_reading_that_has_not_changed_is_the_same_listing(record):
    assert judged(record, {}) is SAME
