"""What the workers of a job share in Redis: who is alive, leases, messages and rate limits."""

from __future__ import annotations

import asyncio
import json
import threading
import time
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar

from redis import ConnectionError, Redis, RedisError, ResponseError, TimeoutError
from redis.exceptions import LockError
from redis.lock import Lock
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.errors import InputError, WrapsmithError
from crawler.network.sites import LocalRateLimit

T = TypeVar("T")

OUTAGE_SECONDS = 60
_SECONDS_PER_BID = 0.2
_SECONDS_PER_RETRY = 0.5
_OLDEST_REDIS = (6, 2)  # for LPOP with a count
# Keys of a crawl that nobody finishes leave Redis by themselves.
KEY_LIFETIME = 24 * 3600

# The site's key lives for as long as nobody may ask it, so only Redis's clock counts.
_RESERVE = """
local wait = redis.call('PTTL', KEYS[1])
if wait >= 0 then return wait + 1 end
if ARGV[1] ~= '0' then redis.call('SET', KEYS[1], '', 'PX', ARGV[1]) end
return 0
"""
_PAUSE = """
if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[1]) then
  redis.call('SET', KEYS[1], '', 'PX', ARGV[1])
end
return 0
"""


class RedisOutageError(Exception):
    """Redis cannot be reached, but may soon be back."""


class Cluster:
    """Owns this worker's place among a job's workers: its heartbeat and its leases.

    It is also the run's JobLock. A job that is not `shared` admits one worker at a time.
    """

    def __init__(self, settings: BaseSettings, job: str, *, shared: bool) -> None:
        self._shared = shared
        try:
            self.redis = Redis.from_url(
                settings["REDIS_URL"], socket_connect_timeout=5, socket_timeout=10
            )
        except ValueError as error:
            raise InputError("REDIS_URL must start with redis://, rediss:// or unix://.") from error
        self.name = uuid.uuid4().hex
        self.timeout = settings.getfloat("WORKER_TIMEOUT")
        self.members = {self.name}
        # Grows when a worker has gone, or Redis has been out of reach: requests may be lost.
        self.losses = 0
        self._calm_from = 0.0  # By then, the leaders have taken back what an outage cost them.
        self._prefix = f"wrapsmith:{job}"
        self._leases: set[Lock] = set()
        self._leaving = threading.Event()
        try:
            self._check_version()
            self._beat()
        except RedisError as error:
            raise _explain(error) from error
        # A thread, because waiting out an outage of the store holds the event loop.
        threading.Thread(target=self._keep_beating, daemon=True).start()

    def key(self, name: str) -> str:
        return f"{self._prefix}:{name}"

    def attempt(self, action: Callable[[], T]) -> T:
        """Do something with Redis. Raises RedisOutageError if it is worth trying again later."""
        try:
            return action()
        except (ConnectionError, TimeoutError) as error:
            self._note_outage()
            if time.monotonic() > self._last_beat + OUTAGE_SECONDS or self._leaving.is_set():
                self._leaving.set()
                raise _explain(error) from error
            raise RedisOutageError(error) from error
        except RedisError as error:
            raise _explain(error) from error

    async def patiently(self, action: Callable[[], T]) -> T:
        """Do something with Redis, and wait for as long as a short outage lasts."""
        while True:
            with suppress(RedisOutageError):
                return self.attempt(action)
            await asyncio.sleep(_SECONDS_PER_RETRY)

    def try_to_lead(self, name: str) -> Lock | None:
        """Take a lease, which ends by itself soon after its worker dies. See `attempt`."""
        lease: Lock = self.redis.lock(self.key(f"lead:{name}"), self.timeout, thread_local=False)

        def bid() -> bool:
            # A Redis that comes back empty shows a living leader's lease as free.
            return time.monotonic() >= self._calm_from and bool(lease.acquire(blocking=False))

        if not self.attempt(bid):
            return None
        self._leases.add(lease)
        return lease

    @asynccontextmanager
    async def leading(self, name: str) -> AsyncIterator[None]:
        while (lease := await self.patiently(lambda: self.try_to_lead(name))) is None:
            await asyncio.sleep(_SECONDS_PER_BID)
        try:
            yield
        finally:
            self._release(lease)

    async def post(self, box: str, messages: Sequence[Any]) -> None:
        key, texts = (
            self.key(f"box:{box}"),
            [json.dumps(message, default=float) for message in messages],
        )
        await self.patiently(lambda: self.redis.rpush(key, *texts))
        await self.patiently(lambda: self.redis.expire(key, KEY_LIFETIME))

    async def collect(self, box: str) -> list[Any]:
        texts: Any = await self.patiently(lambda: self.redis.lpop(self.key(f"box:{box}"), 1000))
        return [json.loads(text) for text in texts or ()]

    def acquire(self) -> bool:
        try:
            return self._shared or self.try_to_lead("job") is not None
        except RedisOutageError as error:
            raise _explain(error) from error

    def release(self) -> None:
        self._leaving.set()
        for lease in list(self._leases):
            self._release(lease)
        with suppress(RedisError):
            self.redis.zrem(self.key("workers"), self.name)

    def _check_version(self) -> None:
        with suppress(ResponseError):  # A hosted Redis may forbid INFO.
            about: Any = self.redis.info("server")
            found = str(about["redis_version"])
            if tuple(map(int, found.split(".")[:2])) < _OLDEST_REDIS:
                raise WrapsmithError(f"Workers need Redis 6.2 or later, and this one is {found}.")

    def _release(self, lease: Lock) -> None:
        self._leases.discard(lease)
        with suppress(RedisError):
            lease.release()

    def _keep_beating(self) -> None:
        while not self._leaving.wait(min(0.5, self.timeout / 4)):
            try:
                self._beat()
                for lease in list(self._leases):
                    self._renew(lease)
            except RedisError:
                self._note_outage()

    def _note_outage(self) -> None:
        self.losses += 1
        self._calm_from = time.monotonic() + self.timeout

    def _beat(self) -> None:
        key = self.key("workers")
        clock: Any = self.redis.time()  # The machines' own clocks may differ.
        now = clock[0] + clock[1] / 1e6
        steps = self.redis.pipeline()
        steps.zadd(key, {self.name: now})
        steps.zremrangebyscore(key, 0, now - self.timeout)
        steps.expire(key, KEY_LIFETIME)
        steps.zrange(key, 0, -1)
        _, expired, _, alive = steps.execute()
        members = {name.decode() for name in alive}
        self.losses += bool(expired or self.members - members)
        self.members = members
        self._last_beat = time.monotonic()

    def _renew(self, lease: Lock) -> None:
        try:
            lease.reacquire()
        except LockError:
            # Redis has forgotten it. If another worker was quicker, both lead, which only repeats
            # some requests: the store takes each result once.
            if lease in self._leases and not lease.acquire(blocking=False):
                self._leases.discard(lease)


