"""A watch's look-ups in the ledger of a refresh, which serves one watch after another."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, select

from crawler.outcomes import OPEN, Outcome
from crawler.store.database import Store
from crawler.store.tables.lookups import inputs, tasks, waiting
from crawler.watches.watch import Line


def open_tasks(
    store: Store, run: int, lines: Sequence[Line], wanted: Mapping[str, Collection[str]]
) -> None:
    """Make the `wanted` keys, by site, those sites' only open tasks. What is settled stays so."""

    def fill(connection: Connection) -> None:
        # What a killed run left open may be another watch's, with another kind of key.
        ours = tasks.delete().where(tasks.c.run == run, tasks.c.site.in_(wanted))
        connection.execute(ours.where(tasks.c.outcome.in_(OPEN)))
        connection.execute(waiting.delete().where(waiting.c.run == run, waiting.c.site.in_(wanted)))
        known = connection.execute(select(*inputs.c["key", "position"]).filter_by(run=run))
        positions, new = {row.key: row.position for row in known}, []
        for line in lines:
            if line.key not in positions and any(line.key in keys for keys in wanted.values()):
                positions[line.key] = len(positions)
                place = {"run": run, "position": positions[line.key], "line": line.number}
                item = {"query": line.query, "key": line.key, "facts": line.facts}
                new.append({**place, **item, "note": "", "columns": {}})
        if new:
            connection.execute(inputs.insert(), new)
        blank = {"run": run, "outcome": Outcome.PENDING.value, "detail": ""}
        rows = [
            {**blank, "site": site, "key": key, "position": positions[key]}
            for site, keys in wanted.items()
            for key in keys
            if key in positions
        ]
        if rows:
            connection.execute(store.insert(tasks).on_conflict_do_nothing(), rows)

    store.transact(fill)
