"""Amounts as users type them, and comparing amounts of different currencies."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from crawler.errors import InputError
from crawler.text.currencies import CODES, Places, code_of, minor_units, named_by
from crawler.text.money import Notation, parse_price, typed_sign

_RATE = re.compile(r"([A-Za-z]{3}) *[=:] *(\d{1,9}(?:[.,]\d{1,12})?)")


class TypedAmount(NamedTuple):
    value: Decimal
    sign: str  # of the currency, as typed; often empty


def typed_amount(cell: str, currency: str | None = None) -> TypedAmount | None:
    """Return a cell's amount, or None for a blank or zero. ValueError says why it is neither."""
    value = parse_price(cell, Notation.TYPED, currency)
    return TypedAmount(value, typed_sign(cell)) if value else None


def read_currency(text: str) -> str:
    code = text.strip().upper()
    if code not in CODES:
        raise InputError(f"{text!r} is not a currency's code, such as GBP or EUR.")
    return code


def read_rates(text: str) -> dict[str, Decimal]:
    """Read the rates in a text such as `EUR=0.85,USD=0.79`."""
    rates = {read_currency(code): Decimal(n.replace(",", ".")) for code, n in _RATE.findall(text)}
    if _RATE.sub("", text).strip(" ,;") or not all(rates.values()):
        raise InputError(
            f"{text!r} is not a list of rates. Write EUR=0.85 if a euro is 0.85 of your currency."
        )
    return rates


@dataclass(frozen=True)
class Exchange:
    """The user's currency, and what one unit of each other is worth in it."""

    currency: str | None  # None where neither the user nor the shops name one
    rates: Mapping[str, Decimal] = field(default_factory=dict)

    def convert(self, amount: Decimal | None, currency: str | None) -> Decimal | None:
        """Return the amount in the user's currency, or None if there is no rate for it."""
        if amount is None or currency == self.currency:
            return amount
        if (rate := self.rates.get(currency or "")) is None:
            return None
        return round(amount * rate, minor_units(self.currency))

    def own(self, cell: str) -> Decimal | None:
        """Return the amount in a cell of the user's list. ValueError says why it cannot be used."""
        if (typed := typed_amount(cell, self.currency)) is None:
            return None
        currency = code_of(typed.sign, self.currency, Places()) if typed.sign else self.currency
        if (amount := self.convert(typed.value, currency)) is None:
            raise ValueError(f"there is no rate for {currency or typed.sign}")
        return amount


def likely_currency(
    cells: Iterable[str], offered: Iterable[str | None], rates: Mapping[str, Decimal]
) -> str | None:
    """Return the currency of the user's cells by their signs, or else that of most offers.

    A currency that has a rate cannot be the user's.
    """
    shops = Counter(code for code in offered if code and code not in rates)
    usual = shops.most_common(1)[0][0] if shops else None
    typed = filter(None, map(typed_sign, cells))
    signs = Counter(sign for sign in typed if named_by(sign) not in rates)
    for sign, _ in signs.most_common(1):
        fitting = (code for code, _ in shops.most_common() if code_of(sign, code, Places()) == code)
        return next(fitting, None) or code_of(sign, None, Places())
    return usual
