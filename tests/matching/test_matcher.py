"""Codes, rivals, books, searches and differences."""

import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.matching.description import Description
from crawler.matching.differences import differences
from crawler.matching.matcher import Matcher

EAN, OTHER_EAN, IN_STORE = "4006381333931", "5901234123457", "2000000000015"
ISBN, OTHER_ISBN = "9780306406157", "9781861972712"
KETTLE = "Heron Quill Kettle"


def of(values):
    return Description.of({"title": values} if isinstance(values, str) else values)


def judged(item, *products, other_lines=()):
    matcher = Matcher(map(of, (item, *other_lines)))
    matcher.add(map(of, products))
    return matcher.judge(of(item))


def test_a_record_and_a_line_are_described_alike():
    record = {"title": KETTLE, "isbn13": ISBN, "price": Decimal("9.50"), "pack_size": 6}
    line = {"title": f" {KETTLE}\n", "gtin": "0-306-40615-2", "price": "9,50", "pack_size": "6"}
    assert {of(record | {"authors": ["Bo Li"], "sku": None})} == {of(line | {"author": "Bo Li"})}
    assert of({"title": "2026 Model", "variant": "L"}).name == "2026 Model - L"
    assert of({"price": "ask us", "gtin": "123", "pack_size": "many"}) == Description()


@pytest.mark.parametrize(
    ("item", "product", "status"),
    [
        ({"title": KETTLE, "gtin": EAN}, {"title": "Wasserkocher 1,7 l", "gtin": EAN}, "matched"),
        ({"title": KETTLE, "gtin": EAN}, {"title": "Чайник", "gtin": EAN}, "matched"),
        ({"title": KETTLE, "gtin": EAN}, {"gtin": EAN}, "matched"),
        ({"title": KETTLE, "gtin": EAN}, {"title": "Garden Chair", "gtin": EAN}, "review"),
        ({"title": "Oil 1 L", "gtin": EAN}, {"title": "Oil 250 ml", "gtin": EAN}, "review"),
        ({"title": KETTLE, "gtin": EAN}, {"title": KETTLE, "gtin": OTHER_EAN}, "none"),
        ({"title": KETTLE, "gtin": EAN}, {"title": KETTLE, "gtin": IN_STORE}, "matched"),
        ({"title": KETTLE, "gtin": EAN}, {"title": KETTLE}, "matched"),
        ({"title": KETTLE, "gtin": EAN}, {"title": "Rapid Boil by Heron", "sku": EAN}, "matched"),
        ({"gtin": "04252614"}, {"title": KETTLE, "gtin": "042100005264"}, "matched"),
        ({"title": "Table", "gtin": IN_STORE}, {"title": "Lamp", "gtin": IN_STORE}, "none"),
        ({"title": "Satellite Messenger", "sku": "1008"}, {"title": "Clip", "sku": "1008"}, "none"),
        ({"title": "Tee S", "sku": "1008"}, {"title": "Tee L", "sku": "1008"}, "none"),
        ({"title": KETTLE, "sku": "HK-8"}, {"title": f"{KETTLE} Matt", "sku": "HK-8"}, "matched"),
        ({"sku": "hk 1008"}, {"title": KETTLE, "sku": "HK-1008"}, "matched"),
        ({"sku": "HK-1008"}, {"title": KETTLE, "sku": "HK-1009"}, "none"),
        ({"title": KETTLE, "sku": "1008"}, {"sku": "1008"}, "review"),
    ],
)
def test_a_code_counts_within_its_scope(item, product, status):
    verdict = judged(item, product)
    assert verdict.status == status, (product, *verdict[1:3])


@pytest.mark.parametrize(
    ("product", "is_matched"),
    [
        ({"title": "Bouilloire Heron", "mpn": "QK 170/B"}, True),
        ({"title": "Bouilloire", "brand": "Heron Ltd", "sku": "qk170b"}, True),
        ({"title": "Heron QK170B Rapid Boil"}, True),
        ({"title": "Heron Kettle", "description": "Boils fast. Part number QK-170B."}, True),
        ({"title": "Plover Doormat", "brand": "Plover", "mpn": "QK-170B"}, False),
        ({"title": "Limescale Filter for Heron QK-170B"}, False),
        ({"title": "Heron Filter", "description": "Fits the kettle QK-170B."}, False),
        ({"title": KETTLE, "mpn": "QK-180B"}, False),
    ],
)
def test_a_part_number_counts_with_its_maker(product, is_matched):
    verdict = judged({"title": KETTLE, "brand": "Heron", "mpn": "QK-170B", "gtin": EAN}, product)
    assert (verdict.status == "matched") is is_matched, (product, *verdict[1:3])


