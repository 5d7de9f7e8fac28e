"""Items on their way to the store."""

from collections.abc import Callable, Mapping
from typing import Any

from scrapy.exceptions import DropItem

from crawler.documents.page import Page


class Result(dict[str, Any]):
    """A new item of the run.

    `key` tells it from the run's other items. `commit` makes the writes that belong with it,
    such as its page's done mark: the record pipeline puts both in one transaction. An item that
    stands for a whole `page`, not for a keyed record, is checked for near-duplicates.
    """

    def __init__(
        self,
        fields: Mapping[str, Any],
        *,
        key: str,
        commit: Callable[[], None],
        page: Page | None = None,
    ) -> None:
        super().__init__(fields)
        self.key = key
        self.commit = commit
        self.page = page
        self.in_feed = True  # A pipeline may keep the item for the store alone.


class HeldBack(DropItem):
    """The item stays out of the feed, as planned, so the log need not warn of it."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, log_level="DEBUG")
