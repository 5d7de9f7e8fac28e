"""The pages and the stored values that a wrapper is learned from and checked against."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.extraction.wrapper import Reading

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
