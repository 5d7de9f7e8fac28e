"""Adding a feed's rows to a CSV file that is there, in that file's own form."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any

from crawler.io.inputs.delimited import separator_of, split_preamble
from crawler.io.inputs.table import snake_case
from crawler.text.money import AMOUNT_FIELDS

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_DIALECT = {"delimiter", "dialect", "doublequote", "escapechar", "quotechar", "quoting"}
_AMOUNTS = (*AMOUNT_FIELDS, "old", "new")
_NO_HEADER = "it has no header that names a column of this feed"


class UnfitTableError(ValueError):
    """Adding rows would damage the file. The message says why."""


class CsvAppender:
    """Writes in the earlier file's encoding, separator, line end, columns and decimal mark.

    The reader of tables finds the header and the separator. The rows are copied with the strict
    `csv` reader, because the reader of tables trims cells, and here no cell may change.
    """

    def __init__(self, earlier: bytes, feed: Mapping[str, Any]) -> None:
        options = feed.get("item_export_kwargs") or {}
        self._has_header = options.get("include_headers_line", True)
        self._feed_dialect = {name: options[name] for name in _DIALECT & options.keys()}
        self._feed_encoding = codecs.lookup(feed.get("encoding") or "utf-8").name
        self._feed_encoding = self._feed_encoding.removesuffix("-sig")
        self._mark, self._encoding, text = _decode(earlier, self._feed_encoding)
        self._was_ascii = text.isascii()
        self._line_end = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\r\n"
        self._preamble, self._text = split_preamble(text)
        self._dialect = dict(self._feed_dialect)
        # The header tells best, as its names hold no separator.
        if separator := separator_of(self._preamble + self._text.partition(self._line_end)[0]):
            self._dialect["delimiter"] = separator
        self._header = next(filter(None, self._rows()), []) if self._has_header else []
        if any(re.match(r"\d{4}|\d+[.,]\d|https?:", cell) for cell in self._header[:1]):
            raise UnfitTableError(_NO_HEADER)
        # Every row is read now, so that a fault in one is told before the crawl.
        self._has_decimal_comma = sum(map(self._shows_decimal_comma, self._rows())) > 0

    def join(self, later: IO[bytes], joined: IO[bytes]) -> None:
        """Write the earlier rows and then those of `later`, a feed. New columns go on the right."""
        encoding = "utf-8-sig" if self._feed_encoding == "utf-8" else self._feed_encoding
        text = later.read().decode(encoding)
        rows = csv.reader(io.StringIO(text, newline=""), **self._feed_dialect)
        # Without a mark, Excel would misread the file's first accent.
        needs_mark = self._encoding == "utf-8" and self._was_ascii and not text.isascii()
        joined.write(codecs.BOM_UTF8 if needs_mark else self._mark)
        lines = self._with_columns(rows) if self._has_header else self._extended(rows)
        joined.writelines(line.encode(self._encoding) for line in chain([self._preamble], lines))

    def _with_columns(self, rows: Iterator[list[str]]) -> Iterator[str]:
        names, known = next(rows, []), [snake_case(name) for name in self._header]
        new = [name for name in names if name not in self._header and snake_case(name) not in known]
        if names and self._header and len(new) == len(names):
            raise UnfitTableError(_NO_HEADER)
        header = [*self._header, *new]
        places = [header.index(n) if n in header else known.index(snake_case(n)) for n in names]
        added = (self._placed(row, names, places, len(header)) for row in rows)
        return self._lines(chain(self._widened(new), added)) if new else self._extended(added)

    def _placed(
        self, row: Sequence[str], names: Sequence[str], places: Sequence[int], width: int
    ) -> list[str]:
        cells = [""] * width
        for cell, name, place in zip(row, names, places, strict=False):
            is_amount = name in _AMOUNTS and re.fullmatch(r"\d+\.\d+", cell)
            cells[place] = cell.replace(".", ",") if is_amount and self._has_decimal_comma else cell
        return cells

    def _widened(self, new: Sequence[str]) -> Iterator[list[str]]:
        rows, width = filter(None, self._rows()), len(self._header) + len(new)
        yield [*next(rows, []), *new]
        yield from (row[:width] + [""] * (width - len(row)) for row in rows)

    def _extended(self, rows: Iterable[Sequence[str]]) -> Iterator[str]:
        yield self._text
        yield "" if self._text[-1:] in "\r\n" else self._line_end
        yield from self._lines(rows)

    def _lines(self, rows: Iterable[Sequence[str]]) -> Iterator[str]:
        for row in rows:
            # With \r\n as the line end, either of the two in a cell is quoted.
            csv.writer(line := io.StringIO(), lineterminator="\r\n", **self._dialect).writerow(row)
            yield line.getvalue()[:-2] + self._line_end

    def _rows(self) -> Iterator[list[str]]:
        reader = csv.reader(io.StringIO(self._text, newline=""), strict=True, **self._dialect)
        width = 0
        try:
            for row in reader:
                width = width or len(row)
                if self._has_header and any(row[width:]):
                    raise UnfitTableError(f"line {reader.line_num} has more cells than the header")
                yield row
        except csv.Error as error:
            raise UnfitTableError(f"line {reader.line_num} is not CSV ({error})") from None

    def _shows_decimal_comma(self, row: Sequence[str]) -> bool:
        return any(
            name.lower() in _AMOUNTS and re.fullmatch(r"\d+,\d\d?", cell)
            for name, cell in zip(self._header, row, strict=False)
        )


def _decode(earlier: bytes, feed_encoding: str) -> tuple[bytes, str, str]:
    """Return the file's byte-order mark, encoding and text. A guessed code page could damage it."""
    mark = next((mark for mark in _MARKS if earlier.startswith(mark)), b"")
    encoding = _MARKS.get(mark, "utf-8" if _shows_utf8(earlier) else feed_encoding)
    try:
        return mark, encoding, earlier[len(mark) :].decode(encoding)
    except UnicodeError:
        raise UnfitTableError(
            f"it is not {encoding.upper()}; save it as {encoding.upper()}, or set its encoding, "
            "as in -s FEED_EXPORT_ENCODING=cp1252"
        ) from None


def _shows_utf8(data: bytes) -> bool:
    """Return True if it has accents in UTF-8, which a code page would take for other letters."""
    return not data.isascii() and data.decode(errors="ignore").encode() == data
