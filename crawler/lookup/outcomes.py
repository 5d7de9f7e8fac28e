"""What can become of a key on a site."""

from enum import StrEnum


class Outcome(StrEnum):
    """The ledger stores these values."""

    FOUND = "found"
    NOT_FOUND = "not_found"
    MISMATCH = "mismatch"
    INVALID = "invalid"
    BLOCKED = "blocked"
    FAILED = "failed"
    # Only an unfinished run has these two.
    PENDING = "pending"
    WAITING = "waiting"  # its page is in the store, and waits for the wrapper


MISSES = (Outcome.NOT_FOUND, Outcome.MISMATCH)
FAILURES = (Outcome.BLOCKED, Outcome.FAILED)
OPEN = (Outcome.PENDING, Outcome.WAITING)
