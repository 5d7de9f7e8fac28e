"""Why a request gave no page, in words for the user."""

from __future__ import annotations

import re

from scrapy import exceptions
from scrapy.http import Response, TextResponse
from scrapy.spidermiddlewares.httperror import HttpError

from crawler.documents.page import MAX_DEPTH, Page
from crawler.errors import FailureKind
from crawler.network.faults import network_fault

REFUSALS = frozenset({401, 403, 429, 451})
_BINARY_TYPE = re.compile(
    rb"\s*(?:image|audio|video|font|model|binary)/"
    rb"|\s*application/(?![^;]*(?:html|\bxml\b|json|gzip|script|php))",
    re.I,
)
# Servers call whatever they do not know application/octet-stream.
_TEXT_SUFFIXES = (".txt", ".xml", ".xml.gz", ".txt.gz", ".rss", ".json", ".html", ".htm")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")


class FetchError(exceptions.IgnoreRequest):
    """A request gave no page. Scrapy logs no error for this class.

    `final` says that the whole site has been given up.
    """

    def __init__(self, outcome: FailureKind, detail: str, final: bool = False) -> None:
        super().__init__(outcome, detail, final)
        self.outcome = outcome
        self.detail = str(detail)
        self.final = final

    def __str__(self) -> str:
        return self.detail

    def again(self) -> FetchError:
        """A copy to raise, since one exception raised many times collects every traceback."""
        return FetchError(self.outcome, self.detail, self.final)


class UnreachableError(FetchError):
    """The network failed, and trying again did not help."""


class ClosingError(FetchError):
    """The crawl is closing, so the request was not sent."""

    def __init__(self) -> None:
        super().__init__(FailureKind.FAILED, "the crawl was stopped")


def fetch_error_of(error: BaseException | Response) -> FetchError:
    """The FetchError for whatever reaches an errback, or for a response with an error status."""
    if isinstance(error, FetchError):
        return error
    if isinstance(error, HttpError):
        error = error.response
    if isinstance(error, Response):
        return _of_status(error)
    detail = network_fault(error) or " ".join(str(error).split()) or type(error).__name__
    return FetchError(FailureKind.FAILED, detail)


def page_of(response: Response) -> Page:
    """The parsed page. Raises FetchError for binary data and for nesting past the limit."""
    if not isinstance(response, TextResponse) or is_binary(response):
        raise binary_error(response)
    page = Page(response.url, response.text)
    page.encoding = response.encoding
    page.robots_tags = tuple(v.decode("latin-1") for v in response.headers.getlist("X-Robots-Tag"))
    if page.too_deep:
        raise FetchError(FailureKind.FAILED, f"the page nests more than {MAX_DEPTH:,} levels deep")
    return page


def is_binary_type(content_type: bytes, path: str) -> bool:
    return bool(_BINARY_TYPE.match(content_type)) and not path.lower().endswith(_TEXT_SUFFIXES)


def is_binary(response: Response) -> bool:
    if not isinstance(response, TextResponse) or "download_stopped" in response.flags:
        return True
    # About one in ten random bytes is a control character. A page may have a stray few.
    return len(_CONTROL_CHARACTER.findall(response.text, 0, 1024)) > 20


def binary_error(response: Response) -> FetchError:
    declared = (response.headers.get("Content-Type") or b"").decode("latin-1")
    kind = re.match(r"(?!text/)[\w.+-]{1,20}/[\w.+-]{1,80}", declared)
    return FetchError(
        FailureKind.FAILED, f"the address gives {kind[0] if kind else 'binary data'}, not a page"
    )


def _of_status(response: Response) -> FetchError:
    retries = response.request.meta.get("retry_times", 0) if response.request else 0
    detail = f"HTTP {response.status}" + (f" after {retries + 1} tries" if retries else "")
    if response.status in (301, 302, 303, 307, 308):
        detail += ", a redirect that cannot be followed"
    return FetchError(
        FailureKind.BLOCKED if response.status in REFUSALS else FailureKind.FAILED, detail
    )
