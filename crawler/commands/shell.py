"""Scrapy's `shell`, able to open a saved page. Crawls may not read local files."""

from __future__ import annotations

import argparse

from scrapy.commands import shell
from scrapy.utils.url import guess_scheme


class ShellCommand(shell.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        assert self.settings is not None
        if args and guess_scheme(args[0]).startswith("file:"):
            stock = self.settings["DOWNLOAD_HANDLERS_BASE"]["file"]
            self.settings["DOWNLOAD_HANDLERS"].set("file", stock, "cmdline")
            guard = "crawler.network.guard.AddressGuard"
            self.settings["DOWNLOADER_MIDDLEWARES"].set(guard, None, "cmdline")
