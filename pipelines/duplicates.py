"""Marks the pages whose content the run already has."""

from __future__ import annotations

import json
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.crawls.results import Result
from crawler.crawls.run import run_of
from crawler.duplicates.methods import method_named
from crawler.store.duplicates import Originals, forget_ended_runs
from crawler.store.pages import ITEM_FIELDS


class DuplicatesPipeline:
    """Sets `duplicate_of` on each result that stands for a page, to the original's URL or None.

    A result with no page is a keyed record, and never a duplicate. Fields beyond a page's own
    are a wrapper's record: such a page can only repeat one with the same values on the same site.
    """

    def __init__(self, crawler: Crawler) -> None:
        run, settings = run_of(crawler), crawler.settings
        forget_ended_runs(run.store)
        if not settings.getbool("DUPLICATES_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._method = method_named(settings["DUPLICATES_METHOD"], settings["DUPLICATES_THRESHOLD"])
        self._originals = Originals(run.store, run.id, self._method)
        self._in_feed = settings.getbool("DUPLICATES_IN_FEED")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> DuplicatesPipeline:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Result) or item.page is None:
            return item
        probe = self._method.probe(item.page, _record_in(item))
        match = self._originals.match_or_add(item.key, item.get("url", item.page.url), probe)
        item["duplicate_of"] = match.name if match else None
        if match:
            item.in_feed = item.in_feed and self._in_feed
            self._crawler.stats.inc_value("duplicates/found")
        return item


def _record_in(item: Result) -> str:
    record = {name: item[name] for name in item if name not in ITEM_FIELDS}
    has_values = any(value not in (None, "", []) for value in record.values())
    return json.dumps(record, sort_keys=True, default=str) if has_values else ""
