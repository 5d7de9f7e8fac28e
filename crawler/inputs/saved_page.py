"""A page that has been read but not yet parsed, so that it can be sent to another process."""

from dataclasses import dataclass, field

from crawler.errors import InputError
from crawler.inputs.files import MEGABYTE
from crawler.page import MAX_DEPTH, Page

MAX_PAGE_BYTES = 10 * MEGABYTE


@dataclass(frozen=True, slots=True)
class SavedPage:
    name: str  # the path as given or found, or the URL
    body: bytes = field(repr=False)
    url: str | None = None  # where it was fetched from; a file does not say
    content_type: str | None = None

    def load(self) -> Page:
        page = Page.from_bytes(self.url or self.name, self.body, self.content_type)
        if self.url is None:
            # Without a <base>, `base_url` is the path. It is cached, and must follow the address.
            base = page.base_url
            page.url = base if base != self.name else page.canonical_link or self.name
            page.base_url = page.url
        return page


def check_page(page: SavedPage) -> SavedPage:
    """The page, or an InputError if it cannot be read whole."""
    start = page.body[:1024]
    if not start.strip():
        raise InputError(f"{page.name} is empty.")
    is_utf16 = start.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not is_utf16 and (start.startswith(b"%PDF") or (b"\0" in start and not _opens_tag(start))):
        raise InputError(f"{page.name} is not an HTML page.")
    if _may_be_too_deep(page.body) and page.load().too_deep:
        raise InputError(f"{page.name} is nested deeper than the limit of {MAX_DEPTH:,} elements.")
    return page


def _opens_tag(start: bytes) -> bool:
    return start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")


def _may_be_too_deep(body: bytes) -> bool:
    """Spares most pages a second parse."""
    return body.count(b"<") - body.count(b"</") > MAX_DEPTH
