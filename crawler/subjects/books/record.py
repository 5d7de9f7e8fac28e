"""A wrapper's readings of one page as a book's record."""

from collections.abc import Mapping
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.wrapper import Reading
from crawler.subjects.books.people import without_contributors
from crawler.subjects.books.values import checked_pages, clean, is_placeholder
from crawler.subjects.products.currency import currency_of
from crawler.text.isbn import to_isbn10

FIELDS = (
    *("isbn13", "isbn10", "title", "author", "authors", "publisher", "year", "pages"),
    *("price", "currency", "availability", "format"),
)
# When these change between two visits, the page has changed, not the book.
STABLE_FIELDS = ("isbn13", "title", "authors", "publisher", "year", "pages")

_DERIVED = frozenset({"isbn13", "isbn10", "currency"})


def to_record(
    page: Page, readings: Mapping[str, Reading], isbn13: str | None
) -> tuple[dict[str, Any], list[str]]:
    """The record, and the fields that were read but failed their check and were left blank."""
    record: dict[str, Any] = dict.fromkeys(FIELDS)
    record.update(isbn13=isbn13, isbn10=isbn13 and to_isbn10(isbn13))
    failed = []
    for name, reading in readings.items():
        if name in _DERIVED:
            continue
        field = "authors" if name == "author" else name
        value = clean(field, reading.value) if reading.value else None
        if field == "pages" and value and not reading.raw.isdigit():
            value = checked_pages(value, reading.raw)
        if value is None and not is_placeholder(str(reading.value or reading.raw)):
            failed.append(field)
        record[field] = record.get(field) if value is None else value
    if record["authors"]:
        if len(record["authors"]) > 1:
            record["authors"] = without_contributors(record["authors"], page.text)
        record["author"] = record["authors"][0]
    if record["price"] is not None:
        texts = (readings[name].raw for name in ("price", "currency") if name in readings)
        record["currency"] = currency_of(" ".join(map(str, texts)), page)
    return record, failed


def wrapper_isbn(readings: Mapping[str, Reading]) -> str | None:
    """The ISBN-13 that the wrapper read, if it read a valid one."""
    reading = readings.get("isbn13")
    return clean("isbn13", reading.value) if reading and reading.value else None
