"""A run's queue of addresses, with the evidence for each and how each ended."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Double, Row, Select, bindparam, case, func, select

from crawler.documents.urls import site_of
from crawler.focused.link_model import Adjustment
from crawler.focused.ranker import RankedLink, priority
from crawler.store.database import Store
from crawler.store.tables.frontier import IS_CLAIMED, IS_QUEUED, frontier
from crawler.store.tables.runs import runs

_c = frontier.c
_BONUS, _WEIGHT = bindparam("bonus", type_=Double), bindparam("weight", type_=Double)
# A smaller change of priority is not worth a write.
_NOTICEABLE = 0.1


class State(StrEnum):
    """Where an address stands in the queue, or how it ended."""

    QUEUED = "queued"
    CLAIMED = "claimed"
    DONE = "done"
    DEAD = "dead"  # the site answered, but not with a page
    UNREACHED = "unreached"  # forbidden, or no answer
    PASSED = "passed"  # a redirect, a sitemap or the like, which the budget does not count
    SKIPPED = "skipped"  # a learned URL rule says that it is another page's alias


COUNTED = (State.DONE, State.DEAD)  # by the budget

# Given how many claims are wanted and a way to count the pages taken, says how many are allowed.
Grant = Callable[[int, Callable[[], int]], int]


class Queue:
    """A run's addresses, by site and priority.

    Writes join the store's batch. Any number of processes may claim from one queue.
    """

    def __init__(self, store: Store, run: int) -> None:
        self._store = store
        self._run = run
        self._here = _c.run == run
        # Two statements, because the rows of one must all have the same columns.
        self._offer, self._add = _offer_statement(store), _offer_statement(store)
        one = frontier.update().where(self._here, _c.key == bindparam("which"))
        self._finish = one.values(
            state=bindparam("ending"), reward=bindparam("worth"), detail=bindparam("why")
        )
        self._adjust = one.where(IS_QUEUED).values(
            priority=priority(_c.promise, _c.inherited, _c.parents, _BONUS, _WEIGHT)
        )
        best = self._best(_c.key).where(_c.priority >= bindparam("floor")).limit(bindparam("count"))
        # As a plain subquery, PostgreSQL might run it again for each row, and claim too many.
        chosen = best.with_for_update(skip_locked=True).cte().prefix_with("MATERIALIZED")
        self._claim = (
            frontier.update()
            .where(self._here, _c.key.in_(select(chosen.c.key)))
            .values(state=State.CLAIMED, claimed_at=bindparam("now"))
            .returning(frontier)
        )
        self._head = self._best(_c.priority).limit(1)

    def offer(self, links: Iterable[RankedLink], depth: int) -> dict[str, float]:
        """Queue one page's links, or add to their evidence. Returns each site's best, at most."""
        rows, heads = [], dict[str, float]()
        for key, url, clues, promise, inherited, (bonus, weight) in links:
            site = site_of(key)
            rows.append(
                {
                    "run": self._run,
                    "key": key,
                    "site": site,
                    "url": None if url == key else url,
                    "state": "queued",
                    "depth": depth,
                    "priority": priority(promise, inherited, 1, bonus, weight),
                    "promise": promise,
                    "clues": clues,
                    "parents": 1,
                    "inherited": inherited,
                    "bonus": bonus,
                    "weight": weight,
                }
            )
            heads[site] = max(heads.get(site, 0), weight * (promise + bonus + inherited))
        self._store.write(self._offer, *rows)
        return heads

    def add(
        self, key: str, url: str, depth: int, rank: float, request: Mapping[str, Any] | None = None
    ) -> None:
        """Queue an address at a given priority. Of two for one key, the higher holds."""
        row = self._row(key, url, depth, rank, request) | {"bonus": 0, "weight": 1}
        self._store.write(self._add, row)

    def claim(self, site: str, count: int, floor: float) -> list[Row[Any]]:
        """Take the site's best addresses, best first."""
        values = {"where": site, "count": count, "floor": floor, "now": time.time()}
        return sorted(self._store.read(self._claim, values), key=lambda row: -row.priority)

    def claim_granted(self, site: str, wanted: int, floor: float, grant: Grant) -> list[Row[Any]]:
        """Claim what `grant` allows, in one transaction: no other worker's turn comes between."""
        taken = select(func.count()).where(self._here, _c.state.in_((*COUNTED, State.CLAIMED)))

        def claim(connection: Connection) -> Sequence[Row[Any]]:
            count = grant(wanted, lambda: connection.execute(taken).scalar_one())
            values = {"where": site, "count": count, "floor": floor, "now": time.time()}
            return connection.execute(self._claim, values).all()

        return sorted(self._store.transact(claim), key=lambda row: -row.priority)

    def claim_redirect(self, key: str, url: str, depth: int, rank: float) -> bool:
        """Take the address that a redirect leads to, unless its page is done."""
        row = self._row(key, url, depth, rank, None)
        taken = {"state": State.CLAIMED, "claimed_at": time.time()}
        insert = self._store.insert(frontier).values(row | taken)
        upsert = insert.on_conflict_do_update(
            index_elements=list(frontier.primary_key), set_=taken, where=_c.state != State.DONE
        )
        return bool(self._store.read(upsert.returning(_c.key)))

    def finish(
        self, key: str, state: State, reward: float | None = None, detail: str | None = None
    ) -> None:
        values = {"which": key, "ending": state.value, "worth": reward, "why": detail}
        self._store.write(self._finish, values)

    def renew(self, keys: Sequence[str]) -> None:
        """Show other workers that these claims are still being worked on."""
        held = (self._here, _c.key.in_(keys), _c.state == State.CLAIMED)
        self._store.execute(frontier.update().where(*held).values(claimed_at=time.time()))

    def has_claims(self) -> bool:
        query = select(_c.key).where(self._here, IS_CLAIMED).limit(1)
        return bool(self._store.read(query))

    def release(self, claimed_before: float) -> int:
        """Queue again what was claimed and never finished."""
        return self._requeue(IS_CLAIMED, _c.claimed_at < claimed_before)

    def release_skipped(self, site: str | None = None) -> int:
        """Queue again what URL rules have skipped, on one site or on all."""
        if site is None:
            return self._requeue(_c.state == State.SKIPPED)
        return self._requeue(_c.state == State.SKIPPED, _c.site == site)

    def best_links(self, limit: int) -> Sequence[Row[Any]]:
        """The queued links with the highest priorities, and the evidence for each."""
        evidence = _c["key", "clues", "priority", "promise", "inherited", "parents"]
        query = select(*evidence).where(self._here, IS_QUEUED, _c.clues != "")
        return self._store.read(query.order_by(_c.priority.desc()).limit(limit))

    def adjust(self, links: Iterable[Row[Any]], adjustments: Iterable[Adjustment]) -> None:
        """Store new adjustments for the rows of `best_links`."""
        changes = []
        for link, (bonus, weight) in zip(links, adjustments, strict=True):
            new = priority(link.promise, link.inherited, link.parents, bonus, weight)
            if abs(new - link.priority) > _NOTICEABLE * link.priority:
                changes.append({"which": link.key, "bonus": bonus, "weight": weight})
        self._store.write(self._adjust, *changes)

    def head(self, site: str) -> float | None:
        """The site's highest priority."""
        best: float | None = self._store.scalar(self._head, {"where": site})
        return best

    def heads(self) -> dict[str, float]:
        query = select(_c.site, func.max(_c.priority)).where(self._here, IS_QUEUED)
        return dict(self._store.read(query.group_by(_c.site)))

    def counts(self) -> Counter[str]:
        """The number of addresses in each state."""
        query = select(_c.state, func.count()).where(self._here).group_by(_c.state)
        return Counter(dict(self._store.read(query)))

    def starts(self) -> Sequence[Row[Any]]:
        """The start addresses, and those that they redirected to."""
        return self._store.read(select(frontier).where(self._here, _c.depth == 0))

    def rewards(self) -> Iterator[tuple[str, float]]:
        """The clues and reward of each link that was followed."""
        followed = (_c.reward.is_not(None), _c.clues != "")
        rows = self._store.stream(select(_c.clues, _c.reward).where(self._here, *followed))
        return ((row.clues, row.reward) for row in rows)

    def forget_ended_runs(self) -> None:
        ended = select(runs.c.id).where(runs.c.state != "unfinished")
        self._store.execute(frontier.delete().where(_c.run.in_(ended)))

    def _best(self, column: Any) -> Select[Any]:
        query = select(column).where(self._here, _c.site == bindparam("where"), IS_QUEUED)
        return query.order_by(_c.priority.desc())

    def _requeue(self, *conditions: Any) -> int:
        update = frontier.update().where(self._here, *conditions)
        return self._store.execute(update.values(state=State.QUEUED))

    def _row(
        self, key: str, url: str, depth: int, rank: float, request: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        return {
            "run": self._run,
            "key": key,
            "site": site_of(url),
            "url": url,
            "request": request,
            "state": State.QUEUED,
            "depth": depth,
            "priority": rank,
            "promise": rank,
            "clues": "",
            "parents": 0,
            "inherited": 0,
        }


def _offer_statement(store: Store) -> Any:
    insert = store.insert(frontier)
    new = insert.excluded
    is_better = new.promise > _c.promise
    promise = case((is_better, new.promise), else_=_c.promise)
    inherited, parents = _c.inherited + new.inherited, _c.parents + new.parents
    changes = {
        "promise": promise,
        "clues": case((is_better, new.clues), else_=_c.clues),
        "inherited": inherited,
        "parents": parents,
        "depth": case((new.depth < _c.depth, new.depth), else_=_c.depth),
        "priority": priority(promise, inherited, parents, _BONUS, _WEIGHT),
    }
    is_queued = _c.state == State.QUEUED
    return insert.on_conflict_do_update(
        index_elements=list(frontier.primary_key), set_=changes, where=is_queued
    )
