"""The user's list, with its own columns as they were typed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from crawler.documents.urls import site_of
from crawler.errors import InputError
from crawler.extraction.subject import Seed, is_address
from crawler.files import names_file, no_such_file
from crawler.io.inputs.book_columns import is_isbn_column
from crawler.io.inputs.book_lists import read_isbns
from crawler.io.inputs.product_lists import read_codes, read_product_addresses
from crawler.io.inputs.table import Row, Table, distinct, read_table, snake_case
from crawler.text.codes import to_gtin
from crawler.watches.watch import Line, ListKind, PriceList

_KEY_COLUMNS = {"isbns": "isbn", "codes": "code", "urls": "url"}


def readings_of_list(argument: str) -> Iterator[PriceList]:
    """The ways to read a FILE or LIST, the likeliest first. It may have codes and addresses."""
    if not names_file(argument) and argument.isalpha():
        raise no_such_file(argument)
    errors, was_read = [], False
    for read in (_read_books, read_codes, read_product_addresses):
        try:
            seeds = read(argument)
        except InputError as error:
            errors += [error] * (read is not _read_books)
            continue
        if keys := [seed.key for seed in seeds if seed.key]:
            kind: ListKind = "urls" if all(map(is_address, keys)) else "codes"
            was_read = True
            yield _with_cells(argument, "isbns" if read is _read_books else kind, seeds)
        elif seeds:
            errors.append(
                InputError(f"No line can be used. Line {seeds[0].line}: {seeds[0].note}.")
            )
    if not was_read:
        raise errors[0]


def column_named(name: str, columns: Sequence[str], option: str) -> str:
    """The list's own spelling of a column. The empty name stands for none."""
    if not name or name in columns:
        return name
    for column in columns:
        if snake_case(column) == snake_case(name) != "":
            return column
    raise InputError(f"{option}: the list has no column {name!r}. It has {', '.join(columns)}.")


def _read_books(argument: str) -> list[Seed]:
    """The list's books, unless it has other products too."""
    seeds = read_isbns(argument)
    others = [seed.query for seed in seeds if not seed.key]
    has_products = any(to_gtin(query) or "://" in query for query in others)
    has_addresses = any("://" in seed.query for seed in seeds)  # An address may hold an ISBN.
    return [] if has_products or has_addresses or 2 * len(others) > len(seeds) else seeds


def _with_cells(argument: str, kind: ListKind, seeds: Sequence[Seed]) -> PriceList:
    if (found := _table_of(argument, seeds)) is None:
        return PriceList(kind, [_KEY_COLUMNS[kind]], [_line(seed, [seed.query]) for seed in seeds])
    table, header, rows = found
    filled = {column for row in rows for column, cell in enumerate(row.cells) if cell}
    kept = [column for column, name in enumerate(header.cells) if name or column in filled]
    lines = []
    for seed, row in zip(seeds, rows, strict=True):
        cells = [row.cell(column) for column in kept]
        if table.overflow(row, header):  # Its cells may be in the wrong columns.
            cells = [cell if cell == seed.query else "" for cell in cells]
        lines.append(_line(seed, cells))
    names = (" ".join(header.cells[column].split()) or f"column {column + 1}" for column in kept)
    return PriceList(kind, distinct(names), lines)


def _table_of(argument: str, seeds: Sequence[Seed]) -> tuple[Table, Row, list[Row]] | None:
    """The table that the seeds came from, its header and their rows, if it has other columns."""
    names = next((list(seed.columns) for seed in seeds if seed.columns), [])
    # Of a workbook's sheets, one that has a column of the list may still be another.
    for is_wanted in [is_isbn_column, *(name.__eq__ for name in names)] if names else ():
        table = read_table(argument, is_wanted)
        for header in (row for row in reversed(table.top) if row.line < seeds[0].line):
            if set(distinct(map(snake_case, header.cells))).issuperset(names):
                rows = {row.line: row for row in table.rows(below=header)}
                with suppress(KeyError):
                    return table, header, [rows[seed.line] for seed in seeds]
                break
    return None


def _line(seed: Seed, cells: list[str]) -> Line:
    key = seed.key or ""
    site = site_of(key) if is_address(key) else ""
    return Line(seed.line, seed.query, key, site, seed.note, seed.facts, cells)
