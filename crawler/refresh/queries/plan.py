"""A refresh's plan: which listings and pages are due, and what became of each visit."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import and_, func, select

from crawler.documents.urls import address_key, canonical_url, site_of
from crawler.extraction.changes import state_digest
from crawler.extraction.subject import VISITS
from crawler.outcomes import FAILURES, OPEN, Outcome
from crawler.refresh.history import HOUR, History, caught_up
from crawler.refresh.queries.bookmarks import BookmarkLog, all_bookmarks
from crawler.store.database import AnyRow, Store
from crawler.store.tables.listings import listings
from crawler.store.tables.pages import pages, visits
from crawler.store.tables.runs import runs, work_items
from crawler.store.tables.watches import matches
from crawler.store.work import WorkItem, WorkQueue

PAGE = "page"  # the kind of a visit to a row of `pages`; a listing's kind is its subject
# Above the urgency of any other page, and low enough to keep each group's own order.
_BOOKMARKED, _WATCHED = 1e9, 1e8
_ROWS_PER_READ = 24
# A plan can have a row for every stored page, and a refresh may run every hour.
_PLANS_KEPT = 10
Deadlines = Mapping[str, float]  # by listing, the most seconds between two visits

_LISTINGS = select(
    *listings.c["id", "site", "subject", "url", "size", "checked_at", "changed_at", "watch_only"],
    select(matches.c.key).filter_by(listing=listings.c.id).exists().label("is_matched"),
    visits.c.history,
).outerjoin_from(
    listings,
    visits,
    and_(
        visits.c.key == listings.c.id,
        visits.c.subject == listings.c.subject,
        visits.c.site == listings.c.site,
    ),
)
_PAGES = select(
    *pages.c["site", "key", "url", "size", "fetched_at", "gone", "digest", "record"],
    visits.c.history,
).outerjoin_from(
    pages,
    visits,
    and_(visits.c.key == pages.c.key, visits.c.subject == "", visits.c.site == pages.c.site),
)


class VisitTarget(NamedTuple):
    """A listing by its id, a page by its key, or a bookmark that has no page yet."""

    site: str
    kind: str
    key: str
    url: str
    size: int
    history: History | None

    def due_at(self, deadlines: Deadlines, now: float) -> float:
        if self.history is None or self.history.last_tried_at > now + HOUR:  # The clock was wrong.
            return now
        wait = deadlines.get(self.key, math.inf)
        return min(self.history.due_at, self.history.last_tried_at + wait)


def stored_targets(store: Store, watched: Container[str] = ()) -> Iterator[VisitTarget]:
    """Yield every listing and page, apart from the listings that only a past watch wanted."""
    for row in store.stream(_LISTINGS):
        if row.is_matched or not row.watch_only or row.id in watched:
            yield _listing_target(row)
    yield from map(_page_target, store.stream(_PAGES))


def one_url_a_site(store: Store) -> dict[str, str]:
    """Return an address of each site that a refresh may visit."""
    urls = {site_of(bookmark.url): bookmark.url for bookmark in all_bookmarks(store)}
    for table in (pages, listings):
        rows = store.read(select(table.c.site, func.min(table.c.url)).group_by(table.c.site))
        urls |= {site_of(url): url for _, url in rows}
    return urls


class Plan:
    """Owns one refresh's visits. Each is a work item."""

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._ours = (work_items.c.run == run, work_items.c.queue == VISITS)
        self._save_history = store.upsert(visits)
        self.groups: dict[str, dict[str, None]] = {}  # the kinds by site, the most urgent first
        self.not_due = self.not_due_bytes = 0

    def queue(self, site: str) -> WorkQueue:
        return WorkQueue(self._store, self._run, site, VISITS)

    def fill(
        self,
        deadlines: Deadlines,
        now: float,
        *,
        done_since: float,
        everything: bool = False,
        only_watched: bool = False,
        budget: int | None = None,
    ) -> None:
        """Plan the visits that are due now. They replace those left open by an earlier start.

        What has been visited since `done_since` is not visited again.
        """
        self._forget_old_work()
        due: list[tuple[float, VisitTarget]] = []
        for target, boost in self._ranked_targets(deadlines):
            if only_watched and target.key not in deadlines:
                continue
            history = target.history
            if history and done_since <= history.visited_at <= now:
                continue
            if everything or boost == _BOOKMARKED or target.due_at(deadlines, now) <= now:
                due.append((boost + (history.urgency(now) if history else 0), target))
            elif history:
                self.not_due += 1
                self.not_due_bytes += target.size
        targets = [target for _, target in sorted(due, key=lambda pair: -pair[0])]
        self._enter(targets[:budget], Outcome.PENDING)
        self._enter(targets[budget:] if budget else (), Outcome.DEFERRED)

    def pending(self, site: str, kind: str) -> Iterator[list[WorkItem]]:
        return self.queue(site).portions(kind, _ROWS_PER_READ)

    def page_targets(self, keys: Collection[str]) -> dict[str, VisitTarget]:
        rows = self._store.read(_PAGES.where(pages.c.key.in_(keys)))
        return {row.key: _page_target(row) for row in rows}

    def save_history(self, site: str, kind: str, key: str, history: History) -> None:
        place = {"site": site, "subject": "" if kind == PAGE else kind, "key": key}
        self._store.write(self._save_history, {**place, "history": history._asdict()})

    def note_failures(self, now: float) -> None:
        """Count this run's failed visits in their histories, so that they do not block others."""
        failed = select(work_items.c.key).where(*self._ours, work_items.c.outcome.in_(FAILURES))
        targets = [
            *map(_listing_target, self._store.read(_LISTINGS.where(listings.c.id.in_(failed)))),
            *map(_page_target, self._store.read(_PAGES.where(pages.c.key.in_(failed)))),
        ]
        for site, kind, key, _, _, history in targets:
            if history:
                self.save_history(site, kind, key, history.after_failure(now))

    def note_bookmarks(self) -> None:
        """Keep with each bookmark what became of its visit."""
        if all_bookmarks(self._store):
            log = BookmarkLog(self._store, self._run)
            query = select(*work_items.c["url", "outcome", "detail"]).where(*self._ours)
            visited = work_items.c.outcome.not_in([*OPEN, Outcome.DEFERRED])
            for url, outcome, detail in self._store.read(query.where(visited)):
                log.note_visit(url, Outcome(outcome), detail)

    def counts(self) -> Counter[Outcome]:
        query = select(work_items.c.outcome, func.count()).where(*self._ours)
        rows = self._store.read(query.group_by(work_items.c.outcome))
        return Counter({Outcome(outcome): number for outcome, number in rows})

    def stored_bytes(self, outcomes: Collection[Outcome]) -> int:
        """Return the size of the stored copies of the visits that have these outcomes."""
        keys = select(work_items.c.key).where(*self._ours, work_items.c.outcome.in_(outcomes))
        sizes = (
            select(func.sum(listings.c.size)).where(listings.c.id.in_(keys)),
            select(func.sum(pages.c.size)).where(pages.c.key.in_(keys)),
        )
        return sum(int(self._store.scalar(query) or 0) for query in sizes)

    def _ranked_targets(self, deadlines: Deadlines) -> Iterator[tuple[VisitTarget, float]]:
        """Yield each target with what a bookmark or a watch adds to its urgency."""
        marked = {bookmark.key: bookmark.url for bookmark in all_bookmarks(self._store)}
        unstored = dict(marked)
        for target in stored_targets(self._store, deadlines):
            # A page's key may be the address that led to it, and not the one where it was found.
            names = {address_key(target.key), address_key(target.url)} if marked else set()
            if names.isdisjoint(marked):
                yield target, _WATCHED if target.key in deadlines else 0
                continue
            for name in names:
                unstored.pop(name, None)
            yield target, _BOOKMARKED
        for url in unstored.values():
            yield VisitTarget(site_of(url), PAGE, canonical_url(url), url, 0, None), _BOOKMARKED

    def _enter(self, targets: Iterable[VisitTarget], outcome: Outcome) -> None:
        by_site = defaultdict(list)
        for site, kind, key, url, _, history in targets:
            by_site[site].append(WorkItem(key, url, kind))
            if outcome is Outcome.PENDING:
                self.groups.setdefault(site, {})[kind] = None
                if history:  # It must count the last visit before the next one is stored.
                    self.save_history(site, kind, key, history)
        for site, work in by_site.items():
            self.queue(site).put(work, outcome)

    def _forget_old_work(self) -> None:
        is_visit = work_items.c.queue == VISITS
        has_plan = select(work_items.c.run).where(work_items.c.run == runs.c.id, is_visit).exists()
        ended = select(runs.c.id).where(runs.c.state != "unfinished", has_plan)
        old = ended.order_by(runs.c.id.desc()).offset(_PLANS_KEPT - 1)
        self._store.execute(work_items.delete().where(work_items.c.run.in_(old), is_visit))
        left_open = work_items.c.outcome.in_([*OPEN, Outcome.DEFERRED])
        self._store.execute(work_items.delete().where(*self._ours, left_open))


def _listing_target(row: AnyRow) -> VisitTarget:
    history = caught_up(row.history and History(**row.history), row.checked_at, str(row.changed_at))
    return VisitTarget(row.site, row.subject, row.id, row.url, row.size, history)


def _page_target(row: AnyRow) -> VisitTarget:
    saved = row.history and History(**row.history)
    # A page that is gone keeps the time at which it was last seen.
    visited_at = saved.visited_at if saved and row.gone else row.fetched_at
    history = caught_up(saved, visited_at, state_digest(row.digest, row.record, gone=row.gone))
    return VisitTarget(row.site, PAGE, row.key, row.url, row.size, history)
