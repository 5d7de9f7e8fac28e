"""The ledger of a look-up: its input lines, and each one's outcome on each site."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from sqlalchemy import JSON, ColumnElement, Connection, Select, and_, func, literal, select

from crawler.documents.urls import shop_of
from crawler.extraction.subject import KEYS, Seed
from crawler.outcomes import FAILURES, MISSES, OPEN, UNMATCHED, Outcome
from crawler.store.database import AnyRow, Store
from crawler.store.pairings import forget_reviews
from crawler.store.tables.listings import listing_keys, listings, misses
from crawler.store.tables.runs import inputs, work_items
from crawler.store.work import WorkQueue

KEY = "key"  # the kind of a look-up's work items
_ROWS_PER_INSERT = 5000
_KEYS_PER_COMMIT = 2000
ITS_WORK = and_(
    work_items.c.run == inputs.c.run, work_items.c.queue == KEYS, work_items.c.key == inputs.c.key
)


class Ledger:
    """Owns the inputs of one run. Each distinct key is a work item on each site."""

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._ours = (work_items.c.run == run, work_items.c.queue == KEYS)
        self._pending = {"run": run, "queue": KEYS, "kind": KEY, "url": "", "rank": 0}
        self._pending |= {"outcome": Outcome.PENDING.value, "detail": ""}

    def queue(self, site: str) -> WorkQueue:
        return WorkQueue(self._store, self._run, site, KEYS)

    def fill(self, seeds: Sequence[Seed], sites: Sequence[str]) -> None:
        """Enter every input for every site, in one transaction, unless that has been done."""
        firsts: dict[str, int] = {}
        named: dict[tuple[str, str], None] = {}
        for position, seed in enumerate(seeds):
            firsts.setdefault(key := seed.key or "", position)
            named |= {(shop_of(url), key): None for url in seed.addresses}
        if "" in firsts and named and not sites:  # An invalid line needs a site for its outcome.
            named[next(iter(named))[0], ""] = None

        def fill(connection: Connection) -> None:
            insert = self._store.insert(inputs).on_conflict_do_nothing()
            for start in range(0, len(seeds), _ROWS_PER_INSERT):
                portion = enumerate(seeds[start : start + _ROWS_PER_INSERT], start)
                connection.execute(insert, [self._input_row(*entry) for entry in portion])
            add = self._store.insert(work_items).on_conflict_do_nothing()
            # An address is asked of its own site alone.
            if own := [self._work_row(site, key, firsts[key]) for site, key in named]:
                connection.execute(add, own)
            for site in sites:
                rows = self._first_inputs(site)
                connection.execute(add.from_select(rows.selected_columns.keys(), rows))
            invalid = work_items.update().where(*self._ours, work_items.c.key == "")
            connection.execute(invalid.values(outcome=Outcome.INVALID))

        if not self._store.read(select(work_items.c.run).where(*self._ours).limit(1)):
            self._store.transact(fill)

    def open_only(self, wanted: Mapping[str, Sequence[Seed]]) -> None:
        """Make these inputs, by site, those sites' only open keys, for one watch of a refresh."""

        def fill(connection: Connection) -> None:
            # What a killed run left open may be another watch's, with another kind of key.
            ours = work_items.delete().where(*self._ours, work_items.c.site.in_(wanted))
            connection.execute(ours.where(work_items.c.outcome.in_(OPEN)))
            known = select(*inputs.c["key", "position"]).filter_by(run=self._run)
            positions = {row.key: row.position for row in connection.execute(known)}
            asked, rows = {}, []
            for site, seeds in wanted.items():
                for key, seed in {seed.key or "": seed for seed in seeds}.items():
                    asked[key] = self._input_row(positions.setdefault(key, len(positions)), seed)
                    rows.append(self._work_row(site, key, positions[key]))
            connection.execute(self._store.upsert(inputs), list(asked.values()))
            connection.execute(self._store.upsert(work_items), rows)

        self._store.transact(fill)

    def pending(
        self, site: str, *, after: int = -1, limit: int, keys: Collection[str] = ()
    ) -> Sequence[AnyRow]:
        """Return the first input of each pending key past a position."""
        its_input = and_(inputs.c.run == self._run, inputs.c.position == work_items.c.position)
        query = (
            select(inputs)
            .select_from(work_items.join(inputs, its_input))
            .where(*self._of(site, [Outcome.PENDING]), work_items.c.position > after)
            .order_by(work_items.c.position)
            .limit(limit)
        )
        return self._store.read(query.where(work_items.c.key.in_(keys)) if keys else query)

    def items(self) -> Iterator[Mapping[str, str]]:
        """Yield what each line says of its item."""
        rows = self._store.stream(select(inputs.c.item).filter_by(run=self._run))
        return (row.item for row in rows if row.item)

    def pinned_keys(self) -> list[str]:
        query = select(inputs.c.key).where(inputs.c.run == self._run, inputs.c.pinned.is_not(None))
        return [row.key for row in self._store.read(query)]

    def repeats(self, keys: Collection[str]) -> defaultdict[str, list[AnyRow]]:
        """Return the `query` and `columns` of each line, for the keys that have several."""
        ours = (inputs.c.run == self._run, inputs.c.key.in_(keys))
        several = select(inputs.c.key).where(*ours).group_by(inputs.c.key).having(func.count() > 1)
        query = select(*inputs.c["key", "query", "columns"]).where(
            ours[0], inputs.c.key.in_(several)
        )
        lines = defaultdict(list)
        for row in self._store.read(query.order_by(inputs.c.position)):
            lines[row.key].append(row)
        return lines

    def carry_over(self, earlier_run: int) -> None:
        """Take over what an earlier run of the job settled, so that only its failures remain."""
        settled = select(work_items).filter_by(run=earlier_run, queue=KEYS)
        queue_of = cache(self.queue)
        for row in self._store.stream(settled.where(work_items.c.outcome.not_in(FAILURES + OPEN))):
            queue_of(row.site).settle(row.key, row.outcome, row.detail)

    def keep_misses(self, site: str, *, is_retry: bool) -> list[str]:
        """Keep the outcomes of a site whose look-up has ended, and return the keys that it lacks.

        Until then a miss may be withdrawn, if the search turns out to have been broken.
        """
        query = select(*work_items.c["key", "outcome", "detail"])
        query = query.where(*self._of(site, UNMATCHED + FAILURES))
        if is_retry:  # Its ledger also has an earlier run's misses, which are no news.
            failed = select(misses.c.key).where(misses.c.outcome.in_(FAILURES))
            query = query.where(work_items.c.key.in_(failed.filter_by(site=site)))
        rows, upsert = self._store.read(query), self._store.upsert(misses)
        asked = {"site": site, "asked_at": time.time()}
        for start in range(0, len(rows), _KEYS_PER_COMMIT):
            portion = rows[start : start + _KEYS_PER_COMMIT]
            self._store.write(upsert, *(row._asdict() | asked for row in portion))
            self._store.flush()
            lacked = [row.key for row in portion if row.outcome in MISSES]
            self._store.transact(partial(forget_reviews, site=site, keys=lacked))
        return [row.key for row in rows if row.outcome in UNMATCHED]

    def counts(self) -> dict[str, Counter[Outcome]]:
        """Return how many input lines have each outcome, by site."""
        by = work_items.c["site", "outcome"]
        query = select(*by, func.count()).select_from(inputs.join(work_items, ITS_WORK))
        counts: dict[str, Counter[Outcome]] = defaultdict(Counter)
        for site, outcome, lines in self._store.read(
            query.where(inputs.c.run == self._run).group_by(*by)
        ):
            counts[site][Outcome(outcome)] = lines
        return dict(counts)

    def has_open_listing(self, site: str) -> bool:
        """Return whether a key that is still open has a listing from an earlier run."""
        known = select(listing_keys.c.key).filter_by(site=site)
        known = known.join(listings, listings.c.id == listing_keys.c.listing)
        query = select(work_items.c.key).where(
            *self._of(site, OPEN), work_items.c.key.in_(known.where(~listings.c.gone))
        )
        return bool(self._store.read(query.limit(1)))

    def outcomes(self) -> Iterator[dict[str, Any]]:
        query = select(*inputs.c["query", "note"], *work_items.c["site", "outcome", "detail"])
        query = query.select_from(inputs.join(work_items, ITS_WORK)).where(
            inputs.c.run == self._run
        )
        for row in self._store.stream(query.order_by(inputs.c.position, work_items.c.site)):
            detail = "; ".join(filter(None, (row.detail, row.note)))
            yield {"query": row.query, "site": row.site, "outcome": row.outcome, "detail": detail}

    def _of(self, site: str, outcomes: Collection[Outcome]) -> list[ColumnElement[bool]]:
        own = work_items.c
        return [
            *self._ours,
            own.site == site,
            own.kind == KEY,
            own.outcome.in_(outcomes),
            own.rank == 0,
        ]

    def _first_inputs(self, site: str) -> Select[*tuple[Any, ...]]:
        same = (literal(value).label(name) for name, value in self._pending.items())
        query = select(
            *same,
            literal(site).label("site"),
            literal({}, JSON).label("data"),
            inputs.c.key,
            func.min(inputs.c.position).label("position"),
        )
        keys = query.where(inputs.c.run == self._run, ~inputs.c.key.contains("://"))
        return keys.group_by(inputs.c.key)

    def _work_row(self, site: str, key: str, position: int) -> dict[str, Any]:
        return {**self._pending, "site": site, "key": key, "position": position, "data": {}}

    def _input_row(self, position: int, seed: Seed) -> dict[str, Any]:
        return {
            "run": self._run,
            "position": position,
            "line": seed.line,
            "query": seed.query,
            "key": seed.key or "",
            "note": seed.note and f"line {seed.line}: {seed.note}",
            "facts": dict(seed.facts),
            "columns": dict(seed.columns),
            "item": dict(seed.item),
            "pinned": list(seed.pinned) or None,
        }
