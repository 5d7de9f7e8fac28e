import io
import json
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import ean

from crawler.io.outputs.exporters import ExactJsonExporter, ExactJsonLinesExporter
from crawler.store.tables import RecordJSON
from crawler.text.codes import to_gtin
from crawler.text.currencies import Places, code_of
from crawler.text.money import Notation, find_prices, format_money, parse_price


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
    assert parse_price(form.format(written)) == amount


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("0123456789", min_size=7, max_size=15).filter(lambda text: len(set(text)) > 1))
def test_gtins_are_checked_as_the_reference_checks_them(digits):
    assert bool(to_gtin(digits)) == ean.is_valid(digits)


@pytest.mark.parametrize(
    ("text", "currency", "page", "machine", "typed"),
    [
        ("5.990", "EUR", "5990", "5.99", ValueError),
        ("5.990", "KWD", "5.99", "5.99", "5.99"),
        ("5.990", "CLP", "5990", "5.99", "5990"),
        ("£5,990", None, "5990", "5990", "5990"),
        ("1.249,50 €", None, "1249.5", "1249.5", "1249.5"),
        ("0.00", None, None, None, None),
        ("from 5 to 7", None, "5", "5", ValueError),
    ],
)
def test_the_notation_says_what_an_amount_means(text, currency, page, machine, typed):
    for notation, meant in zip(Notation, (page, machine, typed), strict=True):
        if meant is ValueError:
            with pytest.raises(ValueError, match=r"^it "):
                parse_price(text, notation, currency)
        else:
            assert parse_price(text, notation, currency) == (meant and Decimal(meant))


def test_money_is_spelled_with_its_currencys_places():
    spelled = [format_money(Decimal("1234.5"), code) for code in ("GBP", "KWD", "JPY", None)]
    assert spelled == ["1234.50 GBP", "1234.500 KWD", "1234.5 JPY", "1234.50"]
    assert format_money(Decimal(1234), "GBP", named=False, grouped=True) == "1,234.00"


def test_the_store_keeps_money_as_a_number_and_gives_it_back_as_decimal():
    column, amount = RecordJSON(), Decimal("12.30")
    change = {"field": "price", "old": amount, "new": None}
    data = {"price": amount, "score": 0.5, "offers": [{"shipping": amount}], "change": change}
    text = json.dumps(column.process_bind_param(data, None))
    assert text.count(": 12.3") == 3
    assert repr(column.process_result_value(json.loads(text), None)) == repr(data)


@pytest.mark.parametrize("exporter", [ExactJsonExporter, ExactJsonLinesExporter])
@pytest.mark.parametrize("indent", [0, 2])
def test_a_json_feed_has_money_as_a_number(exporter, indent):
    feed = exporter(file := io.BytesIO(), indent=indent)
    feed.start_exporting()
    feed.export_item({"price": Decimal("12.30"), "offers": [{"price": Decimal("4.10")}]})
    assert json.loads(file.getvalue().lstrip(b"[")) == {"price": 12.3, "offers": [{"price": 4.1}]}
