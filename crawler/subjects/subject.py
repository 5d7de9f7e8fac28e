"""What a look-up knows about the kind of thing that it looks for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from crawler.documents.page import Page
from crawler.extraction.teacher import Example, Readings, Teacher, Values

BOOKS = "books"
PRODUCTS = "products"
TITLE = "title"  # The spelling of last resort: a search for the title that the seed file gives.


@dataclass(frozen=True, slots=True)
class Task:
    """One key to look up on one site. Held pages store it, so its fields keep their names."""

    key: str  # empty for a page that was reached without one
    query: str  # as typed
    facts: Values = field(default_factory=dict)  # what the user knows of the item
    columns: Mapping[str, str] = field(default_factory=dict)
    stored: Mapping[str, Any] | None = None  # the site's record from an earlier visit
    asked: bool = True  # False for a mere sample, whose record is not exported

    def example(self, page: Page) -> Example:
        return Example(page, self.key or None, self.facts, self.stored)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


class Subject(Teacher, Protocol):
    """A kind of record, and the kind of key that finds it."""

    name: str
    # Words by which a search form may name the key.
    hints: Sequence[str]

    def spellings(self, task: Task) -> dict[str, str]:
        """The ways to write the key in a search, by name, the likeliest first."""

    def key_in(self, readings: Readings, wanted: str | None = None) -> str | None:
        """The key that a wrapper has read. Of several codes, the `wanted` one comes first."""

    def shows(self, page: Page, task: Task) -> bool:
        """Whether the page is about the task's item, judged without a wrapper."""


def is_page_of(
    subject: Subject, task: Task, page: Page, readings: Readings, *, strictly: bool = False
) -> bool:
    """Whether the page is about the task's item, by the key that a wrapper has read.

    A blank key may mean a redesign, so the page is then judged without the wrapper. Once the
    wrapper has been checked, `strictly` allows that only where the subject knows its keys.
    """
    if (key := subject.key_in(readings, task.key)) is not None:
        # A rule reads one key, and the page may have one for each of its variants.
        return key == task.key or (subject.self_teaching and subject.shows(page, task))
    if strictly and subject.key_field in readings and not subject.self_teaching:
        return False
    return subject.shows(page, task)
