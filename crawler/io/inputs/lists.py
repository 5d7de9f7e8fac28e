"""The one reader of the user's lists: a FILE or LIST in, and a `Seed` for each row out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from crawler.errors import InputError
from crawler.extraction.subject import Seed, is_address, title_key
from crawler.io.inputs.columns import field_columns
from crawler.io.inputs.key_kinds import PAGE, SITE_KEYS, KeyColumn, KeyKind, KeyKinds
from crawler.io.inputs.layouts import has_digit
from crawler.io.inputs.table import Row, Table, check_row_count, distinct, read_table, snake_case
from crawler.io.inputs.typed_keys import TypedKey
from crawler.text.keys import as_key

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
    rows = table.rows(below=header)
    reader = _RowReader(table, header, keys, key_kinds, fields)
    seeds = [reader.seed(row) for row in rows if not reader.is_commented_out(row)]
    names = (" ".join(header.cells[at].split()) or f"column {at + 1}" for at in reader.kept)
    return InputList(
        columns=distinct(names),
        roles=[reader.roles.get(position, "") for position in reader.kept],
        rows=seeds,
        key_kinds=key_kinds,
        names_its_keys=not keys or bool(key_kinds.named_columns(header)),
    )


def _read_file(table: Table, key_kinds: KeyKinds) -> InputList:
    header = key_kinds.find_header(table)
    is_table = key_kinds.is_table(table, header)
    if key_kinds.otherwise and not is_table:
        return _read_file(table, key_kinds.otherwise)
    table.check_length(has_header=is_table or header is not None)
    if not is_table:
        return _plain_list(_plain_entries(table, header, key_kinds), key_kinds, header)
    if header:
        return read_rows(table, header, key_kinds.named_columns(header), key_kinds)
    if not (keys := key_kinds.columns_by_cells(table)):
        raise InputError(f"{key_kinds.no_column}.", argument=table.path)
    first = table.header_by_shape()
    if not any(map(key_kinds.looks_like_key, first.cells)):
        return read_rows(table, first, keys, key_kinds)
    return _plain_list(list(_entries_without_header(table, keys, key_kinds)), key_kinds)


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
    named = key_kinds.named_columns(header) if header else []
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


class _RowReader:
    """Makes seeds of one table's rows, and notes in `roles` what it took each column for."""

    def __init__(
        self,
        table: Table,
        header: Row,
        keys: Sequence[KeyColumn],
        key_kinds: KeyKinds,
        fields: Mapping[str, int] | None,
    ) -> None:
        self._table, self._header, self._key_kinds = table, header, key_kinds
        keys = keys[:1] if key_kinds.is_free_text else keys
        self._keys = [KeyColumn(key.position, _kind_in(table, key)) for key in keys]
        names = distinct(map(snake_case, header.cells))
        self._fields = field_columns(names, key_kinds.facts) if fields is None else fields
        taken = {key.position for key in (keys if key_kinds.merges_key_columns else keys[:1])}
        self._passed = {name: at for at, name in enumerate(names) if name and at not in taken}
        rows = table.rows(below=header)
        # A column with no name and no content is only an extra separator.
        self.kept = [
            position
            for position, name in enumerate(header.cells)
            if name or any(row.cell(position) for row in rows)
        ]
        self.roles = {position: field for field, position in self._fields.items()}

    def is_commented_out(self, row: Row) -> bool:
        if not (self._key_kinds.skips_commented_rows and row.cells[0].startswith("#")):
            return False
        return any(key.position == 0 for key in self._keys) or not any(row.cells[1:])

    def seed(self, row: Row) -> Seed:
        query, (key, note) = self._key_of(row)
        cells = [row.cell(position) for position in self.kept]
        passed = {name: row.cell(position) for name, position in self._passed.items()}
        if problem := self._table.overflow(row, self._header):
            # Its cells may be in the wrong columns.
            cells = [cell if cell == query else "" for cell in cells]
            if self._key_kinds.is_free_text:
                return Seed(row.line, query, None, problem, columns=passed, cells=cells)
            note = f"its other cells were not read: {problem}"
            return Seed(row.line, query, key, note, cells=cells)
        facts = {field: cell for field, at in self._fields.items() if (cell := row.cell(at))}
        facts = self._key_kinds.tidy_facts(facts)
        if self._key_kinds.by_title:
            facts = _with_first_author(facts)
            if "title" in facts and not has_digit(query):  # "n/a" is no key either.
                query, (key, note) = _title_and_author(facts)
        return Seed(row.line, query, key, note, facts, passed, cells)

    def _key_of(self, row: Row) -> tuple[str, TypedKey]:
        """Return the cell that the row is looked up by, and its key."""
        merges = self._key_kinds.merges_key_columns
        # A catalogue's export writes "[]" where a book has no ISBN.
        blank = "[]" if merges else ""
        filled = [key for key in self._keys if row.cell(key.position).strip(blank)]
        if not filled:
            kind = self._keys[0].kind if self._keys else self._key_kinds.plain_kind
            return "", kind.read("")
        read = {
            key.position: (key.kind, key.kind.read(row.cell(key.position)))
            for key in (filled if merges else filled[:1])
        }
        best = min(read, key=lambda at: (read[at][1].key is None, bool(read[at][1].note)))
        kind, typed = read[best]
        self.roles[best] = kind.role
        return row.cell(best), typed


def _kind_in(table: Table, column: KeyColumn) -> KeyKind:
    """Return the kind to read a column as. One called SKU may hold barcodes."""
    stricter = column.kind.stricter
    if stricter and stricter.holds and column.position in table.columns_holding(stricter.holds):
        return stricter
    return column.kind


def _with_first_author(facts: dict[str, str]) -> dict[str, str]:
    authors = facts.pop("authors", "")
    if author := facts.get("author") or authors.split(" & ")[0]:
        facts["author"] = author.split(";")[0].strip()
    return facts


def _title_and_author(facts: Mapping[str, str]) -> tuple[str, TypedKey]:
    query = " / ".join(facts[name] for name in ("title", "author") if name in facts)
    if not (as_key(facts["title"]) and as_key(facts.get("author", ""))):
        return query, TypedKey(None, "with no ISBN, a book needs both a title and an author")
    return query, TypedKey(title_key(facts["title"], facts["author"]))
