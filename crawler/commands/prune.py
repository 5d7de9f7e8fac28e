"""`scrapy prune`: remove old history from the store."""

from __future__ import annotations

import argparse
import math
import time

from scrapy.exceptions import UsageError

from crawler.errors import InputError
from crawler.io.command import PlainCommand
from crawler.wording import counted


class PruneCommand(PlainCommand):
    output_help = None

    def syntax(self) -> str:
        return "--older-than DAYS"

    def short_desc(self) -> str:
        return "Remove old changes and runs, but keep current records and rules"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--older-than", metavar="DAYS", help="remove what is older than DAYS; 0 removes all"
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if args or opts.older_than is None:
            raise UsageError("say how many days to keep, as in --older-than 90", print_help=False)
        days = _days(opts.older_than)
        from crawler.refresh.history import DAY
        from crawler.store.database import Store
        from crawler.store.listing_pages import room_for_pages, trim_pages
        from crawler.store.pruning import prune

        room = room_for_pages(self.settings)
        with Store.existing(self.settings) as store:
            runs, changes = prune(store, time.time() - days * DAY)
            pages = trim_pages(store, room)
        print(f"Removed {counted(runs, 'run')} and {counted(changes, 'change')}.")
        if pages:
            print(f"Removed {counted(pages, 'stored page')} to stay within KEPT_PAGES_MB.")


def _days(text: str) -> float:
    try:
        days = float(text)
    except ValueError:
        days = math.nan
    if not 0 <= days < math.inf:
        raise InputError(f"--older-than must be a number of days, 0 or more, not {text!r}.")
    return days
