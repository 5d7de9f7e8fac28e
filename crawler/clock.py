"""Times are Unix seconds inside, and ISO 8601 in UTC wherever a user sees them."""

from datetime import UTC, datetime


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
