"""`scrapy match LIST CATALOGUE` and `wrapsmith.match`."""

import json

import pytest

import wrapsmith as api

LIST = """Title,SKU,Price
MSR PocketRocket 2 Stove,1001,55.00
Osprey Talon 22 S/M,1002,130.00
Satellite Messenger,1008,300.00
"""
CATALOGUE = """name,sku,url
PocketRocket Deluxe Stove by MSR,1001,https://shop.example/1
PocketRocket 2 Stove by MSR - 2026 Model,1004,https://shop.example/2
Osprey Talon 22,1005,https://shop.example/3
Clip,1008,https://shop.example/4
"""


def test_the_command_and_the_function_give_a_row_for_each_line(wrapsmith, tmp_path):
    (tmp_path / "mine.csv").write_text(LIST)
    (tmp_path / "shop.csv").write_text(CATALOGUE)
    result = wrapsmith("match", "mine.csv", "shop.csv", "-O", "out.json")
    assert "3 lines against 4 products: 1 matched, 1 to review, 1 with no match." in result.stderr
    rows = json.loads((tmp_path / "out.json").read_text())
    assert rows == api.match(tmp_path / "mine.csv", tmp_path / "shop.csv")
    assert [(row["input_sku"], row["status"], row["match_url"]) for row in rows] == [
        ("1001", "matched", "https://shop.example/2"),
        ("1002", "review", "https://shop.example/3"),
        ("1008", "none", None),
    ]
    assert rows[0]["alternatives"][0]["name"] == "PocketRocket Deluxe Stove by MSR"
    assert "only yours names a size" in wrapsmith("match", "mine.csv", "shop.csv").stdout


def test_a_bare_list_of_codes_is_matched_by_them():
    catalogue = [{"title": "Clip", "sku": "AB-1008"}, {"title": "Pen", "ean": "4006381333931"}]
    rows = api.match(["ab1008", "4006381333931", "AB-1009"], catalogue)
    assert [row["match_title"] for row in rows] == ["Clip", "Pen", None]


@pytest.mark.parametrize("catalogue", [[], None, [{"colour": "red", "weight": "2"}], "missing.csv"])
def test_a_catalogue_that_is_none_is_refused(catalogue):
    with pytest.raises(api.InputError, match=r"catalogue|missing\.csv"):
        api.match([{"title": "Clip"}], catalogue)
