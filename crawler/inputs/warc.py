"""The HTML pages in a web archive."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from crawler.inputs.saved_page import MAX_PAGE_BYTES, SavedPage


def warc_pages(path: Path, warn: Callable[[str], None]) -> Iterator[SavedPage]:
    from warcio.archiveiterator import ArchiveIterator

    with path.open("rb") as file:
        records = ArchiveIterator(file)
        try:
            for record in records:
                if page := _page(record):
                    yield page
        except Exception:
            warn(f"{path} is damaged after byte {records.offset}.")


def _page(record: Any) -> SavedPage | None:
    headers = record.http_headers or record.rec_headers
    content_type = headers.get_header("Content-Type", "")
    if record.rec_type not in ("response", "resource") or "html" not in content_type.lower():
        return None
    url = record.rec_headers.get_header("WARC-Target-URI")
    return SavedPage(url, record.content_stream().read(MAX_PAGE_BYTES + 1), url, content_type)
