"""Which site to ask next: the one with the best link, of those that can be asked now."""

from __future__ import annotations

import heapq
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from crawler.network.sites import SiteDownloader

# A site with better links is waited for only while it answers, and may be asked, this promptly.
_PROMPT_SECONDS = 0.75
# With this long between its requests, a site gets one at a time: each is chosen when it is due.
_PACED_SECONDS = 0.1


class SitePick(NamedTuple):
    """A site that may be asked now, and for how much."""

    site: str
    room: int  # how many requests it can take
    floor: float  # the least priority that is worth a request now


class SitePicker:
    """Picks the site to ask next. Owns each site's best priority and its requests under way."""

    def __init__(self, share_of_best: float, public_delay: float) -> None:
        self._share_of_best = share_of_best
        self._public_delay = public_delay
        self._heads: dict[str, float] = {}  # no site has a higher priority queued than this
        self._heap: list[tuple[float, str]] = []
        self._handed_at: defaultdict[str, dict[str, float]] = defaultdict(dict)  # by site and key
        self._slow: set[str] = set()
        self.workers = 1  # who share each site's limit on requests at once

    def __bool__(self) -> bool:
        return bool(self._heads)

    def raise_heads(self, heads: Mapping[str, float]) -> None:
        for site, head in heads.items():
            if head > self._heads.get(site, -math.inf):
                self.set_head(site, head)

    def set_head(self, site: str, head: float | None) -> None:
        if head is None:
            self._heads.pop(site, None)
        elif head != self._heads.get(site):
            self._heads[site] = head
            heapq.heappush(self._heap, (-head, site))
            if len(self._heap) > 2 * len(self._heads) + 64:  # mostly outdated entries
                self._heap = sorted((-head, site) for site, head in self._heads.items())

    def handed(self, site: str, key: str) -> None:
        self._handed_at[site][key] = time.time()

    def returned(self, site: str, key: str) -> None:
        took = time.time() - self._handed_at[site].pop(key)
        (self._slow.add if took > _PROMPT_SECONDS else self._slow.discard)(site)

    def pick(self, downloader: SiteDownloader) -> SitePick | float:
        """The site to ask now, or the Unix time at which to try again."""
        now = time.time()
        floor, again_at = -math.inf, now + _PACED_SECONDS
        looked_at: dict[str, float] = {}
        try:
            while self._heap and -self._heap[0][0] >= floor:
                negative, site = heapq.heappop(self._heap)
                if self._heads.get(site) != -negative or site in looked_at:
                    continue
                if downloader.site(site).given_up:
                    del self._heads[site]
                    continue
                looked_at[site] = negative
                ready_at = downloader.ready_at(site)
                if room := self._room(downloader, site):
                    # A wait this short is better spent in the downloader than on a timer.
                    if ready_at < now + _PACED_SECONDS / 4:
                        return SitePick(site, room, floor)
                    again_at = min(again_at, ready_at)
                if self._share_of_best and self._is_prompt(site, ready_at, now):
                    floor = max(floor, -negative * self._share_of_best)
            return again_at
        finally:
            for site, negative in looked_at.items():
                heapq.heappush(self._heap, (negative, site))

    def _room(self, downloader: SiteDownloader, name: str) -> int:
        site, slot = downloader.site(name), downloader.slots.get(name)
        out = len(self._handed_at[name])
        room = max(max(site.concurrency // self.workers, 1) - out, 0)
        floor = 0 if site.on_this_machine else self._public_delay
        if max(slot.delay if slot else 0, site.crawl_delay, floor) < _PACED_SECONDS:
            return room
        is_one_waiting = out > (len(slot.transferring) if slot else 0)
        return 0 if is_one_waiting else min(room, 1)

    def _is_prompt(self, site: str, ready_at: float, now: float) -> bool:
        oldest = min(self._handed_at[site].values(), default=now)
        return site not in self._slow and max(ready_at - now, now - oldest) < _PROMPT_SECONDS
