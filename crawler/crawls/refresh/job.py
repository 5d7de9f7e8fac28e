"""Plans a refresh, and runs the visits to its sites side by side."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from crawler.crawls.demo_shop import reopen_demo_shops
from crawler.crawls.refresh.change_recorder import ChangeRecorder
from crawler.crawls.refresh.pages import PageVisitor
from crawler.crawls.refresh.plan import due_targets
from crawler.crawls.refresh.records import RecordVisitor
from crawler.crawls.results import Result
from crawler.crawls.run import Run
from crawler.documents.sites import site_of
from crawler.errors import WrapsmithError
from crawler.freshness.verdict import Absence, Ending
from crawler.network.errors import ClosingError
from crawler.network.sites import downloader_of
from crawler.store.bookmarks import all_bookmarks
from crawler.store.revisits import Plan, Revisit
from crawler.store.visits import PAGES

logger = logging.getLogger(__name__)
T = TypeVar("T")


class RefreshJob:
    def __init__(self, run: Run, *, everything: bool, budget: int | None) -> None:
        self._run = run
        self._plan = plan = Plan(run.store, run.id)
        due = due_targets(run.store, all_bookmarks(run.store), time.time(), everything=everything)
        plan.fill(due, budget)
        urls = {site_of(url): url for url in plan.urls()}
        reopen_demo_shops(run.store.folder, urls)
        self.one_url_a_site = list(urls.values())
        counts = {ending: count for ending, (count, _) in plan.totals().items()}
        self._total = sum(counts.values()) - counts[Ending.DEFERRED]
        self._settled_before = self._total - counts[Ending.PENDING]
        self._outbox: asyncio.Queue[Result | None] = asyncio.Queue()
        self._journal = ChangeRecorder(run, plan, emit=self._outbox.put_nowait)

    def progress(self) -> tuple[int, int]:
        return self._settled_before + self._journal.settled, self._total

    async def outputs(self) -> AsyncIterator[Any]:
        at_once = self._run.crawler.settings.getint("CONCURRENT_REQUESTS") or 64
        tour = asyncio.create_task(_each(iter(self._plan.groups()), self._visit_site, at_once))
        tour.add_done_callback(lambda _: self._outbox.put_nowait(None))
        try:
            while (change := await self._outbox.get()) is not None:
                yield change
                self._outbox.task_done()
            with suppress(ClosingError):  # What is still pending waits for the next start.
                await tour
        finally:
            tour.cancel()

    async def _visit_site(self, group: tuple[str, str]) -> None:
        site, subject = group
        visitor: PageVisitor | RecordVisitor
        if subject == PAGES:
            visitor = PageVisitor(self._run, self._journal)
        else:
            visitor = RecordVisitor(self._run, self._journal, site, subject)
            await visitor.open_session()

        async def visit(revisit: Revisit) -> None:
            with self._failing([revisit]):
                await visitor.visit(revisit)
            await self._outbox.join()  # What has not passed the pipelines is lost in a kill.

        at_once = downloader_of(self._run.crawler).site(site).concurrency
        await _each(self._plan.pending(site, subject), visit, at_once)
        if isinstance(visitor, RecordVisitor):
            with self._failing(self._plan.pending(site, subject)):
                await visitor.review()

    @contextmanager
    def _failing(self, revisits: Iterable[Revisit]) -> Iterator[None]:
        """A strange page fails alone. Left pending, it would hold up every later refresh."""
        try:
            yield
        except (WrapsmithError, ClosingError):
            raise
        except Exception as error:
            logger.exception("Could not compare a page")
            for revisit in revisits:
                self._journal.failed(revisit, Absence(Ending.FAILED, f"unexpected {error!r}"))


async def _each(things: Iterator[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    async def worker() -> None:
        for thing in things:
            await work(thing)

    workers = [asyncio.create_task(worker()) for _ in range(at_once)]
    try:
        await asyncio.gather(*workers)
    finally:
        for one in workers:
            one.cancel()
