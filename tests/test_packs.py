import random

import pytest

from crawler.text.packs import condition_in, pack_size_in

PACKS = {
    None: [
        *("", "Heron Kettle", "4 x 4", "Jeep 4x4 Oil 5L", "10x zoom", "6 x 4 photo paper"),
        *("Backpack 22", "Ridge 22 Pack", "Ridge 30 Pack, hiking backpack", "1000 piece puzzle"),
        *("Harbour Jigsaw, 1000 Pieces", "12-piece dinner set", "Socket Set 40 pcs", "Heron X2"),
        *("Tarp 3 x 4 m", "Tarp 3m x 4", "Binoculars 10 x 42", "Magnifier x10", "16GB (2x8GB)"),
        *("Bag of 500 g", "Box of 2.5 kg", "9ct gold ring", "0.5 ct stone", "Service Pack 2"),
        *("A Pack of Lies", "Wine Rack, 12 Bottles", "Crate for 12 bottles", "6 Pack Abs"),
        *("Heron AB12 Pack", "Frame 10 x 8", "2x Teleconverter", "Cheaper by the Dozen"),
    ],
    1: ["Pack of 1", "1er Pack"],
    2: ["twin pack", "x2", "Tent Pegs x2", "Pegs (x2)", "2 x Heron Filter", "Doppelpack"],
    3: ["3-pack", "Socks 3 Pack", "Socks 3pk", "Socks, 3 Pairs", "Lot de 3", "Pack of Three"],
    4: [
        "4er-Pack",
        "Mugs, Set of 4",
        "Tassen 4er Set",
        "Confezione da 4",
        "4 X Pint Glasses",
        "Ale (4 × cans)",
    ],
    6: ["6 x 330 ml", "Pack de 6", "Cola 6x330ml", "Cola 330ml x 6", "Wasser 6 × 1,5 l", "6本入"],
    12: ["Box of 12", "12 Stück", "2 packs of 6", "2 x 6 pack", "12 Count (Pack of 1)"],
    24: ["24 ct", "Cola 4 x 6 x 330ml", "Case of 24 x 330ml", "12 Count (Pack of 2)", "24/case"],
    100: ["Screws 4 x 40 mm, 100 pcs", "6 x 4 photo paper, pack of 100", "Box of 100pcs"],
    1000: ["Staples, box of 1,000"],
}
CONDITIONS = {
    None: [
        *("", "Good Omens", "Used Car Guide", "Used Car Guide 2020", "Very Good, Jeeves"),
        *("Brave New World", "New Balance 574", "A Fine Balance", "Fountain Pen - Fine"),
        *("Toothpaste (Mint)", "Secondhand Time", "How Words Are Used", "Hope Renewed"),
        *("The Good, the Bad and the Ugly", "Good: An Introduction", "Terms and conditions"),
        *("Hair Conditioner", "The Human Condition", "Robe pour une occasion", "Like New Again"),
    ],
    "new": ["New", "NEU", "Brand new", "New with tags", "New, never used", "Kettle (New)"],
    "used": [
        *("Used", "Very Good", "Like New", "Near Fine", "gebraucht", "d'occasion", "pre-owned"),
        *("open box", "Good", "Fine", "VG+", "As New", "Used - Like New", "USED_VERY_GOOD"),
        *("Good Omens (Used)", "Emma - Very Good", "Emma [Paperback, Good]", "Used: Emma"),
        *("Condition: Fair", "Emma, fine condition", "Very good. Slight foxing.", "Sehr gut"),
        *("Good with some shelf wear", "Used Heron D70 Body", "Heron Kettle Used", "Bon état"),
        *("Pre-Owned Heron Watch", "3 used from £3.20", "Vélo d’occasion", "Very Good/Good"),
    ],
    "refurbished": [
        *("Refurbished", "Refurbished Heron Phone", "Heron Phone (Renewed)"),
        *("Very Good - Refurbished", "Heron Phone reconditionné"),
    ],
}


def _cases(table):
    return [(text, value) for value, texts in table.items() for text in texts]


@pytest.mark.parametrize(("text", "size"), _cases(PACKS))
def test_pack_size(text, size):
    assert pack_size_in(text) == size


@pytest.mark.parametrize(("text", "condition"), _cases(CONDITIONS))
def test_condition(text, condition):
    assert condition_in(text) == condition


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("Fair, as the photos show", "used"),
        ("New: an unopened item in very good packaging", "new"),
        ("Good clean copy", "used"),
        ("See the photos", None),
    ],
)
def test_a_labelled_condition_may_stand_among_other_words(text, condition):
    assert condition_in(text, is_labelled=True) == condition


def test_any_mix_of_words_gives_a_size_and_a_condition_or_nothing():
    chance = random.Random(24)
    words = " ".join(text for text, _ in _cases(PACKS) + _cases(CONDITIONS)).split()
    for _ in range(500):
        text = chance.choice([" ", "", "-"]).join(chance.choices([*words, "0", "٣", "İ"], k=5))
        assert pack_size_in(text) is None or pack_size_in(text) >= 1
        assert condition_in(text) in (None, "new", "used", "refurbished")
