"""PAGES: saved HTML files, folders of them, web archives and URLs."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import brotli

from crawler.documents.page import MAX_DEPTH, Page
from crawler.errors import InputError, WrapsmithError
from crawler.files import MEGABYTE, no_such_file, read_start, too_large
from crawler.wording import some_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Fetch = Callable[[str], tuple[str, bytes, str | None]]  # final URL, body, content type
_Warn = Callable[[str], None]

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_HTML_START = re.compile(
    rb"\W*<(!doctype html|html|head|body|!--|\?xml[^<]*<(!doctype )?html)", re.I
)
_JSON_START = re.compile(rb"\s*[\[{]")
_NAMES_SHOWN = 3
_GZIP = b"\x1f\x8b"
_HTML = ("text/html", "application/xhtml+xml")
MAX_PAGE_BYTES = 10 * MEGABYTE
_PIECE = 1024


@dataclass(frozen=True, slots=True)
class SavedPage:
    """A page that is read but not yet parsed, so that it can be sent to another process."""

    name: str  # the path as given or found, or the URL
    body: bytes = field(repr=False)
    url: str | None = None  # where it was fetched from; a file does not say
    content_type: str | None = None

    def load(self) -> Page:
        page = Page.from_bytes(self.url or self.name, self.body, self.content_type)
        if page.too_deep:
            raise InputError(
                f"{self.name} is nested deeper than the limit of {MAX_DEPTH:,} levels."
            )
        if self.url is None:
            # Without a <base>, `base_url` is the path. It is cached, and must follow the address.
            base = page.base_url
            page.url = page.base_url = base if base != self.name else page.canonical_link or base
        return page

    def check(self) -> None:
        """Raise InputError unless the page can be read whole."""
        if len(self.body) > MAX_PAGE_BYTES:
            raise too_large(self.name, MAX_PAGE_BYTES)
        if not self.body.strip():
            raise InputError(f"{self.name} is empty.")
        if _is_binary(self.body[:_PIECE]):
            raise InputError(f"{self.name} is not an HTML page.")
        if _may_be_too_deep(self.body):
            self.load()


class Unusable(NamedTuple):
    """A page that cannot be read, and why."""

    name: str
    problem: str
    is_bad_input: bool = True  # False for a download that failed


def saved_pages(
    arguments: Iterable[str], *, warn: _Warn, fetch: Fetch | None = None, as_json: bool = False
) -> Iterator[SavedPage]:
    """Yield the pages, and skip with a warning each one that cannot be used.

    A missing path is an InputError at once, and so is having no page at the end. With `as_json`,
    a folder's pages are its JSON files.
    """
    return _usable_pages(_checked(arguments, fetch), warn, fetch, as_json)


def pages_and_problems(
    arguments: Iterable[str], *, warn: _Warn, fetch: Fetch | None = None
) -> Iterator[SavedPage | Unusable]:
    """Yield the pages. One that cannot be used keeps its place, with the reason."""
    arguments, is_empty = _checked(arguments, fetch), True
    for page in _all_pages(arguments, warn, fetch, as_json=False):
        is_empty = False
        yield page
    if is_empty:
        raise _no_pages(arguments, as_json=False)


def _checked(arguments: Iterable[str], fetch: Fetch | None) -> list[str]:
    arguments = list(arguments)
    for argument in arguments:
        if not is_url(argument) and not os.path.exists(argument):  # noqa: PTH110 (never raises)
            raise no_such_file(argument)
        if is_url(argument) and fetch is None:
            raise InputError(
                f"{argument} cannot be fetched here. Save the page, and give its file."
            )
    return arguments


def _usable_pages(
    arguments: list[str], warn: _Warn, fetch: Fetch | None, as_json: bool
) -> Iterator[SavedPage]:
    # Held back until there is a page, so that a single bad file gives a single sentence.
    problems: list[str] = []
    is_empty = True
    for page in _all_pages(arguments, problems.append, fetch, as_json):
        if isinstance(page, SavedPage):
            is_empty = False
            _report(problems, warn)
            yield page
        elif len(arguments) == 1 and not page.is_bad_input:
            raise WrapsmithError(page.problem)
        else:
            problems.append(page.problem)
    if is_empty and len(problems) == 1:
        raise InputError(problems[0])
    _report(problems, warn)
    if is_empty:
        raise _no_pages(arguments, as_json)


def _all_pages(
    arguments: list[str], warn: _Warn, fetch: Fetch | None, as_json: bool
) -> Iterator[SavedPage | Unusable]:
    for argument in arguments:
        try:
            pages = _pages(argument, warn, fetch, as_json)
        except WrapsmithError as error:
            yield Unusable(argument, str(error), isinstance(error, InputError))
            continue
        for page in pages:
            try:
                page.check()
            except InputError as error:
                yield Unusable(page.name, str(error))
            else:
                yield page


def _no_pages(arguments: list[str], as_json: bool) -> InputError:
    place = some_of(arguments, _NAMES_SHOWN) or "the empty list"
    return InputError(f"There are no {_kind(as_json)} pages in {place}.")


def _report(problems: list[str], warn: _Warn) -> None:
    for problem in problems:
        warn(problem)
    problems.clear()


def _pages(argument: str, warn: _Warn, fetch: Fetch | None, as_json: bool) -> Iterable[SavedPage]:
    if fetch and is_url(argument):
        url, body, content_type = fetch(argument)
        return [SavedPage(argument, body, url, content_type)]
    if Path(argument).is_dir():
        return _folder_pages(argument, warn, as_json)
    return _file_pages(argument, warn)


def _folder_pages(folder: str, warn: _Warn, as_json: bool) -> Iterator[SavedPage]:
    """A folder's pages. The pictures, styles and scripts beside them share one warning."""
    others = []
    suffixes, start = ((".json",), _JSON_START) if as_json else (_HTML_SUFFIXES, _HTML_START)
    for path in _files_under(folder, warn):
        for page in _file_pages(path, warn):
            if page.url or path.lower().endswith(suffixes) or start.match(page.body):
                yield page
            else:
                others.append(path)
    if others:
        warn(f"Skipped files that are not {_kind(as_json)}: {some_of(others, _NAMES_SHOWN)}.")


