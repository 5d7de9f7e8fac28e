"""Rows of an Excel workbook, as the text that its cells show."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from crawler.errors import InputError
from crawler.files import MEGABYTE, too_large
from crawler.io.inputs.delimited import NumberedCells

MAX_UNPACKED_BYTES = 200 * MEGABYTE

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # The second is .xls, which is refused by name.
_FILLED_ROW = re.compile(rb"</(?:\w+:)?(?:v|is)>.*?(?:row>|\Z)", re.S)
_SHORTEST_ROW = len("<row><c><v>1</v></c></row>") - 1
_FIXED_DIGITS = re.compile(r"(?:#,##)?(0+)(?:\.(0+))?")


def is_workbook(data: bytes) -> bool:
    return data.startswith(_SIGNATURES)


def longest_sheet(data: bytes, path: str | Path, least: int) -> int:
    """Return the most filled rows that a sheet has, or 0 if none has more than `least`.

    This takes a second where reading them takes a minute. It also refuses what unpacks too large.
    """
    counts = [0]
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise too_large(path, MAX_UNPACKED_BYTES, ", unpacked, ")
            for member in archive.infolist():
                if "worksheets/" in member.filename and member.file_size > least * _SHORTEST_ROW:
                    counts.append(sum(1 for _ in _FILLED_ROW.finditer(archive.read(member))))
    except InputError:
        raise
    except Exception:  # Each method of compression has an error of its own.
        raise _unreadable(path) from None
    return max(counts) if max(counts) > least else 0


def sheets(data: bytes, path: str | Path) -> list[Iterator[NumberedCells]]:
    """The rows of each visible sheet."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # About styles, which do not matter here.
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Exception:  # openpyxl has no error class of its own for a damaged file.
        raise _unreadable(path) from None
    return [_rows(sheet, path) for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def _rows(sheet: Any, path: str | Path) -> Iterator[NumberedCells]:
    sheet.reset_dimensions()  # Some programs state a size that would cut rows off.
    try:
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield number, [_text(cell) for cell in cells]
    except Exception:
        raise _unreadable(path) from None


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if cell.data_type != "n":
        return str(value)
    digits = f"{value:.15g}"  # All that Excel keeps.
    if fixed := _FIXED_DIGITS.fullmatch(cell.number_format):  # 12.50 and 0439023483 keep zeros.
        whole, _, fraction = digits.partition(".")
        fraction = fraction.ljust(len(fixed[2] or ""), "0")
        return f"{whole.zfill(len(fixed[1]))}.{fraction}".removesuffix(".")
    return digits


def _unreadable(path: str | Path) -> InputError:
    return InputError(
        "is not a workbook that can be read: save it as .xlsx, with no password, or as CSV.",
        argument=path,
    )
