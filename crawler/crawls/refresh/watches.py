"""The look-ups of a refresh: what its watches have yet to ask of their shops."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Sequence

from crawler.crawls.fetcher import Fetcher
from crawler.crawls.lookup.arguments import SearchArguments
from crawler.crawls.lookup.job import LookupJob
from crawler.crawls.lookup.spec import read_spec
from crawler.crawls.refresh.plan import patience
from crawler.crawls.run import Run
from crawler.crawls.wrapper_keeper import WrapperKeeper
from crawler.freshness.verdict import Ending
from crawler.lookup.outcomes import MISSES
from crawler.prices.watch import Watch
from crawler.store.misses import Misses
from crawler.store.watch_tasks import open_tasks
from crawler.store.watches import WatchedOffer, list_of, watched_offers
from crawler.subjects.registry import subject_named
from crawler.subjects.subject import BOOKS


class WatchLookups:
    """Asks each watch's shops for the items of which they have no page. Owns the current job."""

    def __init__(self, run: Run, fetcher: Fetcher, *, everything: bool) -> None:
        self._run = run
        self._fetcher = fetcher
        self._everything = everything
        self._job: LookupJob | None = None
        self._settled = self._total = 0

    def wrapper_keeper(self, site: str) -> WrapperKeeper:
        assert self._job is not None
        return self._job.sites[site].wrappers

    def progress(self) -> tuple[int, int]:
        under_way = sum(site.settled for site in self._job.sites.values()) if self._job else 0
        return self._settled + under_way, self._total

    async def run(self, watches: Sequence[Watch]) -> None:
        # In turn, so that what two watches share is asked for once.
        for watch in watches:
            if wanted := self._wanted(watch):
                await self._look_up(watch, wanted)

    async def _look_up(self, watch: Watch, wanted: dict[str, set[str]]) -> None:
        run, homes = self._run, [shop.url for shop in watch.shops if shop.site in wanted]
        arguments = SearchArguments.checked({"render": watch.render})
        spec = read_spec(arguments, subject_named(BOOKS), [], [], lambda: homes, collects_all=False)
        open_tasks(run.store, run.id, list_of(run.store, watch).lines, wanted)
        self._total += sum(map(len, wanted.values()))
        self._job = job = LookupJob(run, spec, self._fetcher)
        await job.run()
        for site, lookup in job.sites.items():
            Misses(run.store, site).take_from_ledger(run.id, lookup.wrappers.records)
        self._job, self._settled = None, self._total

    def _wanted(self, watch: Watch) -> dict[str, set[str]]:
        wanted = defaultdict(set)
        for offer in watched_offers(self._run.store, watch):
            if self._is_due(offer, watch):
                wanted[offer.site].add(offer.key)
        return wanted

    def _is_due(self, offer: WatchedOffer, watch: Watch) -> bool:
        if offer.is_listed or (offer.is_stored and watch.kind == "urls"):
            return False  # Its page is revisited.
        if offer.miss == Ending.GONE:
            return True  # The page may only have moved.
        if offer.missed_at >= self._run.started_at:
            return False
        if self._everything or not offer.is_settled or offer.miss not in MISSES:
            return True
        return time.time() - offer.missed_at >= patience(watch)
