"""usage: speed_cache.py ORIGIN_PORT PORT

Stands before a slow site on 127.0.0.1, and asks it only once for each address.
/_requests returns the number of requests served so far.
"""

import sys
from functools import cache
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_KEPT_HEADERS = ("content-type", "location", "set-cookie")

Answer = tuple[int, list[tuple[str, str]], bytes]


@cache
def answer_to(path: str) -> Answer:
    connection = HTTPConnection("127.0.0.1", int(sys.argv[1]))
    connection.request("GET", path, headers={"Host": f"127.0.0.1:{sys.argv[2]}"})
    with connection.getresponse() as answer:
        headers = [one for one in answer.getheaders() if one[0].lower() in _KEPT_HEADERS]
        return answer.status, headers, answer.read()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    served = 0

    def do_GET(self) -> None:
        if self.path == "/_requests":
            status, headers, body = 200, [], str(Handler.served).encode()
        else:
            Handler.served += 1
            status, headers, body = answer_to(self.path)
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", str(len(body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
