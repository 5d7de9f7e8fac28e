"""Writes feeds and commands' rows. A table has every column, and is safe in a spreadsheet."""

from __future__ import annotations

import codecs
import csv
import io
import pickle
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from importlib import import_module
from itertools import chain, islice
from json import JSONEncoder
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from scrapy.exporters import (
    BaseItemExporter,
    JsonItemExporter,
    JsonLinesItemExporter,
    MarshalItemExporter,
)
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawler.errors import InputError, WrapsmithError, missing_extra
from crawler.files import replacing
from crawler.io.outputs.cells import Cell, as_text
from crawler.text.money import with_decimal_money, with_json_numbers

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")
_SCRAPY_OPTIONS = {"encoding", "export_empty_fields", "fields_to_export", "indent"}
_SPOOL_IN_MEMORY = 4 * 1024 * 1024
Rows = Iterable[Mapping[str, Any]]


def spreadsheet_cell(value: Any) -> str:
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


class _TableExporter(BaseItemExporter):
    """Holds the rows back until the last, as any of them may bring a new column."""

    def __init__(self, file: IO[bytes], *, include_headers_line: bool = True, **options: Any):
        super().__init__(**{name: options.pop(name) for name in _SCRAPY_OPTIONS & options.keys()})
        self._options = options
        self._file = file
        self._with_header = include_headers_line
        self._rows = SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        self._count = 0
        chosen = self.fields_to_export or ()
        self._columns = dict.fromkeys(chosen.values() if isinstance(chosen, Mapping) else chosen)

    def export_item(self, item: Any) -> None:
        row = self._row(with_decimal_money(dict(self.get_serialized_fields(item))))
        self._columns.update(dict.fromkeys(row))
        pickle.dump(row, self._rows)
        self._count += 1

    def _row(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self._cell(value) for name, value in fields.items()}

    def _cell(self, value: Any) -> Any:
        raise NotImplementedError

    def _held_rows(self) -> Iterator[dict[str, Any]]:
        with self._rows:
            self._rows.seek(0)
            for _ in range(self._count):
                yield pickle.load(self._rows)


