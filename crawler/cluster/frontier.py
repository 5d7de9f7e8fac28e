"""A frontier that several workers share.

They claim links straight from the store, not through Redis, where a queued request's priority
could not change. The page budget is checked in the transaction that claims, and workers take
turns at those. Counting the pages taken reads the whole queue, so Redis holds a number that is
never below that count, and the store is counted only when this number reaches the budget.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import Any

from scrapy import Request

from crawler.cluster.cluster import KEY_LIFETIME, Cluster, RedisOutageError
from crawler.components.compat import wake_engine
from crawler.engine.run import Run
from crawler.focused.crawl.frontier import Frontier
from crawler.focused.crawl.site_picker import SitePick
from crawler.focused.queries import State

_SECONDS_PER_POLL = 0.2
_SECONDS_PER_QUEUE_READ = 5


class SharedFrontier(Frontier):
    """One worker's view of the frontier. Owns its claims, and renews them."""

    def __init__(self, cluster: Cluster, run: Run, **options: Any) -> None:
        self._cluster = cluster
        self._taken_key = self._cluster.key(f"{run.id}:taken")
        self._taken = 0  # by all workers, as last seen; it only says when to ask for more
        self._losses: int | None = None  # the cluster's, when Redis's number was last checked
        # Pages offer the same links in different orders, which would deadlock.
        run.store.take_turns_writing(run.id)
        super().__init__(run, **options)

    @property
    def budget_left(self) -> float:
        return super().budget_left if self.budget is None else self.budget - self._taken

    def take(self, pick: SitePick) -> None:
        try:
            rows = self.queue.claim_granted(pick.site, pick.room, pick.floor, self._grant)
        except RedisOutageError:
            self.sites.set_head(pick.site, None)  # until `keep_in_step` reads the queue again
            return
        held = len(self.claims)
        self._hand_over(pick, rows)
        self._taken += len(self.claims) - held

    def finish(self, request: Request, state: State = State.DONE, **outcome: Any) -> None:
        spent = self.spent
        super().finish(request, state, **outcome)
        if self.spent == spent:
            self._taken -= 1

    async def keep_in_step(self) -> None:
        """Return when no worker has anything left to fetch."""
        read_at = renewed_at = 0.0
        while True:
            now = time.time()
            self.sites.workers = len(self._cluster.members)
            if now - renewed_at > self._cluster.timeout / 4:
                renewed_at = now
                self._renew_claims(now)
            is_idle = not self.claims
            # The order matters: a page's links are queued before its claim ends.
            others_are_busy = is_idle and self.queue.has_claims()
            if is_idle or now - read_at > _SECONDS_PER_QUEUE_READ:
                read_at = now
                self.sites.raise_heads(self.queue.heads())
            if is_idle and not others_are_busy:
                self._taken = self._count_spent()
                if not self.has_work():
                    return
            wake_engine(self.run.crawler)
            await asyncio.sleep(_SECONDS_PER_POLL)

    def _resume(self) -> None:
        """Count what is done, but release no claim: its worker may be alive."""
        self.spent = self._count_spent()
        self.sites.raise_heads(self.queue.heads())

    def _renew_claims(self, now: float) -> None:
        """Renew this worker's claims, and queue again those that a dead worker left."""
        self.queue.renew([key for c in self.claims.values() for key in (c.row.key, *c.redirects)])
        self._taken -= self.queue.release(claimed_before=now - self._cluster.timeout)

    def _grant(self, wanted: int, count_taken: Callable[[], int]) -> int:
        """Reserve up to `wanted` pages of the budget. It runs in this worker's turn."""
        if self.budget is None:
            return wanted
        cluster, key = self._cluster, self._taken_key
        at_most: Any = cluster.attempt(lambda: cluster.redis.get(key))
        # After an outage, Redis may have come back with an older number.
        is_known = at_most is not None and self._losses == cluster.losses
        self._losses = cluster.losses
        is_ample = is_known and int(at_most) + wanted < self.budget
        self._taken = int(at_most) if is_ample else count_taken()
        granted = max(min(wanted, self.budget - self._taken), 0)
        cluster.attempt(lambda: cluster.redis.set(key, self._taken + granted, ex=KEY_LIFETIME))
        return granted
