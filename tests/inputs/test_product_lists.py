import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.errors import InputError
from crawler.io.inputs.key_kinds import PRODUCT_KEYS
from crawler.io.inputs.lists import read_list
from crawler.text.codes import check_digit
from tests.inputs.readers import read_codes, read_product_addresses, read_product_samples

EAN, OTHER_EAN, UPC = "4006381333931", "4006381333948", "036000291452"


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (path := tmp_path / "list.csv").write_text(text, encoding="utf-8")
        return str(path)

    return saved


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        (EAN, EAN),
        (f"0{EAN}", EAN),
        (f"{EAN}.0", EAN),
        ("4 006381 333931", EAN),
        (UPC, f"0{UPC}"),
        (UPC[1:], f"0{UPC}"),
        ("96385074", "96385074"),
        ("080442957X", "9780804429573"),
        ("KT-200/b", "kt200b"),
        ("12E3", "12e3"),
        ("123456784", "123456784"),  # It would pass for a UPC, but nothing says that it is one.
    ],
)
def test_codes_as_typed(typed, key):
    assert [seed.key for seed in read_codes(typed)] == [key]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("5.01235E+12", "spreadsheet rounded"),
        ("5,01235E+12", "spreadsheet rounded"),
        ("5012351000000", "spreadsheet rounded"),
        (EAN[:-1] + "0", "check digit"),
        ("", "empty"),
        ("--", "no letter or digit"),
        ("Total:", "row of totals"),
    ],
)
def test_a_bad_barcode_is_invalid_and_says_why(saved, cell, cause):
    _, seed = read_codes(saved(f"EAN;shelf\n{EAN};a\n{cell};b\n"))
    assert (seed.key, seed.line, cause in seed.note) == (None, 3, True)


@given(st.integers(10**8, 10**11 - 1))
def test_a_barcodes_dropped_zeros_are_restored(tmp_path_factory, number):
    upc = f"{number:011d}" + check_digit(f"{number:011d}")
    path = tmp_path_factory.mktemp("list") / "list.csv"
    path.write_text(f"Barcode\n{int(upc)}\n")
    (seed,) = read_codes(str(path))
    assert seed.key == f"0{upc}" or (seed.key is None and "ISBN-10 or a UPC" in seed.note)


@pytest.mark.parametrize(
    "text",
    [
        f"{EAN}\n{OTHER_EAN}\nKT-200\n",
        f"{EAN},{OTHER_EAN},KT-200",
        f"Code\n{EAN}\n\n{OTHER_EAN}\nKT-200  # a kettle\n",
        f"Autumn order\n{EAN}\n{OTHER_EAN}\nKT-200\n",
        f"Order of 3 May\n\nSKU;EAN Code;Shelf\nA1;{EAN};x\nA2;{OTHER_EAN};y\nKT-200;;z\n",
        f"Ware\tStrichcode\nPen\t{EAN}\nInk\t{OTHER_EAN}\nKettle\tKT-200\n",
        f"Pen,{EAN}\nInk,{OTHER_EAN}\nKettle,KT-200\n",
    ],
)
def test_files_of_codes(saved, text):
    assert [seed.key for seed in read_codes(saved(text))] == [EAN, OTHER_EAN, "kt200"]


def test_a_table_keeps_the_users_own_columns(saved):
    (seed,) = read_codes(saved(f"SKU,GTIN,Name,Our price\nA-1,{EAN},Pen,4.50\n"))
    assert seed.columns == {"sku": "A-1", "name": "Pen", "our_price": "4.50"}
    assert seed.facts == {"title": "Pen"}


def test_a_table_with_no_plain_column_of_codes_is_refused(saved):
    with pytest.raises(InputError, match="name the one to look up gtin, sku, code"):
        read_codes(saved("Ware,Nummer\nPen,A-1\nInk,A-2\n"))


def test_addresses_keep_their_columns_and_a_bad_one_is_invalid(saved):
    good, bad = read_product_addresses(saved("Link;Mine\nshop.example/p/1;4\nftp://x/;5\n"))
    assert (good.key, good.columns) == ("https://shop.example/p/1", {"mine": "4"})
    assert (bad.key, "only http" in bad.note) == (None, True)


def test_samples_of_products(saved):
    (seed,) = read_product_samples(saved(f"EAN,Name,Colour\n{EAN},Pen,red\n"))
    assert (seed.key, seed.facts) == (EAN, {"title": "Pen", "colour": "red"})


def test_a_short_sku_among_barcodes_is_given_no_zeros():
    rows = read_list("9780993871559,9780645990720,374002", PRODUCT_KEYS).rows
    assert (rows[-1].key, rows[-1].note) == ("374002", "")
