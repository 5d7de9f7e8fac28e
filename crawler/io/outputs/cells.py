"""Values on their way into a table: money, and cells that a workbook shows with more than text."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from crawler.text.money import in_minor_units

_MONEY = ("price", "list_price", "shipping")
_HIGHEST = 1e15


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell of a column of prices. A workbook shows all of it, and other formats `plain`."""

    plain: Any
    number: Decimal | None = None
    currency: str | None = None
    link: str | None = None
    is_marked: bool = False


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Cell):
        return as_text(value.plain)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, list | tuple):
        return "; ".join(map(as_text, value))
    if isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def with_decimal_money(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A record or a change whose amounts have their currency's places: 12.30, not 12.3."""
    row = dict(fields)
    currency = row.get("currency") if isinstance(row.get("currency"), str) else None
    for name in ("old", "new") if row.get("field") in _MONEY else _MONEY:
        if isinstance(value := row.get(name), float) and math.fabs(value) < _HIGHEST:
            row[name] = in_minor_units(Decimal(repr(value)), currency)
    return row
