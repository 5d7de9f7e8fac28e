"""A run's items on their way through the pipelines, to the store and the feeds.

An item is a dict of plain data. Until the store pipeline has taken it, its entry `_crawl` holds
what our pipelines need to know, and a ticket by which the crawl learns whether it was stored.
"""

from __future__ import annotations

import asyncio
import sqlite3
import weakref
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import count
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy.exceptions import DropItem
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.documents.page import Page
from crawler.errors import WrapsmithError
from crawler.store.database import Store
from crawler.store.runs import RunItems

CONTEXT = "_crawl"
# The key of the item that this task takes through the pipelines, however they change the item.
ITEM_KEY: ContextVar[str] = ContextVar("item_key", default="")
# A slow pipeline behind the store holds the crawl up once it has this many items.
_MOST_IN_PIPELINES = 1000

Item = dict[str, Any]
StartItem = Callable[[Item, Response | None], asyncio.Task[None]]


class QuietDrop(DropItem):
    """The item stays out of the feed for a reason that the run reports itself."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, log_level="DEBUG")


@dataclass(slots=True)
class _Sent:
    item: Item
    key: str | Callable[[], str]
    page: Page | None
    commit: Callable[[Item], None] | None
    fate: asyncio.Future[BaseException | None]


class _KeySet:
    """A set of texts in a temporary file, so that memory does not grow with the run."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)
        self._file.execute("CREATE TABLE keys (key BLOB PRIMARY KEY) WITHOUT ROWID")
        self.count = 0
        weakref.finalize(self, self._file.close)

    def __contains__(self, key: str) -> bool:
        return bool(self._execute("SELECT 1 FROM keys WHERE key = ?", key).fetchone())

    def add(self, key: str) -> None:
        self.count += self._execute("INSERT OR IGNORE INTO keys VALUES (?)", key).rowcount

    def _execute(self, statement: str, key: str) -> sqlite3.Cursor:
        try:
            return self._file.execute(statement, [key.encode(errors="surrogatepass")])
        except sqlite3.OperationalError as error:
            raise WrapsmithError(f"Cannot write to the temporary folder: {error}.") from error


class ItemSender:
    """Owns the items that are in the pipelines, and the keys of those that the feeds have had."""

    def __init__(self, store: Store, run: int, start_item: StartItem) -> None:
        self._store = store
        self._stored = RunItems(store, run)
        self._start_item = start_item
        self._keys = _KeySet()
        self._sent: dict[int, _Sent] = {}  # by ticket
        self._tickets = count()
        self._in_pipelines: set[asyncio.Task[None]] = set()
        # Makes the feeds' item of a finished one. The listing keeps all fields, by their own names.
        self.as_exported: Callable[[Item], Item] = dict

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def get(self, key: str) -> Item | None:
        """Return the stored item with this key, if the feeds have had one."""
        return self._stored.get(key) if key in self._keys else None

    async def send(
        self,
        key: str | Callable[[], str],
        fields: Mapping[str, Any],
        *,
        commit: Callable[[Item], None] | None = None,
        page: Page | None = None,
        response: Response | None = None,
        **context: Any,
    ) -> BaseException | None:
        """Send an item through the pipelines. Return None once it is stored, or why it was not.

        `key` tells it from the run's other items; a function is asked once the item is finished.
        `commit` gets the finished item, and makes the writes that belong in one unit of work with
        it, such as its page's done mark.
        """
        ticket = next(self._tickets)
        html = {"url": page.url, "html": page.html} if page else {}
        named = {"key": key} if isinstance(key, str) else {}
        item = {**fields, CONTEXT: {"ticket": ticket, **named, **html, **context}}
        fate = asyncio.get_running_loop().create_future()
        self._sent[ticket] = _Sent(item, key, page, commit, fate)
        lost = DropItem("a pipeline did not hand it on")
        self._start(named.get("key", ""), item, response).add_done_callback(
            lambda _: self._settle(ticket, lost)
        )
        reason: BaseException | None = await fate
        if isinstance(reason, WrapsmithError):
            raise reason
        await self._fewer_than(_MOST_IN_PIPELINES)
        return reason

    async def send_stored(self) -> None:
        """Give the feeds the run's items that they lack: an earlier start's, or other workers'."""
        for key, item in self._stored:
            if key not in self._keys:
                self._keys.add(key)
                self._start(key, item, None)
                await self._fewer_than(_MOST_IN_PIPELINES)

    def count_unsent(self) -> int:
        """Return how many of the run's stored items the feeds have not had."""
        return max(self._stored.count() - self._keys.count, 0)

    async def drain(self) -> None:
        await self._fewer_than(1)

    def page_of(self, context: Mapping[str, Any]) -> Page:
        """Return the item's page. It is parsed again only if a pipeline has changed it."""
        page = self._sent[context["ticket"]].page
        return (
            page if page and page.html == context["html"] else Page(context["url"], context["html"])
        )

    def store(self, item: Any) -> Item:
        """Commit the item with its page's other writes, and return it for the feeds."""
        fields = dict(ItemAdapter(item))
        context = fields.pop(CONTEXT)
        sent = self._sent[context["ticket"]]
        key = None
        if context.get("in_feed", True):
            key = sent.key if isinstance(sent.key, str) else sent.key()
            ITEM_KEY.set(key)
        exported = self.as_exported(fields)
        is_new = key is not None and key not in self._keys
        with self._store.unit_of_work():
            if key is not None and is_new:
                self._stored.add(key, exported)
                self._keys.add(key)
            if sent.commit:
                sent.commit(fields)
        self._settle(context["ticket"], None)
        if not is_new:
            raise QuietDrop("the item is a duplicate")
        return dict(exported)  # Later pipelines may change their copy before the batch commits.

    def dropped(self, item: Any, exception: BaseException) -> None:
        """Receive the signal `item_dropped`, which names the item as it was sent."""
        for ticket in [ticket for ticket, sent in self._sent.items() if sent.item is item]:
            self._settle(ticket, exception)

    def failed(self, item: Any, failure: Failure) -> None:
        """Receive the signal `item_error`."""
        assert failure.value is not None
        self.dropped(item, failure.value)

    def _start(self, key: str, item: Item, response: Response | None) -> asyncio.Task[None]:
        ITEM_KEY.set(key)
        task = self._start_item(item, response)
        self._in_pipelines.add(task)
        task.add_done_callback(self._in_pipelines.discard)
        return task

    def _settle(self, ticket: int, reason: BaseException | None) -> None:
        if (sent := self._sent.pop(ticket, None)) and not sent.fate.done():
            sent.fate.set_result(reason)

    async def _fewer_than(self, most: int) -> None:
        while len(self._in_pipelines) >= most:
            await asyncio.wait(self._in_pipelines, return_when=asyncio.FIRST_COMPLETED)


def context_of(item: Any) -> dict[str, Any]:
    """Return the item's `_crawl`. It is empty if the item is stored already, or is not ours."""
    return ItemAdapter(item).get(CONTEXT, {}) if is_item(item) else {}
