"""Pages and records as search sees them, and which of them are one result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.documents.urls import address_key
from crawler.extraction.changes import record_name
from crawler.extraction.subject import BOOKS, PRODUCTS, is_listed
from crawler.extraction.teacher import UNCORRECTED
from crawler.io.outputs.cells import as_text
from crawler.io.outputs.words import field_texts
from crawler.products.identity import page_key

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
    # The item's earlier addresses, as `mark_keys`. It has moved from them, or was dropped there.
    former: Sequence[str] = ()
    # The index fills these in.
    language: str = "en"
    top_words: Mapping[str, int] = field(default_factory=dict)


def mark_keys(url: str) -> tuple[str, str]:
    """Return the keys under which a liked or bookmarked address may be in `Entry.former`."""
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
    unseen = [value for value in field_texts(record or {}).values() if value not in text]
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
    texts = {name: text for name, text in field_texts(data).items() if name not in _BOOKKEEPING}
    title = record_title(subject, key, data)
    if subject in (BOOKS, PRODUCTS):
        title = ", ".join(filter(None, (title, texts.pop("variant", None))))
        values = dict.fromkeys(_product_texts(texts).values())
    else:
        values = dict.fromkeys(texts.values())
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
    """Return what to call a stored record. The key of a list's record is only its address."""
    by_name = {name.lower(): value for name, value in data.items()}
    other = record_name(data) if is_listed(subject) else data.get(subject.removeprefix("by-"))
    return as_text(by_name.get("title") or by_name.get("name") or other or key)


def _product_texts(texts: Mapping[str, str]) -> dict[str, str | None]:
    """Return the values as a line to read: the author first, and numbers with their meaning."""
    pages, list_price = texts.get("pages"), texts.get("list_price")
    first = {
        "authors": texts.get("authors") or texts.get("author"),
        "publisher": texts.get("publisher"),
        "year": texts.get("year"),
        "pages": pages and f"{pages} pages",
        "price": texts.get("price"),
        "list_price": list_price and f"list price {list_price}",
    }
    skipped = {*first, *_NOT_WORTH_READING}
    return first | {name: text for name, text in texts.items() if name not in skipped}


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

    Two are one result if they share an address, a text or a GTIN, also through a third.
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
    """Return for each list the smallest name that it is connected to (union-find)."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.get(name, name)) != name:
            parents[name] = parents.get(parent, parent)
            name = parent
        return name

    for own in names:
        least, *others = sorted(set(map(root, own)))
        parents |= dict.fromkeys(others, least)
    return [root(own[0]) for own in names]
