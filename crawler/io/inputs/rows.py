"""A table's row as a `Seed`: its key, its cells, and what it says of its item."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from crawler.extraction.subject import Seed, described_key, title_key
from crawler.io.inputs import rivals
from crawler.io.inputs.code_columns import CodeColumns, Lookup, RowCodes, kind_in, unusable
from crawler.io.inputs.columns import field_columns
from crawler.io.inputs.items import ItemColumns, first_author, full_title
from crawler.io.inputs.key_kinds import PAGE, KeyColumn, KeyKinds
from crawler.io.inputs.layouts import has_digit
from crawler.io.inputs.table import Row, Table, distinct, snake_case
from crawler.io.inputs.typed_keys import TOTAL, TypedKey, is_total
from crawler.text.codes import is_worldwide
from crawler.text.keys import as_key

CURRENT_PRICE = "Current price"  # the column that is added beside a regular and a sale price


class RowReader:
    """Makes seeds of one table's rows, and notes what it took each column for."""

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
        self._keys = [KeyColumn(key.position, kind_in(table, key)) for key in keys]
        meanings = table.names(header)
        self._fields = field_columns(meanings, key_kinds.facts) if fields is None else fields
        self._taken = {key.position for key in (keys if key_kinds.merges_key_columns else keys[:1])}
        rows = table.rows(below=header)
        # A column with no name and no content is only an extra separator.
        self._kept = [
            position
            for position, name in enumerate(header.cells)
            if name or any(row.cell(position) for row in rows)
        ]
        self._roles = {position: field for field, position in self._fields.items()}
        self._names = distinct(map(snake_case, header.cells))
        self.rivals: dict[str, str] = {}

    @property
    def columns(self) -> list[str]:
        names = (
            " ".join(self._header.cells[at].split()) or f"column {at + 1}" for at in self._kept
        )
        return distinct(names)

    @property
    def roles(self) -> list[str]:
        return [self._roles.get(position, "") for position in self._kept]

    def is_commented_out(self, row: Row) -> bool:
        if not (self._key_kinds.skips_commented_rows and row.cells[0].startswith("#")):
            return False
        return any(key.position == 0 for key in self._keys) or not any(row.cells[1:])

    def seed(self, row: Row) -> Seed:
        query, (key, note) = self._key_of(row)
        cells = [row.cell(position) for position in self._kept]
        names = enumerate(self._names)
        passed = {name: row.cell(at) for at, name in names if name and at not in self._taken}
        if problem := self._table.overflow(row, self._header):
            # Its cells may be in the wrong columns.
            cells = [cell if cell == query else "" for cell in cells]
            if self._key_kinds.is_free_text:
                return Seed(row.line, query, None, problem, columns=passed, cells=cells)
            note = f"its other cells were not read: {problem}" if key else problem
            return Seed(row.line, query, key, note, cells=cells)
        facts = {field: cell for field, at in self._fields.items() if (cell := row.cell(at))}
        return Seed(row.line, query, key, note, self._key_kinds.tidy_facts(facts), passed, cells)

    def _key_of(self, row: Row) -> Lookup:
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
        self._roles[best] = kind.role
        return row.cell(best), typed


