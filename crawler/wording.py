"""How counts, lists and times are written for users. Inside, a time is Unix seconds."""

from collections.abc import Sequence
from datetime import UTC, datetime


def counted(count: int, thing: str, things: str = "") -> str:
    """Return "1 page" or "1,200 pages". `things` is an irregular plural."""
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def some_of(names: Sequence[str], shown: int) -> str:
    """Return "a, b and 7 more". A single further name is shown, as it is no longer."""
    if len(names) <= shown + 1:
        return ", ".join(names)
    return f"{', '.join(names[:shown])} and {len(names) - shown:,} more"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
