"""PAGES: saved HTML files, folders of them, web archives and URLs."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crawler.errors import InputError, WrapsmithError
from crawler.io.inputs.files import no_such_file, read_start
from crawler.io.inputs.saved_page import MAX_PAGE_BYTES, SavedPage
from crawler.io.inputs.warc import is_warc, warc_pages

__all__ = ["Fetch", "SavedPage", "Unusable", "pages_and_problems", "saved_pages"]

Fetch = Callable[[str], tuple[str, bytes, str | None]]  # final URL, body, content type
_Warn = Callable[[str], None]

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_HTML_START = re.compile(
    rb"\W*<(!doctype html|html|head|body|!--|\?xml[^<]*<(!doctype )?html)", re.I
)
_JSON_START = re.compile(rb"\s*[\[{]")
_NAMES_SHOWN = 3


class Unusable(NamedTuple):
    name: str
    problem: str


def saved_pages(
    arguments: Iterable[str], *, warn: _Warn, fetch: Fetch | None = None, as_json: bool = False
) -> Iterator[SavedPage]:
    """The pages, one at a time.

    A missing path is an InputError at once. A page that cannot be used is skipped with a warning,
    and it is an InputError when none is left. With `as_json`, a folder's pages are its JSON files.
    """
    return _usable_pages(_checked(arguments, fetch), warn, fetch, as_json)


def pages_and_problems(
    arguments: Iterable[str], *, warn: _Warn, fetch: Fetch | None = None
) -> Iterator[SavedPage | Unusable]:
    """As `saved_pages`, but a page that cannot be used keeps its place, with the reason."""
    arguments, is_empty = _checked(arguments, fetch), True
    for argument in arguments:
        try:
            pages = _pages(argument, warn, fetch, as_json=False)
        except WrapsmithError as error:
            is_empty = False
            yield Unusable(argument, str(error))
            continue
        for page in pages:
            is_empty = False
            try:
                page.check()
            except InputError as error:
                yield Unusable(page.name, str(error))
            else:
                yield page
    if is_empty:
        raise InputError(f"There are no HTML pages in {_some(arguments)}.")


def _checked(arguments: Iterable[str], fetch: Fetch | None) -> list[str]:
    arguments = list(arguments)
    for argument in arguments:
        if not _is_url(argument) and not os.path.exists(argument):  # noqa: PTH110 (never raises)
            raise no_such_file(argument)
        if _is_url(argument) and fetch is None:
            raise InputError(f"{argument} cannot be fetched here: save the page and name the file.")
    return arguments


def _usable_pages(
    arguments: list[str], warn: _Warn, fetch: Fetch | None, as_json: bool
) -> Iterator[SavedPage]:
    # Held back until there is a page, so that a single bad file gives a single sentence.
    problems: list[str] = []
    is_empty = True
    for argument in arguments:
        try:
            pages = _pages(argument, problems.append, fetch, as_json)
        except WrapsmithError as error:
            if len(arguments) == 1:
                raise
            problems.append(str(error))
            continue
        for page in pages:
            try:
                page.check()
            except InputError as error:
                problems.append(str(error))
                continue
            is_empty = False
            _report(problems, warn)
            yield page
    if is_empty and len(problems) == 1:
        raise InputError(problems[0])
    _report(problems, warn)
    if is_empty:
        raise InputError(
            f"There are no {_kind(as_json)} pages in {_some(arguments) or 'the empty list'}."
        )


def _report(problems: list[str], warn: _Warn) -> None:
    for problem in problems:
        warn(problem)
    problems.clear()


def _pages(argument: str, warn: _Warn, fetch: Fetch | None, as_json: bool) -> Iterable[SavedPage]:
    if fetch and _is_url(argument):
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
        warn(f"Skipped what is not {_kind(as_json)}: {_some(others)}.")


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
    if is_warc(path, body):
        yield from warc_pages(path, warn)
    else:
        yield SavedPage(path, body)


def _is_url(argument: str) -> bool:
    return argument.lower().startswith(("http://", "https://"))


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
