from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.errors import InputError
from crawler.watches.exchange import Exchange, likely_currency, read_rates

POUNDS = Exchange("GBP", {"EUR": Decimal("0.85")})


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        *((cell, "4.50") for cell in ("4.50", "4.5", "£4.50", "4,50", "£ 4,5", "4.50 GBP")),
        *((cell, "1234.50") for cell in ("£1,234.50", "1.234,50", "1 234,50", "1'234.50")),
        ("£1,234", "1234"),
        ("4,-", "4"),
        (".99", "0.99"),
        ("４．５０", "4.50"),
        ("4.4999999999999996", "4.5"),
        ("10,00 €", "8.50"),
        *((cell, None) for cell in ("", "-", "n/a", "#N/A", "0", "0,00")),
    ],
)
def test_cells_as_people_type_them(cell, amount):
    assert POUNDS.own(cell) == (amount and Decimal(amount))


@pytest.mark.parametrize(
    "cell", ["4.500", "ask", "4-5", "2 for £5", "10%", "-4.50", "-£4.50", "(4.50)", "$4", "9" * 13]
)
def test_a_cell_that_is_not_one_clear_amount_is_not_guessed(cell):
    with pytest.raises(ValueError, match=r"\w"):
        POUNDS.own(cell)


def test_three_digits_after_a_mark_are_clear_in_some_currencies():
    assert Exchange("KWD").own("4.500") == Decimal("4.5")
    assert Exchange("JPY").own("4,500") == 4500


@given(st.text("0123456789.,£€ -e'", max_size=50))
def test_no_cell_gives_anything_but_a_price_a_blank_or_a_reason(cell):
    with suppress(ValueError):
        amount = POUNDS.own(cell)
        assert amount is None or 0 <= amount < 10**9


@pytest.mark.parametrize(
    ("cells", "offered", "rates", "currency"),
    [
        (["4.50"], ["EUR", "GBP", "GBP"], "", "GBP"),
        (["4.50"], ["EUR", "EUR", "GBP"], "EUR=0.85", "GBP"),
        (["", "€4"], ["GBP"], "", "EUR"),
        (["$4"], ["GBP", "GBP", "CAD"], "", "CAD"),
        ([], [None], "", None),
    ],
)
def test_the_users_currency(cells, offered, rates, currency):
    assert likely_currency(cells, offered, read_rates(rates)) == currency


def test_rates():
    assert read_rates("eur=0,85, USD: 0.79") == {"EUR": Decimal("0.85"), "USD": Decimal("0.79")}
    for text in ("EUR", "EUR=0", "XYZ=1", "EUR=-1", "0.85"):
        with pytest.raises(InputError):
            read_rates(text)
