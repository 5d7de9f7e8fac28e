"""Writing rows as Parquet. Each column gets the narrowest type that loses none of its values."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawler.io.outputs.cells import Cell, as_text
from crawler.text.money import AMOUNT_FIELDS

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[+-]\d\d:\d\d)?)?")
# These stay text, whatever they look like.
_TEXT_NAMES = re.compile(r"query|key|title|variant|sku|mpn|gtin|isbn\d*|input_.*")
# The types of our own columns where no row fills them, so that all files of a feed are alike.
_AMOUNTS = (*AMOUNT_FIELDS, "mine", "cheapest_price", "difference", "margin")
_COUNTS = ("year", "pages", "pack_size")
_USUAL_KINDS = dict.fromkeys(_AMOUNTS, "decimal") | dict.fromkeys(_COUNTS, "integer")
_USUAL_LISTS = ("authors", "keywords")
_DIGITS, _MOST_DIGITS, _PLACES = 18, 38, 4
_EXACT_IN_FLOAT = 2**53
_ROWS_PER_GROUP, _CHARACTERS_PER_GROUP = 10_000, 8_000_000

_Reader = Callable[[Any], Any]


class _Column:
    """Learns a column's type from its values."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._may_be_time = not _TEXT_NAMES.fullmatch(name)
        self.usual_kind = "time" if name.endswith("_at") else _USUAL_KINDS.get(name, "text")
        self._kinds: set[str] = set()
        self._is_list = False
        self._whole_digits, self._places = 0, _PLACES

    def add(self, value: Any) -> None:
        self._is_list = self._is_list or isinstance(value, list)
        for one in value if isinstance(value, list) else [value]:
            if one is not None and one != "":
                self._kinds.add(self._kind_of(one))

    def typed(self) -> tuple[pa.DataType, _Reader]:
        """Return the column's type, and the function that gives a value that type."""
        data_type, read = self._scalar_type()

        def read_one(value: Any) -> Any:
            return None if value is None or (value == "" and read is not _text) else read(value)

        def read_list(value: Any) -> list[Any] | None:
            if isinstance(value, list):
                return list(map(read_one, value))
            return None if value is None or value == "" else [read_one(value)]

        if self._is_list or (self._name in _USUAL_LISTS and not self._kinds):
            return pa.list_(data_type), read_list
        return data_type, read_one

    def _kind_of(self, value: Any) -> str:
        if isinstance(value, str) and self._may_be_time and _ISO.fullmatch(value):
            with suppress(ValueError):
                value = _date(value) if len(value) == len("2000-01-31") else _time(value)
        if isinstance(value, bool):
            return "boolean"
        if isinstance(value, int | float | Decimal):
            return self._kind_of_number(value)
        if isinstance(value, datetime):
            return "time" if value.tzinfo else "local time"
        return "date" if isinstance(value, date) else "text"

    def _kind_of_number(self, value: float | Decimal) -> str:
        if not (exact := _decimal(value)).is_finite():
            return "no number" if isinstance(value, float) else "text"
        self._whole_digits = max(self._whole_digits, exact.adjusted() + 1)
        self._places = max(self._places, -int(exact.as_tuple().exponent))
        if isinstance(value, Decimal) or self._name in AMOUNT_FIELDS:
            return "decimal"
        if isinstance(value, float):
            return "float"
        if abs(value) <= _EXACT_IN_FLOAT:
            return "integer"
        return "long integer" if -(2**63) <= value < 2**63 else "decimal"

    def _scalar_type(self) -> tuple[pa.DataType, _Reader]:
        kinds = self._kinds or {self.usual_kind}
        choices: list[tuple[set[str], pa.DataType, _Reader]] = [
            ({"boolean"}, pa.bool_(), bool),
            ({"integer", "long integer"}, pa.int64(), int),
            ({"integer", "float", "no number"}, pa.float64(), float),
            ({"date"}, pa.date32(), _date),
            ({"time"}, pa.timestamp("us", "UTC"), _time),
            ({"local time"}, pa.timestamp("us"), _time),
        ]
        if (digits := self._whole_digits + self._places) <= _MOST_DIGITS:
            exact = pa.decimal128(_DIGITS if digits <= _DIGITS else _MOST_DIGITS, self._places)
            choices.append(({"integer", "long integer", "float", "decimal"}, exact, _decimal))
        fitting = (choice[1:] for choice in choices if kinds <= choice[0])
        return next(fitting, (pa.string(), _text))


class TypedTable:
    """Learns the types of all columns from the rows, and then writes those rows."""

    def __init__(self) -> None:
        self._columns: dict[str, _Column] = {}

    def add(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Take note of a row, and return it with plain values only."""
        row = {}
        for name, value in fields.items():
            if isinstance(value, Cell) and (value.link or value.number is None):
                # What a shop says in place of a price would make all of its prices text.
                is_amount = isinstance(value.plain, Decimal)
                row[name] = value.plain if is_amount else None
                row[f"{name} (note)"] = None if is_amount else as_text(value)
                self._column(name).usual_kind = "decimal"
            elif isinstance(value, list | tuple | set):
                row[name] = list(map(_plain, value))
            else:
                row[name] = _plain(value)
        for name, value in row.items():
            self._column(name).add(value)
        return row

    def write(self, rows: Iterable[Mapping[str, Any]], names: list[str], file: IO[bytes]) -> None:
        types = {name: self._column(name).typed() for name in names}
        schema = pa.schema([(_text(name), data_type) for name, (data_type, _) in types.items()])
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for group in _groups(rows):
                arrays = [
                    pa.array([read(row.get(name)) for row in group], data_type)
                    for name, (data_type, read) in types.items()
                ]
                writer.write_table(pa.Table.from_arrays(arrays, schema=schema))

    def _column(self, name: str) -> _Column:
        if name not in self._columns:
            self._columns[name] = _Column(str(name))
        return self._columns[name]


def _plain(value: Any) -> Any:
    """Return a value that a column can hold. What is nested becomes JSON."""
    value = value.number if isinstance(value, Cell) else value
    is_plain = value is None or isinstance(value, int | float | Decimal | date)
    return value if is_plain else as_text(value)


def _groups(rows: Iterable[Mapping[str, Any]]) -> Iterator[list[Mapping[str, Any]]]:
    group: list[Mapping[str, Any]] = []
    size = 0
    for row in rows:
        group.append(row)
        size += sum(len(as_text(value)) for value in row.values())
        if len(group) == _ROWS_PER_GROUP or size > _CHARACTERS_PER_GROUP:
            yield group
            group, size = [], 0
    if group:
        yield group


def _decimal(value: float | Decimal) -> Decimal:
    return Decimal(str(value) if isinstance(value, float) else value)


def _date(value: str | date) -> date:
    return date.fromisoformat(value) if isinstance(value, str) else value


def _time(value: str | datetime) -> datetime:
    return datetime.fromisoformat(value) if isinstance(value, str) else value


def _text(value: Any) -> str:
    text = as_text(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
