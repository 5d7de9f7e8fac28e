"""The ledger: one outcome for each input line and site."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    and_,
    bindparam,
    func,
    literal,
    select,
)

from crawler.documents.urls import site_of
from crawler.extraction.subject import Seed, is_address
from crawler.outcomes import FAILURES, OPEN, Outcome
from crawler.store.database import Store
from crawler.store.tables.lookups import inputs, records, tasks

_ROWS_PER_INSERT = 5000


_SETTLE = tasks.update().where(
    tasks.c.run == bindparam("of_run"),
    tasks.c.site == bindparam("of_site"),
    tasks.c.key == bindparam("of_key"),
    tasks.c.outcome != Outcome.FOUND.value,  # A repeated request cannot undo a record.
)
_LEDGER = inputs.join(tasks, and_(tasks.c.run == inputs.c.run, tasks.c.key == inputs.c.key))


class Ledger:
    """Owns the inputs of one run, and the outcome of each on each site."""

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run

    def fill(self, seeds: Sequence[Seed], sites: Sequence[str]) -> None:
        """Enter every input for every site, in one transaction, unless that has been done."""
        addresses: dict[str, int] = {}
        for position, seed in enumerate(seeds):
            if seed.key and is_address(seed.key):
                addresses.setdefault(seed.key, position)

        def fill(connection: Connection) -> None:
            insert = self._store.insert(inputs).on_conflict_do_nothing()
            for start in range(0, len(seeds), _ROWS_PER_INSERT):
                portion = enumerate(seeds[start : start + _ROWS_PER_INSERT], start)
                connection.execute(insert, [self._input_row(*entry) for entry in portion])
            add_tasks = self._store.insert(tasks).on_conflict_do_nothing()
            # An address is asked of its own site alone.
            own = [
                {"run": self._run, "key": key, "site": site_of(key), "position": position}
                for key, position in addresses.items()
            ]
            if own:
                connection.execute(add_tasks.values(outcome=Outcome.PENDING, detail=""), own)
            for site in sites:
                connection.execute(add_tasks.from_select(tasks.c.keys(), self._first_inputs(site)))
            invalid = tasks.update().where(tasks.c.run == self._run, tasks.c.key == "")
            connection.execute(invalid.values(outcome=Outcome.INVALID))

        if not self._store.read(select(tasks.c.run).where(tasks.c.run == self._run).limit(1)):
            self._store.transact(fill)

    def pending(
        self, site: str, subject: str, *, after: int = -1, limit: int, keys: Collection[str] = ()
    ) -> Sequence[Row[Any]]:
        """Pending tasks past a position, each with its input and its stored record, if any."""
        its_input = and_(inputs.c.run == tasks.c.run, inputs.c.position == tasks.c.position)
        its_record = and_(
            records.c.key == tasks.c.key, records.c.subject == subject, records.c.site == site
        )
        query = (
            select(inputs, records.c.data.label("stored"), records.c.gone)
            .select_from(tasks.join(inputs, its_input).outerjoin(records, its_record))
            .where(self._of(site, [Outcome.PENDING]), tasks.c.position > after)
            .order_by(tasks.c.position)
            .limit(limit)
        )
        return self._store.read(query.where(tasks.c.key.in_(keys)) if keys else query)

    def repeats(self, keys: Collection[str]) -> defaultdict[str, list[Row[Any]]]:
        """The `query` and `columns` of each line, for those of the keys that have several."""
        ours = (inputs.c.run == self._run, inputs.c.key.in_(keys))
        several = select(inputs.c.key).where(*ours).group_by(inputs.c.key).having(func.count() > 1)
        query = select(*inputs.c["key", "query", "columns"]).where(
            ours[0], inputs.c.key.in_(several)
        )
        lines = defaultdict(list)
        for row in self._store.read(query.order_by(inputs.c.position)):
            lines[row.key].append(row)
        return lines

    def settle(self, site: str, key: str, outcome: str, detail: str = "") -> None:
        task = {"of_run": self._run, "of_site": site, "of_key": key}
        self._store.write(_SETTLE, {**task, "outcome": str(outcome), "detail": detail})

    def move(self, site: str, outcomes: Collection[Outcome], to: str, detail: str = "") -> int:
        """Give all of a site's tasks with one of these outcomes another."""
        update = tasks.update().where(self._of(site, outcomes))
        return self._store.execute(update.values(outcome=str(to), detail=detail))

    def carry_over(self, earlier_run: int) -> None:
        """Take over what an earlier run of the job settled, so that only its failures remain."""
        settled = select(tasks).where(
            tasks.c.run == earlier_run, tasks.c.outcome.not_in([*FAILURES, *OPEN])
        )
        for task in self._store.stream(settled):
            self.settle(task.site, task.key, task.outcome, task.detail)

    def counts(self) -> dict[str, Counter[str]]:
        """How many input lines have each outcome, by site."""
        query = select(tasks.c.site, tasks.c.outcome, func.count().label("lines")).select_from(
            _LEDGER
        )
        query = query.where(inputs.c.run == self._run).group_by(tasks.c.site, tasks.c.outcome)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self._store.read(query):
            counts[row.site][row.outcome] = row.lines
        return dict(counts)

    def task_count(self, site: str, outcomes: Collection[Outcome]) -> int:
        return int(self._store.scalar(select(func.count()).where(self._of(site, outcomes))))

    def has_stored(self, site: str, subject: str, outcomes: Collection[Outcome]) -> bool:
        """Whether a key with one of these outcomes has a record from an earlier run."""
        its_record = select(records.c.key).filter_by(site=site, subject=subject, gone=False)
        query = select(tasks.c.key).where(self._of(site, outcomes), tasks.c.key.in_(its_record))
        return bool(self._store.read(query.limit(1)))

    def commonest_failure(self, site: str) -> str | None:
        query = select(tasks.c.detail).where(self._of(site, FAILURES)).group_by(tasks.c.detail)
        detail: str | None = self._store.scalar(query.order_by(func.count().desc()).limit(1))
        return detail

    def outcomes(self) -> Iterator[dict[str, Any]]:
        query = select(inputs.c.query, inputs.c.note, tasks.c.site, tasks.c.outcome, tasks.c.detail)
        query = query.select_from(_LEDGER).where(inputs.c.run == self._run)
        for row in self._store.stream(query.order_by(inputs.c.position, tasks.c.site)):
            detail = "; ".join(filter(None, (row.detail, row.note)))
            yield {"query": row.query, "site": row.site, "outcome": row.outcome, "detail": detail}

    def _of(self, site: str, outcomes: Collection[Outcome]) -> ColumnElement[bool]:
        return and_(tasks.c.run == self._run, tasks.c.site == site, tasks.c.outcome.in_(outcomes))

    def _first_inputs(self, site: str) -> Select[*tuple[Any, ...]]:
        first = func.min(inputs.c.position)
        columns = (literal(self._run), inputs.c.key, literal(site), first)
        query = select(*columns, literal(Outcome.PENDING.value), literal(""))
        return query.where(inputs.c.run == self._run, ~inputs.c.key.contains("://")).group_by(
            inputs.c.key
        )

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
        }
