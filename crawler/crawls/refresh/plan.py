"""What a refresh sets out to visit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from crawler.documents.sites import site_of
from crawler.documents.urls import canonical_url
from crawler.store.bookmarks import Bookmark
from crawler.store.database import Store
from crawler.store.visits import PAGES, RevisitTarget, stored_targets

# Above the urgency of any other page, and low enough to keep the bookmarks' own order.
_BOOKMARKED = 1e9


def due_targets(
    store: Store, bookmarks: Iterable[Bookmark], now: float, *, everything: bool
) -> Iterator[tuple[RevisitTarget, float]]:
    """Each with its urgency. A bookmark is always due."""
    marked = {bookmark.key: bookmark.url for bookmark in bookmarks}
    unstored = dict(marked)
    for target, history in stored_targets(store):
        # A page's key may be the address that led to it, and not the one where it was found.
        if marked and (keys := marked.keys() & {target.key, canonical_url(target.url)}):
            for key in keys:
                unstored.pop(key, None)
            yield target, _BOOKMARKED + history.urgency(now)
        elif everything or history.due_at <= now:
            yield target, history.urgency(now)
    for key, url in unstored.items():
        yield RevisitTarget(site_of(url), PAGES, key, url, 0), _BOOKMARKED
