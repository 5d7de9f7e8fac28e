"""Every stored record and page, with what its visits have shown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import and_, literal, select

from crawler.refresh.differences import state_digest
from crawler.refresh.history import History, caught_up
from crawler.store.database import AnyRow, Store
from crawler.store.tables.freshness import visits
from crawler.store.tables.lookups import records
from crawler.store.tables.pages import pages

PAGES = ""  # the subject of a row of `pages`

_RECORDS = select(
    *records.c["site", "subject", "key", "url", "size", "fetched_at", "gone", "data"],
    literal("").label("digest"),
    visits.c.history,
).outerjoin_from(records, visits, and_(*(one == records.c[one.name] for one in visits.primary_key)))
_PAGES = select(
    *pages.c["site", "key", "url", "size", "fetched_at", "gone", "digest"],
    literal(PAGES).label("subject"),
    pages.c.record.label("data"),
    visits.c.history,
).outerjoin_from(
    pages,
    visits,
    and_(visits.c.key == pages.c.key, visits.c.subject == PAGES, visits.c.site == pages.c.site),
)


class RevisitTarget(NamedTuple):
    """A row of `records` or `pages`, or a bookmark that has none yet."""

    site: str
    subject: str
    key: str
    url: str
    size: int


def stored_targets(store: Store) -> Iterator[tuple[RevisitTarget, History]]:
    for query in (_RECORDS, _PAGES):
        for row in store.stream(query):
            yield RevisitTarget(row.site, row.subject, row.key, row.url, row.size), _history(row)


class Visits:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._upsert = store.upsert(visits)

    def histories(self, site: str, subject: str, keys: list[str]) -> dict[str, History]:
        if subject == PAGES:
            query = _PAGES.where(pages.c.key.in_(keys))
        else:
            query = _RECORDS.where(
                records.c.key.in_(keys), records.c.subject == subject, records.c.site == site
            )
        return {row.key: _history(row) for row in self._store.read(query)}

    def save(self, target: RevisitTarget, history: History) -> None:
        identity = {"site": target.site, "subject": target.subject, "key": target.key}
        self._store.write(self._upsert, {**identity, "history": history._asdict()})


def _history(row: AnyRow) -> History:
    digest = state_digest(row.digest, row.data, gone=row.gone)
    return caught_up(row.history and History(**row.history), row.fetched_at, digest)
