"""Lines that are looked up by what they say of their items, at a shop that shows no barcodes."""

import pytest

from crawler.io.inputs.key_kinds import PRODUCT_KEYS
from crawler.io.inputs.lists import read_list
from crawler.products.subject import Products
from crawler.store.database import Store
from crawler.watches.queries.offers import all_offers
from tests.listings.rival import Good, Rival, used_copy
from tests.lookup.offline import HOME, look_up
from tests.shops import isbn

HEADER = "SKU,Barcode,Title,Size,Brand,MPN"
LINES = [
    "1002,5064123003701,MSR PocketRocket 2 Stove,,MSR,",
    "1001-0,,Osprey Talon 22 Backpack,S/M,Osprey,",
    "1001-1,,Osprey Talon 22 Backpack,L/XL,Osprey,",
    "1003,5064123007402,Petzl Actik Core Headlamp,,Petzl,E065AA0",
    "1008,,Garmin inReach Mini 2 Satellite Messenger,,Garmin,",
    "1009,,Nalgene Wide Mouth Bottle,1 L,Nalgene,",
]


def find(folder, shop, lines=LINES, header=HEADER, **options):
    (folder / "list.csv").write_text("\n".join([header, *lines]))
    seeds = read_list(str(folder / "list.csv"), PRODUCT_KEYS).rows
    return look_up(folder, shop, seeds, subject=Products(), **options)


def prices(result):
    return sorted((item["query"], str(item["price"])) for item in result.items)


def pages(result):
    return [one.path for one in result.asked if one.path.startswith("/p/")]


@pytest.mark.parametrize(
    "shop",
    [Rival(), Rival(search="forbidden"), Rival(search="none"), Rival(search="none", lists=False)],
    ids=["search", "forbidden", "lists", "sitemap"],
)
def test_each_line_gets_its_own_product_or_an_honest_answer(tmp_path, shop):
    result = find(tmp_path, shop)
    assert result.outcomes == ["found", "found", "found", "found", "mismatch", "review"]
    assert prices(result) == [
        *(("1001-0", "110.00"), ("1001-1", "115.00")),
        *(("5064123003701", "36.00"), ("5064123007402", "58.00")),
    ]
    assert all(item["match"] >= 0.8 for item in result.items)
    assert result.details["1008"].startswith("no match found")
    assert f"{HOME}/p/8" in result.details["1009"]


def test_cards_are_judged_before_pages_are_opened(tmp_path):
    lines = [f"{n},,Ferrin {name},,Ferrin," for n, name in enumerate(["Tent Peg", "Dry Bag"])]
    result = find(tmp_path, Rival(), [*lines, LINES[0]])
    assert sorted(pages(result)) == ["/p/1", "/p/20", "/p/22"]


def test_a_second_run_goes_straight_to_what_was_matched(tmp_path):
    first, second = (find(tmp_path, Rival(), LINES[:4]) for _ in range(2))
    assert prices(second) == prices(first)
    assert [one.path for one in second.asked] == pages(second)
    assert sorted(pages(second)) == ["/p/1", "/p/4", "/p/6"]
    matches = [{item["query"]: item["match"] for item in run.items} for run in (first, second)]
    assert matches[0] == matches[1]


def test_a_long_list_reads_the_lists_of_a_small_shop_and_opens_only_its_matches(tmp_path):
    shop = Rival()
    lines = [f"{n},,{good.title},,," for n, good in shop.goods.items() if n >= 20]
    result = find(tmp_path, shop, lines)
    assert set(result.outcomes) == {"found"}
    assert len(pages(result)) == len(lines)
    assert len(result.asked) < len(lines) + 12


@pytest.mark.parametrize("search", ["works", "none"])
def test_a_barcode_on_another_kind_of_thing_is_to_review(tmp_path, search):
    shop = Rival(search=search)
    shop.goods[9] = Good("Brass Table Lamp", "19.00", facts={"EAN": "5064123003701"})
    shop.goods[10] = Good("Oak Dining Table", "20.00", facts={"EAN": "2000000000015"})
    del shop.goods[1]
    result = find(tmp_path, shop, [LINES[0], "7,2000000000015,Wool Rug,,,"])
    assert result.outcomes == ["review", "mismatch"]
    assert not result.items


def test_a_barcode_that_the_shop_lacks_is_proven_only_where_it_shows_barcodes(tmp_path):
    shop = Rival()
    shop.goods[1].facts["EAN"] = "5064123003701"
    lines = [LINES[0], "9,5064123007402,Brass Compass,,,", "10,,Steel Whistle,,,"]
    assert find(tmp_path, shop, lines).outcomes == ["found", "not_found", "mismatch"]


def test_a_sheet_of_addresses_pins_each_variant_and_needs_no_search(tmp_path):
    lines = [f"Blue rucksack,L/XL,{HOME}/p/4", f"Cooker,,{HOME}/p/2", f"Gone,,{HOME}/p/99"]
    result = find(tmp_path, Rival(search="none"), lines, "Title,Size,Crag")
    assert result.outcomes == ["found", "found", "not_found"]
    assert sorted(str(item["price"]) for item in result.items) == ["115.00", "71.00"]
    assert len(result.asked) == 3


