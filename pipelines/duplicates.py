"""Marks the pages whose content the run already has."""

from __future__ import annotations

import json
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.duplicates.methods import method_named
from crawler.duplicates.queries import Originals, forget_ended_runs
from crawler.engine.items import CONTEXT, context_of
from crawler.engine.run import run_of
from crawler.store.pages import ITEM_FIELDS


class DuplicatesPipeline:
    """Sets `duplicate_of` on each item that stands for a page, to the original's URL or None.

    A look-up's record has a key, and is never a duplicate. Fields beyond a page's own
    are a wrapper's record: such a page can only repeat one with the same values on the same site.
    """

    def __init__(self, crawler: Crawler) -> None:
        run, settings = run_of(crawler), crawler.settings
        forget_ended_runs(run.store)
        if not settings.getbool("DUPLICATES_ENABLED"):
            raise NotConfigured
        self._crawler = crawler
        self._items = run.items
        self._method = method_named(settings["DUPLICATES_METHOD"], settings["DUPLICATES_THRESHOLD"])
        self._originals = Originals(run.store, run.id, self._method)
        self._in_feed = settings.getbool("DUPLICATES_IN_FEED")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> DuplicatesPipeline:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        context = context_of(item)
        if "html" not in context or "task" in context:
            return item
        page = self._items.page_of(context)
        probe = self._method.probe(page, _record_in(item))
        match = self._originals.match_or_add(context["key"], page.url, probe)
        item["duplicate_of"] = match.name if match else None
        if match:
            context["in_feed"] = self._in_feed
            self._crawler.stats.inc_value("duplicates/found")
        return item


def _record_in(item: Any) -> str:
    record = {name: item[name] for name in item if name not in (*ITEM_FIELDS, CONTEXT)}
    has_values = any(value not in (None, "", []) for value in record.values())
    return json.dumps(record, sort_keys=True, default=str) if has_values else ""
