"""Which pages and records are one search result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from crawler.documents.urls import address_key
from crawler.text.codes import to_gtin


class PageIdentity(NamedTuple):
    url: str
    duplicate_of: str | None
    digest: str | None  # None for a page with no text, which is no other's copy


class RecordIdentity(NamedTuple):
    url: str
    subject: str
    key: str


def result_names(pages: Sequence[PageIdentity], records: Sequence[RecordIdentity]) -> list[str]:
    """Return a name for each page and then each record, equal for those that are one result.

    They are if they share an address, a text or a GTIN, also by way of others.
    """
    marks = [
        [*map(address_key, filter(None, (url, duplicate_of))), *filter(None, [digest])]
        for url, duplicate_of, digest in pages
    ]
    addresses = [address_key(record.url) for record in records]
    items_at = Counter(zip(addresses, (record.subject for record in records), strict=True))
    for address, (_, subject, key) in zip(addresses, records, strict=True):
        # A page's variants are items of their own. A user's keys mean nothing on another site.
        own = address if items_at[address, subject] == 1 else f"{address} {key}"
        is_gtin = not subject.startswith("by-") and to_gtin(key)
        marks.append([own, f"gtin:{key}"] if is_gtin else [own])
    return _joined(marks)


def _joined(marks: Sequence[Sequence[str]]) -> list[str]:
    """Return for each list the least mark that it is connected to (union-find)."""
    parents: dict[str, str] = {}

    def root(mark: str) -> str:
        while (parent := parents.get(mark, mark)) != mark:
            parents[mark] = parents.get(parent, parent)
            mark = parent
        return mark

    for own in marks:
        least, *others = sorted(set(map(root, own)))
        parents |= dict.fromkeys(others, least)
    return [root(own[0]) for own in marks]
