"""A wrapper's readings of one page as a book's record."""

from collections.abc import Mapping
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.teacher import Readings
from crawler.products.reader.book_values import checked_pages, clean
from crawler.products.reader.books import BookReader
from crawler.products.reader.people import without_contributors
from crawler.products.record import as_numbers, cleaned, offer_values
from crawler.text.isbn import to_isbn10

FIELDS = (
    *("isbn13", "isbn10", "title", "author", "authors", "publisher", "year", "pages"),
    *("price", "currency", "availability", "format"),
    *("list_price", "image", "description", "category"),
)
# When these change between two visits, the page has changed, not the book.
STABLE_FIELDS = ("isbn13", "title", "authors", "publisher", "year", "pages")

_DERIVED = frozenset({"isbn13", "isbn10", "currency"})


def to_record(
    page: Page, readings: Readings, isbn13: str | None
) -> tuple[dict[str, Any], list[str]]:
    """The record, and the fields that were read but failed their check and were left blank."""
    values, failed = cleaned(
        {name: one for name, one in readings.items() if name not in _DERIVED}, clean
    )
    values["isbn13"] = read = wrapper_isbn(readings)
    offer = offer_values(
        page, readings, values, BookReader, isbn13, [read] if read else [isbn13 or ""]
    )
    values |= {name: value for name, value in offer.items() if name in FIELDS}
    values["isbn13"] = isbn13 or values["isbn13"]
    values |= book_values(page, readings, values, failed)
    return as_numbers(dict.fromkeys(FIELDS) | values), [
        name for name in failed if values[name] is None
    ]


def book_values(
    page: Page, readings: Readings, values: Mapping[str, Any], failed: list[str]
) -> dict[str, Any]:
    """The fields that only a book has. A count that is not of pages is added to `failed`."""
    authors, pages = values.get("authors"), values.get("pages")
    if authors and len(authors) > 1:
        authors = without_contributors(authors, page.text)
    if pages and not readings["pages"].raw.isdigit():
        pages = checked_pages(pages, readings["pages"].raw)
        failed += ["pages"] * (pages is None)
    return with_derived({**values, "authors": authors, "pages": pages})


def with_derived(values: Mapping[str, Any]) -> dict[str, Any]:
    """A book's own fields in their order, with those that follow from the others."""
    isbn13, authors = values.get("isbn13"), values.get("authors")
    return {
        "isbn13": isbn13,
        "isbn10": isbn13 and to_isbn10(isbn13),
        "author": authors[0] if authors else None,
        **{name: values.get(name) for name in ("authors", "publisher", "year", "pages", "format")},
    }


def wrapper_isbn(readings: Readings) -> str | None:
    """The ISBN-13 that the wrapper read, if it read a valid one."""
    reading = readings.get("isbn13")
    return clean("isbn13", reading.value) if reading and reading.value else None
