"""What a wrapper is learned from and checked against: a slow reader that needs no rules."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from crawler.documents.page import Page
from crawler.extraction.wrapper import Reading, Wrapper

if TYPE_CHECKING:
    from crawler.extraction.induction.learner import Induction

Readings = Mapping[str, Reading]
# By field, what the page says itself, or None where one page is not enough to believe it.
Contradictions = Mapping[str, Reading | None]
Values = Mapping[str, str | list[str]]

# In a stored record, the fields whose rule has been corrected since its page was read.
UNCORRECTED = "uncorrected"
SOLD_OUT_TERMS = ("OutOfStock", "SoldOut", "Discontinued")
# What a record works out from a field.
_FOLLOWERS = {
    "price": ("currency", "list_price"),
    "authors": ("author",),
    "gtin": ("isbn13", "isbn10"),
}


class Example(NamedTuple):
    """An item's page, with what is known of the item. With a stored record, a reference page."""

    page: Page
    key: str | None = None
    known: Values = {}
    stored: Mapping[str, Any] | None = None


class Teacher(Protocol):
    """Knows one kind of record, and so can teach, audit and repair its wrappers."""

    key_field: str
    # Whether a page can teach a wrapper with no sample values.
    self_teaching: bool
    # The fields on which a page can contradict a wrapper.
    audited_fields: Sequence[str]

    def learn(self, examples: Sequence[Example]) -> Induction: ...

    def record(
        self, page: Page, readings: Readings, key: str | None, variant: str | None = None
    ) -> tuple[dict[str, Any], list[str]]:
        """The item's fields, and the names of those that failed their check and are blank.

        On a page with variants, the record is of the one with this `key`, or else of this name.
        """

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        """The fields that should read the same on every visit."""

    def evident_fields(self, page: Page) -> Collection[str]:
        """The fields whose values the page gives away with no samples."""

    def contradicted(self, page: Page, readings: Readings) -> Contradictions:
        """The fields for which the page plainly gives another value than the wrapper read."""

    def layout_signature(self, page: Page, readings: Readings) -> Hashable:
        """A cheap sign that stays the same while the audited fields' rules read the same things."""


def sample_values(record: Mapping[str, Any], names: Collection[str]) -> dict[str, str | list[str]]:
    """Some of a stored record's values, in the form of a sample."""
    doubted = record.get(UNCORRECTED, ())
    return {
        name: value if isinstance(value, list) else str(value)
        for name in names
        if (value := record.get(name)) not in (None, "", []) and name not in doubted
    }


def late_corrections(stored: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a new reading that put the stored record right, and so are no change."""
    return with_followers(fields, stored.get(UNCORRECTED, ()))


def with_followers(record: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Return these of the record's fields, and those that it works out from them."""
    every = [one for name in names for one in (name, *_FOLLOWERS.get(name, ()))]
    return {name: record[name] for name in every if name in record}


def sources_of(name: str) -> list[str]:
    """Return the field, and those that a record may work it out from."""
    return [name, *(source for source, derived in _FOLLOWERS.items() if name in derived)]


def is_sold_out(record: Mapping[str, Any]) -> bool:
    return record.get("availability") in SOLD_OUT_TERMS
