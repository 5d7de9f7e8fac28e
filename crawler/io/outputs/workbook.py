"""Writing rows as an Excel workbook, in which numbers are numbers and all else stays text."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from crawler.io.outputs.cells import Cell, as_text
from crawler.text.currencies import CODES

# Excel's limits. Further rows go to a further sheet, and further links are formulas.
_ROWS_PER_SHEET = 1_048_575
_LINKS_PER_SHEET = 65_530
_LONGEST_LINK, _LONGEST_IN_FORMULA, _LONGEST_TEXT = 2000, 255, 32_767
_HIGHEST_EXACT = 10**15
_ROWS_MEASURED, _WIDEST = 200, 45
_HEADER = {"bold": True, "bottom": 1, "bg_color": "#EEEEEE"}
_PADDING = "_0_0"  # as wide as the indent
_RIGHT = {"align": "right", "indent": 2}  # The indent leaves room for a header's filter button.


def write_workbook(rows: Iterable[Mapping[str, Any]], columns: list[str], file: IO[bytes]) -> None:
    workbook = Workbook(file, {"constant_memory": True, "use_zip64": True})
    remaining = iter(rows)
    top = list(islice(remaining, _ROWS_MEASURED))
    while True:
        rest = islice(remaining, _ROWS_PER_SHEET - len(top))
        _Worksheet(workbook, columns, top).fill(chain(top, rest))
        if not (top := list(islice(remaining, _ROWS_MEASURED))):
            break
    try:
        workbook.close()
    except FileCreateError as error:
        raise error.args[0] from None


class _Worksheet:
    """Owns one sheet's styles and its count of links."""

    def __init__(self, workbook: Workbook, columns: list[str], top: list[Mapping[str, Any]]):
        self._workbook = workbook
        self._sheet = workbook.add_worksheet()
        self._columns = columns
        self._links = 0
        self._style = cache(self._new_style)
        self._sheet.ignore_write_string = True  # A link's cell shows its value, not its address.
        for column, name in enumerate(columns):
            is_right = any(_is_right_aligned(row.get(name)) for row in top)
            header = workbook.add_format(_HEADER | _RIGHT if is_right else _HEADER)
            width = max([len(name) + 5, *(_width(row.get(name)) + 4 for row in top)])
            self._sheet.set_column(column, column, min(width, _WIDEST))
            self._sheet.write_string(0, column, _storable(name), header)
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)
        self._sheet.repeat_rows(0)

    def fill(self, rows: Iterable[Mapping[str, Any]]) -> None:
        count = 0
        for count, row in enumerate(rows, start=1):
            for column, name in enumerate(self._columns):
                if (value := row.get(name)) is not None:
                    self._write(count, column, value)
        if self._columns:
            self._sheet.autofilter(0, 0, count, len(self._columns) - 1)
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def _write(self, row: int, column: int, given: Any) -> None:
        cell = given if isinstance(given, Cell) else Cell(given)
        sheet, value = self._sheet, cell.plain if cell.number is None else cell.number
        is_number = _is_number(value)
        link = cell.link or ""
        is_linked = link.startswith(("http://", "https://")) and len(link) <= _LONGEST_LINK
        spelling = _number_format(value, cell) if is_number else "@"
        style = self._style(spelling, cell is given and not is_number, is_linked, cell.is_marked)
        if is_linked and self._links < _LINKS_PER_SHEET:
            self._links += 1
            sheet.write_url(row, column, link, style)
        elif is_linked and is_number and len(link) <= _LONGEST_IN_FORMULA:
            formula = f'=HYPERLINK("{link.replace(chr(34), "%22")}",{value})'
            sheet.write_formula(row, column, formula, style, float(value))
            return
        if is_number:
            sheet.write_number(row, column, float(value), style)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif text := as_text(value):
            sheet.write_string(row, column, _storable(text), style)

    def _new_style(self, spelling: str, is_right: bool, is_linked: bool, is_marked: bool) -> Any:
        style: dict[str, Any] = {"num_format": spelling, **(_RIGHT if is_right else {})}
        if is_linked:
            style["font_color"] = "#0B57A4"
        if is_marked:
            style |= {"bold": True, "bg_color": "#C6EFCE"}
        return self._workbook.add_format(style)


def _is_number(value: Any) -> bool:
    is_finite = type(value) is int or (type(value) in (Decimal, float) and math.isfinite(value))
    return is_finite and abs(value) < _HIGHEST_EXACT


def _is_right_aligned(value: Any) -> bool:
    return isinstance(value, Cell) or _is_number(value)


def _number_format(value: Any, cell: Cell) -> str:
    if not isinstance(value, Decimal):
        return f"General{_PADDING}"
    places = len(f"{value:f}".partition(".")[2])
    unit = f'" {cell.currency}"' if cell.currency in CODES else ""
    remark = f'" ({cell.remark})"' if cell.remark else ""
    return f"#,##{0:.{places}f}{unit}{remark}{_PADDING}"


def _width(value: Any) -> int:
    has_unit = isinstance(value, Cell) and value.number is not None and value.currency
    return len(as_text(value)) + (5 if has_unit else 0)


def _storable(text: str) -> str:
    text = text[:_LONGEST_TEXT]
    return text if text.isascii() else text.encode(errors="replace").decode()
