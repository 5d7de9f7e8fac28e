"""The command line's name and its tables, on what may be a closed pipe or an ASCII screen."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from crawler.errors import WrapsmithError

if TYPE_CHECKING:
    from rich.table import Table

PROGRAM_VARIABLE = "WRAPSMITH_PROGRAM"

_ROWS_PER_TABLE = 500  # Longer output comes as several tables, so that it can stream.
_NARROWEST_COLUMN = 14
_WIDEST_PADDING = 200  # One long text must not widen every row.
_GAP = "   "
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def program_name() -> str:
    """Return the command that the user typed. In a project of theirs, `scrapy` lacks ours."""
    typed = Path(sys.argv[0]).stem
    if typed == "__main__":  # a child process
        return os.environ.get(PROGRAM_VARIABLE, "wrapsmith")
    project = sys.modules.get(os.environ.get("SCRAPY_SETTINGS_MODULE", ""))
    has_ours = getattr(project, "COMMANDS_MODULE", None) == "crawler.commands"
    return "scrapy" if has_ours and typed == "scrapy" else "wrapsmith"


def command_hint(words: str) -> str:
    """Return a command for a message, as in `wrapsmith export runs`."""
    return f"`{program_name()} {words}`"


@contextmanager
def standard_output() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would report the failure with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has seen enough.
            action = f"use {error.filename}" if error.filename else "write the output"
            raise WrapsmithError(f"Cannot {action}: {error.strerror or error}.") from error


def printable(text: str) -> str:
    """The text without control characters, which a terminal would take as escape sequences."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def print_table(rows: Iterable[Mapping[str, Any]], file: IO[str] | None = None) -> int:
    """Print the rows as a table or, where the terminal is too narrow, one below the other."""
    from rich.console import Console

    from crawler.io.outputs.cells import as_text
    from crawler.text.money import with_decimal_money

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
