"""Prices in text: finding them, reading them as `Decimal`, and spelling them."""

import math
import re
import unicodedata
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum, auto
from typing import Any

from crawler.text.currencies import Places, code_of, minor_units
from crawler.text.numbers import Amount, amounts
from crawler.text.phrases import word_lists, word_pattern

# Stands between the texts of two elements.
SEAM = "\0"
# The fields of a record or an offer that hold money.
AMOUNT_FIELDS = ("price", "list_price", "shipping")
# An ISBN read as a price is far above any real one, in any currency.
HIGHEST_PRICE = 10**9

# Cents set apart by their element alone, as in 68<sup>50</sup> or <b>68</b>€<sup>50</sup>, or by
# the sign, as French shops write: 68€50.
_CENTS = re.compile(
    r"(?<=\d)(?<![.,]\d\d)(?:[ \0]{0,9}([.,]?)[ \0]{0,9}([€$£]?) ?\0 ?|\0*(€))"
    r"(\d\d)(?![\d%]|[.,]\d)"
)
_SIGNED = re.compile(r"[€$£][ \0]*\d[\d.,]*$")
_SIGN_NEXT = re.compile(r"[ \0]*[€$£]")
# A decimal point at the edge of an element, as in 39<sup>.99</sup>.
_SPLIT_POINT = re.compile(
    r"(?<=\d)(?: ?\0[ \0]{0,9}([.,])(?: ?\0)?(?=\d\d?(?!\d))|\0([.,]) ?\0?(?=\d)|([.,])\0(?=\d))"
)
# As it is written out for screen readers: "22 euro en 99 cent".
_SPOKEN = word_pattern(
    "prices", r"(\d)'? (@spoken_units)s? (?:[a-z]{1,3} )?'?(\d\d?)'? @spoken_cents"
)
_SPACED_CENTS = re.compile(r"(?<=\d)(?<![.,]\d\d) (?=\d\d(?![\d.,]))")
_PERCENTAGE = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)? ?%")
_PLAIN_AMOUNT = re.compile(r"(\d{1,9})(?:\.(\d\d?))?", re.ASCII)
_MACHINE_NUMBER = re.compile(r"\d{1,9}(?:\.\d+)?")
_BLANK = re.compile(r"[-–—?]*|#?n/?a", re.I)
_THREE_DIGITS = re.compile(r"(?<![\d.,])([1-9]\d{0,2})([.,])(\d{3})(?![\d.,])")
_GROUPED_BY_COMMAS = ("GBP", "USD", "CAD", "AUD", "NZD", "INR")
_LONGEST_TYPED = 40
# A JSON number keeps fifteen digits.
_MOST_EXACT = 1e15


class Notation(Enum):
    """Who wrote an amount, which tells what `5.990` means."""

    PAGE = auto()  # a shop, for its visitors: 5990, unless the currency has thousandths
    MACHINE = auto()  # JSON or markup: 5.99
    TYPED = auto()  # the user, in a cell: refused, unless the currency settles it


def with_decimal_points(text: str) -> str:
    """The text with a point before cents that only a `SEAM` or a sign sets apart."""
    if SEAM in text:
        text = _SPLIT_POINT.sub(lambda point: point[point.lastindex or 0], text)
    if SEAM in text or "€" in text:
        text = _CENTS.sub(_with_point, text)
    return _SPOKEN().sub(_as_written, text)


def _as_written(said: re.Match[str]) -> str:
    units = word_lists("prices")["spoken_units"]
    sign = next(sign for sign, unit in units.items() if re.fullmatch(unit, said[2], re.I))
    return f"{said[1]}.{said[3]:0>2} {sign}"


def _with_point(cents: re.Match[str]) -> str:
    text, sign = cents.string, cents[2] or cents[3] or ""
    # "€25€49" and "25€49€" are two prices.
    if sign and (
        _SIGNED.search(text, max(cents.start() - 16, 0), cents.start())
        or _SIGN_NEXT.match(text, cents.end())
    ):
        return cents[0]
    return f"{cents[1] or '.'}{cents[4]}{sign}"


def find_prices(text: str, *, doubtful_signs: bool = False) -> list[Amount]:
    """The amounts in running text that have a currency's sign or code."""
    found = amounts(text, dot_groups=True, doubtful_signs=doubtful_signs)
    return [amount for amount in found if amount.currency]


