"""Numbers and prices as the web writes them, and as the samples wrote them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

CURRENCY = (
    r"(?:(?:\b[A-Z]{1,3})?[$£€¥₹₽₩₺₪₴￥円元]"
    r"|(?<![^\W\d])(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|CNY"
    r"|zł|kr|Kč|Ft|lei|руб|Rs)(?![^\W\d]))"
)
_NUMBER = re.compile(
    r"(?P<sign>(?<!\S)[-−])?(?<!\d)"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?P<mark>[,.'’ ])(?:\d\d,)*\d{3}(?:(?P=mark)\d{3})*(?!\d))"
    r"|(?P<plain>\d+|(?<![\w.])(?=\.\d)))"
    r"(?:[.,](?P<fraction>\d+))?"
)
_CURRENCY_BEFORE = re.compile(rf"({CURRENCY})\.? ?$")
_CURRENCY_AFTER = re.compile(rf"(?:,[-–])? ?({CURRENCY})")
_ALONE = re.compile(rf"({CURRENCY}\.? ?)?{_NUMBER.pattern}( ?{CURRENCY})?")


class Amount(NamedTuple):
    """Digits stay text, so that neither leading zeros nor precision are lost."""

    whole: str
    fraction: str
    currency: str

    @property
    def key(self) -> str:
        return f"{self.whole.lstrip('0') or '0'}.{self.fraction.rstrip('0')}"


class _Style(NamedTuple):
    before: str
    thousands: str
    point: str
    places: int
    after: str


def is_number(text: str) -> bool:
    return _ALONE.fullmatch(text) is not None


def has_currency(text: str) -> bool:
    return re.search(CURRENCY, text) is not None


def amounts(text: str, *, dot_groups: bool) -> list[Amount]:
    """Every number in the text. `dot_groups` reads 1.024 as a thousand and twenty-four."""
    found = []
    for match in _NUMBER.finditer(text):
        whole, fraction = match["grouped"] or match["plain"], match["fraction"] or ""
        if match["mark"] == "." and whole.count(".") == 1 and not (dot_groups or fraction):
            whole, fraction = whole.split(".")
        elif match["mark"]:
            whole = re.sub(r"\D", "", whole)
        start, end = match.span()
        symbol = _CURRENCY_BEFORE.search(text, max(0, start - 6), start) or _CURRENCY_AFTER.match(
            text, end
        )
        sign = "-" if match["sign"] else ""
        found.append(Amount(sign + whole, fraction, symbol[1] if symbol else ""))
    return found


def number_form(samples: Sequence[str], *, dot_groups: bool) -> str:
    """The number 1234.5 as the samples would write it, such as `$1,234.50` or `1234`."""
    styles = [_style(sample, dot_groups) for sample in samples if is_number(sample)]
    if not styles:
        return ""
    before, thousands, point, _, after = (max(column) for column in zip(*styles, strict=True))
    places = min(style.places for style in styles)
    fraction = f"{point}{'5'.ljust(places, '0')}" if point else ""
    return f"{before}1{thousands}234{fraction}{after}"


def write_amount(amount: Amount, form: str) -> str:
    style = _style(form or "1234", True)
    whole, fraction = amount.whole, amount.fraction
    if style.thousands:
        whole = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", style.thousands, whole[-30:])
    if style.places > 1:
        fraction = fraction.ljust(style.places, "0")
    number = f"{whole}{style.point or '.'}{fraction}" if fraction else whole
    if not (style.before or style.after):
        return number
    # The page's own currency wins: the samples may come from a shop in another country.
    before, after = (
        side.replace(side.strip(), amount.currency) if side and amount.currency else side
        for side in (style.before, style.after)
    )
    return before + number + after


@cache
def _style(number: str, dot_groups: bool) -> _Style:
    match = _ALONE.fullmatch(number)
    if match is None:
        return _Style("", "", "", 0, "")
    before, after = match[1] or "", match.groups()[-1] or ""
    if match["fraction"]:
        point = number[match.start("fraction") - 1]
        return _Style(before, match["mark"] or "", point, len(match["fraction"]), after)
    if match["mark"] == "." and not dot_groups:
        return _Style(before, "", ".", 3, after)
    return _Style(before, match["mark"] or "", "", 0, after)
