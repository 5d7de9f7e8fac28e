"""Where a command's rows go: a file in the format of its extension, or a table on the terminal."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from scrapy.exporters import BaseItemExporter

from crawler.errors import InputError, WrapsmithError
from crawler.files import replacing
from crawler.output.cells import as_text, with_decimal_money
from crawler.output.exporters import (
    ExactJsonExporter,
    ExactJsonLinesExporter,
    SpreadsheetCsvExporter,
    XlsxExporter,
)

Rows = Iterable[Mapping[str, Any]]

_EXPORTERS: dict[str, Any] = {
    "csv": SpreadsheetCsvExporter,
    "xlsx": XlsxExporter,
    "json": ExactJsonExporter,
    "jsonl": ExactJsonLinesExporter,
    "jsonlines": ExactJsonLinesExporter,
    "jl": ExactJsonLinesExporter,
}
_ROWS_PER_TABLE = 500  # Longer output comes as several tables, so that it can stream.
_NARROWEST_COLUMN = 14
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def write_rows(rows: Rows, target: str, header: Sequence[str] = ()) -> int:
    """Write the rows to FILE, or FILE:FORMAT with `-` for standard output, and count them."""
    name, _, format_name = target.rpartition(":")
    if format_name not in _EXPORTERS:
        name, format_name = target, Path(target).suffix.lstrip(".").lower()
    if format_name not in _EXPORTERS:
        raise InputError(
            f"Cannot tell the format of {target}: end it in .xlsx, .csv, .json or .jsonl."
        )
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
        exporter.export_item(with_decimal_money(row.items()))
        count += 1
    exporter.finish_exporting()
    return count


def printable(text: str) -> str:
    """The text without control characters, which a terminal would take as escape sequences."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def print_table(rows: Rows, file: IO[str] | None = None) -> int:
    """Print the rows as a table or, where the terminal is too narrow, one below the other."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(file=file)
    if not console.is_terminal:
        console.width = 10_000  # A pipe has no width, and `grep` wants whole lines.
    remaining, count = (with_decimal_money(row.items()) for row in rows), 0
    while batch := list(islice(remaining, _ROWS_PER_TABLE)):
        count += len(batch)
        columns = list(dict.fromkeys(name for row in batch for name in row))
        upright = len(columns) * _NARROWEST_COLUMN > console.width
        table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=not upright)
        for name in ("", "") if upright else columns:
            table.add_column(Text(printable(name)), overflow="fold")
        for row in batch:
            cells = [Text(printable(as_text(row.get(name)))) for name in columns]
            if upright:
                for name, cell in zip(columns, cells, strict=True):
                    table.add_row(Text(printable(name), style="bold"), cell)
                table.add_row()
            else:
                table.add_row(*cells)
        console.print(table)
    return count
