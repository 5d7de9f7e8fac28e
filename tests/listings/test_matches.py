"""A shopkeeper's watch at rivals that show no barcodes: doubts, decisions, and like with like."""

import pytest

from tests.listings.rival import Good, Rival, used_copy
from tests.shops import isbn

HEADER = "SKU,Barcode,Title,Size,Price"
STOVE = "1002,5064123003701,MSR PocketRocket 2 Stove,,39.95"
PACK = "1001-1,,Osprey Talon 22 Backpack,L/XL,100.00"
BOTTLE = "1009,,Nalgene Wide Mouth Bottle,1 L,14.00"
MESSENGER = "1008,,Garmin inReach Mini 2 Satellite Messenger,,350.00"


@pytest.fixture
def shop():
    return Rival()


@pytest.fixture
def site(shop, serve):
    return serve(shop)


def watch(user, site, lines, *options, header=HEADER):
    user.watch(lines, "--site", f"Crag={site.url}", "--mine", "Price", *options, header=header)


def decide(user, line, *decision, status=0):
    return user.run("match", "rivals", "--line", line, "--site", "crag", *decision, status=status)


def statuses(user):
    return [(row["line"], row["status"]) for row in user.rows("match", "rivals")]


def test_a_doubt_raises_no_alert_until_it_is_confirmed_and_that_lasts(user, shop, site):
    watch(user, site, [STOVE, PACK, BOTTLE, MESSENGER])
    assert user.check() == ["below-mine"]
    assert user.moves() == [("below-mine", None, 36)]
    rows = user.rows("compare", "rivals")
    assert [row["Crag"] for row in rows] == [36, 115, "to review", "no match found"]
    assert [row["cheapest_price"] for row in rows] == [36, 115, None, None]
    assert (rows[0]["title"], rows[0]["Crag title"]) == (STOVE.split(",")[2], shop.goods[1].title)
    assert statuses(user)[:2] == [(4, "review"), (5, "none")]

    shop.goods[8].price = "11.00"
    assert user.check() == []
    assert "is Nalgene Wide Mouth Bottle" in decide(user, 4, "--confirm").stderr
    assert user.cells("Crag")[2] == 11
    assert user.check() == ["below-mine"]

    # A new list moves and rewords the line, and the shop moves and rewords its page.
    watch(user, site, [BOTTLE.replace("Bottle", "Water Bottle"), STOVE])
    assert user.cells("Crag") == [11, 36]
    user.check()
    shop.folder, shop.goods[8].price = "item", "10.50"
    assert user.check() == ["drop"]
    assert statuses(user) == [(3, "matched"), (2, "confirmed")]

    decide(user, 2, "--undo")
    assert user.cells("Crag") == ["to review", 36]


def test_a_rejected_product_stays_out_and_a_pinned_one_takes_its_place(user, shop, site):
    watch(user, site, [STOVE, PACK])
    user.check()
    decide(user, 2, "--reject")
    assert user.cells("Crag") == ["no match found", 115]
    shop.goods[1].price = "30.00"
    assert user.check() == []
    assert user.cells("Crag")[0] in ("no match found", "to review")

    decide(user, 2, "--url", f"{site.url}/p/2")
    decide(user, 3, "--url", f"{site.url}/p/5")
    assert statuses(user) == [(2, "pinned"), (3, "pinned")]
    assert user.check() == []
    assert user.cells("Crag") == [71, 145]
    assert user.crawl("products", codes="list.csv", site=site.url).items
    assert sorted(item["price"] for item in user.result.items) == [71, 145]

    decide(user, 2, "--undo")
    assert user.check() == ["below-mine"]
    assert user.cells("Crag") == [30, 145]
    for line, decision, cause in (
        (2, ["--undo"], "no decision to undo"),
        (9, ["--confirm"], "9 is not a line"),
        (2, ["--url", "http://other.test/p/1"], "not a page of Crag"),
    ):
        assert cause in decide(user, line, *decision, status=2).stderr


def test_a_sheet_of_addresses_names_its_shops_and_follows_a_changed_one(user, shop, site):
    header = "Title,Size,Price,Crag"
    lines = [f"Rucksack,L/XL,100,{site.url}/p/4", "Cooker,,50,"]
    user.watch(lines, "--mine", "Price", header=header)
    assert user.check() == []
    assert user.cells("Crag") == [115, None]
    user.watch([lines[0].replace("/p/4", "/p/5"), f"Cooker,,50,{site.url}/p/1"], header=header)
    assert user.check() == ["below-mine"]
    assert user.cells("Crag") == [145, 36]
    assert "/search" not in site.paths


