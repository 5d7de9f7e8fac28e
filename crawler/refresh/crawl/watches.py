"""The look-ups of a refresh: what its watches have yet to ask of their shops."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.extraction.subject import BOOKS, PRODUCTS, is_address
from crawler.lookup.crawl.job import LookupJob
from crawler.lookup.crawl.spec import LookupSpec
from crawler.outcomes import MISSES
from crawler.products.subject import subject_named
from crawler.refresh.crawl.plan import patience
from crawler.refresh.verdict import Ending
from crawler.watches.queries.watch_tasks import open_tasks
from crawler.watches.queries.watches import WatchedOffer, list_of, watched_offers
from crawler.watches.watch import Watch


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
            offers = watched_offers(self._run.store, watch)
            if wanted := [offer for offer in offers if self._is_due(offer, watch)]:
                await self._look_up(watch, wanted)

    async def _look_up(self, watch: Watch, wanted: list[WatchedOffer]) -> None:
        run, keys = self._run, defaultdict(set)
        for offer in wanted:
            keys[offer.site].add(offer.key)
        homes = {shop.site: shop.url for shop in watch.shops if shop.site in keys}
        spec = LookupSpec(
            subject=subject_named(BOOKS if watch.kind == "isbns" else PRODUCTS),
            homes=homes,
            searched_sites=list(homes),
            recipes={},
            samples=(),
            unusable_samples=(),
            render=watch.render,
            collects_all=False,
            retry=False,
            relearn=False,
            for_watch=True,
            asked_before=Counter(one.site for one in wanted if one.miss in (*MISSES, Ending.GONE)),
        )
        open_tasks(run.store, run.id, list_of(run.store, watch).lines, keys)
        self._total += len(wanted)
        self._job = LookupJob(run, spec, self._fetcher)
        await self._job.run()
        self._job, self._settled = None, self._total

    def _is_due(self, offer: WatchedOffer, watch: Watch) -> bool:
        if offer.is_listed or (offer.is_stored and is_address(offer.key)):
            return False  # Its page is revisited.
        if offer.miss == Ending.GONE:
            return True  # The page may only have moved.
        if offer.missed_at >= self._run.started_at:
            return False
        if self._everything or not offer.is_settled or offer.miss not in MISSES:
            return True
        return time.time() - offer.missed_at >= patience(watch)
