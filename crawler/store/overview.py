"""What the store holds, in brief: its totals, its bookmarks and what each site taught it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sqlalchemy import false, func, or_, select

from crawler.documents.urls import canonical_url
from crawler.freshness.verdict import Ending
from crawler.store.database import AnyRow, Store
from crawler.store.pagination import Screenful, paginate
from crawler.store.tables.freshness import bookmarks, changes, revisits
from crawler.store.tables.lookups import records
from crawler.store.tables.pages import pages
from crawler.store.tables.runs import runs
from crawler.store.tables.sites import documents


def totals(store: Store) -> dict[str, int]:
    queries = {
        "pages": select(func.count()).where(pages.c.gone == false()),
        "records": select(func.count()).where(records.c.gone == false()),
        "sites": select(func.count(documents.c.site.distinct())),
        "runs": select(func.count()).select_from(runs),
    }
    return {name: store.scalar(query) for name, query in queries.items()}


def bookmarked_among(store: Store, urls: Collection[str]) -> set[str]:
    query = select(bookmarks.c.key).where(bookmarks.c.key.in_(list(map(canonical_url, urls))))
    keys = {row.key for row in store.read(query)}
    return {url for url in urls if canonical_url(url) in keys}


def bookmark_list(store: Store, number: int) -> Screenful:
    """The bookmarks, newest first, each with when it was last seen to change, if ever."""
    changed = select(func.max(changes.c.seen_at)).where(changes.c.key == bookmarks.c.key)
    query = select(bookmarks, changed.scalar_subquery().label("changed_at"))
    return paginate(store, query.order_by(bookmarks.c.added_at.desc(), bookmarks.c.key), number)


def last_visits(store: Store, marks: Sequence[AnyRow]) -> dict[str, AnyRow]:
    """By key, the `outcome` and `detail` that each bookmark had in the latest refresh."""
    visit = revisits.c
    latest = visit.run == select(func.max(visit.run)).scalar_subquery()
    made = visit.outcome.not_in([Ending.PENDING.value, Ending.DEFERRED.value])
    addresses = [address for mark in marks for address in (mark.key, mark.url)]
    theirs = or_(visit.key.in_(addresses), visit.url.in_(addresses))
    rows = store.read(select(revisits).where(latest, made, theirs))
    return {key: row for row in rows for key in (row.key, canonical_url(row.url))}


def site_list(store: Store, number: int) -> Screenful:
    """The sites of which something was learned, the latest first."""
    learned_at = func.max(documents.c.created_at).label("learned_at")
    query = select(documents.c.site, learned_at).group_by(documents.c.site)
    return paginate(store, query.order_by(learned_at.desc(), documents.c.site), number)


def documents_in_force(store: Store, sites: Collection[str]) -> Sequence[AnyRow]:
    newest = select(func.max(documents.c.id)).where(documents.c.site.in_(sites))
    in_force = documents.c.id.in_(newest.group_by(documents.c.site, documents.c.name))
    return store.read(select(documents).where(in_force).order_by(documents.c.name))
