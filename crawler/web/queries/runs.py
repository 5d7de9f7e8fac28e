"""Runs as the web page lists and finds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import func, select

from crawler.documents.urls import shop_of
from crawler.extraction.subject import is_address
from crawler.store.database import AnyRow, Store
from crawler.store.pagination import ROWS, Screenful, paginate
from crawler.store.runs import is_running
from crawler.store.tables.runs import inputs, items, runs
from crawler.watches.watch import Line, PriceList, Watch

_NEWEST = select(runs).order_by(runs.c.id.desc())


def run_list(store: Store, number: int, size: int = ROWS) -> Screenful:
    """The runs, newest first, each with its number of `results`."""
    results = select(func.count()).where(items.c.run == runs.c.id).scalar_subquery()
    total = store.scalar(select(func.count()).select_from(runs))
    return paginate(store, _NEWEST.add_columns(results.label("results")), number, total, size)


def run_items(store: Store, run: int, number: int) -> Screenful:
    query = select(*items.c["key", "data"]).where(items.c.run == run).order_by(items.c.id)
    found = paginate(store, query, number)
    return replace(found, rows=[(_record_key(*row), row.data) for row in found.rows])


def _record_key(name: str, item: Mapping[str, Any]) -> str:
    """A record's item is called KEY SITE, with a number after it for a repeated line."""
    return name.rpartition(f" {item.get('site')}")[0]


def list_of_run(store: Store, run: int) -> PriceList:
    """A look-up's list as it was then, whatever has become of its file."""
    rows = store.read(select(inputs).where(inputs.c.run == run).order_by(inputs.c.position))
    own = list(dict.fromkeys(name for row in rows for name in row.columns))
    lines = []
    for _, _, number, query, key, note, facts, columns in rows:
        cells = [query, *(columns.get(name, "") for name in own)]
        site = shop_of(key) if is_address(key) else ""
        lines.append(Line(number, query, key, site, note.partition(": ")[2], facts, cells))
    return PriceList("codes", ["query", *own], lines)


def run_of_launch(store: Store, launch: str) -> AnyRow | None:
    return next(iter(store.read(_NEWEST.where(runs.c.scrapyd_job == launch).limit(1))), None)


def latest_arguments(store: Store, spiders: Sequence[str]) -> list[dict[str, str]]:
    query = _NEWEST.with_only_columns(runs.c.arguments).where(runs.c.spider.in_(spiders))
    return [row.arguments for row in store.read(query.limit(ROWS))]


def last_check(store: Store, watch: Watch) -> AnyRow | None:
    """The refresh that is visiting the watch, or that last did."""
    named = runs.c.arguments["watch"].as_string()
    visited = func.lower(named) == func.lower(watch.name)
    if watch.likely_currency is not None:  # Until then, a refresh of all may be older than it.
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
