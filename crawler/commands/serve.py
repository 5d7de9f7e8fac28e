"""`scrapy serve`: the web page."""

from __future__ import annotations

import argparse
import logging
import os
import signal
from typing import TYPE_CHECKING

from crawler.errors import InputError
from crawler.io.command import PlainCommand

if TYPE_CHECKING:
    from flask import Flask
    from waitress.server import TcpWSGIServer

    from crawler.web.guards import Access

PORT = 8700
# In the environment, since any user of the machine can read a command line.
PASSWORD = "WRAPSMITH_PASSWORD"


class ServeCommand(PlainCommand):
    output_help = None

    def syntax(self) -> str:
        return "[--port N] [--host ADDRESS]"

    def short_desc(self) -> str:
        return "Start the web page, which does these jobs in a browser"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port",
            type=int,
            default=PORT,
            metavar="N",
            help=f"default: {PORT}; 0 is any free one",
        )
        parser.add_argument(
            "--host",
            default="127.0.0.1",
            metavar="ADDRESS",
            help=f"the address to listen on; access from other machines needs ${PASSWORD}",
        )
        parser.add_argument(
            "--allow-host",
            action="append",
            default=[],
            metavar="NAME",
            help=f"another host name for the page; it needs ${PASSWORD}",
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        if args or not 0 <= opts.port < 65536:
            raise InputError("serve takes only options, such as --port N with N from 0 to 65535.")
        from crawler.io.outputs.terminal import program_name
        from crawler.web.app import web_app

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Waiting a turn is no news.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # A STORE_URL may hold a password, so the page does not repeat it.
        folders = [one for one in opts.set if one.startswith("STATE_DIR=")]
        call = [program_name(), *(part for folder in folders for part in ("-s", folder))]
        access = self._access(opts)
        with web_app(self.settings, call, access=access) as app:
            server = _listening(app, opts.host, opts.port)
            host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(opts.host, opts.host)
            address = f"{f'[{host}]' if ':' in host else host}:{server.getsockname()[1]}"
            print(f"Open http://{address}/ (Ctrl+C stops it)", flush=True)
            with app.extensions["schedule"].running():
                server.run()

    def _access(self, opts: argparse.Namespace) -> Access:
        from crawler.store.database import state_folder
        from crawler.web.guards import Access, is_loopback, kept_token

        password = os.environ.pop(PASSWORD, "")  # The crawls have no need of it.
        if not password and (opts.allow_host or not is_loopback(opts.host)):
            raise InputError(
                "Anyone who can open the page can start crawls. To allow other machines, "
                f"set a password in the environment variable {PASSWORD}."
            )
        token = kept_token(state_folder(self.settings))
        return Access(token=token, password=password, names=[opts.host, *opts.allow_host])


def _listening(app: Flask, host: str, port: int) -> TcpWSGIServer:
    from waitress.server import TcpWSGIServer

    from crawler.web.guards import LARGEST_UPLOAD

    try:
        # Up to this size the page itself explains the limit. Past it, nothing is read at all.
        largest = 5 * LARGEST_UPLOAD
        return TcpWSGIServer(
            app, host=host, port=port, ident="wrapsmith", threads=8, max_request_body_size=largest
        )
    except ValueError as error:
        raise InputError(f"--host {host} is not an address of this machine.") from error
    except OSError as error:
        raise InputError(
            f"Cannot use port {port} of {host} ({error.strerror}): choose another with --port."
        ) from error
