"""Scrapy's `crawl`, with an honest exit status and errors in one sentence."""

from __future__ import annotations

import argparse
import asyncio
import gc
import sys
from typing import Any

from scrapy import signals
from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.spiderloader import get_spider_loader

from crawler.addon import check_reactor, check_setting
from crawler.components.compat import preload_tls
from crawler.engine.child_process import RESULT_SETTING, ResultFile, chosen_settings
from crawler.errors import InputError, WrapsmithError


class CrawlCommand(crawl.Command):
    def short_desc(self) -> str:
        return "Look up a list, collect a site, or refresh prices"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        if {"-h", "--help"} & set(sys.argv):
            parser.description = self._describe_spider()
            parser.formatter_class = argparse.RawDescriptionHelpFormatter

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        for name, _, value in (pair.partition("=") for pair in opts.set):
            try:
                check_setting(name, value, default=self.settings[name])
            except InputError as error:
                raise UsageError(str(error), print_help=False) from None
        super().process_options(args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("name one spider, and give its arguments as -a NAME=VALUE")
        try:
            self.exitcode = self._crawl(args[0], opts.spargs)
        except WrapsmithError as error:
            self.exitcode = error.exit_status
            assert self.settings is not None
            if result_path := self.settings[RESULT_SETTING]:
                ResultFile(result_path).end(error)
            else:
                print(f"Error: {error}", file=sys.stderr)

    def _describe_spider(self) -> str:
        """Describe the arguments of the spider on the command line, or else list the spiders."""
        assert self.settings is not None
        loader = get_spider_loader(self.settings)
        names = sorted(loader.list())
        name = next((word for word in sys.argv[1:] if word in names), None)
        if model := name and getattr(loader.load(name), "argument_model", None):
            return f"Arguments of {name}, each given as -a NAME=VALUE:\n\n{model.described()}"
        lines = (f"  {one:11}{getattr(loader.load(one), 'purpose', '')}" for one in names)
        return "\n".join(["Spiders (add a name before -h to see its arguments):\n", *lines])

    def _crawl(self, name: str, arguments: dict[str, str]) -> int:
        process = self.crawler_process
        assert process is not None
        try:
            spider = process.spider_loader.load(name)
        except KeyError:
            names = ", ".join(sorted(process.spider_loader.list()))
            raise InputError(f"There is no spider {name}. Choose one of: {names}.") from None
        if hasattr(spider, "argument_model"):
            check_reactor(process.settings)
        crawler = process.create_crawler(spider)
        crawler.signals.connect(self._save_settings, signals.spider_opened)
        crawler.signals.connect(_count_only_new_items, signals.spider_opened)
        _prepare_interpreter()
        crawling = process.crawl(crawler, **arguments)
        process.start()
        gc.freeze()  # The process is about to end, and need not search its memory for garbage.
        if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
            crawling.result()  # Raises what kept the crawl from starting.
        if run := getattr(crawler.spider, "run", None):
            return int(run.exit_status)
        return int(process.bootstrap_failed)

    def _save_settings(self, spider: Any) -> None:
        from crawler.engine.job_settings import save_job_settings

        assert self.settings is not None
        if hasattr(spider, "argument_model"):
            run = spider.run
            try:
                save_job_settings(run.store.folder, run.job, chosen_settings(self.settings))
            except WrapsmithError as error:
                run.abort(error)


def _count_only_new_items(spider: Any) -> None:
    """Raise CLOSESPIDER_ITEMCOUNT by the items that a continued run sends again, or it stalls."""
    if hasattr(spider, "argument_model") and spider.settings.getint("CLOSESPIDER_ITEMCOUNT"):
        from scrapy.extensions.closespider import CloseSpider

        if limits := spider.crawler.get_extension(CloseSpider):
            limits.close_on["itemcount"] += spider.run.items.count_unsent()


def _prepare_interpreter() -> None:
    preload_tls()
    # At Python's threshold of 700 objects, collecting takes a tenth of a crawl's CPU.
    gc.freeze()
    gc.set_threshold(20_000)
