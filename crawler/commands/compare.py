"""`scrapy compare`: a list's prices across shops, as a sheet."""

from __future__ import annotations

import argparse
import gc

from scrapy.exceptions import UsageError

from crawler.io.command import PRICE_OPTIONS, PlainCommand, add_price_options
from crawler.wording import counted


class CompareCommand(PlainCommand):
    def syntax(self) -> str:
        return "NAME|FILE [--mine COLUMN] [--cost COLUMN] [-O FILE]"

    def short_desc(self) -> str:
        return "Compare the shops' prices for a watch or a list"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add_price_options(parser)

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("name one watch, or one list that was looked up", print_help=False)
        from crawler.files import names_file
        from crawler.io.outputs.terminal import printable
        from crawler.matching.like_for_like import read_condition
        from crawler.store.database import Store
        from crawler.watches.editing import failure_notes
        from crawler.watches.queries.watches import find_watch, watch_named
        from crawler.watches.sheet import SheetOptions, compare_list, compare_watch, sheet_rows

        # A long list makes millions of objects that all live to the end.
        gc.disable()
        given = {name: getattr(opts, name) or "" for name in PRICE_OPTIONS}
        given["condition"] = given["condition"] and read_condition(given["condition"])
        options = SheetOptions(**given, with_shipping=bool(opts.with_shipping))
        with Store.existing(self.settings) as store:
            if names_file(args[0]) and not find_watch(store, args[0]):
                comparison, failures = compare_list(store, args[0], options), []
            else:
                watch = watch_named(store, args[0])
                comparison = compare_watch(store, watch, options)
                failures = failure_notes(store, watch)
        lines = list(comparison.lines())
        self.write(sheet_rows(comparison, lines), opts)
        for caveat in (*comparison.caveats(lines), *failures):
            self.warn(printable(caveat))
        if opts.output and not opts.output.startswith("-"):
            size = f"{counted(len(lines), 'line')} and {counted(len(comparison.shops), 'shop')}"
            self.warn(f"Wrote {size} to {opts.output}.")
