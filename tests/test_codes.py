"""Which barcodes hold in every shop, and the short form of a UPC."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.documents.page import Page
from crawler.extraction.subject import Task
from crawler.products.record import gtin_of
from crawler.products.subject import Products
from crawler.text.codes import check_digit, code_key, gtin_spellings, is_worldwide, to_upc_e


def whole(stem):
    return stem + check_digit(stem)


@pytest.mark.parametrize(
    "code",
    [
        *("4006381333931", "036000291452", "96385074", "080442957X", "979-10-90636-07-1"),
        *("04252614", "042100005264", whole("1400638133393"), whole("977123456700")),
    ],
)
def test_worldwide(code):
    assert is_worldwide(code)


@pytest.mark.parametrize(
    "stem",
    [
        *("200000000001", "299123456789", "0200000000001", "21234567890", "41234567890"),
        *("51234567890", "991234567890", "981234567890", "980234567890", "9400638133393"),
        *("2123456", "000002123456", "0000123", "0012345"),
    ],
)
def test_restricted(stem):
    assert not is_worldwide(whole(stem))
    assert gtin_of({"gtin": whole(stem)}) is None


@pytest.mark.parametrize("code", ["", "4006381333930", "AB-100", "0000000000000", "1008"])
def test_what_is_no_barcode_is_not_worldwide(code):
    assert not is_worldwide(code)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("04252614", "042100005264"),
        ("04963406", "049000006346"),
        ("01234531", "012300000451"),
        ("01234543", "012340000053"),
        ("01234565", "012345000065"),  # This one is valid as an EAN-8 too.
    ],
)
def test_a_upc_e_and_its_upc_a_are_one_code(short, long):
    assert code_key(short) == code_key(long) == f"0{long}"
    for code in (short, long, f"0{long}"):
        assert {short, long} <= set(gtin_spellings(code).values())


def test_other_eight_digits_keep_their_key():
    codes = ["96385074", "12345670", "04252615", whole("0000123")]
    assert list(map(code_key, codes)) == codes


@settings(derandomize=True)
@given(st.text("0123456789", min_size=7, max_size=7))
def test_a_key_is_its_own_key_and_no_two_short_codes_share_one(digits):
    key = code_key(f"0{digits}")
    assert code_key(key) == key
    assert key == f"0{digits}" or to_upc_e(key) == f"0{digits}"


@pytest.mark.parametrize("shown", ["04252614", "042100005264"])
@pytest.mark.parametrize("key", ["04252614", "0042100005264"], ids=["stored earlier", "new"])
def test_either_key_finds_a_page_with_either_form(shown, key):
    data = f'{{"@type": "Product", "name": "Gum", "gtin": "{shown}", "offers": {{"price": 1}}}}'
    html = f'<h1>Gum</h1><p>$1.00</p><script type="application/ld+json">{data}</script>'
    assert Products().shows(Page("https://a.test/gum", html), Task(key, key))
