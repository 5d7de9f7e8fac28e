"""A look-up that several workers share.

Each site has one leader, who finds its search, learns its wrapper and queues its keys. Every worker
runs keys' look-ups, stores their results, and then tells the leader. When a leader dies, the next
worker goes on from the ledger.
"""

from __future__ import annotations

import asyncio
import json
import math
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

from scrapy import Request, Spider
from scrapy_redis.queue import FifoQueue

from crawler.cluster.cluster import KEY_LIFETIME, Cluster
from crawler.engine.concurrency import alongside, for_each
from crawler.engine.run import Run
from crawler.lookup.crawl.job import LookupJob
from crawler.lookup.crawl.site_lookup import SiteLookup
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskResult
from crawler.lookup.key_lookup import KeyLookup
from crawler.network.errors import SiteGivenUpError
from crawler.outcomes import OPEN, Outcome

SECONDS_PER_POLL = 0.02
# A worker may stop with a look-up in hand before the others have noticed that it came.
SECONDS_OF_SILENCE = 120


class RedisTaskRunner:
    """Runs a site's look-ups on whichever worker has room. Owns those that are out."""

    def __init__(self, cluster: Cluster, queue: TaskQueue, site: SiteLookup) -> None:
        self._cluster = cluster
        self._queue = queue
        self._site = site
        self._awaited: dict[str, asyncio.Future[TaskResult]] = {}

    async def run(self, lookup: KeyLookup) -> TaskResult:
        # A session's token is good only with the cookies of the worker that fetched it.
        if lookup.recipe.needs_session:
            return await self._site.runner.run(lookup)
        loop = asyncio.get_running_loop()
        result: asyncio.Future[TaskResult] = loop.create_future()
        self._awaited[lookup.task.key] = result
        while not result.done():  # A look-up that may be lost is sent again, which does no harm.
            losses, deadline = self._cluster.losses, loop.time() + SECONDS_OF_SILENCE
            await self._queue.push(lookup)
            while not result.done() and losses == self._cluster.losses and loop.time() < deadline:
                await asyncio.wait([result], timeout=0.5)
        return result.result()

    def receive(self, result: TaskResult) -> None:
        key = result.lookup.task.key
        if awaited := self._awaited.pop(key, None):
            if result.outcome is Outcome.WAITING:
                self._site.writer.held.names.add(key)
            awaited.set_result(result)


class SharedLookupJob(LookupJob):
    """Owns the runners of the sites that this worker leads, and its results for other leaders."""

    def __init__(self, run: Run, spec: LookupSpec, cluster: Cluster) -> None:
        super().__init__(run, spec)
        self._cluster = cluster
        self._led: dict[str, RedisTaskRunner] = {}
        self._unposted: dict[str, list[Any]] = defaultdict(list)
        self._in_hand = 0
        self._news = asyncio.Event()

    async def run(self) -> None:
        assert self._run.crawler.spider is not None
        self._queue = TaskQueue(self._cluster, self._run.crawler.spider, self._run.id)
        await for_each(self.sites, self._get_cookies, len(self.sites))
        await alongside(for_each(self.sites, self._lead, len(self.sites)), self._serve())
        await self._run.items.send_stored()  # The other workers', so that each feed is whole.

    async def _get_cookies(self, site: str) -> None:
        """Visit the site's home page, whose cookies its search may expect."""
        if self._ledger.queue(site).count(OPEN):
            with suppress(SiteGivenUpError):  # Its leader will hear that, and settle its keys.
                await self.sites[site].writer.loader.open_session(self._spec.homes[site])

    async def _lead(self, site: str) -> None:
        async with self._cluster.leading(site):
            # An earlier leader may have learned rules, and held pages.
            del self._run.writers[site, self._spec.subject.name]
            lookup = self.sites[site] = SiteLookup(self._run, self._spec, site)
            runner = self._led[site] = RedisTaskRunner(self._cluster, self._queue, lookup)
            try:
                await lookup.run(runner.run)
                self._run.store.flush()
            finally:
                del self._led[site]

    async def _serve(self) -> None:
        """Take look-ups from the queue, and exchange results with the other workers."""
        per_site = self._run.crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        exchanged_at = 0.0
        async with asyncio.TaskGroup() as group:
            while True:
                self._run.stop_if_closing()
                self._news.clear()
                # Each exchange is a commit, so results gather while there is work in hand.
                if not self._in_hand or time.monotonic() > exchanged_at + SECONDS_PER_POLL:
                    await self._exchange_results()
                    exchanged_at = time.monotonic()
                # Without a limit, the worker that queues a look-up would always take it back.
                fair_share = math.ceil(len(self.sites) * per_site / len(self._cluster.members))
                while self._in_hand < fair_share and (lookup := await self._queue.pop()):
                    self._in_hand += 1
                    group.create_task(self._work_on(lookup))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._news.wait(), SECONDS_PER_POLL)

    async def _work_on(self, lookup: KeyLookup) -> None:
        site = self.sites[lookup.site]
        if lookup.site not in self._led and site.writer.wrappers.follow(lookup.wrapper_version):
            site.searches.reload()
        lookup.template_links = site.searches.template_links
        result = await site.runner.run(lookup)
        if runner := self._led.get(lookup.site):
            runner.receive(result)
        else:
            self._unposted[lookup.site].append([lookup.to_json(), result.outcome])
        self._in_hand -= 1
        self._news.set()

    async def _exchange_results(self) -> None:
        while self._unposted:
            self._run.store.flush()  # A leader acts on what it hears, so that must be stored.
            site, results = self._unposted.popitem()
            await self._cluster.post(f"{self._run.id}:results:{site}", results)
        if self._led:
            await self._queue.expire()
        for site, runner in list(self._led.items()):
            for lookup, outcome in await self._cluster.collect(f"{self._run.id}:results:{site}"):
                runner.receive(TaskResult(KeyLookup.from_json(lookup), Outcome(outcome)))


class _JsonSerializer:
    """In place of pickle, which would run what anyone put in Redis."""

    @staticmethod
    def dumps(request: dict[str, Any]) -> str:
        return json.dumps([request["url"], request["meta"]])

    @staticmethod
    def loads(text: bytes) -> dict[str, Any]:
        url, meta = json.loads(text)
        return {"url": url, "meta": meta}


class TaskQueue:
    """scrapy-redis forgets an entry once it is taken, so its sender must watch for a loss."""

    def __init__(self, cluster: Cluster, spider: Spider, run: int) -> None:
        self._cluster = cluster
        self._queue = FifoQueue(cluster.redis, spider, cluster.key(f"{run}:tasks"), _JsonSerializer)

    async def push(self, lookup: KeyLookup) -> None:
        request = Request(f"http://{lookup.site}/", meta=lookup.to_json())
        await self._cluster.patiently(lambda: self._queue.push(request))

    async def expire(self) -> None:
        """Let Redis forget the queue in time, should no worker ever finish the run."""
        await self._cluster.patiently(
            lambda: self._cluster.redis.expire(self._queue.key, KEY_LIFETIME)
        )

    async def pop(self) -> KeyLookup | None:
        request: Request | None = await self._cluster.patiently(self._queue.pop)
        return KeyLookup.from_json(request.meta) if request else None
