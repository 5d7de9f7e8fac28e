"""`scrapy serve`: the local web page."""

from __future__ import annotations

import argparse
import logging
import signal

from crawler.cli.command import PlainCommand
from crawler.errors import InputError

PORT = 8700


class ServeCommand(PlainCommand):
    output_help = None

    def syntax(self) -> str:
        return "[--port N]"

    def short_desc(self) -> str:
        return "Serve a local web page for search, runs, records and wrappers"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port", type=int, default=PORT, metavar="N", help=f"{PORT} by default; 0 picks one"
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if args or not 0 <= opts.port < 65536:
            raise InputError("serve takes only --port N, with N from 0 to 65535.")
        from waitress.server import TcpWSGIServer

        from crawler.output.terminal import program_name
        from crawler.web.app import web_app
        from crawler.web.guards import HOST

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Waiting a turn is no news.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # A STORE_URL may hold a password, so the page does not repeat it.
        folders = [one for one in opts.set if one.startswith("STATE_DIR=")]
        call = [program_name(), *(part for folder in folders for part in ("-s", folder))]
        with web_app(self.settings, call) as app:
            try:
                server = TcpWSGIServer(app, host=HOST, port=opts.port, ident="wrapsmith")
            except OSError as error:
                raise InputError(
                    f"Cannot use port {opts.port} ({error.strerror}): choose another with --port."
                ) from error
            print(f"Open http://{HOST}:{server.getsockname()[1]}/ (Ctrl+C stops it)", flush=True)
            server.run()
