"""What the commands share. Scrapy would take a module in `commands` for one more command."""

from __future__ import annotations

import argparse
import os
import sys
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from crawler.errors import WrapsmithError
from crawler.io.outputs.terminal import PROGRAM_VARIABLE, program_name, standard_output

PAGES_HELP = "PAGES are HTML files, folders of them, WARC files or URLs."
NO_PAGES = "Name the pages to read: HTML files, folders, WARC files or URLs."
# The options by which `watch` and `compare` read the user's own prices.
PRICE_OPTIONS = {
    "mine": ("COLUMN", "the list's column with your own price"),
    "cost": ("COLUMN", "the list's column with your purchase cost"),
    "currency": ("CODE", "your currency (default: the one in your list, or of most offers)"),
    "rates": ("RATES", "exchange rates into your currency, as in EUR=0.85,USD=0.79"),
    "condition": ("CONDITION", "compare new, used or any items (default: as each line says)"),
}


class PlainCommand(ScrapyCommand):
    """A command whose `execute` does the work, and whose `WrapsmithError` is one sentence."""

    requires_crawler_process = False
    settings: Settings
    details = ""  # what `-h` says after the short description
    # None for a command that writes no file.
    output_help: str | None = "write to FILE (.xlsx, .csv, .json, .jsonl or .parquet)"

    def long_desc(self) -> str:
        return f"{self.short_desc()}. {self.details}"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        # Scrapy's own takes any wrapped line that ends in a colon for a heading.
        parser.formatter_class = argparse.HelpFormatter
        if self.output_help:
            parser.add_argument(
                "-O", "--overwrite-output", dest="output", metavar="FILE", help=self.output_help
            )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        # Scrapy hands over the flags that it does not know as if they were arguments.
        if unknown := [arg for arg in args if arg.startswith("--") or arg == "-o"]:
            raise UsageError(f"unknown option {unknown[0]}", print_help=False)
        os.environ[PROGRAM_VARIABLE] = program_name()  # for the crawls that the command starts
        try:
            self.check_output(getattr(opts, "output", None))
            with standard_output():
                self.execute(args, opts)
        except WrapsmithError as error:
            self.warn(f"Error: {error}")
            self.exitcode = error.exit_status
        except KeyboardInterrupt:
            self.warn("Stopped.")
            self.exitcode = 130

    @abstractmethod
    def execute(self, args: list[str], opts: argparse.Namespace) -> None: ...

    def check_output(self, target: str | None) -> None:
        """Refuse a format that cannot be written, before any work is done."""
        if target:
            from crawler.io.outputs.exporters import read_target

            read_target(target)

    def warn(self, message: str) -> None:
        print(message, file=sys.stderr)

    def write(
        self,
        rows: Iterable[Mapping[str, Any]],
        opts: argparse.Namespace,
        header: Sequence[str] = (),
    ) -> int:
        """Stream the rows to the `-O` file or the terminal, and return their number."""
        from crawler.io.outputs.exporters import write_rows
        from crawler.io.outputs.terminal import print_table

        return write_rows(rows, opts.output, header) if opts.output else print_table(rows)


def add_price_options(parser: argparse.ArgumentParser) -> None:
    for name, (metavar, help_text) in PRICE_OPTIONS.items():
        parser.add_argument(f"--{name}", metavar=metavar, help=help_text)
    parser.add_argument(
        "--with-shipping",
        action="store_const",
        const=True,
        help="add the shipping cost to each price, if the page shows it",
    )
