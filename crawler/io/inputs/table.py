"""One reader for lists and tables: text, CSV, TSV and xlsx, as people save them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from crawler.errors import InputError
from crawler.files import decode, read_bytes
from crawler.io.inputs import merchant_xml, workbook
from crawler.io.inputs.delimited import NumberedCells, separator_of, split_rows

MAX_ROWS = 1_000_000
_NO_SEPARATOR = "\x1f"
_TOP_ROWS = 50  # The header is among these.

# ="0439023483" and '=1+1 are two ways of making a spreadsheet leave a text alone.
_GUARDED = re.compile(r"""="(.*)"|'(\s*[=+\-@].*)""", re.S)
_SIGNATURES = {
    "a PDF document": re.compile(rb"%PDF-"),
    "a picture": re.compile(
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp", re.S
    ),
    "a compressed file": re.compile(rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xfd7zXZ"),
    "a formatted document": re.compile(rb"\{\\rtf"),
    "a Parquet file": re.compile(rb"PAR1\x15"),
}
_JSON = re.compile(r'[\s\[]*+\{\s*["}]|\s*\[\s*["\[]|\s*\[[\d\s.]*+(?:,[\d\s,.]*+)?\]\s*\Z')
_FIRST_TAG = re.compile(
    r"\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+)?([\w:]+)[\s/>]", re.I | re.S
)
_HTML_TAGS = re.compile(r"html|head|body|meta|title|table|div|p|h[1-6]|ul|a|script|style", re.I)
_UNSEEN = str.maketrans("\u00a0\u202f", "  ", "\u200b\ufeff")


class TooManyRowsError(InputError):
    """A list is longer than `MAX_ROWS`."""


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def names(self) -> list[str]:
        """The cells as the names of columns."""
        return list(map(snake_case, self.cells))


@dataclass(frozen=True)
class Table:
    """The rows that are not blank. Those after `top` are read when they are first asked for."""

    path: str | Path
    top: list[Row]
    rest: Iterator[NumberedCells]
    text: str = ""  # empty for a workbook
    separator: str | None = None
    length: int = 0  # how many rows it has, if that is known before they are read
    # For a shop system's export: the system, the header, and what the system means by its names.
    system: str = ""
    header: Row | None = None
    meanings: Sequence[str] = ()

    def names(self, header: Row) -> list[str]:
        return list(self.meanings) or distinct(header.names)

    def with_rows(self, rows: list[Row]) -> "Table":
        return replace(self, top=rows[:_TOP_ROWS], rest=iter(rows[_TOP_ROWS:]))

    def as_one_column(self) -> "Table":
        """Return the table with each row's text as one cell, which may be quoted over lines."""
        if not self.text:
            return self
        return _table(self.path, split_rows(self.text, _NO_SEPARATOR, self.path), self.text)

    @cached_property
    def _all_rows(self) -> list[Row]:
        # One more row may be the header.
        rest = list(islice(self.rest, MAX_ROWS + 2))
        check_row_count(len(self.top) + len(rest) - 1, self.path)
        return [*self.top, *_cleaned(rest)]

    def check_length(self, has_header: bool) -> None:
        """Refuse a text that is past the limit, before any work is spent on its rows."""
        count = self.length
        if max(self.text.count("\n"), self.text.count("\r")) >= MAX_ROWS:
            rows = split_rows(self.text, self.separator, self.path)
            count = sum(1 for _ in islice(rows, MAX_ROWS + 2))
        check_row_count(count - 1 if has_header else count, self.path)

    def rows(self, below: Row | None = None) -> list[Row]:
        """Return all rows, or those below a header. Files that were joined repeat their header."""
        if below is None:
            return self._all_rows
        return [row for row in self._all_rows if row.line > below.line and row.cells != below.cells]

    def lines(self) -> list[Row]:
        """Return the rows of a plain list, in which a comma is part of the text."""
        if self.separator is None:
            return self.rows()
        return list(_cleaned(split_rows(self.text, None, self.path)))

    def header_naming(self, is_wanted: Callable[[str], object]) -> Row | None:
        """The header that has a wanted column. A title above it may use the word too."""
        naming = [row for row in self.top if any(map(is_wanted, row.names))]
        return max(naming, key=lambda row: _width(row) > 1, default=None)

    def header_by_shape(self) -> Row:
        """The first row that is about as wide as the table, which a title above it is not."""
        widths = Counter(map(_width, self.top))
        usual = max(widths, key=lambda width: (width > 1, widths[width], width))
        for row, below in pairwise(self.top):
            is_near = 2 * _width(row) > usual and below.line == row.line + 1 and _is_names(row)
            if (_width(row) >= usual or is_near) and not _groups_columns(row, below):
                return row
        return self.top[-1]

    def columns_holding(self, is_wanted: Callable[[str], object]) -> list[int]:
        """The columns in which at least half of the filled cells are of the wanted kind."""
        first = self.header_by_shape().line
        filled: Counter[int] = Counter()
        wanted: Counter[int] = Counter()
        for row in self.top:
            for column, cell in enumerate(row.cells):
                if cell and row.line >= first:
                    filled[column] += 1
                    wanted[column] += bool(is_wanted(cell))
        return [column for column in sorted(filled) if 2 * wanted[column] >= filled[column]]

    def overflow(self, row: Row, header: Row) -> str:
        """What is wrong with a row whose cells may have slipped into the wrong columns."""
        if not self.separator or _width(row) <= len(header.cells):
            return ""
        return (
            f"the row has {_width(row)} cells and the header {len(header.cells)}; "
            f"put quotation marks around a value that contains {self.separator!r}"
        )


def read_table(path: str | Path, *wanted: Callable[[str], object]) -> Table:
    """Read a file's table. Of a workbook, take the first sheet with a wanted column, if any."""
    data = read_bytes(path)
    if workbook.is_workbook(data):
        length = workbook.longest_sheet(data, path, MAX_ROWS)
        check_row_count(length - 1, path)
        found = [replace(_table(path, rows), length=length) for rows in workbook.sheets(data, path)]
    else:
        found = [_text_table(data, path)]
    if not (filled := [table for table in found if table.top]):
        raise InputError("is empty.", argument=path)
    named = (table for is_wanted in wanted for table in filled if table.header_naming(is_wanted))
    return next(named, filled[0])


def _text_table(data: bytes, path: str | Path) -> Table:
    for kind, signature in _SIGNATURES.items():
        if signature.match(data):
            raise _no_list(f"holds bytes that are not text, as it is {kind}", path)
    text = decode(data, path)
    if _JSON.match(text):
        raise _no_list("is JSON", path)
    if not (tag := _FIRST_TAG.match(text)):
        separator = separator_of(text)
        return _table(path, split_rows(text, separator, path), text, separator)
    if _HTML_TAGS.fullmatch(tag[1]):
        raise _no_list("is an HTML page", path)
    rows = merchant_xml.feed_rows(text, path, most=MAX_ROWS + 1)
    return replace(_table(path, iter(rows)), length=len(rows), system="Google Merchant")


def _no_list(cause: str, path: str | Path) -> InputError:
    problem = f"{cause}: give a plain list, or a table as CSV or .xlsx."
    return InputError(problem, argument=path)


def check_row_count(count: int, path: str | Path) -> None:
    if count > MAX_ROWS:
        raise TooManyRowsError(
            f"has more than the limit of {MAX_ROWS:,} rows: split it.", argument=path
        )


def snake_case(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


def distinct(names: Iterable[str]) -> list[str]:
    """The column names, with `_2` and so on after a repeated one. Empty names stay empty."""
    seen: Counter[str] = Counter()
    found = []
    for name in names:
        seen[name] += 1
        found.append(f"{name}_{seen[name]}" if name and seen[name] > 1 else name)
    return found


def _table(
    path: str | Path, rows: Iterator[NumberedCells], text: str = "", separator: str | None = None
) -> Table:
    return Table(path, list(islice(_cleaned(rows), _TOP_ROWS)), rows, text, separator)


def _cleaned(rows: Iterable[NumberedCells]) -> Iterator[Row]:
    for line, cells in rows:
        if any(cleaned := [_clean(cell) for cell in cells]):
            yield Row(line, cleaned)


def _clean(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_UNSEEN)
    cell = cell.strip()
    if guarded := _GUARDED.fullmatch(cell):
        return (guarded[1] or guarded[2] or "").strip()
    return cell


def _is_names(row: Row) -> bool:
    """Whether the row may be column names, unlike a line such as "Exported:, 1 May"."""
    return not any(cell[:1].isdigit() or cell.endswith(":") for cell in row.cells)


def _groups_columns(row: Row, below: Row) -> bool:
    """Whether the row holds merged cells that each stand over several of the column names."""
    has_gap = bool(row.cells[0]) and "" in row.cells[: _width(row)]
    return has_gap and all(below.cells) and _is_names(below)


def _width(row: Row) -> int:
    return max(column for column, cell in enumerate(row.cells, start=1) if cell)
