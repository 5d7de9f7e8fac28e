"""The one reader of the user's lists: a FILE or LIST in, and a `Seed` for each row out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from crawler.errors import InputError
from crawler.extraction.subject import Seed, is_address
from crawler.io.inputs.columns import columns_named
from crawler.io.inputs.key_kinds import CODE, PAGE, PRODUCT_KEYS, SITE_KEYS, KeyColumn, KeyKinds
from crawler.io.inputs.layouts import has_digit, is_prose, title_column
from crawler.io.inputs.rows import ItemRowReader, RowReader
from crawler.io.inputs.shop_exports import as_items
from crawler.io.inputs.table import Row, Table, check_row_count, read_table

_NOTHING: dict[str, str] = {}  # Shared, so that a long list does not hold two dicts a line.

_Entry = tuple[int, str]  # a key of a plain list as typed, after its line


@dataclass(frozen=True, kw_only=True)
class InputList:
    """A list as it was read. A plain list has one column."""

    columns: Sequence[str]  # as the user named them
    roles: Sequence[str]  # for each column: a kind of key, a field, or "" if it is only kept
    rows: list[Seed]
    key_kinds: KeyKinds
    names_its_keys: bool  # False if the keys were recognised by their form alone
    system: str = ""  # the shop system that exported it, if that is known
    # The name that a column's header gives to each shop of `Seed.pinned`, by `shop_of` its pages.
    rivals: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_only_addresses(self) -> bool:
        return _has_only_addresses(self.rows)


def read_list(source: str, key_kinds: KeyKinds) -> InputList:
    """Read a FILE or LIST. An invalid row has no key, and a note that says why."""
    if key_kinds.is_table_file(source):
        found = _read_file(read_table(source, *key_kinds.sheet_columns), key_kinds)
        file = source
    else:
        entries = list(enumerate(key_kinds.split_argument(source), start=1))
        found = _plain_list(entries, key_kinds.otherwise or key_kinds)
        file = ""
    if found.key_kinds.each_once:
        found = replace(found, rows=_each_once(found.rows, file))
    if not found.rows:
        cause = ": nothing is below its header" if found.names_its_keys else ""
        if file:
            raise InputError(f"has no {key_kinds.noun} in it{cause}.", argument=file)
        raise InputError(f"There are no {key_kinds.noun} in {source or 'the empty list'}.")
    return found


def read_urls(source: str) -> list[str]:
    """Return the http(s) URLs in a FILE or LIST, each once."""
    return [row.query for row in read_list(source, SITE_KEYS).rows]


def read_rows(
    table: Table,
    header: Row,
    keys: Sequence[KeyColumn],
    key_kinds: KeyKinds,
    fields: Mapping[str, int] | None = None,
) -> InputList:
    """Read the rows below a header. `fields` are the columns of facts, if not the kind's own."""
    if key_kinds.has_items and fields is None:
        reader: RowReader = ItemRowReader(table, header, keys, key_kinds)
    else:
        reader = RowReader(table, header, keys, key_kinds, fields)
    rows = (row for row in table.rows(below=header) if not reader.is_commented_out(row))
    seeds = [reader.seed(row) for row in rows]
    return InputList(
        columns=reader.columns,
        roles=reader.roles,
        rows=seeds,
        key_kinds=key_kinds,
        names_its_keys=not keys or bool(key_kinds.named_columns(table.names(header))),
        system=table.system,
        rivals=reader.rivals,
    )


def _read_file(table: Table, key_kinds: KeyKinds) -> InputList:
    if key_kinds.has_items:
        table = as_items(table)
    header = table.header or key_kinds.find_header(table)
    if header and key_kinds is PRODUCT_KEYS and (titles := title_column(table, header)):
        titles.check_length(has_header=True)
        return read_rows(titles, header, [], key_kinds)
    is_table = bool(table.system) or key_kinds.is_table(table, header)
    if key_kinds.otherwise and not is_table:
        return _read_file(table, key_kinds.otherwise)
    table.check_length(has_header=is_table or header is not None)
    if key_kinds.has_items and header is None and is_prose(table):
        raise InputError(
            f"looks like running text, not a list of {key_kinds.noun}. "
            "If its lines are product titles, add a first line that says Title.",
            argument=table.path,
        )
    if not is_table:
        return _plain_list(_plain_entries(table, header, key_kinds), key_kinds, header)
    return _read_table(table, header, key_kinds)


