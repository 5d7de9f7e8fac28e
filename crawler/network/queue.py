"""Keeps a busy or paused site's requests in the scheduler, where they hold nobody up."""

from __future__ import annotations

from scrapy import Request
from scrapy.pqueues import DownloaderAwarePriorityQueue

from crawler.network.sites import downloader_of


class SiteQueue(DownloaderAwarePriorityQueue):
    """Serves the least busy site that has room for a request. The engine asks again in time."""

    def pop(self) -> Request | None:
        downloader = downloader_of(self.crawler)
        sites = {name: downloader.site(name) for name in self.pqueues}
        with_room = [name for name, site in sites.items() if site.taken < site.concurrency]
        if not with_room:
            return None
        name = min(with_room, key=lambda name: sites[name].taken)
        queue = self.pqueues.pop(name)
        request = queue.pop()
        if len(queue):
            self.pqueues[name] = queue  # Now last, so that equally busy sites alternate.
        else:
            queue.close()
        return request
