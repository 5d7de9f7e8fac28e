"""The store's content as rows for `scrapy export` and for downloads."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from crawler.deepweb.queries import all_forms
from crawler.errors import InputError
from crawler.store.changes import all_changes
from crawler.store.database import AnyRow, Store
from crawler.store.ledger import Ledger
from crawler.store.listings import all_records, history
from crawler.store.pages import all_pages
from crawler.store.runs import RunItems, all_runs, find_run
from crawler.watches.queries.alerts import all_alerts
from crawler.watches.queries.offers import OFFER_FIELDS, all_offers
from crawler.wording import iso_time

Rows = Iterable[dict[str, Any]]

LOOKUP_SPIDERS = ("bookstore", "products", "lookup")
# The databases refuse to compare with a number that their column cannot hold.
_LAST_RUN = 2**31 - 1

# For each kind: the spiders whose items it is, and how to read all that the store has of it.
_ITEM_KINDS: dict[str, tuple[tuple[str, ...], Callable[[Store], Rows]]] = {
    "records": ((*LOOKUP_SPIDERS, "catalogue", "collect"), all_records),
    "pages": (("focused",), all_pages),
    "forms": (("deepweb",), all_forms),
}
# These outlast the runs that brought them.
_LASTING_KINDS: dict[str, Callable[[Store], Rows]] = {
    "offers": all_offers,
    "history": history,
    "alerts": all_alerts,
}
HEADERS = {
    "records": ("query", "site", "url", "fetched_at"),
    "outcomes": ("query", "site", "outcome", "detail"),
    "pages": ("url", "title", "score", "keywords", "depth", "duplicate_of"),
    "forms": ("site", "url", "action", "method", "field", "score"),
    "runs": ("id", "spider", "state", "exit_status", "started_at", "ended_at"),
    "offers": ("key", "site", "url", *OFFER_FIELDS),
    "history": ("key", "site", "url", "price", "currency", "availability", "seen_at"),
    "alerts": (
        "watch",
        "event",
        "key",
        "title",
        "variant",
        "site",
        "url",
        "old",
        "new",
        "mine",
        "seen_at",
    ),
    "changes": ("url", "field", "old", "new", "seen_at", "key", "title", "site", "currency"),
}


def exported(store: Store, kind: str, run_id: int | None = None) -> Rows:
    """Return the rows of this kind: those of one run, or all that the store has."""
    if run_id is not None and not 0 < run_id <= _LAST_RUN:
        raise InputError(f"The store has no run {run_id}; `export runs` lists them.")
    if kind in _LASTING_KINDS:
        if run_id is not None:
            raise InputError(f"--run does not apply to {kind}. Leave it out to get all rows.")
        return _LASTING_KINDS[kind](store)
    if run_id is not None:
        find_run(store, run_id)  # It refuses an unknown run.
    if kind == "changes":
        return all_changes(store, run_id)
    if kind == "runs":
        return (row for row in _runs(store) if run_id in (None, row["id"]))
    if kind == "outcomes":
        return _outcomes(store, run_id)
    return _items(store, kind, run_id)


def _outcomes(store: Store, run_id: int | None) -> Rows:
    """Return the outcomes of this run, or of the last look-up."""
    if (run := find_run(store, run_id, LOOKUP_SPIDERS)) is None:
        return ()
    _check_spider(run, (*LOOKUP_SPIDERS, "refresh"), "outcomes")  # A refresh looks up for watches.
    return Ledger(store, run.id).outcomes()


def _items(store: Store, kind: str, run_id: int | None) -> Rows:
    spiders, everything = _ITEM_KINDS[kind]
    if run_id is None or (run := find_run(store, run_id)) is None:
        return everything(store)
    _check_spider(run, spiders, kind)
    items = RunItems(store, run.id)
    return items.best_first() if kind == "pages" else (data for _, data in items)


def _check_spider(run: AnyRow, spiders: tuple[str, ...], kind: str) -> None:
    if run.spider not in spiders:
        raise InputError(f"Run {run.id} is a {run.spider} crawl, which has no {kind}.")


def _runs(store: Store) -> Iterator[dict[str, Any]]:
    for run in all_runs(store):
        yield {
            "id": run.id,
            "spider": run.spider,
            "state": run.state,
            "exit_status": run.exit_status,
            "started_at": iso_time(run.started_at),
            "ended_at": run.ended_at and iso_time(run.ended_at),
            "scrapyd_job": run.scrapyd_job,
            "arguments": run.arguments,
            "summary": run.summary,
        }
