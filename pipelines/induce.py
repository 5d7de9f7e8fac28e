"""The first step: induce a site's wrapper from the held pages that an item names as its lesson."""

from __future__ import annotations

from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.engine.items import context_of
from crawler.engine.run import run_of


class InducePipeline:
    """The site's other pages wait in the store until this item has passed."""

    def __init__(self, crawler: Crawler) -> None:
        run_of(crawler)
        self._spider: Any = crawler.spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: Any) -> Any:
        context = context_of(item)
        if lesson := context.get("lesson"):
            await self._spider.wrapper_keeper(context["site"]).learn(lesson)
        return item
