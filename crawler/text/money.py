"""Prices in text: finding them, reading them as `Decimal`, and spelling them."""

import re
from decimal import ROUND_HALF_UP, Decimal

from crawler.text.currencies import minor_units
from crawler.text.numbers import Amount, amounts

# Stands between the texts of two elements.
SEAM = "\0"

# Cents set apart by their element alone, as in 68<sup>50</sup> or <b>68</b>€<sup>50</sup>, or by
# the sign, as French shops write: 68€50.
_CENTS = re.compile(
    r"(?<=\d)(?<![.,]\d\d)(?:[ \0]{0,9}([.,]?)[ \0]{0,9}([€$£]?) ?\0 ?|\0*(€))"
    r"(\d\d)(?![\d%]|[.,]\d)"
)
_SIGNED = re.compile(r"[€$£][ \0]*\d[\d.,]*$")
_SIGN_NEXT = re.compile(r"[ \0]*[€$£]")
# As it is written out for screen readers: "22 euro en 99 cent".
_SPOKEN = re.compile(
    r"(?<=\d)'? (euro|dollar|pound)s? (?:[a-z]{1,3} )?'?(\d\d?)'? (?:c[eé]nt\w*|pence)", re.I
)
_SPOKEN_SIGNS = {"euro": "€", "dollar": "$", "pound": "£"}
_SPACED_CENTS = re.compile(r"(?<=\d)(?<![.,]\d\d) (?=\d\d(?![\d.,]))")
_PERCENTAGE = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)? ?%")
_PLAIN_AMOUNT = re.compile(r"(\d{1,9})(?:\.(\d\d?))?")
# An ISBN read as a price is far above any real one, in any currency.
_HIGHEST = 10**9


def with_decimal_points(text: str) -> str:
    """The text with a point before cents that only a `SEAM` or a sign sets apart."""
    text = _CENTS.sub(_with_point, text)
    return _SPOKEN.sub(lambda said: f".{said[2]:0>2} {_SPOKEN_SIGNS[said[1].lower()]}", text)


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


def to_price(text: str, currency: str | None = None) -> Decimal | None:
    """The amount in a text that is meant as a price. Nought is no price."""
    text = _SPACED_CENTS.sub(".", with_decimal_points(_PERCENTAGE.sub("", text)))
    found = amounts(text, dot_groups=minor_units(currency) != 3)
    amount = min(found, key=lambda amount: not amount.currency, default=None)
    return abs(amount.value) if amount and 0 < abs(amount.value) < _HIGHEST else None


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
    return rounded if rounded == amount else amount
