"""`scrapy search`: the stored pages and records that match some words."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from crawler.errors import InputError
from crawler.io.command import PlainCommand
from crawler.io.outputs.terminal import command_hint, printable

if TYPE_CHECKING:
    from crawler.search.ranking import SearchAnswer, SearchResult

_CONCEPTS_SHOWN = 8


class SearchCommand(PlainCommand):
    details = "Put -- before a query that starts with a hyphen."

    def syntax(self) -> str:
        return "QUERY [--as NAME] [--limit N] [-O FILE]"

    def short_desc(self) -> str:
        return "Search the stored pages and records"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--as", dest="person", metavar="NAME", help="rank for this profile")
        parser.add_argument(
            "--limit", type=int, metavar="N", help="at most N results (default: 10; with -O, 100)"
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        end = args.index("--") if "--" in args else len(args)
        opts.literal = args[end + 1 :]
        super().run(args[:end], opts)

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if not (words := args + opts.literal):
            raise InputError(f"Say what to search for, as in {command_hint('search winter')}.")
        limit = (100 if opts.output else 10) if opts.limit is None else opts.limit
        if limit < 1:
            raise InputError("--limit must be 1 or more.")
        from crawler.search.queries.index_source import ask_index
        from crawler.search.queries.profiles import load_profile
        from crawler.search.ranking import search
        from crawler.store.database import Store

        query = " ".join(words)
        with Store.existing(self.settings) as store:
            profile = None if opts.person is None else load_profile(store, opts.person)
            answer = ask_index(
                store, lambda index: search(index, query, profile, limit=limit), self.warn
            )
        if answer.isbn_notice:
            self.warn(answer.isbn_notice)
        elif not answer.results:
            self.warn("The profile hides every match." if answer.hidden else "Nothing matches.")
        if answer.results and answer.is_partial:
            self.warn("No result has all of the words. These have some of them.")
        if opts.output or not sys.stdout.isatty():
            self.write(map(_row, answer.results), opts)
        else:
            _show(answer)


def _row(result: SearchResult) -> dict[str, Any]:
    return {
        "url": result.entry.url,
        "title": result.entry.title,
        "snippet": result.snippet,
        "score": round(result.score, 4),
        "also_at": result.also_at,
    }


def _show(answer: SearchAnswer) -> None:
    """Print the results as a list, in which snippets read better than in a table."""
    from rich.console import Console
    from rich.text import Text

    console = Console()
    for result in answer.results:
        others = f"  and {len(result.also_at)} more" if result.also_at else ""
        pieces = answer.highlighter.pieces(printable(result.snippet))
        console.print(Text(printable(result.entry.title), "bold"))
        console.print(Text(printable(result.entry.url) + others, "cyan"), soft_wrap=True)
        styled = [(text, "yellow" if is_hit else "") for text, is_hit in pieces]
        console.print(Text.assemble(*styled), end="\n\n")
    if concepts := ", ".join(concept.text for concept in answer.concepts[:_CONCEPTS_SHOWN]):
        console.print(Text(f"Concepts: {concepts}", "dim"))
