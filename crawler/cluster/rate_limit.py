"""Each site's rate limit, shared by all crawls that use one Redis."""

from __future__ import annotations

import time
from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.cluster.cluster import Cluster
from crawler.network.rate_limit import LocalRateLimit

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
        milliseconds = self._cluster.patiently(
            lambda: self._reserve([_key(site)], [round(gap * 1000)])
        )
        wait = int(milliseconds) / 1000
        super().pause(site, wait or gap)
        return wait

    def pause(self, site: str, seconds: float) -> None:
        super().pause(site, seconds)
        self._cluster.patiently(lambda: self._pause([_key(site)], [round(seconds * 1000) + 1]))


def _key(site: str) -> str:
    return f"wrapsmith:turn:{site}"
