from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import ean

from crawler.text.codes import to_gtin
from crawler.text.currencies import Places, code_of
from crawler.text.money import find_prices, to_price


@pytest.mark.parametrize(
    ("text", "prices"),
    [
        ("23,50 € 19,50 €", ["23.50 EUR", "19.50 EUR"]),
        ("Buy 2 $5.00", ["5.00 USD"]),
        ("$9.99 CAD", ["9.99 CAD"]),
        ("CA $24.99", ["24.99 CAD"]),
        ("NGN 12,500", ["12500 NGN"]),
        ("15,000원", ["15000 KRW"]),
        ("KWD 4.122", ["4.122 KWD"]),
        ("4.122 €", ["4122 EUR"]),
        ("Rs. 1,29,999", ["129999 INR"]),
        ("CHF 19.–", ["19 CHF"]),
        ("TOP 10 with AMD 5600 and USB 3", []),
    ],
)
def test_prices_in_text(text, prices):
    found = find_prices(text)
    assert [f"{one.value} {code_of(one.currency, None, Places())}" for one in found] == prices


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(1, 10**9),
    st.sampled_from([",.", ".,", " ,", "'.", " ."]),
    st.sampled_from(["${}", "{} €", "{}zł", "SEK {}", "Now only £{}!", "{}"]),
)
def test_a_price_is_read_back_however_it_is_written(cents, marks, form):
    amount = Decimal(cents) / 100
    written = f"{amount:,.2f}".translate(str.maketrans(",.", marks))
    assert to_price(form.format(written)) == amount


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("0123456789", min_size=7, max_size=15).filter(lambda text: len(set(text)) > 1))
def test_gtins_are_checked_as_the_reference_checks_them(digits):
    assert bool(to_gtin(digits)) == ean.is_valid(digits)
