"""Runs the flows of all of a look-up's sites side by side, and hands Scrapy what they send."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any

from scrapy import signals
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.crawls.lookup.site_lookup import SiteLookup
from crawler.crawls.lookup.spec import LookupSpec
from crawler.crawls.run import Run
from crawler.crawls.site_state import DetailPage, Lesson, SiteState
from crawler.errors import InputError
from crawler.inputs.seed import Seed
from crawler.lookup.key_lookup import KeyLookup
from crawler.store.ledger import OPEN, Ledger, Outcome
from crawler.store.runs import RunItems, last_finished_run

NOTES_TO_SHOW = 10
SECONDS_PER_ROLL_CALL = 2


class LookupJob:
    def __init__(
        self, run: Run, order: LookupSpec, callbacks: tuple[Callable[..., Any], Callable[..., Any]]
    ) -> None:
        self._run = run
        self._order = order
        self._ledger = Ledger(run.store, run.id)
        self._outbox: asyncio.Queue[Any] = asyncio.Queue()
        self._callbacks = callbacks
        self._flows = {name: self._new_flow(name) for name in order.homes}
        self._settled_before = self._total = 0
        run.crawler.signals.connect(self._item_failed, signals.item_error)

    def open_ledger(self, seeds: Sequence[Seed]) -> None:
        run, ledger = self._run, self._ledger
        earlier = last_finished_run(run.store, run.job) if self._order.retry else None
        if self._order.retry and earlier is None and not run.continued:
            raise InputError("-a retry=yes needs a finished run with the same inputs and sites.")
        ledger.fill(seeds, list(self._flows))
        if earlier is not None:
            RunItems(run.store, run.id).copy_from(earlier)
            ledger.carry_over(earlier)
        self._total = sum(ledger.task_count(site, list(Outcome)) for site in self._flows)
        self._settled_before = self._total - sum(ledger.task_count(s, OPEN) for s in self._flows)
        self._tell_notes("Line", [seed for seed in seeds if seed.note])
        self._tell_notes("Sample on line", self._order.unusable_samples)

    def progress(self) -> tuple[int, int]:
        flows = self._flows.values()
        fetched = sum(flow.traffic.settled + len(flow.site.waiting_keys) for flow in flows)
        return min(self._settled_before + fetched, self._total), self._total

    def answered(self, hunt: KeyLookup, answer: Response | BaseException) -> Iterator[Any]:
        return self._flows[hunt.site].traffic.answered(hunt, answer)

    async def outputs(self) -> AsyncIterator[Any]:
        flows = [asyncio.create_task(self._run_site(name)) for name in self._flows]
        # Not `gather`, whose future is logged with a traceback if Ctrl-C leaves it unread.
        everything = asyncio.create_task(asyncio.wait(flows, return_when=asyncio.FIRST_EXCEPTION))
        everything.add_done_callback(lambda _: self._outbox.put_nowait(None))
        watch = asyncio.create_task(self._keep_watch())
        try:
            while (output := await self._outbox.get()) is not None:
                yield output
            for flow in everything.result()[0]:
                flow.result()
        finally:
            for task in (*flows, everything, watch):
                task.cancel()

    def _new_flow(self, name: str) -> SiteLookup:
        site = SiteState(self._run, name, self._order.subject)
        return SiteLookup(site, self._order, emit=self._emit, callbacks=self._callbacks)

    def _emit(self, output: Any) -> None:
        self._outbox.put_nowait(output)

    async def _run_site(self, name: str) -> None:
        await self._flows[name].run()

    async def _keep_watch(self) -> None:
        """Settle hunts that a middleware dropped without a word, which would wait for ever."""
        was_still = False
        while True:
            await asyncio.sleep(SECONDS_PER_ROLL_CALL)
            is_still = self._outbox.empty() and self._run.is_at_rest()
            if was_still and is_still:
                for flow in self._flows.values():
                    for task in list(flow.traffic.under_way.values()):
                        flow.traffic.settle(
                            task, Outcome.FAILED, "a middleware dropped the request"
                        )
            was_still = is_still

    def _item_failed(self, item: Any, failure: Failure) -> None:
        if isinstance(item, DetailPage):
            item.settle(Outcome.FAILED, f"unexpected error: {failure.value!r}")
        elif isinstance(item, Lesson) and not item.result.done():
            item.result.set_result(False)

    def _tell_notes(self, label: str, seeds: Sequence[Seed]) -> None:
        for seed in seeds[:NOTES_TO_SHOW]:
            verdict = "" if seed.key else " is invalid"
            self._run.tell(f"{label} {seed.line} ({seed.query[:60]}){verdict}: {seed.note}.")
        if len(seeds) > NOTES_TO_SHOW:
            self._run.tell(f"{len(seeds) - NOTES_TO_SHOW} more lines were invalid or repaired.")
