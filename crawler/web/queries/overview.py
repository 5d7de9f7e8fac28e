"""What the store holds, in brief: totals, alerts, changes, bookmarks and sites."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import false, func, select

from crawler.documents.urls import address_key
from crawler.products.identity import page_key
from crawler.refresh.queries.bookmarks import all_bookmarks
from crawler.search.entries import mark_keys
from crawler.store.database import AnyRow, Store
from crawler.store.pagination import Screenful, paginate
from crawler.store.tables.listings import listing_keys, listings
from crawler.store.tables.pages import changes, pages
from crawler.store.tables.runs import runs
from crawler.store.tables.shops import documents
from crawler.store.tables.watches import alerts
from crawler.store.work import commonest_failures
from crawler.watches.digest import fold_undercuts
from crawler.watches.events import Event
from crawler.watches.queries.alerts import Outbox, alert_in
from crawler.watches.receivers import receiver_id, service_name
from crawler.watches.watch import Watch

_FAILURES_READ = 100


def totals(store: Store) -> dict[str, int]:
    queries = {
        "pages": select(func.count()).where(pages.c.gone == false()),
        "records": select(func.count()).where(listings.c.gone == false()),
        "sites": select(func.count(documents.c.site.distinct())),
        "runs": select(func.count()).select_from(runs),
    }
    return {name: store.scalar(query) for name, query in queries.items()}


class CheckProblems(NamedTuple):
    """What went wrong in a watch's last check."""

    failures: Sequence[AnyRow] = ()  # each shop's commonest: see `commonest_failures`
    unsent: Sequence[tuple[str, int]] = ()  # a receiver's service, and the alerts that it missed


def check_problems(store: Store, watch: Watch, run: AnyRow | None) -> CheckProblems:
    if run is None or run.state != "finished" or not run.exit_status:
        return CheckProblems()
    sites = {shop.site for shop in watch.shops}
    failures: dict[str, AnyRow] = {}
    for failure in commonest_failures(store, _FAILURES_READ, run=run.id):
        if failure.site in sites:
            failures.setdefault(failure.site, failure)
    unsent = []
    for url in watch.receivers:
        owed = Outbox(store).owed_to(receiver_id(url), [watch.name])
        if count := sum(alert.seen_at <= run.ended_at for alert in owed):
            unsent.append((service_name(url), count))
    return CheckProblems(list(failures.values()), unsent)


def alert_list(store: Store, watch: str | None, event: str | None, number: int) -> Screenful:
    """Return the alerts, newest first. An undercut is one, unless drops are asked for."""
    chosen = {name: value for name, value in (("watch", watch), ("event", event)) if value}
    found = paginate(store, select(alerts).filter_by(**chosen).order_by(alerts.c.id.desc()), number)
    shown = list(map(alert_in, found.rows))
    if event != Event.DROP:
        # The other half of an undercut may be on the next screenful, or not be of the chosen kind.
        at_once = select(alerts).where(
            alerts.c.seen_at.in_({alert.seen_at for alert in shown}),
            alerts.c.key.in_({alert.key for alert in shown}),
        )
        folded = {one.id: one for one in fold_undercuts(list(map(alert_in, store.read(at_once))))}
        shown = [folded[alert.id] for alert in shown if alert.id in folded]
    return replace(found, rows=shown)


def change_list(store: Store, run: int | None, number: int) -> Screenful:
    """Return the changes that one run saw, or any, newest first."""
    query = select(*changes.c["data", "listing"]).order_by(changes.c.id.desc())
    found = paginate(store, query.filter_by(run=run) if run else query, number)
    named = select(listings.c.id, listings.c.data["variant"].as_string())
    named = named.where(listings.c.id.in_([row.listing for row in found.rows if row.listing]))
    variants = {row[0]: row[1] for row in store.read(named)}
    rows = [row.data | {"variant": variants.get(row.listing)} for row in found.rows]
    return replace(found, rows=rows)


def bookmarks_of(store: Store, records: Sequence[AnyRow]) -> dict[str, str]:
    """Return by listing the bookmark of its address, or of one that it has moved from."""
    marked = {key: one.url for one in all_bookmarks(store) for key in mark_keys(one.url)}
    pages_now = {record.id: page_key(record.url) for record in records}
    query = select(*listing_keys.c["listing", "key"]).where(listing_keys.c.listing.in_(pages_now))
    former = [(listing, key) for listing, key in store.read(query) if key != pages_now[listing]]
    present = [(record.id, address_key(record.url)) for record in records]
    return {listing: marked[key] for listing, key in (*former, *present) if key in marked}


def site_list(store: Store, number: int) -> Screenful:
    """Return the sites of which something was learned, the latest first."""
    learned_at = func.max(documents.c.created_at).label("learned_at")
    query = select(documents.c.site, learned_at).group_by(documents.c.site)
    return paginate(store, query.order_by(learned_at.desc(), documents.c.site), number)


def documents_in_force(store: Store, sites: Collection[str]) -> Sequence[AnyRow]:
    newest = select(func.max(documents.c.id)).where(documents.c.site.in_(sites))
    in_force = documents.c.id.in_(newest.group_by(documents.c.site, documents.c.name))
    return store.read(select(documents).where(in_force).order_by(documents.c.name))