@pytest.mark.parametrize("search", ["works", "none"])
@pytest.mark.parametrize("code", [isbn(1), ""])
def test_every_copy_is_stored_and_the_cheapest_is_the_record(tmp_path, search, code):
    shop = Rival(search=search)
    for number in range(100, 115):
        shop.goods[number] = used_copy("Nine Tides", code, f"{abs(number - 113) + 3}.20")
    header = "ISBN,Title,Author,Condition"
    result = find(tmp_path, shop, [f"{code},Nine Tides,Selma Okoro,Good"], header)
    assert result.outcomes == ["found"]
    assert [item["url"] for item in result.items] == [f"{HOME}/p/113"]
    with Store(tmp_path / "state") as store:
        assert len(list(all_offers(store))) == 15


def test_a_list_of_isbns_is_sought_by_its_titles_where_the_shop_shows_none(tmp_path):
    shop = Rival()
    shop.goods[100] = Good("Nine Tides", "8.00", facts={"Author": "Selma Okoro"})
    shop.goods[101] = Good("Nine Tides", "9.00", facts={"Author": "Bo Lind"})
    lines = [f"{isbn(1)},Nine Tides,Selma Okoro", f"{isbn(2)},Salt Roads,Selma Okoro"]
    (tmp_path / "list.csv").write_text("\n".join(["ISBN,Title,Author", *lines]))
    for _ in range(2):
        result = look_up(tmp_path, shop, tmp_path / "list.csv")
        assert result.outcomes == ["review", "mismatch"]  # It may be another edition.
        assert f"it may be {HOME}/p/100" in result.details[isbn(1)]
        assert result.details[isbn(2)].startswith("no match found")


@pytest.mark.parametrize(
    ("options", "mine", "expected"),
    [
        (("Choose", "Medium - £9.00", "Large - £11.00"), 14, ["9.00", "11.00", None]),
        (("Choose", "Medium", "Large"), 12, ["9.00", "9.00", None]),
        (("Medium", "Large"), 14, [None] * 3),  # The price is likely to depend on the size.
        (("Medium", "Large (+£2.00)"), 12, [None] * 3),
        (("Medium - £2.00", "Large - £3.00"), 12, [None] * 3),  # They are not the product's.
    ],
)
def test_sizes_in_a_drop_down_list(tmp_path, options, mine, expected):
    shop = Rival()
    shop.goods[9] = Good("Exped Fold Drybag", "9.00", options=options)
    lines = [
        f"{size},Exped Fold Drybag,{size},{price}"
        for size, price in {"M": 12, "L": mine, "XL": 12}.items()
    ]
    result = find(tmp_path, shop, lines, "SKU,Title,Size,Price")
    assert [dict(prices(result)).get(size) for size in ("M", "L", "XL")] == expected


def test_two_sizes_in_one_may_be_written_out(tmp_path):
    shop = Rival()
    shop.goods[4].variants = {"Small/Medium": "110.00", "Large/X-Large": "115.00"}
    assert prices(find(tmp_path, shop, LINES[1:3])) == [("1001-0", "110.00"), ("1001-1", "115.00")]


def test_a_doubt_names_the_other_model_and_not_only_the_missing_size(tmp_path):
    result = find(tmp_path, Rival(), ["1,,Nalgene Wide Mouth Silo Bottle,1 L,Nalgene,"])
    assert result.outcomes == ["review"]
    assert "silo" in result.details["1"]


def test_each_edition_of_a_book_gets_its_own_cheapest_offer(tmp_path):
    shop = Rival()
    for number, (price, publisher) in enumerate(
        [("6.00", "Faber"), ("5.00", "Faber"), ("2.00", "Pan")], 90
    ):
        facts = {"Author": "Ivo Brandt", "Publisher": publisher}
        shop.goods[number] = Good("Salt Roads", price, facts=facts)
    lines = ["1,Salt Roads,Ivo Brandt,Faber", "2,Salt Roads,Ivo Brandt,Pan"]
    result = find(tmp_path, shop, lines, "SKU,Title,Author,Publisher")
    assert prices(result) == [("1", "5.00"), ("2", "2.00")]


def test_a_page_that_has_become_another_product_is_judged_again(tmp_path):
    shop, lines = Rival(), [LINES[0], "7,,Ferrin Dry Bag,,,"]
    find(tmp_path, shop, lines)
    shop.goods[22] = Good("Ferrin Dry Bag Strap", "2.00")
    assert prices(find(tmp_path, shop, lines)) == [("5064123003701", "36.00")]


def test_a_query_in_a_pinned_address_does_not_choose_a_size(tmp_path):
    lines = [f"Rucksack,XS,{HOME}/p/4?ref=mail", f"Gone,,{HOME}/p/99"]
    result = find(tmp_path, Rival(), lines, "Title,Size,Crag")
    assert result.outcomes == ["review", "not_found"]
    assert result.details["Gone"].startswith("no match found")


def test_barcodes_are_not_searched_for_where_the_matched_pages_show_none(tmp_path):
    shop = Rival()
    lines = [f"{n},,{good.title},,," for n, good in shop.goods.items() if n >= 20]
    result = find(tmp_path, shop, [*lines, "1,5064123007402,Nalgene Wide Mouth Bottle,1 L,,"])
    assert result.outcomes[-1] == "review"
    assert "5064123007402" not in [one.fields().get("q") for one in result.asked]


@pytest.mark.parametrize("search", ["works", "none"])
def test_a_short_upc_finds_the_page_that_shows_the_long_one(tmp_path, search):
    shop = Rival(search=search)
    shop.goods[9] = Good("Spearmint Gum", "1.00", facts={"UPC": "042100005264"})
    result = find(tmp_path, shop, ["04252614"], header="UPC")
    assert (result.outcomes, [item["price"] for item in result.items]) == (["found"], [1])
