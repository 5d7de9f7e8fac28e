"""What a refresh sets out to visit."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

from crawler.documents.urls import address_key, canonical_url, site_of
from crawler.refresh.history import HOUR, History
from crawler.refresh.queries.bookmarks import Bookmark
from crawler.refresh.queries.visits import PAGES, RevisitTarget, stored_targets
from crawler.store.database import Store
from crawler.watches.queries.watches import watched_offers
from crawler.watches.watch import Watch

# Above the urgency of any other page, and low enough to keep each group's own order.
_BOOKMARKED, _WATCHED = 1e9, 1e8
# A daily run must not skip what yesterday's reached a little later in its course.
_SLACK = 0.9

Deadlines = Mapping[tuple[str, str], float]  # seconds between visits at most, by site and key


def patience(watch: Watch) -> float:
    """The seconds after which the watch wants an offer read again."""
    return watch.every * HOUR * _SLACK


def deadlines_of(store: Store, watches: Iterable[Watch]) -> Deadlines:
    deadlines: dict[tuple[str, str], float] = {}
    for watch in watches:
        for offer in watched_offers(store, watch):
            place, wait = (offer.site, offer.key), patience(watch) * offer.is_settled
            deadlines[place] = min(wait, deadlines.get(place, wait))
    return deadlines


def due_at(target: RevisitTarget, history: History, deadlines: Deadlines) -> float:
    wait = deadlines.get((target.site, target.key), math.inf)
    return min(history.due_at, max(history.visited_at, history.failed_at) + wait)


def due_targets(
    store: Store,
    bookmarks: Iterable[Bookmark],
    now: float,
    *,
    everything: bool,
    deadlines: Deadlines = MappingProxyType({}),
) -> Iterator[tuple[RevisitTarget, float]]:
    """Each with its urgency. A bookmark is always due, and a watched offer by its deadline."""
    marked = {bookmark.key: bookmark.url for bookmark in bookmarks}
    unstored = dict(marked)
    for target, history in stored_targets(store):
        # A page's key may be the address that led to it, and not the one where it was found.
        if marked and (keys := marked.keys() & {address_key(target.key), address_key(target.url)}):
            for key in keys:
                unstored.pop(key, None)
            yield target, _BOOKMARKED + history.urgency(now)
        elif everything or due_at(target, history, deadlines) <= now:
            yield target, _WATCHED * ((target.site, target.key) in deadlines) + history.urgency(now)
    for url in unstored.values():
        yield RevisitTarget(site_of(url), PAGES, canonical_url(url), url, 0), _BOOKMARKED
