"""Why a request gave no page, in words for the user."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from scrapy import exceptions
from scrapy.http import Response, TextResponse
from scrapy.spidermiddlewares.httperror import HttpError

from crawler.documents.page import MAX_DEPTH, Page
from crawler.errors import FailureKind

REFUSALS = frozenset({401, 403, 429, 451})
UNTRUSTED = "the certificate is not trusted"
TOO_LARGE = "the page is larger than DOWNLOAD_MAXSIZE allows"
NOT_HTTP = "only http and https addresses are fetched"

# By class name, so that naming Twisted's and OpenSSL's errors does not import them.
_PHRASES = {
    "CannotResolveHostError": "the host name was not found",
    "DownloadConnectionRefusedError": "the connection was refused",
    "DownloadTimeoutError": "the site took too long to answer",
    "DownloadCancelledError": TOO_LARGE,
    "ResponseDataLossError": "the connection broke in the middle of the page",
    "TunnelError": "the proxy refused the connection",
    "VerificationError": UNTRUSTED,
    "ParseError": "the answer was not HTTP",
    "DownloadFailedError": "the connection was closed without an answer",
    "ConnectionLost": "the connection was closed without an answer",
    "ConnectError": "the site could not be reached",
    "ConnectionError": "the site could not be reached",
}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")


class FetchError(exceptions.IgnoreRequest):
    """`final` says that the whole site has been given up. Scrapy logs no error for this class."""

    def __init__(
        self, outcome: FailureKind | Literal["blocked", "failed"], detail: str, final: bool = False
    ) -> None:
        super().__init__(outcome, detail, final)
        self.outcome = FailureKind(outcome)
        self.detail = detail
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
    """For whatever reaches an errback, and for a response with an error status."""
    if isinstance(error, FetchError):
        return error
    if isinstance(error, HttpError):
        error = error.response
    if isinstance(error, Response):
        return _of_status(error)
    detail = network_phrase(error) or " ".join(str(error).split()) or type(error).__name__
    return FetchError(FailureKind.FAILED, detail)


def network_phrase(error: BaseException) -> str | None:
    """None for an error that is not the network's."""
    causes = list(_causes(error))
    for cause in causes:
        if type(cause).__module__ == "OpenSSL.SSL":
            untrusted = "certificate verify failed" in str(cause)
            return UNTRUSTED if untrusted else "no secure connection could be set up"
    names = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    return next((phrase for name, phrase in _PHRASES.items() if name in names), None)


def page_of(response: Response) -> Page:
    if not isinstance(response, TextResponse) or is_binary(response):
        raise binary_error(response)
    page = Page(response.url, response.text)
    page.encoding = response.encoding
    if page.too_deep:
        raise FetchError(FailureKind.FAILED, f"the page nests more than {MAX_DEPTH:,} levels deep")
    return page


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


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    for failure in getattr(error, "reasons", ()):
        yield from _causes(failure.value)
    if error.__cause__:
        yield from _causes(error.__cause__)
