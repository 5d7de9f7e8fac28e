"""How counts and times are written for users. Inside, a time is Unix seconds."""

from datetime import UTC, datetime


def counted(count: int, thing: str, things: str = "") -> str:
    """Return "1 page" or "1,200 pages". `things` is an irregular plural."""
    return f"{count:,} {thing if count == 1 else things or thing + 's'}"


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
