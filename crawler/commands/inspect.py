"""`scrapy inspect`: what the crawler makes of a page."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from crawler.errors import InputError
from crawler.io.command import NO_PAGES, PAGES_HELP, PlainCommand

if TYPE_CHECKING:
    from crawler.documents.page import Page


class InspectCommand(PlainCommand):
    details = PAGES_HELP

    def syntax(self) -> str:
        return "PAGES... [-O FILE]"

    def short_desc(self) -> str:
        return "Show each page's kind, search form, next link and result links"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--query", metavar="TEXT", help="the search text that gave these pages")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.engine.url_fetcher import UrlFetcher
        from crawler.io.inputs.pages import saved_pages

        if not args:
            raise InputError(NO_PAGES)
        pages = saved_pages(args, warn=self.warn, fetch=UrlFetcher(self.settings, args))
        rows = ({"page": page.name, **_describe(page.load(), opts.query)} for page in pages)
        self.write(rows if opts.output else map(_shortened, rows), opts)


def _shortened(row: dict[str, Any]) -> dict[str, Any]:
    """Shorten the row for a terminal, which has no room for twenty URLs."""
    form, results = row["search_form"], row["results"]
    more = f" and {len(results) - 1} more" if len(results) > 1 else ""
    return {
        **row,
        "search_form": form and f"{form['field']} (form {form['index']})",
        "results": results[0] + more if results else None,
    }


def _describe(page: Page, query: str | None) -> dict[str, Any]:
    from crawler.navigation.forms.search_forms import search_forms
    from crawler.navigation.links import written_address
    from crawler.navigation.page_types.kinds import PageKind, kind_of
    from crawler.navigation.pagination import inferred_next_link, labelled_next_link
    from crawler.navigation.results.main_list import result_list
    from crawler.navigation.results.targets import address_of, with_address

    page = with_address(page)
    kind, forms = kind_of(page, query), search_forms(page)
    following = labelled_next_link(page, query)
    guess = None if following else inferred_next_link(page, query)
    found = result_list(page, query) if kind is PageKind.RESULTS else None
    results = found.links if found else []
    return {
        "kind": kind.value,
        "search_form": {"index": forms[0].index, "field": forms[0].field} if forms else None,
        "next": following and written_address(following.element),
        "inferred_next": guess and written_address(guess.element),
        "results": list(map(address_of, results)),
    }
