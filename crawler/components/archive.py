"""Keeps what a crawl fetched in a web archive."""

from __future__ import annotations

from collections.abc import Iterator
from http.client import responses as reasons
from io import BytesIO
from pathlib import Path
from typing import Any

from filelock import FileLock
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Headers, Response
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.url import strip_url

from crawler.engine.run import run_of
from crawler.errors import InputError, WrapsmithError
from crawler.io.outputs.warc_tail import whole_length
from crawler.wording import iso_time

# An archive gets passed around, so it holds no credentials.
_SECRET = {b"authorization", b"proxy-authorization", b"cookie", b"set-cookie"}
# The body is stored whole, however it was sent.
_FRAMING = {b"transfer-encoding", b"content-length"}


class WarcArchive:
    """Adds each exchange to `WARC_FILE` as it came, redirects and errors included.

    The file only grows, so a continued run, or the next one, carries on in it. Runs that share it
    write in turn.
    """

    def __init__(self, crawler: Crawler) -> None:
        if not (name := crawler.settings["WARC_FILE"]):
            raise NotConfigured
        self._run = run_of(crawler)
        self._path = Path(name).expanduser()
        if not self._path.name.lower().endswith((".warc", ".warc.gz")):
            raise InputError(f"WARC_FILE must end in .warc.gz or .warc, but it is {name}.")
        self._zipped = self._path.suffix.lower() == ".gz"
        self._lock = FileLock(self._path.with_name(f".{self._path.name}.lock"))
        try:
            self._prepare()
        except OSError as error:
            raise self._explain(error) from error
        crawler.signals.connect(self.add, signals.response_downloaded)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> WarcArchive:
        return cls(crawler)

    def _prepare(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock, self._path.open("a+b") as file:
            if (length := whole_length(file, zipped=self._zipped)) is None:
                raise InputError(
                    f"{self._path} is damaged or is not a WARC file. Set another WARC_FILE."
                )
            file.truncate(length)  # A kill may have left half a record.
        writer = self._writer()
        about = {"software": "wrapsmith", "format": "WARC File Format 1.1"}
        writer.write_record(writer.create_warcinfo_record(self._path.name, about))
        self._append(writer.get_contents())

    def add(self, response: Response, request: Request) -> None:
        writer = self._writer()
        url = strip_url(response.url, strip_default_port=False)
        answer = _response_record(writer, url, response)
        if "cached" in response.flags and (fetched_at := request.meta.get("cache_timestamp")):
            answer.rec_headers.replace_header("WARC-Date", iso_time(fetched_at))
        writer.write_request_response_pair(_request_record(writer, url, request), answer)
        try:
            self._append(writer.get_contents())
        except OSError as error:
            self._run.abort(self._explain(error))

    def _writer(self) -> Any:
        from warcio.warcwriter import BufferWARCWriter

        return BufferWARCWriter(gzip=self._zipped, warc_version="1.1")

    def _append(self, records: bytes) -> None:
        with self._lock, self._path.open("ab") as file:
            file.write(records)

    def _explain(self, error: OSError) -> WrapsmithError:
        return WrapsmithError(f"Cannot write {self._path}: {error.strerror}.")


class ArchiveCachedPages:
    """A downloader middleware that archives what the HTTP cache answers, since no signal tells."""

    def __init__(self, archive: WarcArchive) -> None:
        self._archive = archive

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> ArchiveCachedPages:
        archive = crawler.get_extension(WarcArchive)
        if not (archive and crawler.settings.getbool("HTTPCACHE_ENABLED")):
            raise NotConfigured
        return cls(archive)

    def process_response(self, request: Request, response: Response) -> Response:
        if "cached" in response.flags:
            self._archive.add(response, request)
        return response


def _request_record(writer: Any, url: str, request: Request) -> Any:
    parts = urlparse_cached(request)
    target = parts._replace(scheme="", netloc="", path=parts.path or "/", fragment="").geturl()
    start = f"{request.method} {target} HTTP/1.1\r\nHost: {parts.netloc.rpartition('@')[2]}"
    return _record(writer, url, "request", start, request, {})


def _response_record(writer: Any, url: str, response: Response) -> Any:
    start = f"HTTP/1.1 {response.status} {reasons.get(response.status, '')}"
    is_cut = not {"download_stopped", "dataloss"}.isdisjoint(response.flags)
    notes = {"WARC-Truncated": "unspecified"} if is_cut else {}
    return _record(writer, url, "response", start, response, notes)


def _record(
    writer: Any, url: str, kind: str, start: str, message: Request | Response, notes: dict[str, str]
) -> Any:
    length = b"Content-Length: %d" % len(message.body)
    block = b"\r\n".join([start.encode(), *_lines(message.headers), length, b"", message.body])
    return writer.create_warc_record(
        url, kind, payload=BytesIO(block), length=len(block), warc_headers_dict=notes
    )


def _lines(headers: Headers) -> Iterator[bytes]:
    for name in headers:
        if name.lower() not in _SECRET | _FRAMING:
            yield from (name + b": " + value for value in headers.getlist(name))