class SpreadsheetCsvExporter(_TableExporter):
    def __init__(
        self,
        file: IO[bytes],
        *,
        join_multivalued: str = "; ",
        errors: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(file, **options)
        self._joiner, self._errors = join_multivalued, errors or "replace"
        csv.writer(io.StringIO(), **self._options)  # A wrong option fails now, not after the crawl.

    def _cell(self, value: Any) -> str:
        is_list = isinstance(value, list | tuple)
        return spreadsheet_cell(self._joiner.join(map(as_text, value)) if is_list else value)

    def finish_exporting(self) -> None:
        # Without a byte-order mark, Excel reads UTF-8 as its local code page.
        encoding = "utf-8-sig" if self.encoding in (None, "utf-8") else self.encoding
        stream = codecs.getwriter(encoding)(self._file, self._errors)
        writer = csv.DictWriter(stream, list(self._columns), **self._options)
        if self._with_header and self._columns:
            writer.writerow({name: spreadsheet_cell(name) for name in self._columns})
        writer.writerows(self._held_rows())


class XlsxExporter(_TableExporter):
    def _cell(self, value: Any) -> Any:
        return value if isinstance(value, Cell | Decimal | float | int | None) else as_text(value)

    def finish_exporting(self) -> None:
        from crawler.io.outputs.workbook import write_workbook

        write_workbook(self._held_rows(), list(self._columns), self._file)


class ParquetExporter(_TableExporter):
    """Chooses each column's type only when it has seen the last row."""

    def __init__(self, file: IO[bytes], **options: Any) -> None:
        check_format("parquet")
        from crawler.io.outputs.parquet import TypedTable

        super().__init__(file, **options)
        self._table = TypedTable()

    def _row(self, fields: dict[str, Any]) -> dict[str, Any]:
        return self._table.add(fields)

    def finish_exporting(self) -> None:
        self._table.write(self._held_rows(), list(self._columns), self._file)


class _ExactEncoder(ScrapyJSONEncoder):
    """Writes decimals as numbers, a row's own with all their places. Scrapy's makes them text."""

    @classmethod
    def like(cls, encoder: JSONEncoder) -> _ExactEncoder:
        """Return an encoder with the options that the feed has given to another."""
        made = cls()
        vars(made).update(vars(encoder))
        return made

    def encode(self, o: Any) -> str:
        is_row = isinstance(o, dict) and all(isinstance(name, str) for name in o)
        if self.indent or not is_row or not any(isinstance(v, Cell | Decimal) for v in o.values()):
            return super().encode(o)
        names = sorted(o) if self.sort_keys else o
        members = (self.encode(name) + self.key_separator + self._value(o[name]) for name in names)
        return f"{{{self.item_separator.join(members)}}}"

    def default(self, o: Any) -> Any:
        return float(o) if isinstance(o, Decimal) else super().default(o)

    def _value(self, value: Any) -> str:
        value = value.plain if isinstance(value, Cell) else value
        return as_text(value) if isinstance(value, Decimal) else super().encode(value)


class ExactJsonExporter(JsonItemExporter):
    """Writes money as a JSON number."""

    def start_exporting(self) -> None:
        self.encoder = _ExactEncoder.like(self.encoder)
        super().start_exporting()


class ExactJsonLinesExporter(JsonLinesItemExporter):
    """Writes money as a JSON number."""

    def start_exporting(self) -> None:
        self.encoder = _ExactEncoder.like(self.encoder)


class NumberMarshalExporter(MarshalItemExporter):
    """Writes money as a plain number, since `marshal` has no Decimal."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return with_json_numbers(super().serialize_field(field, name, value))


_EXPORTERS: dict[str, Any] = {
    "csv": SpreadsheetCsvExporter,
    "xlsx": XlsxExporter,
    "parquet": ParquetExporter,
    "json": ExactJsonExporter,
    "jsonl": ExactJsonLinesExporter,
    "jsonlines": ExactJsonLinesExporter,
    "jl": ExactJsonLinesExporter,
}


def check_format(format_name: str) -> None:
    """Raise InputError if the format needs a package that is not installed."""
    if format_name == "parquet":
        try:
            import_module("pyarrow.parquet")
        except ImportError:
            raise missing_extra("Parquet", "parquet") from None


def read_target(target: str) -> tuple[str, str]:
    """Return the file and the format of FILE or FILE:FORMAT, if that format can be written."""
    name, _, format_name = target.rpartition(":")
    if format_name not in _EXPORTERS:
        name, format_name = target, Path(target).suffix.lstrip(".").lower()
    if format_name not in _EXPORTERS:
        raise InputError(
            f"Cannot tell the format of {target}. Use .xlsx, .csv, .json, .jsonl or .parquet."
        )
    if "://" in name:
        raise InputError(f"A command writes only local files, so it cannot write {target}.")
    check_format(format_name)
    return name, format_name


def write_rows(rows: Rows, target: str, header: Sequence[str] = ()) -> int:
    """Write the rows to FILE, or FILE:FORMAT with `-` for standard output, and count them."""
    name, format_name = read_target(target)
    if name == "-":
        return export_rows(rows, sys.stdout.buffer, format_name, header)
    try:
        with replacing(Path(name)) as file:
            return export_rows(rows, file, format_name, header)
    except OSError as error:
        raise WrapsmithError(f"Cannot write {name}: {error.strerror or error}.") from error


def export_rows(rows: Rows, file: IO[bytes], format_name: str, header: Sequence[str] = ()) -> int:
    """Write the rows, and count them. A table with no rows has the `header`."""
    remaining = iter(rows)
    first = list(islice(remaining, 1))
    exporter: BaseItemExporter = _EXPORTERS[format_name](
        file, encoding="utf-8", indent=0, fields_to_export=None if first else header
    )
    exporter.start_exporting()
    count = 0
    for row in chain(first, remaining):
        exporter.export_item(with_decimal_money(row))
        count += 1
    exporter.finish_exporting()
    return count
