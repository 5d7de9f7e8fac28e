"""Scrapy's `crawl`, with an honest exit status and errors in one sentence."""

from __future__ import annotations

import argparse
import asyncio
import gc
import math
import re
import sys
from collections.abc import Callable
from contextlib import suppress

from scrapy.commands import crawl
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from scrapy.spiderloader import get_spider_loader

from crawler.addon import check_reactor
from crawler.components.compat import preload_tls
from crawler.errors import InputError, WrapsmithError
from crawler.io.outputs.terminal import name_the_program

# Times may have a fraction, even where the default is whole.
_IS_A_TIME = re.compile(r"_(?:DELAY|JITTER|SECONDS|TIMEOUT|WAIT)$|^BACKOFF_")


class CrawlCommand(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        name_the_program(parser)
        if {"-h", "--help"} & set(sys.argv):
            parser.description = self._describe_spider()
            parser.formatter_class = argparse.RawDescriptionHelpFormatter

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        for name, _, value in (pair.partition("=") for pair in opts.set):
            check_setting(name, value, default=self.settings[name])
        super().process_options(args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("name one spider, and give its arguments as -a NAME=VALUE")
        try:
            self.exitcode = self._crawl(args[0], opts.spargs)
        except WrapsmithError as error:
            print(f"Error: {error}", file=sys.stderr)
            self.exitcode = error.exit_status

    def _describe_spider(self) -> str:
        """The arguments of the spider that the command line names, or else the spiders' names."""
        assert self.settings is not None
        loader = get_spider_loader(self.settings)
        names = sorted(loader.list())
        name = next((word for word in sys.argv[1:] if word in names), None)
        if model := name and getattr(loader.load(name), "argument_model", None):
            return f"Arguments of {name}, each given as -a NAME=VALUE:\n\n{model.described()}"
        return f"Run a spider: {', '.join(names)}. With its name, -h lists its arguments."

    def _crawl(self, name: str, arguments: dict[str, str]) -> int:
        process = self.crawler_process
        assert process is not None
        try:
            spider = process.spider_loader.load(name)
        except KeyError:
            names = ", ".join(sorted(process.spider_loader.list()))
            raise InputError(f"There is no spider {name}: choose {names}.") from None
        if hasattr(spider, "argument_model"):
            check_reactor(process.settings)
        crawler = process.create_crawler(spider)
        run_to_end(process, crawler, arguments)
        if run := getattr(crawler.spider, "run", None):
            return int(run.exit_status)
        return int(process.bootstrap_failed)


def run_to_end(process: CrawlerProcessBase, crawler: Crawler, arguments: dict[str, str]) -> None:
    """Run the crawl, or raise what kept it from starting."""
    _prepare_interpreter()
    crawling = process.crawl(crawler, **arguments)
    process.start()
    if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
        crawling.result()


def check_setting(name: str, value: str, default: object) -> None:
    """Refuse a value of the wrong type now. Scrapy would, but in the middle of the run."""
    given = BaseSettings({name: value})
    read: Callable[[str], float]
    if isinstance(default, bool):
        read, kind = given.getbool, "True or False"
    elif isinstance(default, int) and not _IS_A_TIME.search(name):
        read, kind = given.getint, f"a whole number, such as {default}"
    elif isinstance(default, int | float):
        read, kind = given.getfloat, f"a number, such as {default}"
    else:
        return
    with suppress(ValueError, OverflowError):
        if math.isfinite(read(name)):
            return
    raise UsageError(f"{name} must be {kind}, not {value!r}", print_help=False)


def _prepare_interpreter() -> None:
    preload_tls()
    # At Python's threshold of 700 objects, collecting takes a tenth of a crawl's CPU.
    gc.freeze()
    gc.set_threshold(20_000)
