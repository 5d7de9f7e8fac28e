"""Plans a refresh, and runs the visits to its sites side by side."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from crawler.crawls.concurrency import for_each
from crawler.crawls.demo_shop import reopen_demo_shops
from crawler.crawls.fetcher import Fetcher, StoppedError
from crawler.crawls.refresh.change_recorder import ChangeRecorder
from crawler.crawls.refresh.pages import PageVisitor
from crawler.crawls.refresh.plan import due_targets
from crawler.crawls.refresh.records import RecordVisitor
from crawler.crawls.run import Run
from crawler.documents.sites import site_of
from crawler.errors import WrapsmithError
from crawler.freshness.verdict import Absence, Ending
from crawler.network.sites import downloader_of
from crawler.store.bookmarks import all_bookmarks
from crawler.store.revisits import Plan, Revisit
from crawler.store.visits import PAGES


class RefreshJob:
    """Owns the plan of one refresh."""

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
        self._fetcher = Fetcher(run)
        self._recorder = ChangeRecorder(run, plan, self._fetcher)

    def progress(self) -> tuple[int, int]:
        return self._settled_before + self._recorder.settled, self._total

    async def run(self) -> None:
        at_once = self._run.crawler.settings.getint("CONCURRENT_REQUESTS") or 64
        await for_each(self._plan.groups(), self._visit_site, at_once)

    async def _visit_site(self, group: tuple[str, str]) -> None:
        site, subject = group
        visitor: PageVisitor | RecordVisitor
        if subject == PAGES:
            visitor = PageVisitor(self._run, self._fetcher, self._recorder)
        else:
            visitor = RecordVisitor(self._run, self._fetcher, self._recorder, site, subject)
            await visitor.open_session()

        async def visit(revisit: Revisit) -> None:
            with self._failing([revisit]):
                await visitor.visit(revisit)

        at_once = downloader_of(self._run.crawler).site(site).concurrency
        await for_each(self._plan.pending(site, subject), visit, at_once)
        if isinstance(visitor, RecordVisitor):
            with self._failing(self._plan.pending(site, subject)):
                await visitor.review()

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
