"""The second step: apply the site's wrapper, and so turn a detail page into its record."""

from __future__ import annotations

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from crawler.engine.items import context_of
from crawler.engine.run import run_of

_ORIGIN = ("query", "site", "url")


class ExtractPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._items = run_of(crawler).items
        self._writers = run_of(crawler).writers

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        context = context_of(item)
        if "task" not in context:
            return item
        writer = self._writers[context["site"], context["subject"]]
        fields = writer.sender.extract(context["task"], self._items.page_of(context))
        own = dict(ItemAdapter(item))
        # For the order of the columns. What the item has already is never overwritten.
        return {name: own[name] for name in _ORIGIN if name in own} | fields | own
