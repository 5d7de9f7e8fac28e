"""Runs as the web page shows them: what each set out to do, and what came of it."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, case, func, or_, select

from crawler.store.database import AnyRow, Store
from crawler.store.exports import LOOKUP_SPIDERS
from crawler.store.frontier import State
from crawler.store.pagination import Screenful, paginate
from crawler.store.tables.deepweb import candidates
from crawler.store.tables.freshness import revisits
from crawler.store.tables.frontier import frontier
from crawler.store.tables.lookups import inputs, tasks
from crawler.store.tables.runs import items, runs

_FETCHED_URL = func.coalesce(frontier.c.url, frontier.c.key)


def run_list(store: Store, number: int) -> Screenful:
    """The runs, newest first, each with its number of `results`."""
    results = select(func.count()).where(items.c.run == runs.c.id).scalar_subquery()
    query = select(runs, results.label("results")).order_by(runs.c.id.desc())
    return paginate(store, query, number, store.scalar(select(func.count()).select_from(runs)))


def run_items(store: Store, run: int, number: int) -> Screenful:
    query = select(items.c.data).where(items.c.run == run).order_by(items.c.id)
    found = paginate(store, query, number)
    return replace(found, rows=[row.data for row in found.rows])


def scores_in_order(store: Store, run: int) -> list[float]:
    query = select(items.c.data["score"].as_float()).where(items.c.run == run)
    return [score or 0 for (score,) in store.read(query.order_by(items.c.id))]


def yields_in_order(store: Store, run: int) -> list[bool]:
    """For each page that was fetched, whether an item of the run comes from it."""
    urls = select(items.c.data["url"].as_string()).where(items.c.run == run)
    fruitful = {url for (url,) in store.read(urls)}
    query = select(_FETCHED_URL).where(frontier.c.run == run, frontier.c.state == State.DONE.value)
    return [url in fruitful for (url,) in store.read(query.order_by(frontier.c.claimed_at))]


class Outcomes:
    """What became of each input of a look-up, or each address of another crawl."""

    def __init__(self, store: Store, run: AnyRow) -> None:
        self._store = store
        self._query = _lines(store, run.id) if run.spider in LOOKUP_SPIDERS else _addresses(run)
        self._columns = self._query.selected_columns
        by = (self._columns.site, self._columns.outcome)
        counting = self._query.with_only_columns(*by, func.count()).order_by(None).group_by(*by)
        self.by_site: dict[str, Counter[str]] = defaultdict(Counter)
        for site, outcome, count in store.read(counting):
            self.by_site[site][outcome] = count
        self.totals: Counter[str] = sum(self.by_site.values(), Counter())

    def listed(self, outcome: str | None, number: int) -> Screenful:
        """Rows of `query`, `site`, `outcome` and `detail`; for a look-up also `key` and `note`."""
        if outcome is None or outcome not in self.totals:
            return paginate(self._store, self._query, number, self.totals.total())
        query = self._query.where(self._columns.outcome == outcome)
        return paginate(self._store, query, number, self.totals[outcome])

    def in_order(self) -> list[str]:
        query = self._query.with_only_columns(self._columns.outcome)
        return [outcome for (outcome,) in self._store.read(query)]


def _lines(store: Store, run: int) -> Select[*tuple[Any, ...]]:
    # Naming the sites lets each line find its tasks by their primary key.
    sites = store.read(select(tasks.c.site).where(tasks.c.run == run).distinct())
    its_tasks = and_(
        tasks.c.run == inputs.c.run,
        tasks.c.site.in_([row.site for row in sites]),
        tasks.c.key == inputs.c.key,
    )
    query = select(
        inputs.c.query, inputs.c.key, inputs.c.note, tasks.c.site, tasks.c.outcome, tasks.c.detail
    )
    query = query.select_from(inputs.join(tasks, its_tasks)).where(inputs.c.run == run)
    return query.order_by(inputs.c.position, tasks.c.site)


def _addresses(run: AnyRow) -> Select[*tuple[Any, ...]]:
    if run.spider == "deepweb":
        site = candidates.c
        verdict = case(
            (site.has_forms, "found"),
            (site.on_topic, "no_form"),
            (site.trouble.is_not(None), "unreached"),
            else_="off_topic",
        )
        judged = or_(site.on_topic.is_not(None), site.trouble.is_not(None))
        query = _as_outcomes(site.url, site.key, verdict, site.trouble)
        return query.where(site.run == run.id, judged).order_by(site.key)
    if run.spider == "refresh":
        visit = revisits.c
        query = _as_outcomes(visit.url, visit.site, visit.outcome, visit.detail)
        return query.where(visit.run == run.id).order_by(visit.urgency.desc(), visit.url)
    link = frontier.c
    query = _as_outcomes(_FETCHED_URL, link.site, link.state, link.detail)
    fetched = query.where(link.run == run.id, link.state != State.QUEUED.value)
    return fetched.order_by(link.claimed_at, link.key)


def _as_outcomes(*columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    names = ("query", "site", "outcome", "detail")
    return select(*(column.label(name) for column, name in zip(columns, names, strict=True)))
