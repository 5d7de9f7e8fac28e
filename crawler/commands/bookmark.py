"""`scrapy bookmark`: choose the pages that every refresh visits."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from crawler.io.command import PlainCommand
from crawler.wording import iso_time

if TYPE_CHECKING:
    from crawler.store.database import Store


class BookmarkCommand(PlainCommand):
    def syntax(self) -> str:
        return "[--remove] [URL|FILE ...] [-O FILE]"

    def short_desc(self) -> str:
        return "Add, remove or list pages that every refresh visits"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--remove", action="store_true", help="remove these bookmarks")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.io.inputs.lists import read_urls
        from crawler.refresh.queries.bookmarks import all_bookmarks
        from crawler.store.database import Store

        if opts.remove and not args:
            raise UsageError("name the bookmarks to remove", print_help=False)
        urls = [url for argument in args for url in read_urls(argument)]
        opened = Store.from_settings if urls and not opts.remove else Store.existing
        with opened(self.settings) as store:
            for url in urls:
                self.warn(f"{_change(store, url, remove=opts.remove)}: {url}")
            if opts.output or not urls:
                marks = all_bookmarks(store)
                rows = ({"url": one.url, "added_at": iso_time(one.added_at)} for one in marks)
                if not self.write(rows, opts):
                    self.warn("There are no bookmarks.")


def _change(store: Store, url: str, *, remove: bool) -> str:
    """Add or remove the bookmark, and return what happened."""
    from crawler.refresh.queries.bookmarks import add_bookmark, remove_bookmark

    if remove:
        return "Removed" if remove_bookmark(store, url) else "Not bookmarked"
    return "Bookmarked" if add_bookmark(store, url) else "Already bookmarked"
