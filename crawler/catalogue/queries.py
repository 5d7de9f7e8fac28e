"""What a run keeps of one catalogue: the addresses that it has met, and how far it has come."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from typing import Any

from sqlalchemy import func, select

from crawler.engine.concurrency import portions
from crawler.outcomes import Outcome
from crawler.store.database import AnyRow, Store
from crawler.store.tables.runs import catalogue_states, items, work_items
from crawler.store.work import WorkItem, WorkQueue

_ROWS_PER_QUERY = 900


class AddressKind(StrEnum):
    PRODUCT = "product"  # or a record of another kind
    JSON = "json"
    SITEMAP = "sitemap"
    LINK = "link"  # a list, or whatever else a page links to
    CANDIDATE = "candidate"  # a sitemap's product that may be in the category
    ENTRY = "entry"  # no address to fetch: a note that one list has shown one product


class CatalogueQueue(WorkQueue):
    """The addresses of one catalogue. One that is `not_found` is gone, or is not what it seemed."""

    def __init__(self, store: Store, run: int, site: str, start: str) -> None:
        super().__init__(store, run, site, start)
        self._start = {"run": run, "start": start}
        self._save_state = store.upsert(catalogue_states)

    def add_products(self, products: Iterable[WorkItem], outcome: Outcome = Outcome.PENDING) -> int:
        """Queue the products that no source had listed, and return how many those are.

        Each takes the place of a mere link or suggestion.
        """
        added = 0
        for portion in portions(products, _ROWS_PER_QUERY):
            new = {product.key: product for product in portion}
            for known in self.with_keys(list(new)):
                is_visited = known.outcome not in (Outcome.PENDING, Outcome.SUGGESTED)
                if _is_listed(known) or (is_visited and outcome is Outcome.SUGGESTED):
                    del new[known.key]
            self.put(new.values(), outcome)
            added += len(new)
        return added

    def count_new(self, list_name: str, rows: Iterable[str]) -> int:
        """Note the rows of a list's page. Return how many its earlier pages have not shown."""
        keys = [f"entry {list_name} {row}" for row in self.unseen(list_name, rows)]
        self.add((WorkItem(key, "", AddressKind.ENTRY) for key in keys), Outcome.FOUND)
        return len(keys)

    def unseen(self, list_name: str, rows: Iterable[str]) -> set[str]:
        """Return those of the rows that `count_new` has not had for this list."""
        by_key = {f"entry {list_name} {row}": row for row in rows}
        for portion in portions(list(by_key), _ROWS_PER_QUERY):
            for known in self.with_keys(portion):
                del by_key[known.key]
        return set(by_key.values())

    def listed(self, keys: Collection[str]) -> set[str]:
        """Return those of the keys under which a source has listed a product."""
        return {row.key for row in self.with_keys(keys) if _is_listed(row)}

    def saved_state(self) -> dict[str, Any]:
        return self._store.scalar(select(catalogue_states.c.state).filter_by(**self._start)) or {}

    def earlier_states(self) -> list[dict[str, Any]]:
        """Return how far other runs have come from the same address."""
        query = select(catalogue_states.c.state).filter_by(start=self._start["start"])
        rows = self._store.read(query.where(catalogue_states.c.run != self._start["run"]))
        return [row.state for row in rows]

    def with_detail(self, detail: str) -> tuple[int, str]:
        """Return how many items have been settled so, and the address of one."""
        query = select(func.count(), func.min(work_items.c.url)).where(*self._here)
        [(count, url)] = self._store.read(query.where(work_items.c.detail == detail))
        return count, url

    def save_state(self, state: Mapping[str, Any]) -> None:
        self._store.write(self._save_state, {**self._start, "state": state})

    def clear(self) -> None:
        super().clear()
        self._store.execute(catalogue_states.delete().filter_by(**self._start))


def records_by_start(store: Store, run: int) -> Counter[str]:
    """Return how many of the run's records each address that the user gave has led to."""
    query = select(items.c.data["query"].as_string().label("start")).where(items.c.run == run)
    starts = query.subquery()
    rows = store.read(select(starts.c.start, func.count()).group_by(starts.c.start))
    return Counter({row[0]: row[1] for row in rows})


def _is_listed(row: AnyRow) -> bool:
    return bool(row.kind == AddressKind.PRODUCT and row.outcome != Outcome.SUGGESTED)
