"""The first step: learn or repair a site's wrapper from the pages that wait for it."""

from __future__ import annotations

from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.engine.items import context_of
from crawler.engine.run import run_of


class InducePipeline:
    """The site's other pages wait in the store until this item has passed."""

    def __init__(self, crawler: Crawler) -> None:
        self._writers = run_of(crawler).writers

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        context = context_of(item)
        if "task" in context:
            await self._writers[context["site"], context["subject"]].update_rules()
        return item
