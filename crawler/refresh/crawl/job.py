"""A refresh: the revisits, site beside site, then the watches' look-ups, then their alerts."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crawler.demo.server import reopen_demo_shops
from crawler.documents.urls import site_of
from crawler.engine.concurrency import for_each
from crawler.engine.fetcher import Fetcher
from crawler.engine.page_loader import StoppedError
from crawler.engine.run import Run
from crawler.errors import WrapsmithError
from crawler.network.sites import downloader_of
from crawler.refresh.crawl.change_recorder import ChangeRecorder
from crawler.refresh.crawl.pages import PageVisitor
from crawler.refresh.crawl.plan import deadlines_of, due_targets
from crawler.refresh.crawl.records import RecordVisitor
from crawler.refresh.crawl.watches import WatchLookups
from crawler.refresh.queries.bookmarks import all_bookmarks
from crawler.refresh.queries.revisits import Plan, Revisit
from crawler.refresh.queries.visits import PAGES
from crawler.refresh.verdict import Absence, Ending
from crawler.watches.delivery import Delivery, deliver
from crawler.watches.queries.alerts import last_alert_id
from crawler.watches.queries.watches import all_watches, review_watch
from crawler.watches.watch import Watch


class RefreshJob:
    """Owns the plan of one refresh. With a `watch`, it visits that one's offers alone."""

    def __init__(
        self, run: Run, *, everything: bool, budget: int | None, watch: Watch | None
    ) -> None:
        self._run = run
        self._plan = plan = Plan(run.store, run.id)
        self.watches = [watch] if watch else [w for w in all_watches(run.store) if not w.paused]
        deadlines, bookmarks = deadlines_of(run.store, self.watches), all_bookmarks(run.store)
        due = due_targets(
            run.store, bookmarks, time.time(), everything=everything, deadlines=deadlines
        )
        plan.fill(
            (one for one in due if not watch or (one[0].site, one[0].key) in deadlines), budget
        )
        self.left_out = plan.left_out()  # before the look-ups add to the store
        self._watched = deadlines.keys()
        urls = {site_of(url): url for url in plan.urls()}
        urls |= {shop.site: shop.url for one in self.watches for shop in one.shops}
        reopen_demo_shops(run.store.folder, urls)
        self.one_url_a_site = list(urls.values())
        counts = {ending: count for ending, (count, _) in plan.totals().items()}
        self._total = sum(counts.values()) - counts[Ending.DEFERRED]
        self._settled_before = self._total - counts[Ending.PENDING]
        self._fetcher = Fetcher(run)
        self._recorder = ChangeRecorder(run, plan, self._fetcher)
        self.lookups = WatchLookups(run, self._fetcher, everything=everything)
        self.last_earlier_alert = last_alert_id(run.store)
        self.deliveries: list[Delivery] = []

    def progress(self) -> tuple[int, int]:
        looked_up, wanted = self.lookups.progress()
        return self._settled_before + self._recorder.settled + looked_up, self._total + wanted

    async def run(self) -> None:
        at_once = self._run.crawler.settings.getint("CONCURRENT_REQUESTS") or 64
        await for_each(self._plan.groups(), self._visit_site, at_once)
        await self.lookups.run(self.watches)
        for watch in self.watches:
            review_watch(self._run.store, watch.name)
        self.deliveries = await deliver(self._run.store)

    async def _visit_site(self, group: tuple[str, str]) -> None:
        site, subject = group
        visitor: PageVisitor | RecordVisitor
        if subject == PAGES:
            visitor = PageVisitor(self._run, self._fetcher, self._recorder)
        else:
            visitor = RecordVisitor(
                self._run, self._fetcher, self._recorder, site, subject, self._watched
            )
            await visitor.open_session()

        async def visit(revisit: Revisit) -> None:
            with self._failing([revisit]):
                await visitor.visit(revisit)

        at_once = downloader_of(self._run.crawler).site(site).concurrency
        await for_each(self._plan.pending(site, subject), visit, at_once)
        if isinstance(visitor, RecordVisitor):
            with self._failing(self._plan.pending(site, subject)):
                await visitor.finish()

    @contextmanager
    def _failing(self, revisits: Iterable[Revisit]) -> Iterator[None]:
        """A strange page fails alone. Left pending, it would hold up every later refresh."""
        try:
            yield
        except (WrapsmithError, StoppedError):
            raise
        except Exception as error:
            self._run.note_crash()
            for revisit in revisits:
                self._recorder.failed(revisit, Absence(Ending.FAILED, f"unexpected {error!r}"))