class ItemRowReader(RowReader):
    """Reads a table of products or books, whose rows describe their items."""

    def __init__(
        self, table: Table, header: Row, keys: Sequence[KeyColumn], key_kinds: KeyKinds
    ) -> None:
        pages = {key.position for key in keys if key.kind is PAGE}
        self._searches = key_kinds.kinds != (PAGE,)
        if table.system and self._searches:  # Its addresses are the user's own.
            keys = [key for key in keys if key.position not in pages]
        super().__init__(table, header, keys, key_kinds, None)
        rows = table.rows(below=header)
        self._codes = CodeColumns(table, header, keys)
        self._item = ItemColumns(table, header, self._codes.positions, are_books=key_kinds.by_title)
        self._roles = self._item.roles(rows) | self._roles
        self._rivals = rivals.rival_columns(table, header) if self._searches else []
        if self._searches and self._item.has_titles:
            self._taken -= pages
        elif not self._codes.positions and len(self._rivals) < 2:
            self._rivals = []  # One column of addresses, with nothing else to go by, is the key.
        self.rivals = rivals.rival_names(header, self._rivals, rows)
        self._unused_pages = pages

    @property
    def columns(self) -> list[str]:
        added = [CURRENT_PRICE] if self._item.has_two_prices else []
        return distinct([*super().columns, *added])

    @property
    def roles(self) -> list[str]:
        found = self._roles | self._codes.roles | dict.fromkeys(self._unused_pages, "")
        found |= dict.fromkeys(self._rivals, "rival")
        added = ["price"] if self._item.has_two_prices else []
        return [*(found.get(position, "") for position in self._kept), *added]

    def seed(self, row: Row) -> Seed:
        seed = super().seed(row)
        if problem := self._table.overflow(row, self._header):
            return self._slipped(seed, problem)
        cells = seed.cells
        if self._item.has_two_prices:
            cells = [*cells, self._item.price_cell(row)]
        codes = self._codes.read(row)
        item = self._item.item(row) | codes.fields
        pinned = tuple(dict.fromkeys([*rivals.pages_in(row, self._rivals), *codes.addresses]))
        facts, lookup = seed.facts, (seed.query, TypedKey(seed.key, seed.note))
        if self._key_kinds.by_title:
            facts = _with_first_author(dict(facts))
            item |= {"gtin": seed.key} if seed.key else {}
            lookup = _book_lookup(lookup, item)
        elif "title" not in item and is_total(first := next(filter(None, row.cells), "")):
            lookup = first, TypedKey(None, TOTAL)
        elif self._searches:
            lookup = _product_lookup(lookup, codes, item, pinned)
        query, (key, note) = lookup
        self._unused_pages -= {at for at in self._unused_pages if row.cell(at) == query != ""}
        return Seed(row.line, query, key, note, facts, seed.columns, cells, item, pinned)

    def _slipped(self, seed: Seed, problem: str) -> Seed:
        """Return the seed of a row whose cells may be in the wrong columns."""
        if self._item.has_two_prices:
            seed = replace(seed, cells=[*seed.cells, ""])
        # Without its title, the user's own SKU would find another product.
        if self._searches and self._item.has_titles and not is_worldwide(seed.key or ""):
            return replace(seed, key=None, note=problem)
        return seed


def _product_lookup(
    by_first_key: Lookup, codes: RowCodes, item: dict[str, str], pinned: Sequence[str]
) -> Lookup:
    """Choose a row's key: a barcode that holds in every shop, else its title, else what it has."""
    if codes.worldwide:
        return codes.worldwide
    if not as_key(item.get("title", "")):
        if pinned and not codes.typed and not codes.fault:
            return pinned[0], TypedKey(pinned[0])
        return by_first_key
    query = codes.typed or full_title(item)
    if is_total(query) or is_total(by_first_key[0]):
        return query, TypedKey(None, TOTAL)
    note = f"looked up by its title, as {codes.fault}" if codes.fault else ""
    if as_key(item.get("author", "")) and "variant" not in item:
        query, key = codes.typed or _title_and_author(item), _book_key(item)
        return query, TypedKey(key, note)
    return query, TypedKey(described_key(item), note)


def _book_lookup(by_isbn: Lookup, item: Mapping[str, str]) -> Lookup:
    typed, (isbn, fault) = by_isbn
    if isbn or "title" not in item:
        return by_isbn
    has_fault = has_digit(typed)  # "n/a" is no ISBN that was mistyped.
    if as_key(item["title"]) and as_key(item.get("author", "")):
        note = f"looked up by its title, as {unusable(typed, fault)}" if has_fault else ""
        return _title_and_author(item), TypedKey(_book_key(item), note)
    if has_fault:
        return by_isbn
    problem = "with no ISBN, a book needs both a title and an author"
    return _title_and_author(item), TypedKey(None, problem)


def _with_first_author(facts: dict[str, str]) -> dict[str, str]:
    if author := first_author(facts.pop("author", ""), facts.pop("authors", "")):
        facts["author"] = author
    return facts


def _book_key(item: Mapping[str, str]) -> str:
    """Return a book's key, with what the row says of its edition. Each edition is an item."""
    key = title_key(item["title"], item["author"])
    edition = [as_key(item.get(name, "")) for name in ("publisher", "year", "format")]
    return ":".join([key, *edition]) if any(edition) else key


def _title_and_author(item: Mapping[str, str]) -> str:
    return " / ".join(item[name] for name in ("title", "author") if name in item)
