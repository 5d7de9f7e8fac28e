"""Runs, and the items that each run's feed carries."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, literal, select, text

from crawler.errors import InputError
from crawler.store.database import Store
from crawler.store.tables.runs import items, runs


def begin_run(
    store: Store, job: str, *, fresh: bool, scrapyd_job: str | None, **description: Any
) -> tuple[Row[Any], bool]:
    """The job's unfinished run and True, or a new run and False."""
    unfinished = runs.update().where(runs.c.job == job, runs.c.state == "unfinished")

    def begin(connection: Connection) -> tuple[Row[Any], bool]:
        if not store.is_sqlite:  # Workers that start together must agree on one run.
            connection.execute(text("LOCK TABLE runs IN EXCLUSIVE MODE"))
        if fresh:
            connection.execute(unfinished.values(state="abandoned"))
        taken_up = unfinished.values(
            exit_status=None, ended_at=None, stop_asked_at=None, scrapyd_job=scrapyd_job
        )
        if run := connection.execute(taken_up.returning(runs)).first():
            return run, True
        new = runs.insert().values(
            job=job,
            state="unfinished",
            scrapyd_job=scrapyd_job,
            started_at=time.time(),
            **description,
        )
        return connection.execute(new.returning(runs)).one(), False

    return store.transact(begin)


def end_run(store: Store, run: int, *, finished: bool, exit_status: int, summary: str) -> None:
    state = "finished" if finished else "unfinished"
    update = runs.update().where(runs.c.id == run, runs.c.state == "unfinished")
    store.execute(
        update.values(state=state, exit_status=exit_status, summary=summary, ended_at=time.time())
    )


def find_run(store: Store, run: int | None, spiders: Sequence[str] = ()) -> Row[Any] | None:
    """The run with this id, or else the latest run of these spiders."""
    query = select(runs).order_by(runs.c.id.desc()).limit(1)
    if run is None:
        found = store.read(query.where(runs.c.spider.in_(spiders)) if spiders else query)
    elif not (found := store.read(query.where(runs.c.id == run))):
        raise InputError(f"The store has no run {run}; `export runs` lists them.")
    return found[0] if found else None


def last_finished_run(store: Store, job: str) -> int | None:
    query = select(func.max(runs.c.id)).where(runs.c.job == job, runs.c.state == "finished")
    run: int | None = store.scalar(query)
    return run


def all_runs(store: Store) -> Iterator[Row[Any]]:
    return store.stream(select(runs).order_by(runs.c.id.desc()))


class RunItems:
    """Each item of a run, once, in the order in which they came."""

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._insert = store.insert(items).on_conflict_do_nothing()

    def add(self, key: str, data: Mapping[str, Any]) -> None:
        self._store.write(self._insert, {"run": self._run, "key": key, "data": data})

    def copy_from(self, run: int) -> None:
        theirs = select(literal(self._run), items.c.key, items.c.data).where(items.c.run == run)
        self._store.execute(
            self._insert.from_select(["run", "key", "data"], theirs.order_by(items.c.id))
        )

    def count(self) -> int:
        return int(self._store.scalar(select(func.count()).where(items.c.run == self._run)))

    def best_first(self) -> Iterator[dict[str, Any]]:
        query = select(items.c.data).where(items.c.run == self._run)
        by_score = query.order_by(items.c.data["score"].as_float().desc(), items.c.id)
        return (row.data for row in self._store.stream(by_score))

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any]]]:
        query = select(items.c.key, items.c.data).where(items.c.run == self._run)
        return ((row.key, row.data) for row in self._store.stream(query.order_by(items.c.id)))
