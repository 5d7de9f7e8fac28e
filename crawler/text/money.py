"""Prices in text: finding them, reading them as `Decimal`, and spelling them."""

import re
from decimal import Decimal

from crawler.text.currencies import minor_units
from crawler.text.numbers import Amount, amounts

# Stands between the texts of two elements.
SEAM = "\0"

# Cents set apart by their element alone, as in 68<sup>50</sup> or <b>68</b>€<sup>50</sup>.
_CENTS = re.compile(r"(?<=\d)(?<![.,]\d\d)[ \0]*([.,]?)[ \0]*([€$£]?) ?\0 ?(\d\d)(?![\d%]|[.,]\d)")
# French shops set the sign in place of the comma: 68€50.
_SIGN_AS_POINT = re.compile(r"(?<=\d)(?<![.,]\d\d)\0*€(\d\d)(?![\d%]|[.,]\d| ?€)")
_SPACED_CENTS = re.compile(r"(?<=\d)(?<![.,]\d\d) (?=\d\d(?![\d.,]))")
_PERCENTAGE = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)? ?%")
_PLAIN_AMOUNT = re.compile(r"(\d{1,9})(?:\.(\d\d?))?")
# An ISBN read as a price is far above any real one, in any currency.
_HIGHEST = 10**9


def with_decimal_points(text: str) -> str:
    """The text with a point before cents that only a `SEAM` or a sign sets apart."""
    text = _SIGN_AS_POINT.sub(r".\1€", text)
    return _CENTS.sub(lambda cents: f"{cents[1] or '.'}{cents[3]}{cents[2]}", text)


def find_prices(text: str, *, doubtful_signs: bool = False) -> list[Amount]:
    """The amounts in running text that have a currency's sign or code."""
    found = amounts(text, dot_groups=True, doubtful_signs=doubtful_signs)
    return [amount for amount in found if amount.currency]


def to_price(text: str, currency: str | None = None) -> Decimal | None:
    """The amount in a text that is meant as a price. Nought is no price."""
    text = _SPACED_CENTS.sub(".", with_decimal_points(_PERCENTAGE.sub("", text)))
    found = amounts(text, dot_groups=minor_units(currency) != 3)
    amount = min(found, key=lambda amount: not amount.currency, default=None)
    return abs(amount.value) if amount and 0 < abs(amount.value) < _HIGHEST else None


def any_spelling(amount: str) -> str:
    """A pattern for the amount however it is written: markup's 1249.5 is a reader's 1.249,50."""
    if not (plain := _PLAIN_AMOUNT.fullmatch(amount)):
        return re.escape(amount)
    whole = f"{int(plain[1]):,}".replace(",", "[ .,'’]?")
    cents = (plain[2] or "").rstrip("0")
    return f"{whole}[.,]{cents}0?" if cents else f"{whole}(?:[.,](?:00|[-–]))?"


def in_minor_units(amount: Decimal, currency: str | None) -> Decimal:
    """The amount with at least the currency's places, so that 12.3 is spelled 12.30."""
    rounded = round(amount, minor_units(currency))
    return rounded if rounded == amount else amount
