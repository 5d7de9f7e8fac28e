"""Serving the bundled shops on loopback.

A port is part of a site's name. So the state folder lists the ports that a shop has had, and a
later run finds its rules and records there again.
"""

import atexit
import re
import threading
import zlib
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from crawler.demo import shop
from crawler.demo.catalogue import BRANDS, THIMBLE_LANE, Brand

_HOST = "127.0.0.1"
_MAX_FORM_BYTES = 10_000


@contextmanager
def serving(port: int = 0, brand: Brand = THIMBLE_LANE) -> Iterator[str]:
    """Serve the shop from a thread, and yield its base URL. OSError if the port is taken."""
    with _Server((_HOST, port), _Handler) as server:
        server.brand = brand
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{_HOST}:{server.server_port}"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    brand: Brand
    request_queue_size = 128  # With the default of 5, a burst of connections waits a second.


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # Otherwise the body waits 40 ms behind the headers.

    def handle(self) -> None:
        with suppress(ConnectionError):  # A visitor may leave at any time.
            super().handle()

    def do_GET(self) -> None:
        self._send(shop.get(self._visit(self.path.partition("?")[2])))

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _MAX_FORM_BYTES:
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        self._send(shop.post(self._visit(self.rfile.read(int(length)).decode("latin-1"))))

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, as the terminal belongs to the crawl."""

    def _visit(self, form: str) -> shop.ShopRequest:
        basket = re.search(r"\bbasket=([\d-]*)", self.headers.get("Cookie", ""))
        return shop.ShopRequest(
            brand=self.server.brand,
            origin=f"http://{_HOST}:{self.connection.getsockname()[1]}",
            path=self.path.partition("?")[0],
            fields=dict(parse_qsl(form)),
            basket_cookie=basket[1] if basket else "",
        )

    def _send(self, reply: shop.Reply) -> None:
        body = reply.text.encode()
        status, headers = reply.status, dict(reply.headers)
        if status == HTTPStatus.OK and self.command != "POST":
            headers["ETag"] = f'"{zlib.crc32(body):08x}"'
            if headers["ETag"] in self.headers.get("If-None-Match", ""):
                status = HTTPStatus.NOT_MODIFIED
        if status != HTTPStatus.NOT_MODIFIED:
            headers["Content-Type"] = f"{reply.media_type}; charset=utf-8"
            headers["Content-Length"] = str(len(body))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if status != HTTPStatus.NOT_MODIFIED and self.command != "HEAD":
            self.wfile.write(body)


def open_demo_shop(state_folder: Path, brand: Brand = THIMBLE_LANE) -> str:
    """Serve the shop for as long as the process lasts, and return its URL."""
    earlier = _earlier_ports(state_folder, brand)
    for port in (*earlier, brand.usual_port):
        with suppress(OSError):
            url = _serve(port, brand)
            break
    else:
        url = _serve(0, brand)
    port = int(url.rpartition(":")[2])
    if port not in earlier:
        with suppress(OSError):  # The store says what is wrong with the folder.
            state_folder.mkdir(parents=True, exist_ok=True)
            with (state_folder / brand.ports_file).open("a") as file:
                print(port, file=file)
    return url


def reopen_demo_shops(state_folder: Path, sites: Container[str]) -> None:
    """Serve each shop under any of these names that it has had."""
    for brand in BRANDS:
        for port in _earlier_ports(state_folder, brand):
            if f"127.0.0.1:{port}" in sites:
                with suppress(OSError):  # Another crawl may be serving it.
                    _serve(port, brand)


def demo_sites(state_folder: Path) -> set[str]:
    """Every name that the bundled shops have had."""
    return {f"127.0.0.1:{port}" for one in BRANDS for port in _earlier_ports(state_folder, one)}


def _earlier_ports(state_folder: Path, brand: Brand) -> list[int]:
    try:
        ports = [int(word) for word in (state_folder / brand.ports_file).read_text().split()]
    except (OSError, ValueError):
        return []
    return [port for port in ports if 0 < port < 2**16]


def _serve(port: int, brand: Brand) -> str:
    stack = ExitStack()
    url = stack.enter_context(serving(port, brand))
    atexit.register(stack.close)
    return url
