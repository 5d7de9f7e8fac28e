"""A frontier that several workers share.

They claim links straight from the store, not through Redis, where a queued request's priority
could not change. Redis holds the page budget.
"""

from __future__ import annotations

import asyncio
import time
from typing import Any

from scrapy import Request

from crawler.cluster.cluster import KEY_LIFETIME, Cluster
from crawler.components.compat import wake_engine
from crawler.crawls.frontier.frontier import COUNTED, Frontier
from crawler.crawls.frontier.site_picker import SitePick
from crawler.crawls.run import Run
from crawler.store.frontier import State

_SECONDS_PER_POLL = 0.2
_SECONDS_PER_SURVEY = 5


class SharedFrontier(Frontier):
    """One worker's view of the frontier. Owns its claims, and renews them."""

    def __init__(self, cluster: Cluster, run: Run, **options: Any) -> None:
        self._cluster = cluster
        self._taken_key = self._cluster.key(f"{run.id}:taken")
        self._taken = 0  # pages that any worker has finished or claimed, as last seen
        self._losses = self._cluster.losses
        # Pages offer the same links in different orders, which would deadlock.
        run.store.take_turns_writing(run.id)
        super().__init__(run, **options)
        self._recount(only_if_unknown=len(self._cluster.members) > 1)

    @property
    def budget_left(self) -> float:
        return super().budget_left if self.budget is None else self.budget - self._taken

    def take(self, pick: SitePick) -> None:
        wanted = pick.room
        excess = self._count(wanted) - self.budget if self.budget is not None else 0
        granted = wanted - min(max(excess, 0), wanted)
        held = len(self.claims)
        if granted:
            self._claim(pick, granted)
        self._count(len(self.claims) - held - wanted)

    def finish(self, request: Request, state: State = State.DONE, **outcome: Any) -> None:
        spent = self.spent
        super().finish(request, state, **outcome)
        if self.spent == spent:
            self._count(-1)

    async def keep_in_step(self) -> None:
        """Return when no worker has anything left to fetch."""
        surveyed_at = renewed_at = 0.0
        while True:
            now = time.time()
            self.sites.workers = len(self._cluster.members)
            if now - renewed_at > self._cluster.timeout / 4:
                renewed_at = now
                self._renew_claims(now)
            is_idle = not self.claims
            # The order matters: a page's links are queued before its claim ends.
            others_are_busy = is_idle and self.queue.has_claims()
            if is_idle or now - surveyed_at > _SECONDS_PER_SURVEY:
                surveyed_at = now
                self._count(0)
                self.sites.raise_heads(self.queue.heads())
            if is_idle and not others_are_busy:
                self._recount()
                if not self.has_work():
                    return
            wake_engine(self.run.crawler)
            await asyncio.sleep(_SECONDS_PER_POLL)

    def _resume(self) -> None:
        """Count what is done, but release no claim: its worker may be alive."""
        self.spent = self._counted(COUNTED)
        self.sites.raise_heads(self.queue.heads())

    def _renew_claims(self, now: float) -> None:
        """Renew this worker's claims, and queue again those that a dead worker left."""
        self.queue.renew([key for c in self.claims.values() for key in (c.row.key, *c.redirects)])
        has_lost_count, self._losses = self._losses != self._cluster.losses, self._cluster.losses
        if self.queue.release(claimed_before=now - self._cluster.timeout) or has_lost_count:
            self._recount()

    def _recount(self, *, only_if_unknown: bool = False) -> None:
        taken = self._counted((*COUNTED, State.CLAIMED))
        redis = self._cluster.redis
        self._cluster.patiently(
            lambda: redis.set(self._taken_key, taken, ex=KEY_LIFETIME, nx=only_if_unknown)
        )
        self._count(0)

    def _count(self, change: int) -> int:
        taken: Any = self._cluster.patiently(
            lambda: self._cluster.redis.incrby(self._taken_key, change)
        )
        self._taken = int(taken)
        return self._taken
