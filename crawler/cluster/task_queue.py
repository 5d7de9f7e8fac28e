"""The look-ups that any worker may take, in scrapy-redis's queue."""

from __future__ import annotations

import json
from typing import Any

from scrapy import Request, Spider
from scrapy_redis.queue import FifoQueue

from crawler.cluster.cluster import KEY_LIFETIME, Cluster
from crawler.lookup.key_lookup import KeyLookup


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

    def push(self, lookup: KeyLookup) -> None:
        request = Request(f"http://{lookup.site}/", meta=lookup.to_json())
        self._cluster.patiently(lambda: self._queue.push(request))

    def expire(self) -> None:
        """Let Redis forget the queue in time, should no worker ever finish the run."""
        self._cluster.patiently(lambda: self._cluster.redis.expire(self._queue.key, KEY_LIFETIME))

    def pop(self) -> KeyLookup | None:
        request: Request | None = self._cluster.patiently(self._queue.pop)
        return KeyLookup.from_json(request.meta) if request else None
