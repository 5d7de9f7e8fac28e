"""`scrapy export`: what the store holds."""

from __future__ import annotations

import argparse

from scrapy.exceptions import UsageError

from crawler.components.command import PlainCommand

KINDS = ("records", "outcomes", "changes", "pages", "forms", "runs")


class Command(PlainCommand):
    def syntax(self) -> str:
        return f"{'|'.join(KINDS)} [--run ID] [-O FILE]"

    def short_desc(self) -> str:
        return "Export the store's records, outcomes, changes, pages, forms or runs"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--run", type=int, metavar="ID", help="only what this run found")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1 or args[0] not in KINDS:
            raise UsageError(f"name one of {', '.join(KINDS)}", print_help=False)
        from crawler.store.database import Store
        from crawler.store.exports import exported

        with Store.existing(self.settings) as store:
            count = self.write(exported(store, args[0], opts.run), opts)
        if opts.output and not opts.output.startswith("-"):
            self.warn(f"Wrote {count} row{'s' * (count != 1)} to {opts.output}.")
        elif not count:
            self.warn(f"The store has no {args[0]}.")
