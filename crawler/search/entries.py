"""Pages and records as search sees them, and which of them are one result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from crawler.documents.urls import address_key
from crawler.extraction.teacher import UNCORRECTED
from crawler.products.identity import page_key
from crawler.text.money import format_money

_BOOKKEEPING = ("query", "site", "url", "fetched_at", UNCORRECTED)
_NOT_WORTH_READING = ("author", "isbn10", "currency", "image", "match", "offers")


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """A page or a record in the index."""

    url: str
    title: str
    text: str
    # Equal for entries that are one result.
    result: int
    is_copy: bool = False
    # Where a record is in the store. A page has neither.
    subject: str | None = None
    key: str | None = None
    # Where its item was before it moved, or before a shop dropped it: see `mark_keys`.
    former: Sequence[str] = ()
    # The index fills these in.
    language: str = "en"
    top_words: Mapping[str, int] = field(default_factory=dict)


def mark_keys(url: str) -> tuple[str, str]:
    """Return the keys by which a marked address is sought among an entry's `former` ones."""
    return address_key(url), page_key(url)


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
    *, url: str, result: int, subject: str, key: str, data: Mapping[str, Any], former: Sequence[str]
) -> Entry:
    fields = {name: value for name, value in data.items() if name not in _BOOKKEEPING}
    title = record_title(subject, key, data)
    if not subject.startswith("by-"):
        title = ", ".join(filter(None, (title, fields.pop("variant", None))))
        fields = _product_fields(fields)
    values = dict.fromkeys(map(_shown, fields.values()))
    return Entry(
        url=url,
        title=title,
        text=" · ".join(value for value in values if value and value != title),
        result=result,
        subject=subject,
        key=key,
        former=former,
    )


def record_title(subject: str, key: str, data: Mapping[str, Any]) -> str:
    by_name = {name.lower(): value for name, value in data.items()}
    typed_key = data.get(subject.removeprefix("by-"))
    return _shown(by_name.get("title") or by_name.get("name") or typed_key or key)


def _product_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields as a line to read, with the author first and units after numbers."""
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


class PageIdentity(NamedTuple):
    url: str
    duplicate_of: str | None
    digest: str | None  # None for a page with no text, which is no other's copy


class RecordIdentity(NamedTuple):
    url: str
    subject: str
    id: str
    gtin: str | None


def result_names(pages: Sequence[PageIdentity], records: Sequence[RecordIdentity]) -> list[str]:
    """Return a name for each page and then each record, equal for those that are one result.

    They are if they share an address, a text or a GTIN, also by way of others.
    """
    names = [
        [*map(address_key, filter(None, (url, duplicate_of))), *filter(None, [digest])]
        for url, duplicate_of, digest in pages
    ]
    addresses = [address_key(record.url) for record in records]
    items_at = Counter(zip(addresses, (record.subject for record in records), strict=True))
    for address, (_, subject, listing, gtin) in zip(addresses, records, strict=True):
        # A page's variants are items of their own.
        own = address if items_at[address, subject] == 1 else f"{address} {listing}"
        names.append([own, f"gtin:{gtin}"] if gtin else [own])
    return _joined(names)


def _joined(names: Sequence[Sequence[str]]) -> list[str]:
    """Return for each list the least mark that it is connected to (union-find)."""
    parents: dict[str, str] = {}

    def root(mark: str) -> str:
        while (parent := parents.get(mark, mark)) != mark:
            parents[mark] = parents.get(parent, parent)
            mark = parent
        return mark

    for own in names:
        least, *others = sorted(set(map(root, own)))
        parents |= dict.fromkeys(others, least)
    return [root(own[0]) for own in names]
