"""`scrapy keywords`: what pages are about."""

import argparse

from crawler.errors import InputError
from crawler.io.command import NO_PAGES, PAGES_HELP, PlainCommand


class KeywordsCommand(PlainCommand):
    details = PAGES_HELP

    def syntax(self) -> str:
        return "PAGES... [-O FILE] [--method default|drank|tf]"

    def short_desc(self) -> str:
        return "List each page's ten keywords, best first"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--method",
            default="default",
            metavar="NAME",
            help="default, drank (D-rank as published) or tf (term frequency)",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.engine.url_fetcher import UrlFetcher
        from crawler.focused.keywords import check_method, keywords
        from crawler.io.inputs.pages import saved_pages

        if not args:
            raise InputError(NO_PAGES)
        check_method(opts.method)
        pages = saved_pages(args, warn=self.warn, fetch=UrlFetcher(self.settings, args))
        rows = (
            {"page": page.name, "keywords": keywords(page.load(), method=opts.method)}
            for page in pages
        )
        self.write(rows, opts)
