"""The HTML pages in a web archive."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from crawler.io.inputs.saved_page import MAX_PAGE_BYTES, SavedPage

_GZIP = b"\x1f\x8b"
_HTML = ("text/html", "application/xhtml+xml")


class _DamagedError(Exception):
    pass


class _Unzipped:
    """Reads gzip. Unlike warcio's reader, it takes a file gzipped whole, and notices a cut."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._gzip = gzip.GzipFile(fileobj=file)
        self.is_damaged = False

    def read(self, size: int) -> bytes:
        try:
            return self._gzip.read1(size)  # `read` would lose what came just before the cut.
        except (EOFError, OSError, zlib.error):  # Raised here, it would cost the record before.
            self.is_damaged = True
            return b""


def is_warc(path: str, start: bytes) -> bool:
    return start.startswith(b"WARC/") or path.lower().endswith((".warc", ".warc.gz"))


def warc_pages(path: str, warn: Callable[[str], None]) -> Iterator[SavedPage]:
    """The successful HTML responses and the HTML resources, up to any damage."""
    whole, last_url = 0, None
    try:
        with Path(path).open("rb") as file:
            for url, page in _whole_records(file):
                whole, last_url = whole + 1, url or last_url
                if page:
                    yield page
    except Exception:  # On a record that is cut short, warcio fails in many ways.
        after = f", after {last_url}" if last_url else ""
        warn(f"{path} is cut short or damaged at record {whole + 1}{after}; the rest was not read.")


def _whole_records(file: io.BufferedReader) -> Iterator[tuple[str | None, SavedPage | None]]:
    from warcio.archiveiterator import WARCIterator

    unzipped = _Unzipped(file) if file.peek().startswith(_GZIP) else None
    records = WARCIterator(unzipped or file)
    end = 0
    for record in records:
        url = record.rec_headers.get_header("WARC-Target-URI")
        page = _page(record, url)
        records.read_to_end()
        has_length = record.rec_headers.get_header("Content-Length")
        if not has_length or record.raw_stream.tell() < record.length:
            raise _DamagedError
        end = records.offset
        yield url, page
    # warcio drops a record that is cut within its headers without a word.
    if records.fh.tell() > end or (unzipped and unzipped.is_damaged):
        raise _DamagedError


def _page(record: Any, url: str | None) -> SavedPage | None:
    http = record.http_headers
    if not url or record.rec_type not in ("response", "resource"):
        return None
    content_type = (http or record.rec_headers).get_header("Content-Type", "")
    if not content_type.lower().startswith(_HTML):
        return None
    if http and not http.get_statuscode().startswith("2"):
        return None
    return SavedPage(url, _body(record), url, content_type)


def _body(record: Any) -> bytes:
    from urllib3 import HTTPResponse
    from urllib3.exceptions import DecodeError

    body: bytes = record.content_stream().read(MAX_PAGE_BYTES + 1)
    coding = record.http_headers and record.http_headers.get_header("Content-Encoding")
    if coding not in ("br", "zstd"):  # warcio has undone gzip and deflate.
        return body
    response = HTTPResponse(io.BytesIO(body), {"Content-Encoding": coding}, preload_content=False)
    try:
        return response.read(MAX_PAGE_BYTES + 1)
    except DecodeError:  # Some archivers store the decoded body under the original headers.
        return body