def _explain(error: Exception) -> WrapsmithError:
    return WrapsmithError(f"Cannot use Redis: {str(error).rstrip('.')}.")


class SharedRateLimit(LocalRateLimit):
    """Asks Redis when a site is free, and remembers each wait to spare asking again."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self._cluster = cluster
        self._reserve = cluster.redis.register_script(_RESERVE)
        self._pause = cluster.redis.register_script(_PAUSE)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider: Any = crawler.spider
        return cls(spider.cluster)

    def reserve(self, site: str, gap: float) -> float:
        if (known_wait := self.ready_at(site) - time.time()) > 0:
            return known_wait
        ask = partial(self._reserve, [_rate_limit_key(site)], [round(gap * 1000)])
        try:
            wait = int(self._cluster.attempt(ask)) / 1000
        except RedisOutageError:
            wait = _SECONDS_PER_RETRY
        super().pause(site, wait or gap)
        return wait

    def pause(self, site: str, seconds: float) -> None:
        super().pause(site, seconds)
        tell = partial(self._pause, [_rate_limit_key(site)], [round(seconds * 1000) + 1])
        with suppress(RedisOutageError):  # The pause then binds this worker alone.
            self._cluster.attempt(tell)


def _rate_limit_key(site: str) -> str:
    return f"wrapsmith:turn:{site}"
