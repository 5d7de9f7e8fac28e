"""`scrapy export`: what the store holds."""

from __future__ import annotations

import argparse

from scrapy.exceptions import UsageError

from crawler.io.command import PlainCommand
from crawler.io.outputs.terminal import command_hint
from crawler.wording import counted

KINDS = ("records", "offers", "history", "alerts", "outcomes", "changes", "pages", "forms", "runs")


class ExportCommand(PlainCommand):
    def syntax(self) -> str:
        return f"{'|'.join(KINDS)} [--run ID] [-O FILE]"

    def short_desc(self) -> str:
        return "Export stored records, price history, alerts and more"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--run", type=int, metavar="ID", help="only what this run found")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1 or args[0] not in KINDS:
            raise UsageError(f"name one of {', '.join(KINDS)}", print_help=False)
        from crawler.exports import HEADERS, exported
        from crawler.store.database import Store
        from crawler.web.queries.records import has_page_records

        with Store.existing(self.settings) as store:
            count = self.write(exported(store, args[0], opts.run), opts, HEADERS.get(args[0], ()))
            are_in_pages = args[0] == "records" and not count and has_page_records(store)
        if opts.output and not opts.output.startswith("-"):
            self.warn(f"Wrote {counted(count, 'row')} to {opts.output}.")
        elif not count:
            holder = "The store" if opts.run is None else f"Run {opts.run}"
            self.warn(f"{holder} has no {args[0]}.")
        if are_in_pages:
            self.warn(f"For the records of a focused crawl, run {command_hint('export pages')}.")
