"""All the codes of a table's row: its barcode, its maker's number and the user's own SKU."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.extraction.subject import is_address
from crawler.io.inputs.columns import columns_named
from crawler.io.inputs.key_kinds import CODE, PAGE, PRODUCT_KEYS, KeyColumn, KeyKind
from crawler.io.inputs.layouts import has_digit, split_codes
from crawler.io.inputs.table import Row, Table
from crawler.io.inputs.typed_keys import TypedKey
from crawler.text.codes import is_worldwide, to_gtin
from crawler.text.phrases import Phrases

Lookup = tuple[str, TypedKey]  # a row's query and its key

_NO_CODE = Phrases("columns", "no_code")


@dataclass(slots=True)
class RowCodes:
    fields: dict[str, str] = field(default_factory=dict)  # gtin, mpn and sku
    worldwide: Lookup | None = None  # a barcode that means the same item in every shop
    typed: str = ""  # the best code that can be used, as typed
    fault: str = ""  # why a barcode cannot be used
    misplaced: str = ""  # another code in the column of barcodes, which serves as a SKU
    addresses: list[str] = field(default_factory=list)  # typed in the place of a code


class CodeColumns:
    """The columns of a table that hold codes, best first."""

    def __init__(self, table: Table, header: Row, keys: Sequence[KeyColumn]) -> None:
        names = table.names(header)
        named = [key for key in (*keys, *PRODUCT_KEYS.named_columns(names)) if key.kind is not PAGE]
        part_numbers = columns_named(names, "mpn")
        self._columns: dict[int, tuple[KeyKind, str]] = {}
        for key in named:
            name = "mpn" if key.position in part_numbers else "sku"
            column = kind_in(table, key), name if key.kind is CODE else "gtin"
            self._columns.setdefault(key.position, column)
        self._has_barcodes = any(kind is not CODE for kind, _ in self._columns.values())
        self.positions = set(self._columns)
        self.roles: dict[int, str] = {}  # of those that a row has filled

    def read(self, row: Row) -> RowCodes:
        codes = RowCodes()
        for position, (kind, name) in self._columns.items():
            cell = row.cell(position).strip("[]")
            if cell and not _NO_CODE.is_all_of(cell):
                self.roles[position] = name if kind is CODE else kind.role
                self._add(codes, cell, kind, name)
        if codes.misplaced:
            codes.fields.setdefault("sku", _bare(codes.misplaced))
            codes.typed = codes.typed or codes.misplaced
        return codes

    def _add(self, codes: RowCodes, cell: str, kind: KeyKind, name: str) -> None:
        typed = kind.read(cell) if kind is CODE else _first_barcode(kind, cell)
        if not typed.key:
            if kind is not CODE:
                codes.fault = codes.fault or unusable(cell, typed.note)
        elif is_address(typed.key):
            codes.addresses.append(typed.key)
        elif self._is_barcode(kind, cell, typed.key):
            _add_barcode(codes, cell, typed, name)
        elif name != "gtin":
            codes.fields.setdefault(name, _bare(cell))
            codes.typed = codes.typed or cell
        elif has_digit(cell):
            codes.misplaced = cell

    def _is_barcode(self, kind: KeyKind, cell: str, key: str) -> bool:
        """One in ten of a shop's own numbers passes a check digit, so the column has a say."""
        if kind is not CODE:
            return bool(to_gtin(key))
        return not self._has_barcodes and len(to_gtin(_bare(cell)) or "") in (12, 13)


def kind_in(table: Table, column: KeyColumn) -> KeyKind:
    """Return the kind to read a column as. One called SKU may hold barcodes."""
    stricter = column.kind.stricter
    if stricter and stricter.holds and column.position in table.columns_holding(stricter.holds):
        return stricter
    return column.kind


def unusable(cell: str, cause: str) -> str:
    return f"{cell[:40]} cannot be used: {cause}"


def _first_barcode(kind: KeyKind, cell: str) -> TypedKey:
    """Read a cell that may hold several barcodes."""
    whole = kind.read(cell)
    if to_gtin(whole.key or "") or "://" in cell:
        return whole
    parts = map(kind.read, split_codes(cell))
    return next((part for part in parts if to_gtin(part.key or "")), whole)


def _add_barcode(codes: RowCodes, cell: str, typed: TypedKey, name: str) -> None:
    key = typed.key or ""
    if name != "gtin":
        codes.fields.setdefault(name, _bare(cell))
    digits = key if cell == key else to_gtin(_bare(cell)) or key
    if codes.worldwide is None and is_worldwide(key):
        codes.fields["gtin"], codes.worldwide = digits, (cell, typed)
    codes.fields.setdefault("gtin", digits)
    codes.typed = codes.typed or cell


def _bare(cell: str) -> str:
    """Return a code without what a spreadsheet adds to a number."""
    cell = cell.removeprefix("'")
    return cell.removesuffix(".0") if cell[:-2].isdecimal() else cell
