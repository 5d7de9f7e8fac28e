"""What to search for: queries and keywords."""

import re

from crawler.documents.page import squeeze
from crawler.errors import InputError
from crawler.extraction.subject import Seed
from crawler.files import names_file
from crawler.io.inputs.table import Row, Table, distinct, read_table, snake_case


def read_list(argument: str) -> list[str]:
    """The items of a comma-separated LIST, trimmed, each once."""
    return list(dict.fromkeys(filter(None, map(squeeze, argument.split(",")))))


def read_queries(argument: str, key: str | None = None) -> list[Seed]:
    """The queries of a LIST, of a file's lines, or of a table's column `key`, "key" or "query"."""
    if not names_file(argument):
        seeds = [Seed(n, query, query) for n, query in enumerate(read_list(argument), start=1)]
    else:
        wanted = [snake_case(name) for name in (key, "key", "query", "queries") if name]
        table = read_table(argument, wanted.__contains__)
        header = _header(table, wanted)
        seeds = _from_table(table, header, wanted) if header else _from_lines(table, wanted[0])
    if not seeds:
        raise InputError(f"There are no queries in {argument or 'the empty list'}.")
    return seeds


def _header(table: Table, wanted: list[str]) -> Row | None:
    """The header, if any. Further down, "Key" is a query, unless only a title stands above it."""
    header = table.header_naming(wanted.__contains__)
    if header is None or header.line <= table.header_by_shape().line:
        return header
    above = [row.line for row in table.top if row.line < header.line]
    return header if len(above) <= 2 and above[-1] < header.line - 1 else None


def _from_table(table: Table, header: Row, wanted: list[str]) -> list[Seed]:
    if len(header.cells) == 1 and table.separator:
        rows = [row for row in table.lines() if row.line > header.line]
        return [Seed(row.line, row.cells[0], row.cells[0]) for row in rows]
    names = distinct(map(snake_case, header.cells))
    column = next(names.index(name) for name in wanted if name in names)
    seeds = []
    for row in table.rows(below=header):
        query = row.cell(column)
        problem = table.overflow(row, header) if query else f"the {names[column]} cell is empty"
        others = {name: row.cell(n) for n, name in enumerate(names) if name and n != column}
        seeds.append(Seed(row.line, query, None if problem else query, problem, columns=others))
    return seeds


def _from_lines(table: Table, key: str) -> list[Seed]:
    if _has_columns(table):
        raise InputError(
            f"{table.path} looks like a table, but has no column {key!r}: "
            "give the queries' column that name, or list one query a line."
        )
    queries = ((row.line, next(filter(None, row.cells))) for row in table.lines())
    return [Seed(line, query, query) for line, query in queries]


def _has_columns(table: Table) -> bool:
    """Whether the lines are a table, as name,year is and Yes, Mostly and 20,000 Leagues are not."""
    if sum(map(bool, table.header_by_shape().cells)) < 2:
        return False
    if table.separator in (None, "\t"):
        return True
    first = next(table.lines()).cells[0]
    is_even = len(table.top) > 1 and len({len(row.cells) for row in table.top}) == 1
    return is_even and not re.search(rf"{re.escape(table.separator)}[ \d]", first)
