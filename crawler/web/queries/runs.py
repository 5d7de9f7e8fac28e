"""Runs as the web page lists them, and what became of each one's inputs or addresses."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, case, func, literal, or_, select

from crawler.exports import LOOKUP_SPIDERS
from crawler.extraction.subject import KEYS, VISITS, Seed
from crawler.focused.queries import State
from crawler.outcomes import Outcome
from crawler.store.database import AnyRow, Store
from crawler.store.ledger import ITS_WORK
from crawler.store.pagination import ROWS, Screenful, paginate, within
from crawler.store.runs import is_running
from crawler.store.tables.deepweb import candidates
from crawler.store.tables.frontier import frontier
from crawler.store.tables.listings import listing_keys, listings
from crawler.store.tables.runs import inputs, items, runs, work_items
from crawler.watches.watch import PriceList, Watch

_NEWEST = select(runs).order_by(runs.c.id.desc())


def run_list(store: Store, number: int, size: int = ROWS) -> Screenful:
    """Return the runs, newest first, each with its number of `results`."""
    results = select(func.count()).where(items.c.run == runs.c.id).scalar_subquery()
    total = store.scalar(select(func.count()).select_from(runs))
    return paginate(store, _NEWEST.add_columns(results.label("results")), number, total, size)


def run_items(store: Store, run: int, number: int) -> Screenful:
    query = select(*items.c["key", "data"]).where(items.c.run == run).order_by(items.c.id)
    found = paginate(store, query, number)
    return replace(found, rows=[(_record_key(*row), row.data) for row in found.rows])


def _record_key(name: str, item: Mapping[str, Any]) -> str:
    """Return the KEY of an item's name, which is KEY SITE and perhaps a number."""
    return name.rpartition(f" {item.get('site')}")[0]


def list_of_run(store: Store, run: int) -> PriceList:
    """Return a look-up's list from the store. Its file may have changed since."""
    rows = store.read(select(inputs).where(inputs.c.run == run).order_by(inputs.c.position))
    own = list(dict.fromkeys(name for row in rows for name in row.columns))
    lines = []
    for row in rows:
        cells = [row.query, *(row.columns.get(name, "") for name in own)]
        note = row.note.partition(": ")[2]
        lines.append(
            Seed(row.line, row.query, row.key or None, note, cells=cells, item=row.item or {})
        )
    return PriceList("codes", ["query", *own], lines)


def run_of_launch(store: Store, launch: str) -> AnyRow | None:
    return next(iter(store.read(_NEWEST.where(runs.c.scrapyd_job == launch).limit(1))), None)


def latest_arguments(store: Store, spiders: Sequence[str]) -> list[dict[str, str]]:
    query = _NEWEST.with_only_columns(runs.c.arguments).where(runs.c.spider.in_(spiders))
    return [row.arguments for row in store.read(query.limit(ROWS))]


def last_check(store: Store, watch: Watch) -> AnyRow | None:
    """Return the refresh that is visiting the watch, or that last did."""
    named = runs.c.arguments["watch"].as_string()
    visited = func.lower(named) == func.lower(watch.name)
    if watch.likely_currency is not None:  # Otherwise a general refresh may be older than it.
        visited |= named.is_(None)
    query = select(runs).where(runs.c.spider == "refresh", runs.c.state != "abandoned", visited)
    for run in store.read(query.where(runs.c.state == "unfinished")):
        if is_running(store, run):
            return run
    latest = func.coalesce(runs.c.ended_at, runs.c.started_at).desc()
    return next(iter(store.read(query.order_by(latest).limit(1))), None)


def is_any_running(store: Store) -> bool:
    open_runs = store.read(select(runs).where(runs.c.state == "unfinished"))
    return any(is_running(store, run) for run in open_runs)


Query = Select[*tuple[Any, ...]]
Portion = tuple[int, int]  # of a harvest curve: tries, and the hits among them

ON_TOPIC = 0.25
_PORTIONS = 200
_FETCHED_URL = func.coalesce(frontier.c.url, frontier.c.key)


