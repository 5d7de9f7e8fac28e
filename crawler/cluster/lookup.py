"""A look-up that several workers share.

Each site has one leader, who runs its flow: scouting, learning and sending out the hunts. Every
worker takes hunts, stores their results, and then tells the leader. When a leader dies, the next
worker goes on from the ledger.
"""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.cluster.scheduler import SHARE, SharedScheduler
from crawler.crawls.fetcher import Fetcher
from crawler.crawls.lookup.job import LookupJob
from crawler.crawls.lookup.site_lookup import SiteLookup
from crawler.crawls.lookup.task_runner import TaskResult
from crawler.crawls.site_state import SiteState
from crawler.errors import WrapsmithError
from crawler.lookup.key_lookup import KeyLookup
from crawler.network.errors import FetchError
from crawler.store.ledger import OPEN, Outcome

SECONDS_PER_POST = 0.02
# A hunt can be lost with no worker dying, as when a middleware drops its request.
SECONDS_OF_SILENCE = 120
MOST_SILENCES = 3


class SharedLookupJob(LookupJob):
    def __init__(self, *arguments: Any) -> None:
        self._letters: dict[str, list[Any]] = defaultdict(list)
        super().__init__(*arguments)
        assert self._run.team is not None
        self._team = self._run.team
        self._led: dict[str, float] = {}  # when each site that this worker leads was last heard of
        self._silences: dict[str, int] = defaultdict(int)
        self._unvisited = set(self._flows)
        self._losses = self._team.losses

    def answered(self, hunt: KeyLookup, answer: Response | BaseException) -> Iterator[Any]:
        if hunt.site not in self._led:
            self._flows[hunt.site].follow(hunt.rules)
        return super().answered(hunt, answer)

    async def outputs(self) -> AsyncIterator[Any]:
        async for output in super().outputs():
            yield output
        for item in self._run.earlier_items():  # The other workers', so that each feed is whole.
            yield item

    def _new_flow(self, name: str) -> SiteLookup:
        flow = super()._new_flow(name)
        flow.traffic.post = partial(self._post, name)
        return flow

    def _emit(self, output: Any) -> None:
        # A session's token is good only with the cookies of the worker that fetched it.
        if isinstance(output, Request) and not output.meta["hunt"].recipe.needs_session:
            output.meta[SHARE] = True
        super()._emit(output)

    async def _run_site(self, name: str) -> None:
        await self._visit(self._flows[name].site)
        async with self._team.leading(name):
            flow = self._flows[name] = self._new_flow(name)
            self._led[name] = time.monotonic()
            try:
                await flow.run()
                self._run.store.flush()
            finally:
                del self._led[name]

    async def _visit(self, site: SiteState) -> None:
        """Get the site's cookies, which its search may expect, before taking any hunt."""
        if site.ledger.task_count(site.name, OPEN):
            with suppress(FetchError):
                await Fetcher(site).page(self._order.homes[site.name])
        self._unvisited.discard(site.name)
        scheduler = self._run.crawler.engine.scheduler
        if not self._unvisited and isinstance(scheduler, SharedScheduler):
            scheduler.start_taking(len(self._flows))

    def _post(self, name: str, notice: TaskResult) -> None:
        if name in self._led:
            self._hear(name, notice)
        else:
            self._letters[name].append(notice.to_json())

    def _hear(self, name: str, notice: TaskResult) -> None:
        self._led[name], self._silences[name] = time.monotonic(), 0
        self._flows[name].traffic.hear(notice)

    async def _keep_watch(self) -> None:
        try:
            while True:
                await asyncio.sleep(SECONDS_PER_POST)
                self._exchange_letters()
                self._send_lost_hunts_again()
        except WrapsmithError as error:
            self._run.abort(error)

    def _exchange_letters(self) -> None:
        while self._letters:
            self._run.store.flush()  # A leader acts on what it hears, so that must be stored.
            name, letters = self._letters.popitem()
            self._team.post(f"{self._run.id}:{name}", letters)
        for name in self._led:
            for letter in self._team.collect(f"{self._run.id}:{name}"):
                self._hear(name, TaskResult.from_json(letter))

    def _send_lost_hunts_again(self) -> None:
        """scrapy-redis forgets a request once it is taken. Repeating one does no harm."""
        had_loss, self._losses = self._team.losses != self._losses, self._team.losses
        for name, heard_at in self._led.items():
            flow = self._flows[name]
            is_silent = time.monotonic() - heard_at > SECONDS_OF_SILENCE
            if not (had_loss or is_silent):
                continue
            self._led[name] = time.monotonic()
            self._silences[name] += is_silent
            for task in list(flow.traffic.hunted.values()):
                if self._silences[name] > MOST_SILENCES:
                    flow.traffic.settle(task, Outcome.FAILED, "no worker answered for it")
                else:
                    flow.send(task)
