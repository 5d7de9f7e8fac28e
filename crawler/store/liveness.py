"""Whether a run's process lives, how far it has come, and asking it to stop.

Its job's lock shows that it lives, because that ends with its process, even after `kill -9`.
"""

from __future__ import annotations

import time

from sqlalchemy import select

from crawler.store.database import AnyRow, Store
from crawler.store.tables.runs import runs


def is_running(store: Store, run: AnyRow) -> bool:
    """Whether a process works on the run, or did so when this row was read."""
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


def ask_to_stop(store: Store, run: int) -> None:
    store.execute(runs.update().where(runs.c.id == run).values(stop_asked_at=time.time()))
