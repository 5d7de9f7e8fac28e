"""The last step: an item enters the store together with its page's done mark."""

from __future__ import annotations

from typing import Any

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from crawler.crawls.results import HeldBack, Result
from crawler.crawls.run import run_of


class RecordPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._run = run_of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> RecordPipeline:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Result):
            return item  # A continued run already has it.
        fields = dict(ItemAdapter(item))
        is_new = item.in_feed and self._run.add_item(item.key, fields)
        item.commit()
        self._run.store.page_done()
        if not is_new:
            raise HeldBack("the item is a duplicate")
        return dict(fields)  # Later pipelines may change their copy before the batch commits.
