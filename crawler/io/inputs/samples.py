"""Sample tables: one record a row, one field a column."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from crawler.documents.page import squeeze
from crawler.errors import InputError
from crawler.extraction.subject import Seed
from crawler.io.inputs.table import Row, Table, distinct, read_table, snake_case

_BOOKKEEPING = frozenset({"query", "site", "url", "fetched_at"})


@dataclass(frozen=True, slots=True)
class SampleRow:
    line: int
    values: dict[str, str]


def read_samples(path: str | Path) -> list[SampleRow]:
    """The rows, under trimmed and lower-cased column names, without their empty cells."""
    return _read(path, "page")[1]


def read_keyed_samples(path: str | Path, key: str | None = None) -> tuple[str, list[Seed]]:
    """The key column's name (`key`, else "key", else the first), and the rows as seeds."""
    wanted = snake_case(key or "key")
    names, rows = _read(path, wanted)
    column = next((name for name in names if snake_case(name) == wanted), None)
    if key and column is None:
        raise InputError(f"{path} has no column {key!r}; its columns are {', '.join(names)}.")
    ignored = bookkeeping_columns(names)
    column = column or next((name for name in names if name not in ignored), names[0])
    ignored.discard(column)
    seeds = []
    for row in rows:
        query = row.values.get(column, "")
        facts = {name: value for name, value in row.values.items() if name not in ignored}
        note = "" if query else f"the {column} cell is empty"
        seeds.append(Seed(row.line, query, query or None, note, facts))
    return column, seeds


def bookkeeping_columns(names: Collection[str]) -> set[str]:
    """If the table is one of our own feeds, the columns that describe the crawl, not the item."""
    if not _BOOKKEEPING.issubset(names):
        return set()
    return {name for name in names if name in _BOOKKEEPING or name.startswith("input_")}


def sample_rows(table: Table, header: Row) -> list[Row]:
    """The rows below the header. One whose cells have slipped would teach the wrong fields."""
    rows = list(table.rows(below=header))
    if not rows:
        raise InputError(f"{table.path} has a header but no samples below it.")
    for row in rows:
        if problem := table.overflow(row, header):
            raise InputError(f"{table.path}, line {row.line}: {problem}.")
    return rows


def _read(path: str | Path, key: str) -> tuple[list[str], list[SampleRow]]:
    table = read_table(path, key.__eq__)
    header = table.header_by_shape()
    names = distinct(squeeze(cell).lower() for cell in header.cells)
    rows = [
        SampleRow(row.line, {n: c for n, c in zip(names, row.cells, strict=False) if n and c})
        for row in sample_rows(table, header)
    ]
    return list(filter(None, names)), rows
