"""A record's values as a person reads them, on the web page and in search results."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from crawler.io.outputs.cells import as_text
from crawler.text.money import AMOUNT_FIELDS, format_money

_STOCK_TERM = re.compile(r"(?:[A-Z][a-z]+)+")


def worded(code: str) -> str:
    """Write a code as words: `not_found` and `InStock` become "not found" and "in stock"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", code)
    return spaced.replace("_", " ").strip().lower()


def money(amount: Any, currency: str | None = None, *, named: bool = True) -> str:
    """Write an amount with its currency's decimal places. Any other value stays as it is."""
    if not isinstance(amount, int | float | Decimal) or not abs(float(amount)) < 1e15:
        return as_text(amount)
    text = format_money(Decimal(str(amount)), currency, named=named, grouped=True)
    return text.replace(" ", "\u00a0")


def field_text(value: Any, name: str, currency: Any = None) -> str:
    """Write a field's value, as in "12.50 GBP" and "In stock"."""
    if name in AMOUNT_FIELDS:
        return money(value, currency if isinstance(currency, str) else None)
    if name == "availability" and isinstance(value, str) and _STOCK_TERM.fullmatch(value):
        return worded(value).capitalize()
    return as_text(value)


def field_texts(record: Mapping[str, Any]) -> dict[str, str]:
    """Write each value of a record. An amount of a list's record has its own currency field."""
    return {
        name: field_text(value, name, record.get(f"{name}_currency") or record.get("currency"))
        for name, value in record.items()
    }
