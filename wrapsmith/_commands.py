"""`scrapy list` and `scrapy crawl` for a project with the add-on. Elsewhere they are Scrapy's.

An add-on cannot reach a command, so these are entry points. Scrapy's `list`, which scrapyd also
asks, ignores add-ons, and its `crawl` ends with status 0 whatever has failed.
"""

from __future__ import annotations

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from scrapy.commands import ScrapyCommand
from scrapy.commands.crawl import Command as StockCrawl
from scrapy.commands.list import Command as StockList
from scrapy.exceptions import UsageError
from scrapy.utils.conf import closest_scrapy_cfg, get_config
from scrapy.utils.project import inside_project

from wrapsmith._addon import Addon, JointSpiderLoader, is_enabled
from wrapsmith._name_clash import hidden_by, hiding_in


class AddonListCommand(StockList):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        _require_project("list")
        if is_enabled(self.settings):
            Addon.update_pre_crawler_settings(self.settings)
            if sentence := hidden_by():
                print(sentence, file=sys.stderr)
        super().run(args, opts)


class AddonCrawlCommand(StockCrawl):
    """Hands the crawl of one of our spiders to our own command."""

    def __init__(self) -> None:
        super().__init__()
        self._ours: ScrapyCommand | None = None
        _tell_if_we_hide_a_module()  # Here, as Scrapy builds every command at each start.

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.settings is not None
        _require_project("crawl")
        if not self._is_for_us(args, opts):
            super().process_options(args, opts)
            return
        if sentence := hidden_by():
            sys.exit(f"Error: {sentence}")
        from crawler.addon import adopt_defaults, merge_components
        from crawler.commands.crawl import CrawlCommand

        adopt_defaults(self.settings)
        merge_components(self.settings, ["FEED_EXPORTERS"])  # `-O` is checked against it.
        self._ours = CrawlCommand()
        self._ours.settings = self.settings
        self._ours.process_options(args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if self._ours is None:
            super().run(args, opts)
            return
        self._ours.crawler_process = self.crawler_process
        self._ours.run(args, opts)
        self.exitcode = self._ours.exitcode

    def _is_for_us(self, args: list[str], opts: argparse.Namespace) -> bool:
        assert self.settings is not None
        settings = self.settings.copy()
        with suppress(ValueError):  # Scrapy reports a wrong -s.
            settings.setdict([pair.partition("=")[::2] for pair in opts.set], "cmdline")
        if len(args) != 1 or not is_enabled(settings):
            return False
        Addon.update_pre_crawler_settings(settings)
        loader = JointSpiderLoader.from_settings(settings)
        if args[0] in loader.project.list():
            return False
        # Another add-on may bring spiders too, so only a name of ours counts.
        return bool(hidden_by()) or args[0].removeprefix("wrapsmith.") in loader.our_names()


def _require_project(command: str) -> None:
    """Scrapy hides its own command outside a project, but not an entry point."""
    if not inside_project():
        raise UsageError(f"{command} is only available from within a project", print_help=False)


def _tell_if_we_hide_a_module() -> None:
    if (config := closest_scrapy_cfg()) and (sentence := hiding_in(Path(config).parent)):
        if get_config().get("settings", "default", fallback="").startswith("crawler."):
            sys.exit(f"Error: {sentence}")  # Scrapy has loaded our settings in place of theirs.
        print(sentence, file=sys.stderr)
