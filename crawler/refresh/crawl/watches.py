"""What a refresh does for its watches: catalogues, look-ups, second readings and health."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from crawler.catalogue.crawl.inventory import source_names
from crawler.catalogue.crawl.list_kinds import details_for, lists_other_pages
from crawler.catalogue.crawl.site_catalogue import CatalogueSpec, SiteCatalogue
from crawler.catalogue.crawl.site_collection import CollectSpec, SiteCollection
from crawler.catalogue.crawl.site_crawl import SiteCrawl
from crawler.catalogue.queries import AddressKind, CatalogueQueue
from crawler.catalogue.record_samples import RecordSamples
from crawler.catalogue.samples import ProductSamples
from crawler.engine.concurrency import for_each, portions
from crawler.engine.record_writer import RecordWriter, writer_for
from crawler.engine.run import Run
from crawler.errors import InputError
from crawler.extraction.subject import (
    PRODUCTS,
    VISITS,
    Seed,
    Subject,
    is_address,
    is_title_key,
    reads_rows,
)
from crawler.lookup.crawl.job import LookupJob
from crawler.lookup.crawl.spec import LookupSpec
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import FAILURES, UNMATCHED, Outcome
from crawler.products.record import keys_of
from crawler.products.subject import Books, Products
from crawler.refresh.history import HOUR
from crawler.refresh.queries.plan import Deadlines
from crawler.store.ledger import Ledger
from crawler.store.work import WorkQueue
from crawler.text.codes import code_key, to_gtin
from crawler.text.packs import NEW
from crawler.watches.queries.copies import copy_listings, copy_search_times, review_copies
from crawler.watches.queries.health import catalogue_times, note_catalogue, review_shops
from crawler.watches.queries.matches import MatchState
from crawler.watches.queries.watches import (
    WatchedOffer,
    find_watch,
    list_of,
    match_known_listings,
    note_subject,
    review_watch,
    wanted_conditions,
    watched_offers,
)
from crawler.watches.watch import Watch, WatchedShop


class WatchChecks:
    """Runs the catalogues and look-ups of the watches, and raises the alerts that follow."""

    def __init__(
        self, run: Run, watches: Sequence[Watch], *, everything: bool, done_since: float
    ) -> None:
        self.watches = watches
        self._run = run
        self._store = run.store
        self._everything = everything
        self._done_since = done_since
        self._job: LookupJob | None = None
        self._settled = self._total = 0
        self._searched_as: dict[str, str] = {}  # the key by which each missing listing was sought
        # By watch, the condition of each item whose used copies count, and where it was sought.
        self._used = cache(lambda name: wanted_conditions(run.store, self._named(name)))
        self._searched: dict[str, set[tuple[str, str]]] = defaultdict(set)
        self.catalogue_starts: set[str] = set()  # of those that were read
        # By watch and site, why a catalogue could not be read.
        self.catalogue_failures: dict[str, dict[str, str]] = defaultdict(dict)

    def progress(self) -> tuple[int, int]:
        under_way = sum(site.settled for site in self._job.sites.values()) if self._job else 0
        return self._settled + under_way, self._total

    def writer(self, site: str, subject: Subject) -> RecordWriter:
        """Return the shop's writer. A watch's `render` counts before the one that is saved."""
        ours = (one for one in self.watches if any(shop.site == site for shop in one.shops))
        render = max((watch.render for watch in ours), key=lambda one: one != "auto", default=None)
        return writer_for(self._run, site, subject, render=render)

    def deadlines(self) -> Deadlines:
        """Return how long each watched listing may wait between two visits."""
        deadlines: dict[str, float] = {}
        for watch in self.watches:
            match_known_listings(self._store, watch)
            for offer in watched_offers(self._store, watch):
                if offer.listing:
                    is_told = offer.is_delisted or not offer.is_gone
                    is_settled = offer.state == MatchState.SETTLED and is_told
                    wait = watch.longest_wait if is_settled else 0
                    wait = math.inf if _is_left_to_the_search(offer) else wait
                    deadlines[offer.listing] = min(wait, deadlines.get(offer.listing, wait))
            for copy in copy_listings(self._store, watch, list(self._used(watch.name))):
                deadlines[copy] = min(watch.longest_wait, deadlines.get(copy, math.inf))
        return deadlines

    async def read_catalogues(self) -> None:
        """Crawl the shops of the watches that have no list, where that is due."""
        for watch in (one for one in self.watches if one.kind == "catalogue"):
            listed_at = catalogue_times(self._store, watch.name)
            due = [one for one in watch.shops if self._is_due(listed_at.get(one.site), watch)]
            await for_each(due, partial(self._read_catalogue, watch), len(due))

    async def look_up(self) -> None:
        # In turn, so that what two watches share is asked for once.
        for watch in (one for one in self.watches if one.kind != "catalogue"):
            current = find_watch(self._store, watch.name)
            if current is None or current.kind != watch.kind:
                continue  # Its list has been replaced by another kind. The next check reads that.
            offers = watched_offers(self._store, watch)
            used, searched_at = self._used(watch.name), copy_search_times(self._store, watch.name)
            wanted = [
                offer
                for offer in offers
                if self._needs_search(offer, watch)
                or (offer.key in used and self._is_due(searched_at.get(offer[:2]), watch))
            ]
            if wanted:
                self._searched[watch.name] = {(offer.site, offer.key) for offer in wanted}
                await self._look_up(watch, wanted)

    def searches_for_missing(self, writer: RecordWriter) -> tuple[set[str], dict[str, str]]:
        """Return the missing listings that the search lacked, and why it failed for others."""
        queue = Ledger(self._store, self._run.id).queue(writer.site)
        sought = [listing for listing in writer.missing if listing in self._searched_as]
        lacked, unproven = set(), {}
        for portion in portions(sought, 500):
            rows = {
                row.key: row for row in queue.with_keys([self._searched_as[one] for one in portion])
            }
            for listing in portion:
                row = rows[self._searched_as[listing]]
                if row.outcome in FAILURES:
                    unproven[listing] = row.detail
                else:
                    lacked.add(listing)
        return lacked, unproven

    def to_read_again(self, writer: RecordWriter) -> set[str]:
        """Return the listings whose price has jumped, and those that failed before a recovery."""
        visited = WorkQueue(self._store, self._run.id, writer.site, VISITS)
        has_answered = bool(
            visited.count([Outcome.CHANGED, Outcome.UNCHANGED, Outcome.NOT_MODIFIED])
        )
        again, failed = set(), set()
        for watch in self.watches:
            for offer in watched_offers(self._store, watch, writer.site):
                if offer.listing and not offer.is_gone:
                    if offer.state == MatchState.DOUBTED and not offer.failure:
                        again.add(offer.listing)
                    elif offer.failure and has_answered:
                        failed.add(offer.listing)
        for portion in portions(list(failed), 500):
            failed.difference_update(row.key for row in visited.with_keys(portion))
        return again | failed

    def review(self) -> None:
        """Raise the alerts that need the whole check: for the user's prices, and for shops."""
        for watch in self.watches:
            review_watch(self._store, watch.name, asked_since=self._run.started_at)
            # The user may have changed or removed the watch during this check.
            if (current := find_watch(self._store, watch.name)) is None:
                continue
            used = list(wanted_conditions(self._store, current))
            if used and not current.paused:
                review_copies(self._store, current, used, self._searched[watch.name])
            review_shops(self._store, current, self.catalogue_failures[watch.name])

    def _named(self, name: str) -> Watch:
        return next(watch for watch in self.watches if watch.name == name)

    def _is_due(self, last: float | None, watch: Watch) -> bool:
        """Return whether to ask again what was last asked at that time."""
        now = time.time()
        if last is None or last > now + HOUR:  # The clock was wrong.
            return True
        return last < self._done_since and (self._everything or now - last >= watch.longest_wait)

    def _needs_search(self, offer: WatchedOffer, watch: Watch) -> bool:
        # If a listing's page is missing, it may only have moved.
        if offer.listing and not _is_left_to_the_search(offer):
            writer = self._run.writers.get((offer.site, PRODUCTS))
            is_missing = writer is not None and offer.listing in writer.missing
            return (
                is_missing and not is_address(offer.key) and offer.listing not in self._searched_as
            )
        if self._done_since <= offer.missed_at <= time.time():
            return False
        return (
            not offer.state or offer.miss not in UNMATCHED or self._is_due(offer.missed_at, watch)
        )

    async def _crawl(self, watch: Watch, shop: WatchedShop) -> SiteCrawl:
        """Crawl the address. The first time, find out whether what it lists are products."""
        if shop.subject:
            return await self._collect(watch, shop, details=not reads_rows(shop.subject))
        writer, start = self.writer(shop.site, Products()), None
        if not writer.listings.was_listed_before(shop.url, time.time()):
            with suppress(FetchError, SiteGivenUpError):  # The crawl below will say why.
                start = (await writer.loader.load(shop.url)).page
                if await lists_other_pages(writer.loader, start):
                    return await self._collect(watch, shop, details=True)
        rows = [{name: cell for name, cell in row.items() if cell} for row in watch.samples]
        samples = ProductSamples([])
        with suppress(InputError):  # They name no products.
            samples = ProductSamples(rows)
        sources = source_names(self._run.crawler.settings)
        spec = CatalogueSpec(urls=[shop.url], sources=sources, samples=samples)
        CatalogueQueue(self._store, self._run.id, shop.site, shop.url).clear()
        crawl = SiteCatalogue(spec, shop.url, writer)
        await crawl.run()
        has_nothing = not (crawl.shop.state.products or crawl.shop.state.failure)
        if start and has_nothing and (details := details_for(start)) is not None:
            return await self._collect(watch, shop, details=details)
        return crawl

    async def _collect(self, watch: Watch, shop: WatchedShop, *, details: bool) -> SiteCrawl:
        spec = CollectSpec(urls=[shop.url], details=details, samples=RecordSamples(watch.samples))
        subject = spec.subject(shop.url)
        note_subject(self._store, watch.name, shop.url, subject.name)
        writer = self.writer(shop.site, subject)
        writer.listings.observe_with(self._run.observer_for(shop.site))
        CatalogueQueue(self._store, self._run.id, shop.site, shop.url).clear()
        crawl = SiteCollection(spec, shop.url, writer)
        await crawl.run()
        if not (shop.subject or writer.listings.newest(1)):
            note_subject(self._store, watch.name, shop.url, "")
        return crawl

    async def _read_catalogue(self, watch: Watch, shop: WatchedShop) -> None:
        crawl = await self._crawl(watch, shop)
        state = crawl.shop.state
        if state.failure or not (state.products or state.is_complete):
            self.catalogue_failures[watch.name][shop.site] = crawl.why_nothing()
            return
        failed = crawl.shop.queue.failed_items()
        lists = [row.url for row in failed if row.kind != AddressKind.PRODUCT]
        note_catalogue(self._store, watch.name, shop.site, failed, lists)
        self.catalogue_starts.add(shop.url)

    async def _look_up(self, watch: Watch, wanted: list[WatchedOffer]) -> None:
        subject = Books() if watch.kind == "isbns" else Products()
        lines = {line.key: line for line in reversed(list_of(self._store, watch).lines)}
        used = self._used(watch.name)
        seeds: dict[str, list[Seed]] = defaultdict(list)
        for offer in (one for one in wanted if one.key in lines):
            line = lines[offer.key]
            item = {**line.item, "condition": used.get(offer.key, NEW)}
            seed = replace(line, note="", cells=(), item=item)
            writer = self.writer(offer.site, subject)
            if offer.listing and offer.listing in writer.missing:
                seed = self._for_listing(seed, writer, offer.listing)
            seeds[offer.site].append(seed)
        homes = {shop.site: shop.url for shop in watch.shops if shop.site in seeds}
        asked_before = Counter(one.site for one in wanted if one.listing or one.miss in UNMATCHED)
        spec = LookupSpec(
            subject=subject,
            homes=homes,
            searched_sites=list(homes),
            render=watch.render,
            items=lambda: (line.item for line in lines.values()),
            asked_before=asked_before,
        )
        Ledger(self._store, self._run.id).open_only(seeds)
        self._total += len(wanted)
        self._job = LookupJob(self._run, spec)
        await self._job.run()
        self._job, self._settled = None, self._total

    def _for_listing(self, seed: Seed, writer: RecordWriter, listing: str) -> Seed:
        """Return the line with a key that can find its listing, which may have been renumbered."""
        assert seed.key is not None
        key = writer.missing[listing].task.key
        stored = writer.missing[listing].task.stored or {}
        if not (is_title_key(seed.key) or to_gtin(seed.key) or seed.key in keys_of(stored)) and key:
            written = (stored.get(name) for name in writer.subject.code_fields)
            seed = replace(
                seed,
                key=key,
                query=next((one for one in written if one and code_key(one) == key), key),
            )
        self._searched_as[listing] = seed.key or ""
        return seed


def _is_left_to_the_search(offer: WatchedOffer) -> bool:
    """Return whether the listing is gone, and a search would show its return at any address."""
    has_lasting_key = is_title_key(offer.key) or bool(to_gtin(offer.key))
    is_settled = offer.state == MatchState.SETTLED and offer.is_delisted
    return bool(offer.is_gone and is_settled) and has_lasting_key
