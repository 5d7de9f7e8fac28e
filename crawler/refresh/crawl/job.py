"""A refresh: it supplies the addresses that are due, and its feed is the changes that they show."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain

from crawler.catalogue.crawl.json_rows import JsonRows
from crawler.catalogue.crawl.site_collection import CollectSpec, SiteCollection
from crawler.catalogue.queries import CatalogueQueue
from crawler.demo.server import reopen_demo_shops
from crawler.documents.urls import site_of
from crawler.engine.concurrency import alongside, for_each
from crawler.engine.record_writer import RecordWriter
from crawler.engine.revisits import Revisitor
from crawler.engine.run import SECONDS_PER_COMMIT, Run
from crawler.engine.saved_rules import saved_recipe
from crawler.extraction.subject import VISITS, Task, reads_rows
from crawler.network.errors import SiteGivenUpError
from crawler.outcomes import OPEN, Outcome
from crawler.products.subject import subject_named
from crawler.refresh.crawl.pages import PageVisitor
from crawler.refresh.crawl.watches import WatchChecks
from crawler.refresh.history import HOUR
from crawler.refresh.queries.plan import PAGE, Plan, one_url_a_site
from crawler.store.changes import changes_after
from crawler.store.database import AnyRow
from crawler.store.held_pages import discard_held_pages
from crawler.store.work import WorkItem
from crawler.watches.delivery import Delivery, deliver
from crawler.watches.queries.alerts import last_alert_id
from crawler.watches.queries.watches import all_watches, doubted_listings
from crawler.watches.watch import Watch

_CHANGES_PER_READ = 500


class RefreshJob:
    """Owns the order of one refresh. With a `watch`, it visits that one's listings alone."""

    def __init__(
        self, run: Run, *, everything: bool, budget: int | None, watch: Watch | None
    ) -> None:
        self._run = run
        self._everything = everything
        self._budget = budget
        self._only_watched = watch is not None
        self.plan = Plan(run.store, run.id)
        watches = [watch] if watch else [one for one in all_watches(run.store) if not one.paused]
        # What an earlier start of this run did more than an hour ago may be out of date.
        self._done_since = max(run.started_at, time.time() - HOUR)
        self.checks = WatchChecks(run, watches, everything=everything, done_since=self._done_since)
        urls = one_url_a_site(run.store)
        urls |= {site_of(shop.url): shop.url for one in watches for shop in one.shops}
        reopen_demo_shops(run.store.folder, urls)
        self.one_url_a_site = list(urls.values())
        self._visited = self._to_visit = self._last_change = 0
        self.last_earlier_alert = last_alert_id(run.store)
        self.deliveries: list[Delivery] = []

    def progress(self) -> tuple[int, int]:
        looked_up, wanted = self.checks.progress()
        return self._visited + looked_up, self._to_visit + wanted

    async def run(self) -> None:
        discard_held_pages(self._run.store, self._run.id)  # They are due again, and may be old.
        await alongside(self._visit_all(), self._keep_sending_changes())
        await self._send_changes()
        self.checks.review()
        self.deliveries = await deliver(self._run.store)

    async def _visit_all(self) -> None:
        await self.checks.read_catalogues()
        self._make_plan()
        at_once = self._run.crawler.settings.getint("CONCURRENT_REQUESTS") or 64
        await for_each(list(self.plan.groups), self._visit_site, at_once)
        await self.checks.look_up()
        await for_each(list(self._run.writers.values()), self._finish_site, at_once)
        self.plan.note_failures(time.time())
        self.plan.note_bookmarks()

    def _make_plan(self) -> None:
        budget, earlier = self._budget, self.plan.counts()
        settled = earlier.total() - sum(earlier[one] for one in (*OPEN, Outcome.DEFERRED))
        if budget and self._done_since == self._run.started_at:
            budget = max(budget - settled, 1)
        self.plan.fill(
            self.checks.deadlines(),
            time.time(),
            done_since=self._done_since,
            everything=self._everything,
            only_watched=self._only_watched,
            budget=budget,
        )
        counts = self.plan.counts()
        self._to_visit = counts.total() - counts[Outcome.DEFERRED]
        self._visited = self._to_visit - counts[Outcome.PENDING]

    async def _visit_site(self, site: str) -> None:
        for kind in self.plan.groups[site]:
            if kind == PAGE:
                await self._visit_pages(site)
            elif reads_rows(kind):
                await self._visit_rows(self.checks.writer(site, subject_named(kind)))
            else:
                await self._visit_listings(self.checks.writer(site, subject_named(kind)))

    async def _visit_pages(self, site: str) -> None:
        visitor = PageVisitor(self._run, self.plan, site)

        async def visit(item: WorkItem) -> None:
            await visitor.visit(item)
            self._visited += 1

        pending = chain.from_iterable(self.plan.pending(site, PAGE))
        try:
            await for_each(pending, visit, visitor.loader.downloads.concurrency)
        except SiteGivenUpError as error:
            for item in chain.from_iterable(self.plan.pending(site, PAGE)):
                self.plan.queue(site).settle(item.key, error.outcome, error.detail)

    async def _visit_listings(self, writer: RecordWriter) -> None:
        revisitor, doubted = Revisitor(writer, JsonRows(writer)), doubted_listings(self._run.store)

        async def visit(listings: list[AnyRow]) -> None:
            await revisitor.visit(listings, whole=any(one.id in doubted for one in listings))
            self._visited += len(listings)

        try:
            recipe = saved_recipe(self._run, writer.site, writer.subject).value
            if recipe and recipe.needs_session and recipe.form_page:
                await writer.loader.open_session(recipe.form_page)
            pending_among = partial(self._pending_among, writer.site)
            pages = revisitor.by_page(self._pending_listings(writer), pending_among)
            await for_each(pages, visit, writer.loader.downloads.concurrency)
            if writer.held:
                await writer.check()
        except SiteGivenUpError as error:
            await self._give_up(writer, error)

    def _pending_among(self, site: str, ids: Collection[str]) -> list[str]:
        planned = self.plan.queue(site).with_keys(ids)
        return [one.key for one in planned if one.outcome == Outcome.PENDING]

    async def _visit_rows(self, writer: RecordWriter) -> None:
        """Read the list again whose rows these records are."""
        if (first := next(self._pending_listings(writer), None)) is None:
            return
        url, began = first.data["query"], time.time()
        CatalogueQueue(self._run.store, self._run.id, writer.site, url).clear()
        crawl = SiteCollection(CollectSpec(urls=[url], details=False), url, writer)
        await crawl.run()
        failure = crawl.shop.state.failure or crawl.shop.state.last_gap
        for listing in self._pending_listings(writer):
            task = writer.task_of(listing)
            if failure and listing.fetched_at < began and not listing.gone:
                writer.settle(task, Outcome.FAILED, failure)
            else:
                has_changed = listing.changed_at >= began
                writer.settle(task, Outcome.CHANGED if has_changed else Outcome.UNCHANGED)
            self._visited += 1

    def _pending_listings(self, writer: RecordWriter) -> Iterator[AnyRow]:
        for portion in self.plan.pending(writer.site, writer.subject.name):
            rows = writer.listings.with_ids([item.key for item in portion])
            for item in portion:
                if item.key in rows:
                    yield rows[item.key]
                else:
                    writer.sender.settle_merged(Task("", "", queue=VISITS, work=item.key))

    async def _finish_site(self, writer: RecordWriter) -> None:
        """Settle the missing pages, and read again what a watch wants confirmed."""
        revisitor = Revisitor(writer, JsonRows(writer))
        lacked, unproven = self.checks.searches_for_missing(writer)
        try:
            await revisitor.settle_missing(lacked=lacked, unproven=unproven)
            await revisitor.visit_all(self.checks.to_read_again(writer), is_planned=False)
        except SiteGivenUpError as error:
            await self._give_up(writer, error)

    async def _give_up(self, writer: RecordWriter, error: SiteGivenUpError) -> None:
        await writer.check(loads_pages=False)
        writer.missing.clear()
        for listing in self._pending_listings(writer):
            writer.settle(writer.task_of(listing), error.outcome, error.detail)

    async def _keep_sending_changes(self) -> None:
        while True:
            await asyncio.sleep(SECONDS_PER_COMMIT)
            await self._send_changes()

    async def _send_changes(self) -> None:
        """Give the feeds the changes that the store has seen in this run, each once."""
        run = self._run
        while rows := changes_after(run.store, run.id, self._last_change, _CHANGES_PER_READ):
            for number, change in rows:
                run.stop_if_closing()
                if (name := f"change {number}") not in run.items:
                    await run.items.send(name, change)
                self._last_change = number
