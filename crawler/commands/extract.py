"""`scrapy extract`: a wrapper and pages in, a record for each page or row out."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.errors import InputError
from crawler.io.command import PlainCommand
from crawler.wording import counted

if TYPE_CHECKING:
    from crawler.extraction.wrapper import Wrapper
    from crawler.io.inputs.pages import SavedPage


class ExtractCommand(PlainCommand):
    details = "PAGES are HTML or JSON files, folders of them, WARC files or URLs."

    def syntax(self) -> str:
        return "WRAPPER PAGES... [-O FILE]"

    def short_desc(self) -> str:
        return "Extract records from pages with a wrapper"

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.engine.url_fetcher import UrlFetcher
        from crawler.extraction.wrapper import NEARLY_ALWAYS, load_wrapper
        from crawler.io.inputs.pages import saved_pages
        from crawler.parallel import map_in_order

        if len(args) < 2:
            raise InputError(
                "Name a wrapper and then the pages, as in: extract wrapper.json pages/"
            )
        wrapper = load_wrapper(args[0])
        fetch = UrlFetcher(self.settings, args[1:])
        pages = saved_pages(args[1:], warn=self.warn, fetch=fetch, as_json=wrapper.reads_json)
        tally = _Tally(self.warn)
        count = self.write(tally.records(map_in_order(partial(_extract, wrapper), pages)), opts)
        if opts.output:
            rows = f"{counted(count, 'row')} from " if wrapper.rows else ""
            self.warn(f"Extracted {rows}{counted(tally.pages, 'page')} to {opts.output}.")
        for name, field in wrapper.fields.items():
            blanks = tally.blanks[name]
            if unfit := tally.unfit[name]:
                self.warn(f"{name!r} is blank for {counted(unfit, 'value')} of the wrong type.")
            elif blanks == count or (field.present >= NEARLY_ALWAYS and blanks > count / 2):
                self.warn(
                    f"{name!r} is blank on {blanks:,} of {count:,} "
                    f"{'rows' if wrapper.rows else 'pages'}. "
                    "If the site has changed, learn the wrapper again."
                )


class _Extracted(NamedTuple):
    records: list[dict[str, Any]]
    problem: str = ""  # why there are none
    unfit: Sequence[str] = ()  # a typed field's name for each text that it has refused


def _extract(wrapper: Wrapper, saved: SavedPage) -> _Extracted:
    from crawler.documents.json_data import UnreadableJsonError
    from crawler.extraction.wrapper import values_of

    try:
        rows = wrapper.read_rows(saved.load())
    except UnreadableJsonError as error:
        return _Extracted([], f"{saved.name} cannot be read: {error}.")
    records = [{"page": saved.name, **values_of(row)} for row in rows]
    typed = [
        name for name, field in wrapper.fields.items() if field.typed and field.kind != "currency"
    ]
    unfit = [name for row in rows for name in typed if row[name].is_unfit]
    return _Extracted(records, "" if records else f"{saved.name} has no rows.", unfit)


class _Tally:
    """Counts the pages and the blank values that pass, and reports pages without a record."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self.pages = 0
        self.blanks: Counter[str] = Counter()
        self.unfit: Counter[str] = Counter()

    def records(self, pages: Iterable[_Extracted]) -> Iterator[dict[str, Any]]:
        """Raises InputError if there is none, so that no empty file replaces a full one."""
        for records, problem, unfit in pages:
            self.unfit.update(unfit)
            if problem:
                self._warn(problem)
            self.pages += bool(records)
            for record in records:
                self.blanks.update(name for name, value in record.items() if value is None)
                yield record
        if not self.pages:
            raise InputError("No page gave a record. Check that the wrapper is for these pages.")
