"""Serving the bundled shop on loopback."""

import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from crawler.demo import shop
from crawler.demo.brands import THIMBLE_LANE, Brand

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
