"""Plain HTTP, and the browser for a request with `meta["render"]` or `meta["type_into"]`."""

from __future__ import annotations

from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler

from crawler.components.network.quiet import demote_warnings


class WebHandler(HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        demote_warnings(HTTP11DownloadHandler.__module__)