def _read_table(table: Table, header: Row | None, key_kinds: KeyKinds) -> InputList:
    if header:
        keys = _key_columns(table, header, key_kinds)
        if table.system and not keys and key_kinds is not PRODUCT_KEYS:
            raise InputError(f"has no column of {key_kinds.noun}.", argument=table.path)
        return read_rows(table, header, keys, key_kinds)
    if not (keys := key_kinds.columns_by_cells(table)):
        raise InputError(f"{key_kinds.no_column}.", argument=table.path)
    first = table.header_by_shape()
    if not any(map(key_kinds.looks_like_key, first.cells)):
        return read_rows(table, first, keys, key_kinds)
    return _plain_list(list(_entries_without_header(table, keys, key_kinds)), key_kinds)


def _key_columns(table: Table, header: Row, key_kinds: KeyKinds) -> list[KeyColumn]:
    """Return the columns that are named as keys. Beside titles, their cells may tell instead."""
    names = table.names(header)
    named = key_kinds.named_columns(names)
    if named and not (key_kinds is PRODUCT_KEYS and named[0].kind is PAGE):
        return named
    by_cells = key_kinds.columns_by_cells(table)
    if key_kinds is PRODUCT_KEYS and not by_cells:
        # "Item" or "Product" may stand above codes.
        codes = table.columns_holding(lambda cell: has_digit(cell) and " " not in cell)
        by_cells = [KeyColumn(at, CODE) for at in columns_named(names, "name") if at in codes]
    return [*(key for key in by_cells if key.kind is not PAGE or not named), *named]


def _plain_entries(table: Table, header: Row | None, key_kinds: KeyKinds) -> list[_Entry]:
    rows = [row for row in table.lines() if not _is_heading(row, header, key_kinds)]
    entries = [(row.line, text) for row in rows for text in key_kinds.split_line(row.cells)]
    may_have_heading = key_kinds.skips_heading and not header and len(entries) > 2
    if may_have_heading and not has_digit(entries[0][1]):
        return entries[1:] if all(has_digit(text) for _, text in entries[1:]) else entries
    return entries


def _is_heading(row: Row, header: Row | None, key_kinds: KeyKinds) -> bool:
    """Return True for the header of a plain list, and for a title above it."""
    if header is None:
        return False
    if row.line <= header.line:
        return not any(map(key_kinds.looks_like_key, row.cells))
    return row.cells == header.cells


def _entries_without_header(
    table: Table, keys: Sequence[KeyColumn], key_kinds: KeyKinds
) -> Iterator[_Entry]:
    """Yield the cells of the key columns, so that an order number beside them is no key."""
    is_all_keys = all(map(key_kinds.looks_like_key, filter(None, table.header_by_shape().cells)))
    for row in table.rows():
        cells = [row.cell(key.position) for key in keys]
        if not key_kinds.merges_key_columns:
            yield row.line, cells[0]
            continue
        if is_all_keys or not any(map(key_kinds.looks_like_key, cells)):
            cells = row.cells
        yield from ((row.line, text) for text in key_kinds.split_line(cells))


def _plain_list(
    entries: Sequence[_Entry], key_kinds: KeyKinds, header: Row | None = None
) -> InputList:
    """Make a row of each entry. A line that spells one key twice gives one row."""
    check_row_count(len(entries), "The list")
    named = key_kinds.named_columns(header.names) if header else []
    kind = named[0].kind if named else key_kinds.plain_kind
    if kind.stricter and kind.stricter.holds:
        fitting = sum(bool(kind.stricter.holds(text)) for _, text in entries)
        kind = kind.stricter if 2 * fitting > len(entries) else kind
    rows: list[Seed] = []
    last_line_of: dict[str, int] = {}
    for line, text in entries:
        key, note = kind.read(text)
        if last_line_of.get(key or text) != line:
            last_line_of[key or text] = line
            rows.append(Seed(line, text, key, note, _NOTHING, _NOTHING, (text,)))
    are_addresses = _has_only_addresses(rows)
    return InputList(
        columns=[PAGE.role if are_addresses else key_kinds.plain_kind.role],
        roles=[PAGE.role if are_addresses else kind.role],
        rows=rows,
        key_kinds=key_kinds,
        names_its_keys=bool(named),
    )


def _has_only_addresses(rows: Sequence[Seed]) -> bool:
    keys = [row.key for row in rows if row.key]
    return bool(keys) and all(map(is_address, keys))


def _each_once(rows: Sequence[Seed], file: str) -> list[Seed]:
    """Number the distinct keys from 1, and refuse a bad one."""
    unique: dict[str, Seed] = {}
    for row in rows:
        if row.key is None and row.query:
            place = f", line {row.line}: " if file else ""
            raise InputError(f"{place}{row.note}.", argument=file)
        if row.key and row.key not in unique:
            unique[row.key] = Seed(len(unique) + 1, row.key, row.key, cells=row.cells)
    return list(unique.values())
