"""A real HTTP server on loopback, whose answers a test gives as one function."""

import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Asked:
    method: str
    target: str
    headers: object
    body: bytes
    port: int  # the client's, which tells connections apart

    @property
    def path(self):
        return urlsplit(self.target).path

    def fields(self, encoding="utf-8"):
        text = self.body.decode("ascii") if self.method == "POST" else urlsplit(self.target).query
        return dict(parse_qsl(text, keep_blank_values=True, encoding=encoding))


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Site:
    url: str
    asked: list

    @property
    def name(self):
        return urlsplit(self.url).netloc

    @property
    def paths(self):
        return [request.path for request in self.asked]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def redirect(location, **headers):
    return Reply(status=302, headers={"Location": location, **headers})


@contextmanager
def serving(answer, host="127.0.0.1"):
    """`answer(asked)` returns HTML, a Reply, or None for 404."""
    log = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self):
            with suppress(ConnectionError):  # Tests kill crawls in mid-request.
                super().handle()

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked = Asked(self.command, self.path, self.headers, body, self.client_address[1])
            log.append(asked)
            reply = answer(asked)
            if not isinstance(reply, Reply):
                reply = Reply("Not found", 404) if reply is None else Reply(reply)
            content = reply.body.encode() if isinstance(reply.body, str) else reply.body
            self.send_response(reply.status)
            defaults = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(content)}
            for name, value in (defaults | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        def do_HEAD(self):
            self.do_GET()

        def do_POST(self):
            self.do_GET()

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server((host, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield Site(f"http://{host}:{server.server_port}", log)
        finally:
            with suppress(OSError):  # It wakes the server, which would else finish its poll.
                server.socket.shutdown(socket.SHUT_RDWR)
            server.shutdown()
