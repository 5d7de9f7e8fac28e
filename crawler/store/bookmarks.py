"""The pages that every refresh visits."""

from __future__ import annotations

import time
from typing import NamedTuple

from sqlalchemy import select

from crawler.documents.sites import site_of
from crawler.documents.urls import canonical_url
from crawler.errors import InputError
from crawler.store.database import Store
from crawler.store.tables.freshness import bookmarks

# PostgreSQL indexes no key above some 2,700 bytes.
MAX_URL_LENGTH = 2000


class Bookmark(NamedTuple):
    key: str  # the canonical URL
    url: str
    added_at: float


def add_bookmark(store: Store, url: str) -> bool:
    """Add a bookmark, or return False if it was there. The next refresh fetches a new page."""
    key = canonical_url(url)
    if not key.startswith(("http://", "https://")) or not site_of(key):
        raise InputError(f"{url[:80]!r} is not a web address such as https://example.org.")
    if len(key) > MAX_URL_LENGTH:
        raise InputError(f"An address to bookmark may have at most {MAX_URL_LENGTH:,} characters.")
    new = store.insert(bookmarks).values(key=key, url=url, added_at=time.time())
    return bool(store.read(new.on_conflict_do_nothing().returning(bookmarks.c.key)))


def remove_bookmark(store: Store, url: str) -> bool:
    """Remove a bookmark, or return False if there was none. The stored page stays."""
    return store.execute(bookmarks.delete().where(bookmarks.c.key == canonical_url(url))) > 0


def is_bookmarked(store: Store, url: str) -> bool:
    return bool(store.read(select(bookmarks.c.key).where(bookmarks.c.key == canonical_url(url))))


def all_bookmarks(store: Store) -> list[Bookmark]:
    """The bookmarks, newest first."""
    query = select(bookmarks).order_by(bookmarks.c.added_at.desc(), bookmarks.c.key)
    return [Bookmark(*row) for row in store.read(query)]
