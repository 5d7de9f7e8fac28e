"""A page or a record, as search sees it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from crawler.extraction.teacher import UNCORRECTED
from crawler.text.money import format_money

_BOOKKEEPING = ("query", "site", "url", "fetched_at", UNCORRECTED)
_NOT_WORTH_READING = ("author", "isbn10", "currency", "image", "match", "offers")


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    url: str
    title: str
    text: str
    # Equal for entries that are one result.
    result: int
    is_copy: bool = False
    # Where a record is in the store. A page has neither.
    subject: str | None = None
    key: str | None = None
    # The index fills these in.
    language: str = "en"
    top_words: Mapping[str, int] = field(default_factory=dict)


def page_entry(
    *,
    url: str,
    title: str,
    text: str,
    result: int,
    duplicate_of: str | None,
    record: Mapping[str, Any] | None,
) -> Entry:
    unseen = [value for value in map(_shown, (record or {}).values()) if value not in text]
    return Entry(
        url=url,
        title=title or url,
        text=" · ".join([text, *unseen]),
        result=result,
        is_copy=duplicate_of is not None,
    )


def record_entry(
    *, url: str, result: int, subject: str, key: str, data: Mapping[str, Any]
) -> Entry:
    fields = {name: value for name, value in data.items() if name not in _BOOKKEEPING}
    title = record_title(subject, key, data)
    if not subject.startswith("by-"):
        fields = _product_fields(fields)
    values = dict.fromkeys(map(_shown, fields.values()))
    return Entry(
        url=url,
        title=title,
        text=" · ".join(value for value in values if value and value != title),
        result=result,
        subject=subject,
        key=key,
    )


def record_title(subject: str, key: str, data: Mapping[str, Any]) -> str:
    by_name = {name.lower(): value for name, value in data.items()}
    typed_key = data.get(subject.removeprefix("by-"))
    return _shown(by_name.get("title") or by_name.get("name") or typed_key or key)


def _product_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields as a line to read: who wrote it comes first, and numbers have their units."""
    price, pages = fields.get("price"), fields.get("pages")
    worded = {
        "authors": fields.get("authors") or fields.get("author"),
        "publisher": fields.get("publisher"),
        "year": fields.get("year"),
        "pages": pages and f"{pages} pages",
        "price": format_money(price, fields.get("currency"))
        if isinstance(price, Decimal)
        else price,
    }
    skipped = {*worded, *_NOT_WORTH_READING}
    return worded | {name: value for name, value in fields.items() if name not in skipped}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return "" if value is None else str(value)
