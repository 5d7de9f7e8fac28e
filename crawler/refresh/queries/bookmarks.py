"""The pages that every refresh visits."""

from __future__ import annotations

import time
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from crawler.documents.urls import address_key, site_of
from crawler.errors import InputError
from crawler.extraction.changes import BACK
from crawler.outcomes import Outcome
from crawler.refresh.pages import Copy, page_changes
from crawler.store.changes import ChangeSubject, save_changes
from crawler.store.database import Store
from crawler.store.pages import Pages, StoredPage
from crawler.store.pagination import Screenful, paginate
from crawler.store.tables.pages import bookmarks, changes

# PostgreSQL indexes no key above some 2,700 bytes.
MAX_URL_LENGTH = 2000
_NEWEST_FIRST = bookmarks.c.added_at.desc(), bookmarks.c.key
_NOTE_VISIT = bookmarks.update().where(bookmarks.c.key == bindparam("of_key"))


class Bookmark(NamedTuple):
    key: str  # the URL's `address_key`
    url: str
    added_at: float


def add_bookmark(store: Store, url: str) -> bool:
    """Add a bookmark, or return False if it was there. The next refresh fetches a new page."""
    key = address_key(url)
    if not key.startswith(("http://", "https://")) or not site_of(key):
        raise InputError(f"{url[:80]!r} is not a web address such as https://example.org.")
    if len(key) > MAX_URL_LENGTH:
        raise InputError(f"An address to bookmark may have at most {MAX_URL_LENGTH:,} characters.")
    new = store.insert(bookmarks).values(key=key, url=url, added_at=time.time())
    return bool(store.read(new.on_conflict_do_nothing().returning(bookmarks.c.key)))


def remove_bookmark(store: Store, url: str) -> bool:
    """Remove a bookmark, or return False if there was none. The stored page stays."""
    return store.execute(bookmarks.delete().where(bookmarks.c.key == address_key(url))) > 0


def all_bookmarks(store: Store) -> list[Bookmark]:
    """The bookmarks, newest first."""
    query = select(*bookmarks.c[Bookmark._fields]).order_by(*_NEWEST_FIRST)
    return [Bookmark(*row) for row in store.read(query)]


def bookmark_list(store: Store, number: int) -> Screenful:
    return paginate(store, select(bookmarks).order_by(*_NEWEST_FIRST), number)


def latest_changes(store: Store, key: str, limit: int) -> list[dict[str, Any]]:
    """Return a bookmark's changes, the newest first."""
    query = select(changes.c.data).filter_by(key=key).order_by(changes.c.id.desc()).limit(limit)
    return [row.data for row in store.read(query)]


class BookmarkLog:
    """Notes what one run learns of bookmarked pages. Owns the keys, as they were at first."""

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run

    def note_visit(self, url: str, outcome: Outcome, detail: str = "") -> None:
        if self._has(url):
            row = {"of_key": address_key(url), "outcome": outcome.value, "detail": detail}
            self._store.write(_NOTE_VISIT, row)

    def note_fetch(self, page: StoredPage) -> None:
        """Save how a page differs from the copy that it is about to replace."""
        if not self._has(page.url):
            return
        found = []
        if old := Pages(self._store).get(page.key):
            # Another crawl scores and reads a page in its own way, so only the words compare.
            was, now = (Copy(one.title, one.text, one.digest, 0, None) for one in (old, page))
            found = page_changes(was, now, score_share=0)
            found = [BACK, *found] if old.gone else found
            about = ChangeSubject(page.url, page.site, page.key, {"title": page.title})
            save_changes(self._store, self._run, found, about, old.fetched_at, page.fetched_at)
        self.note_visit(page.url, Outcome.CHANGED if found else Outcome.UNCHANGED)

    def _has(self, url: str) -> bool:
        return bool(self._keys) and address_key(url) in self._keys

    @cached_property
    def _keys(self) -> set[str]:
        return {row.key for row in self._store.read(select(bookmarks.c.key))}
