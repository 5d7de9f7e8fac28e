"""Why a request gave no page, in words for the user."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum

from OpenSSL import SSL
from scrapy import exceptions
from scrapy.core.downloader.handlers.http11 import TunnelError
from scrapy.http import Response, TextResponse
from scrapy.spidermiddlewares.httperror import HttpError
from service_identity import VerificationError
from twisted.internet.error import ConnectError, ConnectionClosed
from twisted.web.client import ResponseFailed

from crawler.documents.page import MAX_DEPTH, Page
from crawler.outcomes import Outcome

SECURITY_REJECTION = 430  # Shopify's own status
REFUSALS = frozenset({401, 403, 429, SECURITY_REJECTION, 451})
_BINARY_TYPE = re.compile(
    rb"\s*(?:image|audio|video|font|model|binary)/"
    rb"|\s*application/(?![^;]*(?:html|\bxml\b|json|gzip|script|php))",
    re.I,
)
# Servers call whatever they do not know application/octet-stream.
_TEXT_SUFFIXES = (".txt", ".xml", ".xml.gz", ".txt.gz", ".rss", ".json", ".html", ".htm")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
# pyOpenSSL has one class for all errors, and gives OpenSSL's reason by this name alone.
_VERIFY_FAILED = "certificate verify failed"


class RequestError(exceptions.IgnoreRequest):
    """A request gave no page. Scrapy logs no error for this class."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(outcome, detail)
        self.outcome = outcome
        self.detail = str(detail)

    def __str__(self) -> str:
        return self.detail

    def again(self) -> RequestError:
        """A copy to raise, since one exception raised many times collects every traceback."""
        kind = SiteGivenUpError if isinstance(self, SiteGivenUpError) else FetchError
        return kind(self.outcome, self.detail)


class FetchError(RequestError):
    """This page could not be had. The site's other pages may be."""

    is_gone = False


class SiteGivenUpError(RequestError):
    """No more of the site's pages will be asked for. Only a site's whole crawl catches this."""


class StatusError(FetchError):
    """The site answered, but not with success."""

    def __init__(self, response: Response) -> None:
        retries = response.request.meta.get("retry_times", 0) if response.request else 0
        detail = f"HTTP {response.status}"
        if retries:
            detail += f" after {retries + 1} tries"
        if response.status in (301, 302, 303, 307, 308):
            detail += ", a redirect that cannot be followed"
        super().__init__(Outcome.BLOCKED if response.status in REFUSALS else Outcome.FAILED, detail)
        self.status = response.status
        self.url = response.url
        self.is_gone = response.status in (404, 410)


class WallError(FetchError):
    """A captcha, a login or the like stands in the page's place."""


class UnreachableError(FetchError):
    """The network failed, and trying again did not help."""


class ClosingError(FetchError):
    """The crawl is closing, so the request was not sent."""

    def __init__(self) -> None:
        super().__init__(Outcome.FAILED, "the crawl was stopped")


def fetch_error_of(error: BaseException | Response) -> RequestError:
    """The error for whatever reaches an errback, or for a response with an error status."""
    if isinstance(error, RequestError):
        return error
    if isinstance(error, HttpError):
        error = error.response
    if isinstance(error, Response):
        return StatusError(error)
    detail = network_fault(error) or " ".join(str(error).split()) or type(error).__name__
    return FetchError(Outcome.FAILED, detail)


def firewall_challenge(response: Response) -> WallError | None:
    """Return the error for a challenge of AWS WAF. Its status, 202 or 405, does not show it."""
    if (response.headers.get("x-amzn-waf-action") or b"").lower() not in (b"challenge", b"captcha"):
        return None
    detail = f"the site's firewall asks for proof of a human visitor (HTTP {response.status})"
    return WallError(Outcome.BLOCKED, detail)


def page_of(response: Response) -> Page:
    """The parsed page. Raises FetchError for binary data and for nesting past the limit."""
    if not isinstance(response, TextResponse) or is_binary(response):
        raise binary_error(response)
    page = Page(response.url, response.text)
    page.encoding = response.encoding
    page.robots_tags = tuple(v.decode("latin-1") for v in response.headers.getlist("X-Robots-Tag"))
    if page.too_deep:
        raise FetchError(Outcome.FAILED, f"the page nests more than {MAX_DEPTH:,} levels deep")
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
        Outcome.FAILED, f"the address gives {kind[0] if kind else 'binary data'}, not a page"
    )


class NetworkFault(StrEnum):
    """What went wrong with a download. The value is the wording for the user."""

    UNKNOWN_HOST = "the host name was not found"
    REFUSED = "the connection was refused"
    TIMEOUT = "the site took too long to answer"
    TOO_LARGE = "the page is larger than DOWNLOAD_MAXSIZE allows"
    CUT_SHORT = "the connection broke in the middle of the page"
    PROXY_REFUSED = "the proxy refused the connection"
    UNTRUSTED = "the certificate is not trusted"
    NO_TLS = "no secure connection could be set up"
    NOT_HTTP = "the answer was not HTTP"
    NO_ANSWER = "the connection was closed without an answer"
    UNREACHABLE = "the site could not be reached"


# The first that matches counts.
_FAULTS = {
    exceptions.CannotResolveHostError: NetworkFault.UNKNOWN_HOST,
    exceptions.DownloadConnectionRefusedError: NetworkFault.REFUSED,
    exceptions.DownloadTimeoutError: NetworkFault.TIMEOUT,
    exceptions.DownloadCancelledError: NetworkFault.TOO_LARGE,
    exceptions.ResponseDataLossError: NetworkFault.CUT_SHORT,
    TunnelError: NetworkFault.PROXY_REFUSED,
    VerificationError: NetworkFault.UNTRUSTED,
    ConnectionClosed: NetworkFault.NO_ANSWER,
    ResponseFailed: NetworkFault.NOT_HTTP,  # The connection held, so it was the parser that failed.
    exceptions.DownloadFailedError: NetworkFault.NO_ANSWER,
    ConnectError: NetworkFault.UNREACHABLE,
    ConnectionError: NetworkFault.UNREACHABLE,
}


def network_fault(error: BaseException) -> NetworkFault | None:
    """The fault behind an error, or None if the error is not the network's."""
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, SSL.Error):
            return NetworkFault.UNTRUSTED if _VERIFY_FAILED in str(cause) else NetworkFault.NO_TLS
    for kind, fault in _FAULTS.items():
        if any(isinstance(cause, kind) for cause in causes):
            return fault
    return None


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    for failure in getattr(error, "reasons", ()):
        yield from _causes(failure.value)
    if error.__cause__:
        yield from _causes(error.__cause__)