def test_a_brand_in_its_own_column_counts_unless_it_is_the_users_own_shop():
    item = {"title": "Quill Kettle", "brand": "Heron"}
    assert judged(item, KETTLE).status == "matched"
    assert judged(item, "Plover Quill Kettle").status == "review"
    assert judged(item, {"title": "Quill Kettle", "brand": "Plover"}).status == "review"
    own = {"title": KETTLE, "brand": "My Shop"}
    assert judged(own, {"title": "Quill Kettle", "brand": "Heron"}).status == "matched"


def test_a_multipack_with_the_singles_barcode_says_so_and_gives_way_to_the_single():
    item, box = {"title": "Oat Bar", "gtin": EAN}, {"title": "Oat Bar, Box of 12", "gtin": EAN}
    assert judged(item, box)[::2] == (
        "matched",
        "the same barcode, but the pack size differs (yours: 1, theirs: 12)",
    )
    verdict = judged(item, box, item)
    assert (verdict.status, verdict.candidates[0].position) == ("matched", 1)


def test_the_cards_of_one_search_say_which_pages_are_worth_opening():
    item = of("MSR PocketRocket 2 Stove")
    others = [of(f"Heron Tent {number}") for number in range(29)]
    cards = [
        of("Case for MSR PocketRocket 2 Stove"),
        of("PocketRocket Deluxe Stove by MSR - 2026 Model"),
        of("PocketRocket 2 Stove by MSR - 2026 Model"),
    ]
    verdict = Matcher([item, *others]).judge(item, cards)
    assert verdict.status == "matched"
    assert verdict.candidates[0][:2] == (2, cards[2])
    assert [one.position for one in verdict.candidates if one.is_ruled_out] == [0]


def test_each_variant_finds_its_own_among_many():
    sizes, colours = ("36", "37", "37.5", "38", "39", "40", "41"), ("Red", "Blue", "Moss", "Black")
    options = [(size, colour) for size in sizes for colour in colours]
    lines = [of({"title": "Heron Trail 2", "variant": " / ".join(one)}) for one in options]
    products = [of(f"Heron Trail 2 Shoes, {colour}, EU {size}") for size, colour in options]
    matcher = Matcher(lines)
    for product in products:
        matcher.add([product])
    verdicts = [matcher.judge(line) for line in lines]
    assert [(one.status, one.candidates[0].position) for one in verdicts] == [
        ("matched", position) for position in range(len(options))
    ]


def test_a_lines_variant_must_be_named_whatever_its_word():
    item = {"title": "Heron Quill Belt", "variant": "Leather"}
    assert judged(item, "Heron Quill Belt").status == "review"
    assert judged(item, "Heron Quill Leather Belt").status == "matched"


def test_a_line_that_fits_two_products_is_reviewed_unless_they_are_one():
    verdict = judged(KETTLE, f"{KETTLE} Red", f"{KETTLE} Blue")
    assert verdict.status == "review"
    assert "Red" in verdict.reason
    assert "Blue" in verdict.reason
    verdict = judged(KETTLE, f"{KETTLE} (Used)", KETTLE.upper(), KETTLE)
    assert (verdict.status, verdict.candidates[0].position) == ("matched", 1)


def test_a_product_that_fits_another_line_better_is_not_taken():
    product = "Heron Quill Rapide Kettle"
    assert judged(KETTLE, product, other_lines=[product]).status != "matched"
    assert judged(product, product, other_lines=[KETTLE, product.lower()]).status == "matched"


BOOK = {"title": "The Cold Larder", "author": "Selma Okoro"}
FIRST = BOOK | {"publisher": "Heinemann", "year": "1938"}


