"""Runs: their jobs, whether their processes live, and the items that their feeds carry."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, literal, select, text

from crawler.errors import InputError
from crawler.store.database import AnyRow, Store
from crawler.store.tables.runs import items, runs

# Their total grows while they read a site's lists.
_GROWING_CRAWLS = ("catalogue", "collect")


def job_id(spider: str, parts: Iterable[str]) -> str:
    """Return the name of the job that these texts tell from others. Stored runs are found by it."""
    digest = hashlib.sha256(spider.encode())
    for part in parts:
        digest.update(part.encode(errors="replace") + b"\n")
    return digest.hexdigest()[:24]


def lookup_identity(
    arguments: Mapping[str, str], sites: Iterable[str], lines: Iterable[Sequence[Any]]
) -> Iterator[str]:
    """Yield what tells a look-up from others, all of which its run keeps in the store.

    Each line is its number, its query and its own columns.
    """
    usual = {"render": "auto", "match": "exact", "search_url": "", "key": ""}
    chosen = [arguments.get(name, value).strip().lower() for name, value in usual.items()]
    yield json.dumps([chosen, sorted(sites)])
    yield from map(json.dumps, map(list, lines))


def begin_run(
    store: Store,
    job: str,
    *,
    fresh: bool,
    scrapyd_job: str | None,
    samples: str = "",
    **description: Any,
) -> tuple[Row[Any], bool]:
    """Return the job's unfinished run and True, or a new run and False.

    A run that had other `samples`, which is their digest, is not continued.
    """
    unfinished = runs.update().where(runs.c.job == job, runs.c.state == "unfinished")

    def begin(connection: Connection) -> tuple[Row[Any], bool]:
        if not store.is_sqlite:  # Workers that start together must agree on one run.
            connection.execute(text("LOCK TABLE runs IN EXCLUSIVE MODE"))
        outdated = unfinished if fresh else unfinished.where(runs.c.samples != samples)
        connection.execute(outdated.values(state="abandoned"))
        taken_up = unfinished.values(
            exit_status=None, ended_at=None, stop_asked_at=None, scrapyd_job=scrapyd_job
        )
        if run := connection.execute(taken_up.returning(runs)).first():
            return run, True
        new = runs.insert().values(
            job=job,
            state="unfinished",
            scrapyd_job=scrapyd_job,
            samples=samples,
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


def mark_never_started(store: Store, run: int) -> None:
    """Give the run samples that no job has, so that the next start begins a new run."""
    store.execute(runs.update().filter_by(id=run).values(samples="never started"))


def find_run(store: Store, run: int | None, spiders: Sequence[str] = ()) -> Row[Any] | None:
    """Return the run with this id, or else the latest run of these spiders."""
    query = select(runs).order_by(runs.c.id.desc()).limit(1)
    if run is None:
        found = store.read(query.where(runs.c.spider.in_(spiders)) if spiders else query)
    elif not (found := store.read(query.where(runs.c.id == run))):
        raise InputError(f"The store has no run {run}.")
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

    def get(self, key: str) -> dict[str, Any] | None:
        data: dict[str, Any] | None = self._store.scalar(
            select(items.c.data).filter_by(run=self._run, key=key)
        )
        return data

    def count(self) -> int:
        return int(self._store.scalar(select(func.count()).where(items.c.run == self._run)))

    def best_first(self) -> Iterator[dict[str, Any]]:
        query = select(items.c.data).where(items.c.run == self._run)
        by_score = query.order_by(items.c.data["score"].as_float().desc(), items.c.id)
        return (row.data for row in self._store.stream(by_score))

    def __iter__(self) -> Iterator[tuple[str, dict[str, Any]]]:
        query = select(items.c.key, items.c.data).where(items.c.run == self._run)
        return ((row.key, row.data) for row in self._store.stream(query.order_by(items.c.id)))


def is_running(store: Store, run: AnyRow) -> bool:
    """Return whether a process works on the run, or did so when this row was read.

    Its job's lock shows that, because it ends with its process, even after `kill -9`.
    """
    if run.state != "unfinished":
        return False
    if store.is_job_locked(run.job):
        return True
    ended_at = select(runs.c.ended_at).where(runs.c.id == run.id)
    return run.ended_at is None and store.scalar(ended_at) is not None


def note_progress(store: Store, run: int, done: int, total: int | None) -> bool:
    """Keep how far the run has come, and return whether it has been asked to stop."""
    update = runs.update().where(runs.c.id == run).values(done=done, total=total)
    return store.scalar(update.returning(runs.c.stop_asked_at)) is not None


def known_total(spider: str, done: int, total: int | None) -> int | None:
    """Return the total to show for an unfinished run, or None if more work may still be found."""
    return total if total and done < total and spider not in _GROWING_CRAWLS else None


def ask_to_stop(store: Store, run: int) -> None:
    store.execute(runs.update().where(runs.c.id == run).values(stop_asked_at=time.time()))
