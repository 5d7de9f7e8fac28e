"""What can become of a piece of work: a key to look up, an address to read, a page to revisit."""

from enum import StrEnum


class Outcome(StrEnum):
    """Users see these values, and the store keeps them."""

    FOUND = "found"
    REVIEW = "review"  # A likely item was seen, and is not in the feed.
    NOT_FOUND = "not_found"
    MISMATCH = "mismatch"  # Something else is there.
    INVALID = "invalid"
    # A revisit compares what it finds with the stored copy.
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    NOT_MODIFIED = "not_modified"  # unchanged, and the site said so with a 304
    GONE = "gone"
    NEW = "new"  # a bookmark's first copy
    BLOCKED = "blocked"  # The site, its robots.txt or the address guard refused.
    FAILED = "failed"
    DEFERRED = "deferred"  # due, but beyond the budget
    # Only an unfinished run has these.
    PENDING = "pending"
    WAITING = "waiting"  # Its page is in the store, and waits for the wrapper.
    SUGGESTED = "suggested"  # A page showed this product, and no source has listed it yet.


MISSES = (Outcome.NOT_FOUND, Outcome.MISMATCH)
UNMATCHED = (*MISSES, Outcome.REVIEW)
FAILURES = (Outcome.BLOCKED, Outcome.FAILED)
OPEN = (Outcome.PENDING, Outcome.WAITING)
# How the detail of a miss starts that is no proof: the shop may have the item under another name.
NO_MATCH = "no match found"
