"""Where a command's rows go: a file in the format of its extension, or a table on the terminal."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from scrapy.exporters import BaseItemExporter

from crawler.errors import InputError, WrapsmithError
from crawler.files import replacing
from crawler.io.outputs.cells import as_text
from crawler.io.outputs.exporters import (
    ExactJsonExporter,
    ExactJsonLinesExporter,
    SpreadsheetCsvExporter,
    XlsxExporter,
)
from crawler.text.money import with_decimal_money

if TYPE_CHECKING:
    from rich.table import Table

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
_WIDEST_PADDING = 200  # One long text must not widen every row.
_GAP = "   "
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
        exporter.export_item(with_decimal_money(row))
        count += 1
    exporter.finish_exporting()
    return count


def printable(text: str) -> str:
    """The text without control characters, which a terminal would take as escape sequences."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def print_table(rows: Rows, file: IO[str] | None = None) -> int:
    """Print the rows as a table or, where the terminal is too narrow, one below the other."""
    from rich.console import Console

    console = Console(file=file)
    remaining, count = (with_decimal_money(row) for row in rows), 0
    while batch := list(islice(remaining, _ROWS_PER_TABLE)):
        count += len(batch)
        columns = list(dict.fromkeys(name for row in batch for name in row))
        names = list(map(printable, columns))
        cells = [[printable(as_text(row.get(name))) for name in columns] for row in batch]
        # A pipe has no width, and `grep` wants whole lines.
        upright = console.is_terminal and len(columns) * _NARROWEST_COLUMN > console.width
        if console.is_terminal and count < _ROWS_PER_TABLE:
            console.print(_folded_table(names, cells, upright=upright))
        else:  # Folding costs a hundred times as much as padding.
            console.file.writelines((_upright_lines if upright else _table_lines)(names, cells))
    return count


def _folded_table(names: list[str], rows: list[list[str]], *, upright: bool) -> Table:
    from rich.box import SIMPLE_HEAD
    from rich.table import Table
    from rich.text import Text

    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=not upright)
    for name in ("", "") if upright else names:
        table.add_column(Text(name), overflow="fold")
    for cells in rows:
        if upright:
            for name, cell in zip(names, cells, strict=True):
                table.add_row(Text(name, style="bold"), Text(cell))
            table.add_row()
        else:
            table.add_row(*map(Text, cells))
    return table


def _table_lines(names: list[str], rows: list[list[str]]) -> Iterator[str]:
    from rich.cells import cell_len

    def width_of(cell: str) -> int:
        return len(cell) if cell.isascii() else cell_len(cell)

    def line(cells: list[str]) -> str:
        padded = (cell + " " * (n - width_of(cell)) for cell, n in zip(cells, widths, strict=True))
        return _GAP.join(padded).rstrip() + "\n"

    widest = (max(map(width_of, column)) for column in zip(names, *rows, strict=True))
    widths = [min(width, _WIDEST_PADDING) for width in widest]
    yield line(names)
    yield "─" * (sum(widths) + len(_GAP) * (len(widths) - 1)) + "\n"
    yield from map(line, rows)


def _upright_lines(names: list[str], rows: list[list[str]]) -> Iterator[str]:
    width = max(map(len, names))
    for cells in rows:
        yield from (f"{n:{width}}{_GAP}{cell}\n" for n, cell in zip(names, cells, strict=True))
        yield "\n"