def _kind(as_json: bool) -> str:
    return "JSON" if as_json else "HTML"


def _files_under(folder: str, warn: _Warn) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        warn(f"{error.filename} cannot be read: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if not path.is_fifo():  # Reading one would wait for ever.
                yield str(path)


def _file_pages(path: str, warn: _Warn) -> Iterator[SavedPage]:
    try:
        body = read_start(path, MAX_PAGE_BYTES + 1)
    except InputError as error:
        warn(str(error))
        return
    if _is_warc(path, body):
        yield from _warc_pages(path, warn)
    else:
        yield SavedPage(path, body)


def is_url(argument: str) -> bool:
    return argument.lower().startswith(("http://", "https://"))


def _is_binary(start: bytes) -> bool:
    if start.lstrip().startswith((b"<", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        return False
    return start.startswith(b"%PDF") or b"\0" in start


def _may_be_too_deep(body: bytes) -> bool:
    """Whether many tags seem to be open at once. This spares ordinary pages a second parse."""
    depth = 0
    for start in range(0, len(body), _PIECE):
        piece = body[start : start + _PIECE]
        depth = max(0, depth + piece.count(b"<") - 2 * piece.count(b"</"))
        if depth > MAX_DEPTH * 3 // 4:
            return True
    return False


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


def _is_warc(path: str, start: bytes) -> bool:
    return start.startswith(b"WARC/") or path.lower().endswith((".warc", ".warc.gz"))


def _warc_pages(path: str, warn: _Warn) -> Iterator[SavedPage]:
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
        page = _record_page(record, url)
        records.read_to_end()
        has_length = record.rec_headers.get_header("Content-Length")
        if not has_length or record.raw_stream.tell() < record.length:
            raise _DamagedError
        end = records.offset
        yield url, page
    # warcio drops a record that is cut within its headers without a word.
    if records.fh.tell() > end or (unzipped and unzipped.is_damaged):
        raise _DamagedError


def _record_page(record: Any, url: str | None) -> SavedPage | None:
    http = record.http_headers
    if not url or record.rec_type not in ("response", "resource"):
        return None
    content_type = (http or record.rec_headers).get_header("Content-Type", "")
    if not content_type.lower().startswith(_HTML):
        return None
    if http and not http.get_statuscode().startswith("2"):
        return None
    return SavedPage(url, _record_body(record), url, content_type)


def _record_body(record: Any) -> bytes:
    body: bytes = record.content_stream().read(MAX_PAGE_BYTES + 1)
    coding = record.http_headers and record.http_headers.get_header("Content-Encoding")
    # warcio has undone gzip and deflate. Some archivers store the decoded body under the
    # original headers, so an error is no damage.
    with suppress(brotli.error, zstd.ZstdError, EOFError):
        if coding == "br":
            body = brotli.Decompressor().process(body, output_buffer_limit=MAX_PAGE_BYTES + 1)
        elif coding == "zstd":
            body = zstd.ZstdFile(io.BytesIO(body)).read(MAX_PAGE_BYTES + 1)
    return body
