"""`scrapy extract`: a wrapper and pages in, a record for each page out."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from crawler.cli.command import PlainCommand
from crawler.errors import InputError
from crawler.wording import counted

if TYPE_CHECKING:
    from crawler.extraction.wrapper import Wrapper
    from crawler.inputs.saved_page import SavedPage


class ExtractCommand(PlainCommand):
    def syntax(self) -> str:
        return "WRAPPER PAGES... [-O FILE]"

    def short_desc(self) -> str:
        return "Extract records from pages with a wrapper"

    def long_desc(self) -> str:
        return f"{self.short_desc()}. PAGES are HTML files, folders of them, WARC files or URLs."

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.cli.blocking_fetch import fetcher
        from crawler.extraction.wrapper import NEARLY_ALWAYS, load_wrapper
        from crawler.inputs.pages import saved_pages
        from crawler.parallel import map_in_order

        if len(args) < 2:
            raise InputError("Name a wrapper and then the pages: extract wrapper.json pages/")
        wrapper = load_wrapper(args[0])
        pages = saved_pages(args[1:], warn=self.warn, fetch=fetcher(self.settings))
        blanks: Counter[str] = Counter()
        count = self.write(
            _noting_blanks(map_in_order(partial(_row, wrapper), pages), blanks), opts
        )
        if opts.output:
            self.warn(f"Extracted {counted(count, 'page')} to {opts.output}.")
        for name, field in wrapper.fields.items():
            if blanks[name] == count or (
                field.present >= NEARLY_ALWAYS and blanks[name] > count / 2
            ):
                self.warn(
                    f"{name!r} is blank on {blanks[name]:,} of {count:,} pages. "
                    "If the site has changed, learn the wrapper again."
                )


def _row(wrapper: Wrapper, saved: SavedPage) -> dict[str, Any]:
    return {"page": saved.name, **wrapper.extract(saved.load())}


def _noting_blanks(
    rows: Iterable[dict[str, Any]], blanks: Counter[str]
) -> Iterator[dict[str, Any]]:
    for row in rows:
        blanks.update(name for name, value in row.items() if value is None)
        yield row
