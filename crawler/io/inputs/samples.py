"""Sample tables: one record a row, and one field a column. The cells become each row's `facts`."""

import re
from collections.abc import Collection
from pathlib import Path

from crawler.documents.page import squeeze
from crawler.errors import InputError
from crawler.extraction.subject import Seed
from crawler.io.inputs.columns import ISBN_NAMES, bookkeeping_columns, field_columns
from crawler.io.inputs.key_kinds import BOOK_KEYS, PAGE, KeyColumn, KeyKinds, query_keys
from crawler.io.inputs.layouts import is_code_column
from crawler.io.inputs.lists import InputList, read_rows
from crawler.io.inputs.table import Row, Table, distinct, read_table, snake_case
from crawler.io.inputs.typed_keys import is_total

_FIELDS = (*BOOK_KEYS.facts, "price", "currency", "availability", "format")
# A product's codes are fields too, and `site` says which shop a row teaches.
_KEPT_FOR_PRODUCTS = frozenset({"site", "sku", "mpn"})
_ADDRESS_NAMES = re.compile(r"(?:(?:page|source|detail|item)_)?(?:url|link)|page|source|address")
_WORD = re.compile(r"[^\W\d_]{4}")
_ADDRESS = re.compile(r"https?://|/")


def read_item_samples(path: str | Path, key_kinds: KeyKinds) -> InputList:
    """Read samples of books or products. Known columns get the names of the record's fields."""
    are_books = key_kinds is BOOK_KEYS
    is_key_column = ISBN_NAMES.fullmatch if are_books else is_code_column
    table = read_table(path, is_key_column)
    if (header := table.header_naming(is_key_column)) is None:
        examples = "isbn, isbn13 or isbn10" if are_books else "gtin, sku or mpn"
        raise InputError(f"needs a header with a column called {examples}.", argument=path)
    names = distinct(map(snake_case, header.cells))
    keys = [key for key in key_kinds.named_columns(header.names) if key.kind is not PAGE]
    known = field_columns(names, _FIELDS) | field_columns(names, key_kinds.facts)
    taken = {names[position] for position in (*known.values(), *(key.position for key in keys))}
    kept = frozenset() if are_books else _KEPT_FOR_PRODUCTS
    fields = _positions(names, (taken | bookkeeping_columns(names)) - kept) | known
    if not fields.keys() - kept:
        raise InputError(
            f"has only {key_kinds.noun}: add a column for each field, such as title.", argument=path
        )
    return _read_samples(table, header, keys, key_kinds, fields)


def read_samples(path: str | Path) -> InputList:
    """Read samples of any fields, under trimmed and lower-cased column names."""
    table, header, names = _open(path, "page")
    return _read_samples(table, header, [], query_keys(), _positions(names))


def read_record_samples(path: str | Path) -> list[dict[str, str]]:
    """Read samples of a list's records. Each has every column, and its page's address as `url`."""
    table, header, names = _open(path, "url")
    rows = _read_samples(table, header, [], query_keys(), _positions(names)).rows
    ignored = {"", *bookkeeping_columns(names)}
    address = "url" if "url" in names else _address_column(names, rows)
    fields = [name for name in names if name != address and name not in ignored]
    if taken := [name for name in fields if name in ("query", "site", "fetched_at")]:
        problem = f"has a column {taken[0]}, which every record has already: give it another name."
        raise InputError(problem, argument=path)
    samples = [
        {name: row.facts.get(name, "") for name in fields} | {"url": row.facts.get(address, "")}
        for row in rows
        if any(sign.isalnum() for name in fields for sign in row.facts.get(name, ""))
    ]
    if not samples:
        raise InputError(
            "has no values: add a column for each field, such as title.", argument=path
        )
    return samples


def _address_column(names: list[str], rows: list[Seed]) -> str:
    for name in names:
        cells = (row.facts.get(name, "/") for row in rows)
        if _ADDRESS_NAMES.fullmatch(snake_case(name)) and all(map(_ADDRESS.match, cells)):
            return name
    return ""


def read_keyed_samples(path: str | Path, key: str | None = None) -> tuple[str, InputList]:
    """Return the key column's name (`key`, else "key", else the first), and the samples."""
    wanted = snake_case(key or "key")
    table, header, names = _open(path, wanted)
    named = list(filter(None, names))
    column = next((name for name in named if snake_case(name) == wanted), None)
    if key and column is None:
        raise InputError(
            f"has no column {key!r}; its columns are {', '.join(named)}.", argument=path
        )
    ignored = bookkeeping_columns(named)
    column = column or next((name for name in named if name not in ignored), named[0])
    key_kinds = query_keys(column)
    keys = [KeyColumn(names.index(column), key_kinds.plain_kind)]
    fields = _positions(names, ignored - {column})
    return column, _read_samples(table, header, keys, key_kinds, fields)


def _open(path: str | Path, key: str) -> tuple[Table, Row, list[str]]:
    table = read_table(path, key.__eq__)
    header = table.header_by_shape()
    return table, header, distinct(squeeze(cell).lower() for cell in header.cells)


def _positions(names: list[str], ignored: Collection[str] = ()) -> dict[str, int]:
    return {name: at for at, name in enumerate(names) if name and name not in ignored}


def _read_samples(
    table: Table, header: Row, keys: list[KeyColumn], key_kinds: KeyKinds, fields: dict[str, int]
) -> InputList:
    """Read the rows. One whose cells have slipped is refused, as it would teach wrong fields."""
    if not (rows := table.rows(below=header)):
        raise InputError("has a header but no samples below it.", argument=table.path)
    rows = [row for row in rows if not (_is_sum(row) or _is_units(row))] or rows
    for row in rows:
        if problem := table.overflow(row, header):
            raise InputError(f", line {row.line}: {problem}.", argument=table.path)
    return read_rows(table.with_rows([header, *rows]), header, keys, key_kinds, fields)


def _is_units(row: Row) -> bool:
    """Return True for a row of signs, such as $ and %, below the header."""
    return not any(sign.isalnum() for cell in row.cells for sign in cell)


def _is_sum(row: Row) -> bool:
    """Return True for a spreadsheet's row of totals. A film called "Total" has other words."""
    first, *others = filter(None, row.cells)
    return is_total(first) and not any(map(_WORD.search, others))
