"""The last of our steps: an item enters the store together with its page's done mark."""

from __future__ import annotations

from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.engine.items import context_of
from crawler.engine.run import run_of


class StorePipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._items = run_of(crawler).items

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        return self._items.store(item) if context_of(item) else item
