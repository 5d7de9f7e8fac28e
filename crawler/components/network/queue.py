"""Keeps a busy or paused site's requests in the scheduler, where they hold nobody up."""

from __future__ import annotations

from typing import Any

from scrapy.crawler import Crawler
from scrapy.pqueues import DownloaderAwarePriorityQueue, DownloaderInterface

from crawler.components.network.downloader import PoliteDownloader


class SiteQueue(DownloaderAwarePriorityQueue):
    def __init__(self, crawler: Crawler, *args: Any, **kwargs: Any) -> None:
        super().__init__(crawler, *args, **kwargs)
        self._downloader_interface = _SitesWithRoom(crawler)


class _SitesWithRoom(DownloaderInterface):
    downloader: PoliteDownloader

    def stats(self, possible_slots: Any) -> list[tuple[int, str]]:
        return super().stats(filter(self.downloader.has_room, possible_slots))
