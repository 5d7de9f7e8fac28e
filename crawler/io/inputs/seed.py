"""One line of the user's list."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Seed:
    line: int
    query: str  # as typed
    key: str | None  # what to look up; None when the line is invalid
    note: str = ""  # why the line is invalid, or how it was repaired
    facts: Mapping[str, str] = field(default_factory=dict)  # values that may serve as a sample
    columns: Mapping[str, str] = field(default_factory=dict)  # passed through as input_<name>