class Outcomes:
    """One run's outcomes and their counts. An invalid line has an empty site."""

    def __init__(self, store: Store, run: AnyRow) -> None:
        self._store = store
        self.by_site: dict[str, Counter[str]] = defaultdict(Counter)
        # By the first position of each portion of a list: its count of each site and outcome.
        self._portions: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
        self.is_lookup = run.spider in LOOKUP_SPIDERS or _is_first_check(store, run)
        if self.is_lookup:
            self.harvest = self._count_lines(run.id)
            self._query = _lines(run.id, list(self.by_site))
        else:
            self._query = _addresses(run)
            self.harvest = self._count_addresses(run)
        self.totals: Counter[str] = sum(self.by_site.values(), Counter())

    def counts_at(self, site: str | None) -> Counter[str]:
        return self.by_site.get(site, Counter()) if site else self.totals

    def listed(self, outcome: str | None, site: str | None, number: int) -> Screenful:
        """Return `query`, `site`, `outcome` and `detail`; for a look-up also `key` and `note`."""
        counts = self.counts_at(site)
        total = counts[outcome] if outcome else counts.total()
        number, query = within(number, total), self._chosen(outcome, site)
        offset = (number - 1) * ROWS
        for start, portion in sorted(self._portions.items()):  # Whole portions need no reading.
            size = sum(
                count
                for (its_site, its_outcome), count in portion.items()
                if site in (None, its_site) and outcome in (None, its_outcome)
            )
            if offset < size:
                query = query.where(inputs.c.position >= start)
                break
            offset -= size
        rows = self._store.read(query.limit(ROWS).offset(offset)) if total else ()
        return Screenful(rows, total, number)

    def exported(self, outcome: str | None, site: str | None) -> Iterator[dict[str, Any]]:
        for row in self._store.stream(self._chosen(outcome, site)):
            detail = "; ".join(filter(None, (row.detail, getattr(row, "note", ""))))
            yield {"query": row.query, "site": row.site, "outcome": row.outcome, "detail": detail}

    def titles(self, lines: Sequence[AnyRow]) -> dict[str, tuple[str, str | None]]:
        """Return by key the title that a shop or else the list gives, and its subject."""
        titles: dict[str, tuple[str, str | None]]
        titles = {row.key: (row.facts.get("title", ""), None) for row in lines if row.key}
        query = select(listing_keys.c.key, *listings.c["subject", "data"])
        query = query.join(listings, listings.c.id == listing_keys.c.listing).where(
            listing_keys.c.key.in_(titles)
        )
        for key, subject, data in self._store.read(query):
            titles[key] = (data.get("title") or titles[key][0], subject)
        return titles

    def _chosen(self, outcome: str | None, site: str | None) -> Query:
        query, columns = self._query, self._query.selected_columns
        query = query.where(columns.outcome == outcome) if outcome else query
        return query.where(columns.site == site) if site else query

    def _count_lines(self, run: int) -> list[Portion]:
        """Count by site and along the list in one pass, as a long list has many tasks."""
        ours = inputs.c.run == run
        last = self._store.scalar(select(func.max(inputs.c.position)).where(ours)) or 0
        size = last // _PORTIONS + 1
        several = select(inputs.c.key).where(ours, inputs.c.key != "").group_by(inputs.c.key)
        repeats = select(inputs.c.position, work_items.c.site, work_items.c.outcome).join(
            work_items, ITS_WORK
        )
        repeats = repeats.where(ours, inputs.c.key.in_(several.having(func.count() > 1)))
        firsts = select(*work_items.c["position", "site", "outcome"])
        unasked = literal("").label("site"), literal(Outcome.INVALID.value).label("outcome")
        for query in (
            firsts.where(
                work_items.c.run == run, work_items.c.queue == KEYS, work_items.c.key != ""
            ),
            repeats.where(inputs.c.position != work_items.c.position),
            select(inputs.c.position, *unasked).where(ours, inputs.c.key == ""),
        ):
            rows = query.subquery()
            by = ((rows.c.position // size).label("portion"), rows.c.site, rows.c.outcome)
            counting = select(*by, func.count()).group_by(*by)
            for portion, site, outcome, count in self._store.read(counting):
                self.by_site[site][outcome] += count
                self._portions[portion * size][site, outcome] += count
        harvest = [_tries_and_hits(counts) for _, counts in sorted(self._portions.items())]
        return [portion for portion in harvest if portion[0]]

    def _count_addresses(self, run: AnyRow) -> list[Portion]:
        by = self._query.selected_columns["site", "outcome"]
        counting = self._query.with_only_columns(*by, func.count()).order_by(None).group_by(*by)
        for site, outcome, count in self._store.read(counting):
            self.by_site[site][outcome] = count
        hits = self._hits(run)
        size = math.ceil(len(hits) / _PORTIONS) or 1
        portions = (hits[start : start + size] for start in range(0, len(hits), size))
        return [(len(portion), sum(portion)) for portion in portions]

    def _hits(self, run: AnyRow) -> list[bool]:
        """Return for each page in turn whether it was what the run was after."""
        read, own = self._store.read, items.c.run == run.id
        if run.spider == "focused":
            scores = select(items.c.data["score"].as_float()).where(own).order_by(items.c.id)
            return [(score or 0) >= ON_TOPIC for (score,) in read(scores)]
        if run.spider == "deepweb":
            with_forms = {
                url for (url,) in read(select(items.c.data["url"].as_string()).where(own))
            }
            done = select(_FETCHED_URL).filter_by(run=run.id, state=State.DONE.value)
            return [url in with_forms for (url,) in read(done.order_by(frontier.c.claimed_at))]
        if run.spider == "refresh":
            # As one text, since a row for each of many pages would take most of the page's time.
            mark = case((work_items.c.outcome == Outcome.CHANGED.value, "x"), else_="-")
            marks = self._query.with_only_columns(mark.label("mark")).subquery()
            text = self._store.scalar(select(func.aggregate_strings(marks.c.mark, "")))
            return [mark == "x" for mark in text or ""]
        return []


def _tries_and_hits(counts: Counter[tuple[str, str]]) -> Portion:
    asked = [(outcome, count) for (site, outcome), count in counts.items() if site]
    hits = sum(count for outcome, count in asked if outcome == Outcome.FOUND)
    return sum(count for _, count in asked), hits


def _is_first_check(store: Store, run: AnyRow) -> bool:
    """Return whether the run is a refresh that only looked up a watch's list."""
    revisited = select(work_items.c.run).filter_by(run=run.id, queue=VISITS).limit(1)
    return run.spider == "refresh" and not store.read(revisited)


def _lines(run: int, sites: Sequence[str]) -> Query:
    # Naming the sites lets each line find its tasks by their primary key.
    its_tasks = and_(
        ITS_WORK,
        work_items.c.site.in_(sites),
        inputs.c.key != "",
    )
    query = select(
        *inputs.c["query", "key", "note", "facts"],
        func.coalesce(work_items.c.site, "").label("site"),
        func.coalesce(work_items.c.outcome, Outcome.INVALID.value).label("outcome"),
        work_items.c.detail,
    )
    query = query.select_from(inputs.outerjoin(work_items, its_tasks)).where(inputs.c.run == run)
    return query.order_by(inputs.c.position, work_items.c.site)


def _addresses(run: AnyRow) -> Query:
    if run.spider == "deepweb":
        site = candidates.c
        verdict = case(
            (site.has_forms, "found"),
            (site.on_topic, "no_form"),
            (site.failure.is_not(None), "unreached"),
            else_="off_topic",
        )
        judged = or_(site.on_topic.is_not(None), site.failure.is_not(None))
        query = _as_outcomes(site.url, site.key, verdict, site.failure)
        return query.where(site.run == run.id, judged).order_by(site.key)
    if run.spider == "refresh":
        visit = work_items.c
        query = _as_outcomes(visit.url, visit.site, visit.outcome, visit.detail)
        return query.where(visit.run == run.id, visit.queue == VISITS).order_by(
            visit.position, visit.site
        )
    link = frontier.c
    query = _as_outcomes(_FETCHED_URL, link.site, link.state, link.detail)
    fetched = query.where(link.run == run.id, link.state != State.QUEUED.value)
    return fetched.order_by(link.claimed_at, link.key)


def _as_outcomes(*columns: ColumnElement[Any]) -> Query:
    names = ("query", "site", "outcome", "detail")
    return select(*(column.label(name) for column, name in zip(columns, names, strict=True)))
