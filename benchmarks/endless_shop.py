"""A shop that has every made-up ISBN. usage: python -m benchmarks.endless_shop PORT"""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STOCKED = "97819"
FORM = '<form action="/search"><input type="search" name="q"></form>'


def content(path: str) -> str:
    isbn = path[-13:]
    if path.startswith("/search?q="):
        if not isbn.startswith(STOCKED):
            return "<h1>Results</h1><p>No results.</p>"
        return f'<h1>Results</h1><ol><li><a href="/book/{isbn}">Volume {isbn[5:]}</a></li></ol>'
    if not path.startswith(f"/book/{STOCKED}"):
        return "<h1>Welcome</h1>"
    number = int(isbn[5:12])
    rows = {
        "Author": f"Writer {'ABCDEFG'[number % 7]}. Example",
        "Publisher": f"{('North', 'South', 'East')[number % 3]} Press",
        "Year": 1950 + number % 70,
        "Pages": 100 + number % 500,
        "ISBN": isbn,
    }
    table = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in rows.items())
    return (
        f'<h1>Volume {number}</h1><p class="price">${5 + number % 30}.99</p><table>{table}</table>'
    )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    served = 0

    def do_GET(self) -> None:
        body = f"<title>Shop</title><body>{FORM}<main>{content(self.path)}</main>".encode()
        if self.path == "/_requests":
            body = str(Handler.served).encode()
        else:
            Handler.served += 1
        self.send_response_only(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
