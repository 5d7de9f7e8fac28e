"""Values on their way into a table: money, and cells that a workbook shows with more than text."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from crawler.text.money import with_json_numbers


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell of a column of prices. A workbook shows all of it, and other formats `plain`."""

    plain: Any
    number: Decimal | None = None
    currency: str | None = None
    link: str | None = None
    is_marked: bool = False
    remark: str = ""  # what the number is for, in our own words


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
        return json.dumps(with_json_numbers(dict(value)), ensure_ascii=False, default=str)
    return str(value)
