"""PAGES: saved HTML files, folders of them, web archives and URLs."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from crawler.errors import InputError
from crawler.inputs.files import no_such_file, read_bytes
from crawler.inputs.saved_page import MAX_PAGE_BYTES, SavedPage, check_page
from crawler.inputs.warc import warc_pages

__all__ = ["Fetch", "SavedPage", "saved_pages"]

Fetch = Callable[[str], tuple[str, bytes, str | None]]
Warn = Callable[[str], None]

_WARC_SUFFIXES = (".warc", ".warc.gz")


def saved_pages(
    arguments: Iterable[str], *, warn: Warn, fetch: Fetch | None = None
) -> Iterator[SavedPage]:
    """The pages, one at a time. A missing path is refused before the first is read."""
    arguments = list(arguments)
    for argument in arguments:
        if not _is_url(argument) and not Path(argument).exists():
            raise no_such_file(argument)
    return (page for argument in arguments for page in _pages(argument, warn, fetch))


def _is_url(argument: str) -> bool:
    return argument.lower().startswith(("http://", "https://"))


def _pages(argument: str, warn: Warn, fetch: Fetch | None) -> Iterator[SavedPage]:
    if _is_url(argument) and fetch:
        url, body, content_type = fetch(argument)
        yield check_page(SavedPage(argument, body, url, content_type))
    elif Path(argument).is_dir():
        for path in sorted(Path(argument).rglob("*")):
            try:
                if path.is_file():
                    yield from _pages(str(path), warn, fetch)
            except InputError as error:
                warn(str(error))
    elif argument.endswith(_WARC_SUFFIXES):
        yield from warc_pages(Path(argument), warn)
    else:
        yield check_page(SavedPage(argument, read_bytes(argument, MAX_PAGE_BYTES)))
