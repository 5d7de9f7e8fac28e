"""The user's list, with its own columns as they were typed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from crawler.errors import InputError
from crawler.inputs.book_columns import is_isbn_column
from crawler.inputs.book_lists import read_isbns
from crawler.inputs.files import names_file
from crawler.inputs.seed import Seed
from crawler.inputs.table import Row, Table, distinct, read_table, snake_case
from crawler.prices.watch import Line, ListKind, PriceList

_KEY_COLUMNS = {"isbns": "isbn", "codes": "code", "urls": "url"}


def readings_of_list(argument: str) -> Iterator[PriceList]:
    """The ways to read a FILE or LIST, the likeliest first. It may have codes and addresses."""
    yield _with_cells(argument, "isbns", read_isbns(argument), is_isbn_column)


def column_named(name: str, columns: Sequence[str], option: str) -> str:
    """The list's own spelling of a column. The empty name stands for none."""
    if not name or name in columns:
        return name
    for column in columns:
        if snake_case(column) == snake_case(name) != "":
            return column
    raise InputError(f"{option}: the list has no column {name!r}. It has {', '.join(columns)}.")


def _with_cells(
    argument: str, kind: ListKind, seeds: Sequence[Seed], is_key: Callable[[str], object]
) -> PriceList:
    table = read_table(argument, is_key) if names_file(argument) else None
    header = table and _header(table, seeds)
    if not (table and header):
        return PriceList(kind, [_KEY_COLUMNS[kind]], [_line(seed, [seed.query]) for seed in seeds])
    rows = {row.line: row for row in table.rows(below=header)}
    filled = {column for row in rows.values() for column, cell in enumerate(row.cells) if cell}
    kept = [column for column, name in enumerate(header.cells) if name or column in filled]
    lines = []
    for seed in seeds:
        cells = [rows[seed.line].cell(column) for column in kept]
        if table.overflow(rows[seed.line], header):  # Its cells may be in the wrong columns.
            cells = [cell if cell == seed.query else "" for cell in cells]
        lines.append(_line(seed, cells))
    names = (" ".join(header.cells[column].split()) or f"column {column + 1}" for column in kept)
    return PriceList(kind, distinct(names), lines)


def _header(table: Table, seeds: Sequence[Seed]) -> Row | None:
    """The row that the list's reader took for the header, if it names more than the key."""
    names = next((seed.columns.keys() for seed in seeds if seed.columns), None)
    above = (row for row in reversed(table.top) if names and row.line < seeds[0].line)
    return next(
        (row for row in above if set(distinct(map(snake_case, row.cells))) >= set(names or ())),
        None,
    )


def _line(seed: Seed, cells: list[str]) -> Line:
    return Line(seed.line, seed.query, seed.key or "", "", seed.note, seed.facts, cells)
