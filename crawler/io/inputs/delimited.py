"""Rows of text, whichever separator they were saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from crawler.errors import InputError

_SEPARATORS = "\t;,|"  # A tie goes to the first, which is the least likely to be a cell's own text.
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.I)
_COMMENT = re.compile(r"\s*(#+ |(#+|```\w*)\s*$)")
_SNIFFED_CHARACTERS = 200_000
_SNIFFED_ROWS = 200

NumberedCells = tuple[int, list[str]]


def separator_of(text: str) -> str | None:
    """The separator that splits the most rows the most evenly; None for a single column."""
    if declared := _SEP_LINE.match(text):
        return declared[1]
    start = text[:_SNIFFED_CHARACTERS]
    scores = {mark: _evenness(start, mark) for mark in _SEPARATORS if mark in start}
    return max(filter(scores.get, scores), key=scores.__getitem__, default=None)


def split_preamble(text: str) -> tuple[str, str]:
    """Return the lines before the first row, such as `sep=;` and comments, and the rest."""
    lines = enumerate(io.StringIO(text, newline=""), start=1)
    skipped = takewhile(lambda numbered: _is_skipped(*numbered), lines)
    preamble = "".join(line for _, line in skipped if line.endswith(("\r", "\n")))
    return preamble, text[len(preamble) :]


def split_rows(text: str, separator: str | None, path: str | Path) -> Iterator[NumberedCells]:
    """Each row with the line that it starts on. Blank lines and comments are left out."""
    stream = io.StringIO(text, newline=None)
    number = 0
    while line := stream.readline():
        number += 1
        if _is_skipped(number, line):
            continue
        if '"' not in line:
            yield number, line.split(separator) if separator else [line]
        elif separator is None:
            yield number, [_unquoted(line.strip())]
        else:
            cells, further_lines = _quoted_row(line, stream, separator, path, number)
            yield number, cells
            number += further_lines


def _is_skipped(number: int, line: str) -> bool:
    return line.isspace() or bool(_COMMENT.match(line) or (number == 1 and _SEP_LINE.match(line)))


def _quoted_row(
    line: str, stream: io.StringIO, separator: str, path: str | Path, number: int
) -> tuple[list[str], int]:
    """The row that starts with `line`, and how many more lines it took from the stream."""

    def lines() -> Iterator[str]:
        yield line
        yield from iter(stream.readline, "")

    position = stream.tell()
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        return next(reader), reader.line_num - 1
    stream.seek(position)
    if separator == "\t":  # Many programs write tab-separated text with no quoting at all.
        return line.split(separator), 0
    if line.count('"') % 2 == 0:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True)), 0
    limit = csv.field_size_limit()
    problem = f"a quotation mark is not closed within {limit:,} characters"
    raise InputError(f", line {number}: {problem}.", argument=path)


def _unquoted(cell: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _evenness(text: str, separator: str) -> float:
    widths: list[int] = []
    try:
        for _, cells in islice(split_rows(text, separator, ""), _SNIFFED_ROWS):
            widths.append(len(cells))
    except InputError:  # Under the wrong separator, quotation marks make no sense.
        widths.append(1)
    split = Counter(width for width in widths if width > 1)
    # Titles may outnumber the rows of a short table, but they do not come last.
    if not split or (split.total() * 2 < len(widths) and 1 in widths[-2:]):
        return 0
    return (split.total() + max(split.values())) / len(widths)
