"""`scrapy dedupe`: pages in, and for each the earlier page that it repeats."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from crawler.errors import InputError
from crawler.io.command import NO_PAGES, PAGES_HELP, PlainCommand

if TYPE_CHECKING:
    from crawler.duplicates.methods import Method, Probe
    from crawler.duplicates.queries import Originals
    from crawler.io.inputs.pages import SavedPage


class DedupeCommand(PlainCommand):
    details = PAGES_HELP

    def syntax(self) -> str:
        return "PAGES... [-O FILE] [--method default|paper] [--threshold N]"

    def short_desc(self) -> str:
        return "Find the near-duplicates among pages"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--method",
            choices=("default", "paper"),
            help="compare the main content (default), or all words, menus included (paper)",
        )
        parser.add_argument(
            "--threshold",
            metavar="N",
            help="pages with this Jaccard similarity or more are duplicates (0.6; paper: 0.9)",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.duplicates.methods import method_named
        from crawler.duplicates.queries import Originals
        from crawler.engine.url_fetcher import UrlFetcher
        from crawler.io.inputs.pages import saved_pages
        from crawler.parallel import map_in_order
        from crawler.store.database import Store

        if not args:
            raise InputError(NO_PAGES)
        method = method_named(
            opts.method or self.settings["DUPLICATES_METHOD"],
            opts.threshold or self.settings["DUPLICATES_THRESHOLD"],
        )
        pages = saved_pages(args, warn=self.warn, fetch=UrlFetcher(self.settings, args))
        self._duplicates = 0
        # The index is on disk, so that an archive of any size fits.
        with TemporaryDirectory() as folder, Store(Path(folder)) as store:
            probed = map_in_order(partial(_probe, method), pages)
            count = self.write(self._rows(probed, Originals(store, 0, method)), opts)
        where = f" The list is in {opts.output}." if opts.output else ""
        self.warn(f"Near-duplicates: {self._duplicates:,} of {count:,} pages.{where}")

    def _rows(
        self, probed: Iterable[tuple[str, str, Probe]], originals: Originals
    ) -> Iterator[dict[str, Any]]:
        from crawler.documents.urls import canonical_url

        for number, (name, url, probe) in enumerate(probed):
            match = originals.match_or_add(str(number), name, probe)
            self._duplicates += match is not None
            yield {
                "page": name,
                "url": url,
                "canonical_url": canonical_url(url),
                "duplicate_of": match.name if match else None,
                "similarity": round(match.similarity, 3) if match else None,
            }


def _probe(method: Method, saved: SavedPage) -> tuple[str, str, Probe]:
    page = saved.load()
    return saved.name, page.url, method.probe(page)