@pytest.mark.parametrize(
    ("item", "products", "status", "position"),
    [
        (BOOK, [{"title": "Cold Larder (Varde, #2)", "authors": ["Okoro, Selma"]}], "matched", 0),
        (BOOK, [BOOK | {"author": "Ines Calloway"}], "none", 0),
        (BOOK, [BOOK | {"title": "The Cold Larder: A Study Guide"}], "none", 0),
        (BOOK, [{"title": "The Cold Larder by Selma Okoro"}], "matched", 0),
        (BOOK, [{"title": "The Cold Larder", "description": "By Selma Okoro."}], "matched", 0),
        (BOOK, [{"title": "The Cold Larder", "description": "By Bo Lind."}], "none", 0),
        (BOOK, [{"title": "The Cold Larder"}], "review", 0),
        (BOOK, [BOOK | {"isbn13": ISBN}, BOOK | {"isbn13": OTHER_ISBN}], "review", 0),
        (BOOK, [BOOK | {"isbn13": ISBN}] * 2, "matched", 0),
        (FIRST, [BOOK | {"publisher": "Penguin", "year": 1970}], "review", 0),
        (FIRST, [BOOK, FIRST | {"publisher": "William Heinemann Ltd"}], "matched", 1),
        (FIRST, [FIRST | {"price": 9}, FIRST | {"price": 30, "condition": "used"}], "matched", 0),
        (BOOK | {"format": "Hardback"}, [BOOK | {"format": "Paperback"}], "review", 0),
        (BOOK | {"format": "Hardback"}, [BOOK | {"format": "Hardcover"}], "matched", 0),
        (BOOK | {"isbn13": ISBN}, [BOOK], "review", 0),
    ],
)
def test_books(item, products, status, position):
    verdict = judged(item, *products)
    assert (verdict.status, verdict.candidates[0].position) == (status, position), verdict.reason


@pytest.mark.parametrize(
    ("item", "shown"),
    [
        ("MSR PocketRocket 2 Stove", "PocketRocket 2 Stove by MSR - 2026 Model"),
        ("MSR PocketRocket 2 Stove", "PocketRocket II"),
        ("Pioneer KURO 50' Black Plasma HDTV - PDP5020FD", "Pioneer PDP-5020FD TV"),
        ("Makita Drill DHP-482", "DHP482"),
        ({"title": "Nalgene Wide Mouth 1 L", "variant": "Blue"}, "Nalgene Wide Mouth 1000ml"),
        ("Fjällräven Kånken Backpack", "Fjällräven Kånken"),
        ({"title": "Kettle", "brand": "Heron", "mpn": "QK170"}, "Bouilloire QK170"),
        (BOOK | {"title": "The Cold Larder: A Novel"}, "The Cold Larder"),
    ],
)
def test_one_of_a_few_searches_finds_the_product(item, shown):
    def words(text):
        return set(re.findall(r"\w+", text.casefold()))

    searches = Matcher([of(item)]).queries(of(item))
    assert len(searches) <= 4
    assert any(words(search) <= words(shown) for search in searches), searches


def test_differences_mark_what_the_other_side_lacks():
    found = differences(
        of("MSR PocketRocket 2 Stove, 1 L, Red, S"), of("Pocket Rocket Deluxe Stove 1000ml blue XL")
    )
    assert [part.text for part in found.mine if part.differs] == ["MSR", "2", "Red", "S"]
    assert [part.text for part in found.theirs if part.differs] == ["Deluxe", "blue", "XL"]
    assert {("colour", "red", "blue"), ("size", "S", "XL")} <= set(found.facts)


PIECES = st.sampled_from([*"012.,-/x(+|l'S½²中 ", "1/2", "ml", "for ", "uk", "XL", "a1b2", "red"])
TEXTS = st.text(max_size=20) | st.lists(PIECES, max_size=12).map("".join)
FIELDS = st.sampled_from(["title", "variant", "brand", "mpn", "sku", "price", "author"])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.dictionaries(FIELDS, TEXTS), st.dictionaries(FIELDS, TEXTS))
def test_any_texts_get_a_verdict(item, product):
    assert 0 <= judged(item, product, item).confidence <= 1
    assert all(Matcher([]).queries(of(item)))
    marked = differences(of(item), of(product))
    assert "".join(part.text for part in marked.mine) == of(item).name
