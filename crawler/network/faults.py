"""Sorts the many errors of Scrapy, Twisted and OpenSSL into a few faults."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum

from OpenSSL import SSL
from scrapy import exceptions
from scrapy.core.downloader.handlers.http11 import TunnelError
from service_identity import VerificationError
from twisted.internet.error import ConnectError, ConnectionClosed
from twisted.web.client import ResponseFailed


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
# pyOpenSSL has one class for all errors, and gives OpenSSL's reason by this name alone.
_VERIFY_FAILED = "certificate verify failed"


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
