"""What a look-up knows about the kind of thing that it looks for."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from crawler.documents.page import Page
from crawler.extraction.induction.learner import Induction
from crawler.extraction.wrapper import Reading, Wrapper

Readings = Mapping[str, Reading]
# By field, what the page says itself, or None where one page is not enough to believe it.
Contradictions = Mapping[str, Reading | None]
Values = Mapping[str, str | list[str]]

BOOKS = "books"
TITLE = "title"  # The spelling of last resort: a search for the title that the seed file gives.


@dataclass(frozen=True, slots=True)
class Task:
    """One key to look up on one site."""

    key: str
    query: str  # as typed
    facts: Values = field(default_factory=dict)  # what the user knows of the item
    columns: Mapping[str, str] = field(default_factory=dict)
    stored: Mapping[str, Any] | None = None  # the site's record from an earlier visit
    asked: bool = True  # False for a mere sample, whose record is not exported


class Example(NamedTuple):
    page: Page
    key: str
    known: Values


class Subject(Protocol):
    name: str
    key_field: str
    # Words by which a search form may name the key.
    hints: Sequence[str]
    # Whether a page can teach a wrapper with no sample values.
    self_teaching: bool
    # The fields on which a page can contradict a wrapper.
    audited_fields: Sequence[str]

    def spellings(self, task: Task) -> dict[str, str]:
        """The ways to write the key in a search, by name, the likeliest first."""

    def key_in(self, readings: Readings) -> str | None:
        """The key that a wrapper has read."""

    def shows(self, page: Page, task: Task) -> bool:
        """Whether the page is about the task's item, judged without a wrapper."""

    def evident_fields(self, page: Page) -> Collection[str]:
        """The fields whose values the page gives away with no samples."""

    def contradicted(self, page: Page, readings: Readings) -> Contradictions:
        """The fields for which the page plainly gives another value than the wrapper read."""

    def look_of(self, page: Page, readings: Readings) -> Hashable:
        """A cheap sign that stays the same while the audited fields' rules read the same things."""

    def learn(self, examples: Sequence[Example]) -> Induction: ...

    def record(
        self, page: Page, readings: Readings, task: Task
    ) -> tuple[dict[str, Any], list[str]]:
        """The item's fields, and the names of those that failed their check and are blank."""

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        """The fields that should read the same on every visit."""


def sample_values(record: Mapping[str, Any], names: Collection[str]) -> dict[str, str | list[str]]:
    """Some of a stored record's values, in the form of a sample."""
    return {
        name: value if isinstance(value, list) else str(value)
        for name in names
        if (value := record.get(name)) not in (None, "", [])
    }
