from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.errors import InputError
from crawler.products.quotes import DELISTED, Quote, offer_of, offers_in
from crawler.watches.events import AlertRules, Event, read_triggers
from crawler.watches.exchange import Exchange

ALL = ",".join(Event)


def quote(text):
    """`10` is in stock, `10 out` is sold out, `10 EUR` is foreign, and `?` could not be read."""
    if text == "gone":
        return DELISTED
    price, _, rest = text.partition(" ")
    stock = "OutOfStock" if "out" in text else None if text == "?" else "InStock"
    return Quote(
        Decimal(price) if price.isdigit() else None, "EUR" if rest == "EUR" else "GBP", stock
    )


def alerts(readings, when=ALL, mine=None, rates=None):
    rules = AlertRules(read_triggers(when), Exchange("GBP", rates or {}))
    standing, raised = None, []
    for reading in readings:
        standing, events = rules.judge(standing, quote(reading), mine)
        raised.append(" ".join(one.event for one in events))
    return raised


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ("10, 10, 9, 9, 11", ", , drop, , rise"),
        ("10, 10 out, out, 10", ", sold-out, , restock"),
        ("10, 7 out, 8", ", sold-out, restock drop"),
        ("10, gone, gone, 7, 7", ", delisted, , listed, "),
        ("gone, 10", ", listed"),
        ("out, 10", ", restock"),
        ("10, ?, 10, ?, 9", ", , , , drop"),
        ("10 out, ?, 10 out", ", , "),
        ("10, 8 EUR, 7 EUR", ", , drop"),
    ],
)
def test_each_move_is_one_event(readings, expected):
    assert alerts(readings.split(", ")) == expected.split(", ")


def test_below_mine_is_raised_when_it_begins_to_hold():
    readings = ["9", "8", "10", "9", "9 out", "9"]
    expected = ["below-mine", "", "", "below-mine", "", "below-mine"]
    assert alerts(readings, "below-mine", mine=Decimal(10)) == expected


def test_a_foreign_price_is_below_mine_only_by_a_rate():
    assert alerts(["9 EUR"], mine=Decimal(10)) == [""]
    assert alerts(["11 EUR"], mine=Decimal(10), rates={"EUR": Decimal("0.85")}) == ["below-mine"]


def test_thresholds():
    assert alerts(["100", "91", "100", "90"], "drop:10%") == ["", "", "", "drop"]
    assert alerts(["10", "11", "13"], "Rise: 1,50, sold out") == ["", "", "rise"]
    assert alerts(["96", "95"], "below-mine:5%", mine=Decimal(100)) == ["", "below-mine"]


@pytest.mark.parametrize("text", ["dorp", "restock:5", "drop:", "drop:-5%", "drop:nan", ","])
def test_wrong_events_are_refused(text):
    with pytest.raises(InputError):
        read_triggers(text)


@given(st.lists(st.sampled_from(["5", "10", "15", "10 out", "out", "gone", "?", "9 EUR"])))
def test_a_repeated_reading_is_never_news(readings):
    twice = [reading for reading in readings for _ in range(2)]
    raised = alerts(twice, mine=Decimal(11))
    assert raised[::2] == alerts(readings, mine=Decimal(11))
    assert not any(raised[1::2])


@pytest.mark.parametrize(
    ("record", "spelled"),
    [
        ({"price": 12.3, "currency": "GBP"}, ("12.30", "GBP", None)),
        ({"price": 900.0, "currency": "JPY"}, ("900", "JPY", None)),
        ({"price": 4.12, "currency": "KWD"}, ("4.120", "KWD", None)),
        ({"price": "1.234,5 €", "availability": "Sold out"}, ("1234.50", "EUR", "OutOfStock")),
        ({"price": float("nan")}, ("None", None, None)),
    ],
)
def test_a_records_price_becomes_a_decimal_with_its_currencys_places(record, spelled):
    price, *rest = offer_of(record)
    assert (str(price), *rest) == spelled


def test_a_records_own_offer_is_listed_once_beside_the_others():
    new = {"price": 9.5, "currency": "GBP", "availability": "InStock"}
    used = {"condition": "used", "price": 3.0, "currency": "GBP"}
    for stated in ([used], [new | {"condition": "new"}, used]):
        assert [one["condition"] for one in offers_in(new, stated)] == ["new", "used"]
    assert offers_in({"price": None, "availability": "OutOfStock"}, [used]) == [used]
    assert offers_in({"title": "A film"}, None) == []
