"""Failures that the user can act on. Commands print them as one sentence, with no traceback."""

from enum import StrEnum


class FailureKind(StrEnum):
    """Why an input got no answer. The values are outcomes that users see and the store keeps."""

    BLOCKED = "blocked"  # The site, its robots.txt or the address guard refused.
    FAILED = "failed"


class WrapsmithError(Exception):
    exit_status = 1


class InputError(WrapsmithError):
    """A wrong call, or input that cannot be used."""

    exit_status = 2


class AlreadyRunningError(WrapsmithError):
    """The job's previous run is still going."""

    exit_status = 3
