"""A CSV exporter that has every column and is safe to open in a spreadsheet."""

from __future__ import annotations

import codecs
import csv
import json
import pickle
import re
from collections.abc import Iterator, Mapping
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from scrapy.exporters import BaseItemExporter

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")
_SCRAPY_OPTIONS = {"encoding", "export_empty_fields", "fields_to_export", "indent"}
_SPOOL_IN_MEMORY = 4 * 1024 * 1024


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return "; ".join(map(as_text, value))
    if isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def spreadsheet_cell(value: Any) -> str:
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


class SpreadsheetCsvExporter(BaseItemExporter):
    """Writes CSV. It holds the rows back until the last, as any of them may bring a new column."""

    def __init__(self, file: IO[bytes], *, include_headers_line: bool = True, **options: Any):
        super().__init__(**{name: options.pop(name) for name in _SCRAPY_OPTIONS & options.keys()})
        self._csv_options = options
        self._file = file
        self._with_header = include_headers_line
        self._rows = SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        self._count = 0
        chosen = self.fields_to_export or ()
        self._columns = dict.fromkeys(chosen.values() if isinstance(chosen, Mapping) else chosen)

    def export_item(self, item: Any) -> None:
        row = {name: spreadsheet_cell(value) for name, value in self.get_serialized_fields(item)}
        self._columns.update(dict.fromkeys(row))
        pickle.dump(row, self._rows)
        self._count += 1

    def finish_exporting(self) -> None:
        # Without a byte-order mark, Excel reads UTF-8 as its local code page.
        encoding = "utf-8-sig" if self.encoding in (None, "utf-8") else self.encoding
        stream = codecs.getwriter(encoding)(self._file, "replace")
        writer = csv.DictWriter(stream, list(self._columns), **self._csv_options)
        if self._with_header and self._columns:
            writer.writerow({name: spreadsheet_cell(name) for name in self._columns})
        with self._rows:
            writer.writerows(self._held_rows())

    def _held_rows(self) -> Iterator[dict[str, str]]:
        self._rows.seek(0)
        return (pickle.load(self._rows) for _ in range(self._count))
