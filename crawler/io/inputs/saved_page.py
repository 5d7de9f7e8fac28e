"""A page that has been read but not yet parsed, so that it can be sent to another process."""

from dataclasses import dataclass, field

from crawler.documents.page import MAX_DEPTH, Page
from crawler.errors import InputError
from crawler.io.inputs.files import MEGABYTE, too_large

MAX_PAGE_BYTES = 10 * MEGABYTE
_PIECE = 1024


@dataclass(frozen=True, slots=True)
class SavedPage:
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
