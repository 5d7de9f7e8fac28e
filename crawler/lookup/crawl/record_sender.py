"""What becomes of a matched page: it is held, or goes through the pipelines to its record."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from scrapy.exceptions import DropItem

from crawler.documents.urls import canonical_url
from crawler.engine.fetcher import Fetcher
from crawler.engine.items import Item, QuietDrop
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import (
    NoWrapperYet,
    OtherItemsPage,
    UnreadablePage,
    WrapperKeeper,
)
from crawler.extraction.subject import Task
from crawler.outcomes import Outcome
from crawler.store.held_pages import MatchedPage
from crawler.store.ledger import Ledger
from crawler.store.record_updates import Source
from crawler.store.records import FetchInfo
from crawler.wording import iso_time


class MatchedRecord(NamedTuple):
    """An item's record from the shop's JSON, which needs no wrapper."""

    url: str
    fields: Mapping[str, Any]
    task: Task
    fetch: FetchInfo


Match = MatchedPage | MatchedRecord


class RecordSender:
    """Sends one site's pages as items, and commits each record with its key's outcome."""

    def __init__(
        self, run: Run, fetcher: Fetcher, wrappers: WrapperKeeper, *, for_watch: bool = False
    ) -> None:
        self._for_watch = for_watch
        self._run = run
        self._fetcher = fetcher
        self._wrappers = wrappers
        self._site = wrappers.site
        self._ledger = Ledger(run.store, run.id)
        self._naming = asyncio.Lock()
        self._refused: set[str] = set()

    def settle(self, task: Task, outcome: Outcome, detail: str = "") -> Outcome:
        with self._run.store.unit_of_work():
            if task.asked:
                self._ledger.settle(self._site, task.key, outcome, detail)
            if outcome is not Outcome.WAITING:
                self._wrappers.held.remove(task.key)
        return outcome

    async def send_or_hold(self, match: Match) -> Outcome:
        """Send the page, unless it must wait for the wrapper to be learned or checked."""
        if isinstance(match, MatchedRecord):
            return await self._send_for_key(match) if match.task.asked else Outcome.FOUND
        if self._wrappers.is_learning or self._wrappers.suspect_fields(match.example):
            with self._run.store.unit_of_work():
                self._wrappers.held.add(match)
                return self.settle(match.task, Outcome.WAITING)
        return await self._send_for_key(match, was_held=False)

    async def send_held(self, match: MatchedPage, lesson: Sequence[str] = ()) -> Outcome:
        """Send a page that has waited. With a `lesson`, the wrapper is first induced from those."""
        if not match.task.asked:
            return self.settle(match.task, Outcome.FOUND)
        return await self._send_for_key(match, was_held=True, lesson=list(lesson))

    async def send_one_of_many(self, match: MatchedPage) -> None:
        """Send one of a query's results. The query is settled when all have been sent."""
        async with self._naming:  # The key depends on the records that are saved.
            key = self._own_key(match)
            if f"{key} {self._site}" not in self._run.items:
                keyless = match._replace(task=replace(match.task, key=""))
                await self._send(key, keyless, "", was_held=True)

    async def _send_for_key(self, match: Match, **context: Any) -> Outcome:
        task = match.task
        key = task.key
        # The store knows a book by its ISBN, however it was found.
        if task.by_title and not self._for_watch and isinstance(match, MatchedPage):
            key = (self._wrappers.subject.described(match.page) or (None,))[0] or key
        reason = await self._send(key, match, f"verified at {match.url}", **context)
        if reason is None:
            return Outcome.FOUND
        if isinstance(reason, NoWrapperYet):
            return Outcome.WAITING
        if isinstance(reason, OtherItemsPage):
            # With the new wrapper, the search's other results get their chance, once.
            is_first = task.key not in self._refused
            self._refused.add(task.key)
            if is_first:
                return self.settle(task, Outcome.PENDING)
            return self.settle(task, Outcome.MISMATCH, f"{reason}: {match.url}")
        if isinstance(reason, UnreadablePage):
            return self.settle(task, Outcome.FAILED, str(reason))
        if isinstance(reason, DropItem):
            return self.settle(task, Outcome.FOUND, f"a pipeline dropped its item: {reason}")
        return self.settle(task, Outcome.FAILED, f"unexpected error: {reason!r}")

    async def _send(
        self, key: str, match: Match, detail: str, **context: Any
    ) -> BaseException | None:
        """Send an item for each of the key's lines. The last commits the record and the outcome."""
        task, fetch, fields = match.task, match.fetch, self._fields_of(match)
        if isinstance(match, MatchedPage):
            own = replace(task, repeats=()) if task.repeats else task
            context |= {"page": match.page, "site": self._site, "task": own.to_json()}
        lines = [(task.query, task.columns), *task.repeats]
        name = f"{task.key or key} {self._site}"
        records: list[Item] = []

        def commit(record: Item) -> None:
            records.append(record)
            if is_last:
                whole = {"query": task.query, "site": self._site, "url": match.url} | records[0]
                source = Source.SUSPECT if context.get("was_held") else Source.CRAWL
                page = context.get("page")
                offers = self._wrappers.offers(page, task.code) if page else None
                self._wrappers.records.save(key, whole, fetch, source, offers, page=page)
                if task.key:
                    self.settle(task, Outcome.FOUND, detail)

        for number, (query, columns) in enumerate(lines, start=1):
            is_last = number == len(lines)
            item: Item = {"query": query, "site": self._site, "url": match.url, **fields}
            item |= {"match": task.match} if task.by_title else {}
            item |= {"fetched_at": iso_time(fetch.fetched_at)}
            self._fetcher.stop_if_closing()
            reason = await self._run.items.send(
                f"{name} {number}" if number > 1 else name,
                item | {f"input_{column}": value for column, value in columns.items()},
                commit=commit,
                in_feed=not self._for_watch,
                **context,
            )
            if isinstance(reason, QuietDrop):
                break
            context.pop("lesson", None)
        return reason

    def _fields_of(self, match: Match) -> Mapping[str, Any]:
        """Return the fields that the item has before the pipelines."""
        if isinstance(match, MatchedPage):
            return {}
        return self._wrappers.subject.columns(match.fields)

    def _own_key(self, match: MatchedPage) -> str:
        """The page's key field. Two results may share it, as two films do a title."""
        keeper, url = self._wrappers, match.page.url
        readings = keeper.read(match.page)
        key = keeper.subject.key_in(readings) or url
        namesake = keeper.records.get(key)
        if namesake is None or canonical_url(namesake["url"]) == canonical_url(url):
            return key
        # Two colours of a camera may agree in every field. One item's addresses also end alike.
        is_alias = _last_step(namesake["url"]) == _last_step(url) and all(
            namesake.get(name) == value for name, (value, _) in readings.items()
        )
        return key if is_alias else f"{key} {canonical_url(url)}"


def _last_step(url: str) -> str:
    return urlsplit(canonical_url(url)).path.rstrip("/").rpartition("/")[2]
