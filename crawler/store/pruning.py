"""Removing history. Current records, pages and rules stay, and so does an unfinished run."""

from __future__ import annotations

from functools import partial

from sqlalchemy import Connection, func, select

from crawler.store.database import Store
from crawler.store.tables import all_tables
from crawler.store.tables.listings import observations
from crawler.store.tables.pages import changes, pages, rubrics
from crawler.store.tables.runs import runs
from crawler.store.tables.watches import alerts

# What a run needed for itself. Elsewhere a `run` column only says where current data came from.
TABLES_OF_A_RUN = (
    *("items", "inputs", "work_items", "held_pages", "catalogue_states"),
    *("frontier", "url_digests", "originals", "buckets"),
    *("candidates", "site_links", "link_rewards"),
)


def prune(store: Store, before: float) -> tuple[int, int]:
    """Remove what ended or was seen before that time. Returns the counts of runs and changes."""
    tables = all_tables().tables
    ended = func.coalesce(runs.c.ended_at, runs.c.started_at) < before
    old = select(runs.c.id).where(runs.c.state != "unfinished", ended).order_by(runs.c.id)

    def remove(connection: Connection, run: int) -> None:
        for name in TABLES_OF_A_RUN:
            connection.execute(tables[name].delete().filter_by(run=run))
        connection.execute(runs.delete().filter_by(id=run))

    # A transaction for each run, so that a crawl never waits long for the store.
    old_runs = [row.id for row in store.read(old)]
    for run in old_runs:
        store.transact(partial(remove, run=run))
    # A rubric serves for as long as a page was scored by it.
    in_use = select(pages.c.run).union(select(runs.c.id))
    store.execute(rubrics.delete().where(rubrics.c.run.not_in(in_use)))
    store.execute(alerts.delete().where(alerts.c.seen_at < before, ~alerts.c.waiting))
    last = select(func.max(observations.c.id)).group_by(*observations.c["listing", "condition"])
    past = observations.c.seen_at < before, observations.c.id.not_in(last)
    store.execute(observations.delete().where(*past))
    going_on = select(runs.c.id).where(runs.c.state == "unfinished")
    stale = changes.delete().where(changes.c.seen_at < before, changes.c.run.not_in(going_on))
    return len(old_runs), store.execute(stale)
