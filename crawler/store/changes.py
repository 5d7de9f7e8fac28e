"""The changes that crawls have seen in stored records and pages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, or_, select

from crawler.documents.urls import address_key
from crawler.extraction.changes import Change
from crawler.store.database import AnyRow, Store
from crawler.store.tables.pages import changes
from crawler.wording import iso_time


class ChangeSubject(NamedTuple):
    """The listing or the page that has changed."""

    url: str
    site: str
    key: str
    record: Mapping[str, Any]
    listing: str | None = None


def add_changes(
    connection: Connection,
    run: int,
    found: Sequence[Change],
    subject: ChangeSubject,
    since: float,
    at: float,
) -> None:
    """Save the changes since the last visit, apart from those that are saved already.

    One address can be stored both as a listing and as a page, but it changes once. Two variants
    on one page are two listings, and each has its own changes.
    """
    url, site, key, record, listing = subject
    place = {"key": address_key(url)}
    query = select(changes.c.data).filter_by(**place).where(changes.c.seen_at > since)
    if listing:
        query = query.where(or_(changes.c.listing.is_(None), changes.c.listing == listing))
    reported = {
        one["field"]: Change(one["field"], one["old"], one["new"])
        for one in connection.scalars(query.order_by(changes.c.id))
    }
    about = {"seen_at": iso_time(at), "key": key, "title": record.get("title"), "site": site}
    about["currency"] = record.get("currency")
    rows = [
        {
            **place,
            "run": run,
            "listing": listing,
            "data": {"url": url, **change._asdict(), **about},
            "seen_at": at,
        }
        for change in found
        if change != reported.get(change.field)
    ]
    if rows:
        connection.execute(changes.insert(), rows)


def save_changes(
    store: Store, run: int, found: Sequence[Change], subject: ChangeSubject, since: float, at: float
) -> None:
    """Add a page's changes to the store's batch. A listing's are saved with it."""
    if found:
        store.defer(_add_deferred, (run, found, subject, since, at))


def _add_deferred(connection: Connection, entries: list[Any]) -> None:
    for entry in entries:
        add_changes(connection, *entry)


def changes_after(store: Store, run: int, last: int, limit: int) -> Sequence[AnyRow]:
    """Return the `id` and `data` of the run's next changes after the one with this id."""
    query = select(*changes.c["id", "data"]).where(changes.c.id > last, changes.c.run == run)
    return store.read(query.order_by(changes.c.id).limit(limit))


def changes_of(store: Store, url: str, listing: str | None = None) -> list[dict[str, Any]]:
    """Return the changes of the page, and of the listing at any of its addresses. Oldest first."""
    of_the_page = and_(changes.c.key == address_key(url), changes.c.listing.is_(None))
    query = select(changes.c.data).where(or_(of_the_page, changes.c.listing == (listing or "")))
    return [row.data for row in store.read(query.order_by(changes.c.id))]


def all_changes(store: Store, run: int | None = None) -> Iterator[dict[str, Any]]:
    """Yield the changes of one run or of all, the oldest first."""
    query = select(changes.c.data).order_by(changes.c.id)
    return (row.data for row in store.stream(query.filter_by(run=run) if run else query))
