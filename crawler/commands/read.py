"""`scrapy read`: pages in, and with no samples or rules a record for each page out."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from crawler.errors import InputError
from crawler.io.command import NO_PAGES, PAGES_HELP, PlainCommand
from crawler.wording import counted

if TYPE_CHECKING:
    from crawler.io.inputs.pages import SavedPage, Unusable

KINDS = ("product", "book", "listing")
LIST_COLUMNS = ("page", "url", "title", "price", "currency")

# A page's rows, and why it has none.
_ListRows = tuple[list[dict[str, Any]], str | None]


class ReadCommand(PlainCommand):
    details = PAGES_HELP

    def syntax(self) -> str:
        return f"PAGES... [--as {'|'.join(KINDS)}] [-O FILE]"

    def short_desc(self) -> str:
        return "Read product pages or list pages, with no samples"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--as",
            dest="kind",
            choices=KINDS,
            default=KINDS[0],
            help="which fields to read; listing gives a row for each item (default: product)",
        )
        parser.add_argument(
            "--code",
            help="read the variant that has this ISBN, GTIN, SKU or part number",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.engine.url_fetcher import UrlFetcher
        from crawler.io.inputs.pages import pages_and_problems
        from crawler.parallel import map_in_order

        if not args:
            raise InputError(NO_PAGES)
        if opts.kind == "listing" and opts.code:
            raise InputError("--code chooses a variant on a product page. Leave it out for lists.")
        pages = pages_and_problems(args, warn=self.warn, fetch=UrlFetcher(self.settings, args))
        if opts.kind == "listing":
            self._write_lists(map_in_order(_list_rows, pages), opts)
            return
        unread: list[str] = []
        rows = map_in_order(partial(_row, opts.kind, opts.code), pages)
        count = self.write(_noting_errors(rows, unread), opts)
        if opts.output:
            self.warn(f"Read {counted(count - len(unread), 'page')} to {opts.output}.")
        if unread:
            self.warn(
                f"{counted(len(unread), 'page')} gave no record; see the field `error`. {unread[0]}"
            )

    def _write_lists(self, lists: Iterable[_ListRows], opts: argparse.Namespace) -> None:
        def rows() -> Iterator[dict[str, Any]]:
            for items, problem in lists:
                if problem:
                    self.warn(problem)
                yield from items

        count = self.write(rows(), opts, LIST_COLUMNS)
        if opts.output:
            self.warn(f"Read {counted(count, 'item')} to {opts.output}.")


def _list_rows(saved: SavedPage | Unusable) -> _ListRows:
    from crawler.io.inputs.pages import Unusable
    from crawler.products.read import read_listing

    if isinstance(saved, Unusable):
        return [], saved.problem
    try:
        rows = [{"page": saved.name, **item} for item in read_listing(saved.load())]
    except InputError as error:
        return [], str(error)
    return rows, None if rows else f"{saved.name} shows no list of items."


def _row(kind: str, code: str | None, saved: SavedPage | Unusable) -> dict[str, Any]:
    from crawler.io.inputs.pages import Unusable
    from crawler.products.read import read_record, unread_record

    if isinstance(saved, Unusable):
        return {"page": saved.name, **unread_record(kind, saved.problem)}
    try:
        return {"page": saved.name, **read_record(saved.load(), kind, code)}
    except InputError as error:
        return {"page": saved.name, **unread_record(kind, str(error))}


def _noting_errors(rows: Iterable[dict[str, Any]], errors: list[str]) -> Iterator[dict[str, Any]]:
    for row in rows:
        if "error" in row:
            errors.append(row["error"])
        yield row