def test_a_multipack_and_shipping_are_compared_like_with_like(user, shop, site):
    code = {"EAN": "5064123000007"}
    shop.goods[9] = Good("Oat Energy Bar, Box of 12", "12.00", facts=code, shipping="2.40")
    watch(user, site, ["7,5064123000007,Oat Energy Bar,,1.10", STOVE])
    assert user.check() == ["below-mine", "below-mine"]
    assert (1, "price for one, from a pack of 12") in [
        (a["new"], a["variant"]) for a in user.alerts
    ]
    assert user.cells("Crag") == ["1.00 (price for one, from a pack of 12)", 36]

    user.run("watch", "rivals", "--with-shipping")
    assert user.check() == []
    rows = user.rows("compare", "rivals")
    assert [row["cheapest_price"] for row in rows] == [1.2, 36]
    assert rows[1]["Crag"] == "36.00 (no shipping was read)"


def test_a_used_line_follows_the_cheapest_of_a_dealers_copies(user, shop, site):
    for number, price in enumerate(("6.00", "4.00", "9.00"), 100):
        shop.goods[number] = used_copy("Nine Tides", isbn(1), price)
    shop.goods[99] = Good("Salt Roads", "7.00", facts={"ISBN": isbn(2)})
    watch(user, site, [f"{isbn(1)},Good,5.00", f"{isbn(2)},Good,9"], header="ISBN,Condition,Price")
    assert user.check() == ["below-mine"]
    assert user.cells("Crag") == ["4.00 (cheapest of 3 used copies)", "new only"]
    assert sorted(row["price"] for row in user.rows("export", "offers")) == [4, 6, 7, 9]

    del shop.goods[101]
    shop.goods[103] = used_copy("Nine Tides", isbn(1), "5.50")
    assert user.check() == ["rise"]
    assert user.moves() == [("rise", 4, 5.5)]
    assert user.check() == []
    assert user.history() == [[4, 5.5], [7]]
    assert user.rows("compare", "rivals", "--condition", "new")[0]["Crag"] == "used only"

    shop.goods = {number: good for number, good in shop.goods.items() if number < 100}
    assert user.check() == ["delisted"]


def test_a_matched_page_that_becomes_an_accessory_raises_no_drop(user, shop, site):
    watch(user, site, [STOVE, "7,,Ferrin Dry Bag,,7.00"])
    user.check()
    shop.goods[1] = Good("MSR PocketRocket 2 Stove, 2026 Model", "35.00")
    shop.goods[22] = Good("Ferrin Dry Bag Strap", "5.00")
    user.check()
    assert user.moves() == [("drop", 36, 35)]
    assert statuses(user) == [(3, "review"), (2, "matched")]


def test_a_renamed_page_that_is_matched_again_is_not_called_delisted(user, shop, site):
    watch(user, site, [STOVE])
    user.check()
    shop.goods[1] = Good("MSR PocketRocket 2 Stove", "35.00")
    assert user.check() == []
    assert user.cells("Crag") == [35]


def test_a_renamed_page_that_may_still_be_the_item_is_not_called_delisted(user, shop, site):
    shop.goods[9] = Good("Nikwax Tech Wash 1000 ml", "12.50")
    watch(user, site, ["7,,Nikwax Tech Wash,1 L,10.00", STOVE])
    user.check()
    shop.goods[9] = Good("Nikwax Tech Wash Cleaner 1 Litre", "12.50")
    shop.goods[1] = Good("PocketRocket 3 Stove by MSR", "36.00")
    assert user.check() == ["delisted"]
    assert user.moves() == [("delisted", 36, None)]
    assert user.cells("Crag")[0] == "to review"


def test_a_pinned_page_with_no_fitting_size_offers_the_one_nearest_in_price(user, shop, site):
    shop.goods[8].variants = {"16 oz": "10.00", "32 oz": "13.00"}
    watch(user, site, [BOTTLE])
    decide(user, 2, "--url", f"{site.url}/p/8")
    assert user.check() == []
    (row,) = user.rows("match", "rivals")
    assert (row["status"], row["match_variant"]) == ("review", "32 oz")
    assert "none is the same as yours" in row["reason"]
    decide(user, 2, "--confirm")
    assert user.check() == ["below-mine"]
    assert user.cells("Crag") == [13]


def test_a_rejected_address_of_the_list_is_no_failure_of_the_shop(user, shop, site):
    line = f"MSR PocketRocket 2 Stove,30,{site.url}/p/2"
    user.watch([line], "--mine", "Price", header="Title,Price,Crag")
    user.check()
    decide(user, 2, "--reject")
    assert user.check() == []
    assert user.cells("Crag") == [36]


def test_a_new_line_is_not_compared_with_the_copies_of_its_used_twin(user, shop, site):
    shop.goods[99] = Good("Nine Tides", "9.00", facts={"ISBN": isbn(1)})
    shop.goods[100] = used_copy("Nine Tides", isbn(1), "4.00")
    watch(user, site, [f"{isbn(1)},Good,3", f"{isbn(1)},New,8"], header="ISBN,Condition,Price")
    user.check()
    assert user.cells("Crag") == ["4.00 (1 used copy)", 9]