def parse_price(
    text: str, notation: Notation = Notation.PAGE, currency: str | None = None
) -> Decimal | None:
    """Return the amount in a text that is meant as a price. Nought is no price.

    For a `TYPED` text that is neither blank nor plainly one amount, ValueError says why.
    """
    if notation is Notation.TYPED:
        return _typed_price(unicodedata.normalize("NFKC", text), currency)
    if notation is Notation.MACHINE and _MACHINE_NUMBER.fullmatch(text):
        return Decimal(text) or None
    text = _SPACED_CENTS.sub(".", with_decimal_points(_PERCENTAGE.sub("", text)))
    found = amounts(text, dot_groups=minor_units(currency) != 3)
    amount = min(found, key=lambda amount: not amount.currency, default=None)
    return abs(amount.value) if amount and 0 < abs(amount.value) < HIGHEST_PRICE else None


def typed_sign(cell: str) -> str:
    """Return the currency's sign or code that a user typed beside an amount, if any."""
    if _PLAIN_AMOUNT.fullmatch(cell):
        return ""
    return next((one.currency for one in _typed_amounts(unicodedata.normalize("NFKC", cell))), "")


def _typed_amounts(cell: str) -> list[Amount]:
    return amounts(cell[:_LONGEST_TYPED], dot_groups=True, doubtful_signs=True)


def _typed_price(cell: str, currency: str | None) -> Decimal | None:
    if _BLANK.fullmatch(cell):
        return None
    if _PLAIN_AMOUNT.fullmatch(cell):
        return Decimal(cell) or None
    found = _typed_amounts(cell)
    rest = cell[: found[0].start] + cell[found[0].end :] if found else ""
    if len(found) != 1 or found[0].value >= HIGHEST_PRICE or rest.strip(" .,-–"):
        raise ValueError("it is not one amount")
    amount = found[0]
    if cell.startswith("-") or amount.value < 0:
        raise ValueError("it is negative")
    if unclear := _THREE_DIGITS.search(cell):
        return _with_three_digits(unclear, code_of(amount.currency, currency, Places()), currency)
    # A spreadsheet's formula leaves 4.4999999999999996.
    value = round(amount.value, 6).normalize() if len(amount.fraction) > 6 else amount.value
    return value or None


def _with_three_digits(number: re.Match[str], typed: str | None, usual: str | None) -> Decimal:
    """Return what 5.990 or 5,990 means, if the `typed` currency or the `usual` one tells."""
    whole, mark, rest = number.groups()
    places = minor_units(typed or usual)
    if places == 2 and not (mark == "," and typed in _GROUPED_BY_COMMAS):
        raise ValueError(f"it may mean {whole}{rest}.00, or about {whole}.{rest[:2]}")
    return Decimal(f"{whole}.{rest}" if places == 3 else whole + rest)


def rounded(amount: Decimal, currency: str | None) -> Decimal:
    """Markup may state a price with tax before it is rounded to cents, or to thousandths."""
    return amount.quantize(Decimal(10) ** -max(minor_units(currency), 2), ROUND_HALF_UP)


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
    return rounded if rounded == amount else amount.normalize()


def format_money(
    amount: Decimal, currency: str | None, *, named: bool = True, grouped: bool = False
) -> str:
    """Spell an amount with its currency's places and code: `1234.50 GBP`, or `1,234.50`."""
    exact = in_minor_units(amount, currency or None)
    number = f"{exact:,f}" if grouped else f"{exact:f}"
    return f"{number} {currency}" if currency and named else number


def with_decimal_money(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a record, an offer or a change whose amounts are Decimal, with their places."""
    exact = dict(row)
    currency = row.get("currency") if isinstance(row.get("currency"), str) else None
    for name in ("old", "new") if row.get("field") in AMOUNT_FIELDS else AMOUNT_FIELDS:
        if isinstance(value := row.get(name), float | Decimal) and math.fabs(value) < _MOST_EXACT:
            exact[name] = in_minor_units(Decimal(str(value)), currency)
    return exact


def with_json_numbers(value: Any) -> Any:
    """Return a copy for `json`, which has no Decimal. It writes the same digits for the float."""
    if isinstance(value, dict):
        return {name: with_json_numbers(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(with_json_numbers, value))
    return float(value) if isinstance(value, Decimal) else value
