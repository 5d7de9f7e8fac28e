"""`scrapy mcp`: an MCP server over standard input and output."""

from __future__ import annotations

import argparse
from importlib.util import find_spec
from pathlib import Path

from crawler.errors import InputError, missing_extra
from crawler.io.command import PlainCommand


class McpCommand(PlainCommand):
    output_help = None

    def syntax(self) -> str:
        return "[--allow-site URL] [--allow-folder FOLDER]"

    def short_desc(self) -> str:
        return "Let an assistant read, collect, look up and compare, as an MCP server"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--allow-site",
            action="append",
            default=[],
            metavar="URL",
            help="a site on this machine or your own network that the assistant may reach",
        )
        parser.add_argument(
            "--allow-folder",
            action="append",
            default=[],
            metavar="FOLDER",
            help="a folder whose lists and saved pages the assistant may read",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise InputError("mcp takes only options, such as --allow-site URL.")
        if not find_spec("mcp"):
            raise missing_extra("The MCP server", "mcp")
        from crawler.api.assistant import Tools, mcp_server
        from crawler.engine.child_process import chosen_settings
        from crawler.io.inputs.addresses import split_shops

        urls = [url for given in opts.allow_site for _, url in split_shops(given)]
        folders = [Path(name).expanduser() for name in opts.allow_folder]
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise InputError("is no folder.", argument=f"--allow-folder {missing[0]}")
        store = {name: self.settings[name] for name in ("STATE_DIR", "STORE_URL")}
        settings = chosen_settings(self.settings) | store
        mcp_server(Tools(settings, urls, folders)).run()
