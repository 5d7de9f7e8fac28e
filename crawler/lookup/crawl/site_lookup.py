"""A look-up on one site: choose a strategy, run the tasks, and check what looks wrong."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from crawler.catalogue.crawl.json_rows import JsonRows
from crawler.engine.concurrency import for_each, portions
from crawler.engine.record_writer import writer_for
from crawler.engine.revisits import Revisitor
from crawler.engine.run import Run
from crawler.extraction.subject import TITLE, Task, is_address
from crawler.lookup.choice import ShopMatcher
from crawler.lookup.crawl.by_catalogue import CatalogueLookup, Strategy
from crawler.lookup.crawl.catalogue_pages import Hit
from crawler.lookup.crawl.search_discovery import Finding
from crawler.lookup.crawl.search_keeper import Proof, SearchBrokenError, SearchKeeper
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskResult, TaskRunner
from crawler.lookup.crawl.task_source import ROWS_PER_READ, TaskSource
from crawler.lookup.health import Miss, SiteHealth
from crawler.lookup.key_lookup import KeyLookup
from crawler.lookup.results import is_book_line
from crawler.network.errors import FetchError, RequestError, SiteGivenUpError
from crawler.outcomes import FAILURES, MISSES, OPEN, Outcome
from crawler.products.reader.books import read_book
from crawler.store.ledger import Ledger
from crawler.store.shops import ProductPages
from crawler.text.codes import to_isbn13

TRIAL_KEYS = 5
KNOWN_ITEMS = 3
_ONLY_TITLES = "the search found a known item by its title, but none by its code: add the title"
_UNPROVEN = "no search found anything, so it may not work: add an item that the site has"
RunTask = Callable[[KeyLookup], Awaitable[TaskResult]]


class SiteLookup:
    """Runs one site's part of a look-up. Its parts hold the state."""

    def __init__(self, run: Run, spec: LookupSpec, site: str) -> None:
        self._run = run
        self._spec = spec
        self._site = site
        self._ledger = Ledger(run.store, run.id)
        self._queue = self._ledger.queue(site)
        self.writer = writer = writer_for(
            run, site, spec.subject, render=spec.render, samples=spec.samples_digest(site)
        )
        items = self._ledger.items if spec.items is None else spec.items
        self.runner = TaskRunner(writer, spec.subject, ShopMatcher(items))
        self.searches = SearchKeeper(run, spec, writer.loader, self.runner)
        self._source = TaskSource(self._ledger, writer, spec)
        self._index = ProductPages(run.store, site)
        self._health = SiteHealth()
        self._checking = asyncio.Lock()
        self._at_once = run.crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._catalogue = CatalogueLookup(
            spec, writer, self.runner, self.searches, self._source, self._take_hits
        )
        self._shows_barcodes = False
        self._shared_runner: RunTask | None = None
        # Codes that a search for titles cannot settle, each with what that search has shown.
        self._for_the_catalogue: dict[str, Miss] = {}
        self.lost_stored_records = False  # to a search that could not be proven
        self.settled = 0  # keys, since this process started

    @property
    def fetched(self) -> int:
        """How many keys this process has had an answer for."""
        return self.settled + len(self.writer.held) + len(self._health.unproven)

    async def run(self, shared_runner: RunTask | None = None) -> None:
        """Settle every open key. A `shared_runner` hands the look-ups to other workers."""
        self._shared_runner = shared_runner
        if open_tasks := self._queue.count(OPEN):
            pages_to_come = open_tasks - self._spec.asked_before.get(self._site, 0)
            try:
                await self._settle_all(pages_to_come)
            except (FetchError, SiteGivenUpError) as error:
                await self._give_up(error)
        lacked = self._ledger.keep_misses(self._site, is_retry=self._spec.retry)
        if self._run.feeds_records:  # A refresh has been to the listings' pages already.
            with suppress(SiteGivenUpError):  # They stay as they are until the next refresh.
                await self._revisit_lacked(lacked)

    async def _settle_all(self, pages_to_come: int) -> None:
        wrappers = self.writer.wrappers
        anew = self._spec.relearn and not wrappers.was_learned_in_this_run
        wrappers.start_learning_if_outdated(pages_to_come, relearn=anew)
        await self._read_pinned()
        is_known = self._index or self.writer.listings.newest(1)
        if self._catalogue.is_preferred and not self.searches.has_plain_recipe and is_known:
            await self._catalogue.read_known()  # That may leave no key to find a search for.
        error: FetchError | None = None
        try:
            await self._find_search(anew=anew)
        except FetchError as no_search:
            error = no_search
        strategy = self._catalogue.choose_strategy(error, is_shared=bool(self._shared_runner))
        if error is None:
            strategy = await self._search(strategy)
        if strategy is not Strategy.SEARCH:
            await self._settle_by_catalogue(strategy, error)

    async def _read_pinned(self) -> None:
        """Read the pages that the user has pinned, which a shop that has no search still has."""
        pinned = self._source.pinned()
        while not await self._run_tasks(pinned):
            await self._check_wrapper()

    async def _search(self, strategy: Strategy) -> Strategy:
        """Look the keys up. Return SEARCH, or the strategy that the search turned out to need."""
        self._settle_each(await self._catalogue.read_first(strategy))
        if self.writer.wrappers.is_learning and not self._spec.subject.self_teaching:
            await self._learn_from_samples()
        try:
            await self._look_everything_up()
        except FetchError:
            if not self._is_search_forbidden():
                raise
        if self._is_search_forbidden():
            return Strategy.FORBIDDEN
        return Strategy.ONLY_TITLES if self._for_the_catalogue else Strategy.SEARCH

    def _is_search_forbidden(self) -> bool:
        forbidden = self.writer.loader.downloads.last_forbidden.partition("?")[0]
        search = self.searches.recipe.url.partition("?")[0]
        return self._catalogue.is_available and forbidden == search

    async def _take_hits(self, hits: Sequence[Hit]) -> None:
        """Submit what the catalogue has of one key: its page or row, and those of its copies."""
        for hit in hits:
            with self._run.failing_alone(partial(self.writer.settle, hit.task)):
                self._count(hit.task, await self.writer.submit(hit))
        self._for_the_catalogue.pop(hits[0].task.name, None)
        async with self._checking:
            if self.writer.is_check_due:
                await self._check_wrapper()

    async def _settle_by_catalogue(self, strategy: Strategy, error: FetchError | None) -> None:
        """Settle every open key. `error` says why no search was found."""
        if strategy is Strategy.ONLY_TITLES:
            with suppress(FetchError):
                no_codes = FetchError(Outcome.FAILED, strategy.value)
                for miss in await self._catalogue.misses(strategy, no_codes):
                    # Keep the search's outcome if the catalogue failed, or it found an edition.
                    earlier = self._for_the_catalogue.get(miss.task.key)
                    is_mismatch = earlier and earlier.outcome is Outcome.MISMATCH
                    if miss.outcome in MISSES and (miss.task.is_described or not is_mismatch):
                        self._for_the_catalogue[miss.task.key] = miss
            misses = list(self._for_the_catalogue.values())
        else:
            self._reopen([Outcome.BLOCKED])
            error = error or FetchError(Outcome.BLOCKED, "robots.txt forbids the search")
            misses = await self._catalogue.misses(strategy, error)
        self._for_the_catalogue.clear()
        self._settle_each(misses)
        await self._look_everything_up()

    async def _find_search(self, *, anew: bool) -> None:
        trial, wrappers = self._source.trial(TRIAL_KEYS), self.writer.wrappers
        if not trial and not self._spec.collects_all:  # The list has only addresses.
            return
        known = self._source.known_items(KNOWN_ITEMS)
        finding = await self.searches.prepare([*trial, *known], anew=anew)
        if finding:
            await self._take_first_match(finding, trial)
        # Only a stored record can show a redesign that leaves no field blank.
        has_seen_stored = wrappers.tally.pages or any(task.stored for task in trial)
        if wrappers.wrapper and not has_seen_stored:
            await self._check_wrapper()

    async def _take_first_match(self, finding: Finding, trial: Sequence[Task]) -> None:
        """Use the page that proved the search, so that its key is not looked up again."""
        if (match := finding.match) is None:
            return
        self._health.search_was_checked()
        self._catalogue.first_match = match
        if self._spec.subject.self_teaching and not to_isbn13(match.task.key):
            self._source.shows_isbns = any(map(to_isbn13, read_book(match.page).keys))
        is_trial = match.task.name in {task.key for task in trial}
        has_copies = finding.lookup and finding.lookup.progress.seeks_copies
        # The catalogue may have a better product than one that is in doubt.
        is_final = not (has_copies or match.task.is_doubtful)
        if is_trial and is_final and (match.task.asked or self.writer.wrappers.is_learning):
            self._count(match.task, await self.writer.submit(match))

    async def _learn_from_samples(self) -> None:
        samples = self._source.samples()
        while not await self._run_tasks(samples) and not self.writer.is_check_due:
            if await self._check_search(at_end=False):
                samples = self._source.samples()
        await self._check_wrapper()
        if self.writer.wrappers.is_learning:
            raise FetchError(Outcome.FAILED, self.writer.wrappers.why_unlearned)

    async def _look_everything_up(self) -> None:
        tasks, writer = self._source.tasks(), self.writer
        while True:
            at_end, reopened = await self._run_tasks(tasks), False
            if self._health.is_check_due(at_end=at_end):
                reopened |= await self._check_search(at_end=at_end)
            if writer.is_check_due or (at_end and writer.held):
                reopened |= await self._check_wrapper()
                if writer.has_learned_nothing:
                    raise FetchError(Outcome.FAILED, writer.wrappers.why_unlearned)
            if reopened:
                tasks = self._source.tasks()
            elif at_end:
                break
        if self._health.unproven:
            raise SearchBrokenError(Outcome.FAILED, _UNPROVEN)
        if self._queue.count(OPEN) > len(self._for_the_catalogue):
            raise FetchError(Outcome.FAILED, "a worker did not send its result")

    async def _run_tasks(self, tasks: Iterator[Task]) -> bool:
        """Run tasks until a check is due. Return whether they have run out."""
        have_run_out = False

        def until_a_pause(*, one_by_one: bool) -> Iterator[Task]:
            nonlocal have_run_out
            while not self._must_pause() and self.searches.takes_turns == one_by_one:
                if (task := next(tasks, None)) is None:
                    have_run_out = True
                    return
                if self._needs_catalogue(task) and not self._has_other_way(task):
                    self._settle_miss(Miss(task, Outcome.FAILED, _ONLY_TITLES))
                elif not (task.key in self._health.unproven or task.key in self._for_the_catalogue):
                    yield task

        while not (have_run_out or self._must_pause()):
            one_by_one = self.searches.takes_turns
            at_once = 1 if one_by_one else self._at_once
            await for_each(until_a_pause(one_by_one=one_by_one), self._look_up, at_once)
        if given_up := self._health.given_up:
            raise SiteGivenUpError(given_up.outcome, given_up.detail)
        return have_run_out

    async def _look_up(self, task: Task) -> None:
        health, searches = self._health, self.searches
        indexed_url = self._indexed_url(task)
        collects_all = self._spec.collects_all and task.asked
        lookup = await searches.plan(task, indexed_url, collects_all=collects_all)
        lookup.wrapper_version = self.writer.wrappers.version
        began_at = health.unproven.count
        lookup, outcome = await (self._shared_runner or self.runner.run)(lookup)
        health.count(lookup, outcome)
        self._shows_barcodes |= lookup.evidence.has_seen_barcode
        if indexed_url and outcome in MISSES:
            self._index.forget(task.key)
        if task.key not in health.unproven:
            self._count(task, outcome)
        if lookup.found and lookup.last_step:
            searches.note_hit(lookup)
            spelling = lookup.last_step.spelling
            for miss in health.unproven.take_proven(spelling, began_at, searches.miss_page):
                self._settle_miss(miss)

    def _indexed_url(self, task: Task) -> str | None:
        # A listing's own address is newer than the index, even if its page is gone.
        is_new = self._catalogue.is_preferred and task.code and not task.listing
        return self._index.address(task.key) if is_new else None

    def _must_pause(self) -> bool:
        health = self._health
        return bool(health.given_up or health.is_check_due() or self.writer.is_check_due)

    async def _check_search(self, *, at_end: bool) -> bool:
        """Find out why recent look-ups found nothing, and repair the cause.

        It may be the recipe, or the wrapper's rule for the key. Returns True if tasks reopened.
        """
        health, proof, reopened = self._health, Proof(), False
        # With nothing proven, the last few misses have been tried with every form already.
        if self.searches.is_proven or not at_end:
            known = self._source.known_items(KNOWN_ITEMS)
            proof = await self.searches.check(known, list(health.missed), health.unproven.all())
        was_repaired = proof.was_repaired
        if health.mismatches and (before := self.writer.wrappers.wrapper) and not was_repaired:
            reopened = await self._check_wrapper()
            if was_repaired := self.writer.wrappers.wrapper is not before:
                self._reopen([Outcome.MISMATCH])
        if was_repaired:
            health.unproven.take_all()  # They are still pending.
            self._reopen(FAILURES)
        elif proof.kinds:
            for miss in health.unproven.take_all():
                self._settle_miss(
                    Miss(miss.task, *miss.verdict(proof.kinds, self.searches.miss_page))
                )
        health.search_was_checked()
        return was_repaired or reopened

    async def _check_wrapper(self, *, loads_pages: bool = True) -> bool:
        """Release the held pages. Return True if one was another item's, and its key reopens."""
        results = await self.writer.check(loads_pages=loads_pages)
        for task, outcome in results:
            self._count(task, outcome)
        return any(outcome is Outcome.PENDING for _, outcome in results)

    async def _give_up(self, error: RequestError) -> None:
        await self._check_wrapper(loads_pages=False)  # What has been fetched is worth extracting.
        if isinstance(error, SearchBrokenError):
            self.lost_stored_records = self._ledger.has_open_listing(self._site)
            error = self.runner.last_wall or error  # That is why no item was found.
        self._queue.move(OPEN, error.outcome, error.detail)

    async def _revisit_lacked(self, keys: Sequence[str]) -> None:
        """See whether the listings of keys that the site lacks are gone, or have other codes."""
        ids, searched_for = set(), set()
        for portion in portions(keys, ROWS_PER_READ):
            for key, listing in self.writer.listings.with_keys(portion).items():
                if not listing.gone:
                    ids.add(listing.id)
                    if not is_address(key):
                        searched_for.add(listing.id)
        if ids:
            revisitor = Revisitor(self.writer, JsonRows(self.writer))
            await revisitor.visit_all(ids)
            await revisitor.settle_missing(lacked=searched_for, is_confirmed=False)

    def _needs_catalogue(self, task: Task) -> bool:
        """Return whether only the shop's pages can show that it lacks the task's code."""
        has_such_codes = self._shows_barcodes or not task.is_described
        is_unsearchable = self._catalogue.is_available and self.searches.finds_only_titles
        return bool(
            task.asked and task.code and has_such_codes and is_unsearchable and not task.pinned
        )

    def _has_other_way(self, task: Task) -> bool:
        """Return whether the task can be found without a search for its code."""
        has_title = TITLE in task.facts or task.is_described
        return bool(task.stored or has_title or self._indexed_url(task))

    def _settle_miss(self, miss: Miss) -> None:
        task = miss.task
        is_proof = task.code and self.searches.finds_codes
        is_proof = is_proof or (is_book_line(task) and miss.outcome is Outcome.NOT_FOUND)
        if task.is_described and not is_proof:
            miss = miss.without_proof()
        if self._needs_catalogue(task):
            self._for_the_catalogue[task.key] = miss
        else:
            self._settle_each([miss])

    def _settle_each(self, misses: Iterable[Miss]) -> None:
        for task, outcome, detail, *_ in misses:
            self._count(task, self.writer.settle(task, outcome, detail))

    def _reopen(self, outcomes: Collection[Outcome]) -> None:
        self.settled -= self._queue.move(outcomes, Outcome.PENDING)

    def _count(self, task: Task, outcome: Outcome) -> None:
        if task.asked and not task.is_extra and outcome not in OPEN:
            self.settled += 1
