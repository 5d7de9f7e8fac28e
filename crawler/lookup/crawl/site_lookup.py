"""A look-up on one site: choose a strategy, run the tasks, and check what looks wrong."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import suppress
from enum import Enum

from crawler.catalogue.crawl.inventory import source_names
from crawler.catalogue.crawl.json_rows import JsonRows
from crawler.catalogue.leads import shows_a_catalogue
from crawler.engine.concurrency import for_each, portions
from crawler.engine.page_loader import Loaded
from crawler.engine.record_writer import ItemRows, writer_for
from crawler.engine.revisits import Revisitor
from crawler.engine.run import Run
from crawler.extraction.subject import TITLE, Task, is_address
from crawler.lookup.crawl.index_filler import Hit, IndexFiller
from crawler.lookup.crawl.search_keeper import Proof, SearchBrokenError, SearchKeeper
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskResult, TaskRunner
from crawler.lookup.crawl.task_source import ROWS_PER_READ, TaskSource
from crawler.lookup.health import Miss, SiteHealth
from crawler.lookup.key_lookup import KeyLookup, Purpose, Step
from crawler.network.errors import FetchError, RequestError, SiteGivenUpError
from crawler.outcomes import FAILURES, MISSES, OPEN, Outcome
from crawler.store.held_pages import ItemPage
from crawler.store.ledger import Ledger
from crawler.store.shops import ProductPages

TRIAL_KEYS = 5
KNOWN_ITEMS = 3
# With fewer keys than these, finding out would cost more than it could save.
_KEYS_TO_SIZE_THE_SHOP = 100
_KEYS_TO_LEARN_THE_JSON = 10
_ONLY_TITLES = "the search found a known item by its title, but none by its code: add the title"
_UNPROVEN = "no search found anything, so the search is unproven: add an item that the site has"
RunTask = Callable[[KeyLookup], Awaitable[TaskResult]]


class Strategy(Enum):
    """How a site's keys are found. The value tells the user why."""

    SEARCH = "it has a search"
    # The catalogue first. The search gets the keys that are left.
    SMALL_SHOP = "it is small beside the list"
    JSON_FIRST = "its search needs a browser"
    POOR_SEARCH = "its search does not find an item that its pages show"
    # The catalogue settles every key that is open.
    NO_SEARCH = "it has no search that works"
    FORBIDDEN = "robots.txt forbids its search"
    ONLY_TITLES = "its search finds only titles"


class SiteLookup:
    """One site's part of a look-up. It owns the order of things; its parts own the state."""

    def __init__(self, run: Run, spec: LookupSpec, site: str) -> None:
        self._run = run
        self._spec = spec
        self._site = site
        self._ledger = Ledger(run.store, run.id)
        self._queue = self._ledger.queue(site)
        self.writer = writer = writer_for(
            run, site, spec.subject, render=spec.render, samples=spec.samples_digest(site)
        )
        self.runner = TaskRunner(writer, spec.subject)
        self.searches = SearchKeeper(run, spec, writer.loader, self.runner)
        self._source = TaskSource(self._ledger, writer, spec)
        self._index = ProductPages(run.store, site)
        self._health = SiteHealth()
        settings = run.crawler.settings
        self._at_once = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        knows_codes = spec.subject.self_teaching and not spec.collects_all
        self._has_catalogue = knows_codes and bool(source_names(settings))
        skips_searches = settings.getbool("SKIP_SEARCHES") and site not in spec.recipes
        self._prefers_catalogue = self._has_catalogue and skips_searches
        self._first_match: ItemPage | None = None  # by which the search was found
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
        if self._prefers_catalogue and not self.searches.has_plain_recipe and self._index:
            # That may leave no key to find a search for.
            await self._filler().read_known(self._source.tasks())
        error: FetchError | None = None
        try:
            await self._find_search(anew=anew)
        except FetchError as no_search:
            error = no_search
        strategy = self._choose_strategy(error)
        if error is None:
            strategy = await self._search(strategy)
        if strategy is not Strategy.SEARCH:
            await self._settle_by_catalogue(strategy, error)

    def _choose_strategy(self, no_search: FetchError | None) -> Strategy:
        """Return the site's strategy. Raise `no_search` if the catalogue cannot stand in."""
        downloads = self.writer.loader.downloads
        if no_search:
            if self._has_catalogue and no_search.outcome is Outcome.FAILED:
                return Strategy.NO_SEARCH
            if self._has_catalogue and downloads.last_forbidden:
                return Strategy.FORBIDDEN
            raise no_search
        if self._has_catalogue and self.searches.misses_own_item:
            return Strategy.POOR_SEARCH
        if self.searches.recipe.render:
            has_many = len(self._source.trial(_KEYS_TO_LEARN_THE_JSON)) == _KEYS_TO_LEARN_THE_JSON
            return Strategy.JSON_FIRST if self._has_catalogue and has_many else Strategy.SEARCH
        return Strategy.SMALL_SHOP if self._may_be_small() else Strategy.SEARCH

    def _may_be_small(self) -> bool:
        if self._shared_runner or not self._prefers_catalogue:  # Workers share no catalogue.
            return False
        if self._source.count_new(_KEYS_TO_SIZE_THE_SHOP) < _KEYS_TO_SIZE_THE_SHOP:
            return False
        start = self.searches.start_page
        has_sitemap = bool(self.writer.loader.downloads.sitemaps)
        return not start or has_sitemap or shows_a_catalogue(start.page)

    async def _search(self, strategy: Strategy) -> Strategy:
        """Look the keys up. Return SEARCH, or the strategy that the search turned out to need."""
        if strategy is Strategy.SMALL_SHOP:
            await self._read_catalogue_if_small()
        elif strategy is Strategy.JSON_FIRST:
            with suppress(FetchError):
                await self._filler().read_json(self._source.tasks())
        elif strategy is Strategy.POOR_SEARCH:
            await self._read_catalogue_first(strategy)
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
        return self._has_catalogue and forbidden == self.searches.recipe.url.partition("?")[0]

    def _filler(self) -> IndexFiller:
        home = self._spec.homes[self._site]
        return IndexFiller(
            self.writer, home, self._take_hit, self.searches.start_page, self._first_match
        )

    async def _take_hit(self, hit: Hit) -> bool:
        """Submit a key that has just entered the index. Return False if its page is refused."""
        if isinstance(hit, ItemRows):
            outcome = await self.writer.submit(hit)
        else:
            steps = [Step(Purpose.SHORTCUT, hit.url)]
            lookup = KeyLookup(self._site, hit.task, self.searches.recipe, steps)
            lookup, outcome = await self.runner.run(lookup, Loaded(hit.page, hit.fetch))
            if outcome in MISSES and not lookup.found:
                return False
        self._for_the_catalogue.pop(hit.task.key, None)
        self._count(hit.task, outcome)
        if self.writer.is_check_due:
            await self._check_wrapper()
        return True

    async def _read_catalogue_if_small(self) -> None:
        filler = self._filler()
        with suppress(FetchError):
            if not await filler.is_small(self._source.count_new()):
                return
            filler.shop.tell(f"{Strategy.SMALL_SHOP.value}, so its catalogue is read")
            await filler.read_everything(self._source.tasks())
            misses = [miss for miss in await filler.misses() if miss.outcome in MISSES]
            if await self._search_agrees(filler.sample(misses)):
                for task, outcome, detail, *_ in misses:
                    self._settle(task, outcome, detail)

    async def _read_catalogue_first(self, strategy: Strategy) -> None:
        """Settle the keys that the catalogue has or proves to be missing. The rest stay open."""
        with suppress(FetchError):
            error = FetchError(Outcome.FAILED, strategy.value)
            for task, outcome, detail, *_ in await self._catalogue_misses(strategy, error):
                if outcome in MISSES:
                    self._settle(task, outcome, detail)

    async def _search_agrees(self, misses: Sequence[Miss]) -> bool:
        """Return whether the search, too, has none of these keys that the catalogue lacks."""
        for miss in misses:
            lookup = await self.searches.plan(miss.task)
            if match := await self.runner.probe(lookup, trusts_wrapper=True):
                self._run.tell(f"{self._site}: its catalogue lacks {match.url}, so it is searched.")
                self._count(match.task, await self.writer.submit(match))
            if match or lookup.failure or Miss.of(lookup).doubt(lookup.miss_page):
                return False
        return True

    async def _settle_by_catalogue(self, strategy: Strategy, error: FetchError | None) -> None:
        """Settle every open key. `error` says why no search was found."""
        if strategy is Strategy.ONLY_TITLES:
            with suppress(FetchError):
                no_codes = FetchError(Outcome.FAILED, strategy.value)
                for miss in await self._catalogue_misses(strategy, no_codes):
                    # The search's verdict stands if this is none, or if it names another edition.
                    earlier = self._for_the_catalogue.get(miss.task.key)
                    is_mismatch = earlier and earlier.outcome is Outcome.MISMATCH
                    if miss.outcome in MISSES and not is_mismatch:
                        self._for_the_catalogue[miss.task.key] = miss
            misses = list(self._for_the_catalogue.values())
        else:
            self._reopen([Outcome.BLOCKED])
            error = error or FetchError(Outcome.BLOCKED, "robots.txt forbids the search")
            misses = await self._catalogue_misses(strategy, error)
        self._for_the_catalogue.clear()
        for task, outcome, detail, *_ in misses:
            self._settle(task, outcome, detail)
        await self._look_everything_up()

    async def _catalogue_misses(self, strategy: Strategy, error: FetchError) -> list[Miss]:
        """Read the catalogue, and return the keys that it lacks. Raise `error` if there is none."""
        filler = self._filler()
        state = filler.shop.state
        try:
            await filler.read_everything(self._source.tasks())
        except FetchError:
            if state.products:
                raise
        misses = await filler.misses(error)
        if misses and not state.used:
            raise error
        source = " and ".join(state.used) or "its pages"
        filler.shop.tell(f"{strategy.value}, so the keys were looked for by way of {source}")
        return misses

    async def _find_search(self, *, anew: bool) -> None:
        trial, wrappers = self._source.trial(TRIAL_KEYS), self.writer.wrappers
        if not trial and not self._spec.collects_all:  # The list has only addresses.
            return
        known = self._source.known_items(KNOWN_ITEMS)
        finding = await self.searches.prepare([*trial, *known], anew=anew)
        if finding and (match := finding.match):
            self._health.search_was_checked()
            self._first_match = match
            is_trial = match.task.key in {task.key for task in trial}
            if is_trial and (match.task.asked or wrappers.is_learning):
                self._count(match.task, await self.writer.submit(match))
        # Only a stored record can show a redesign that leaves no field blank.
        has_seen_stored = wrappers.tally.pages or any(task.stored for task in trial)
        if wrappers.wrapper and not has_seen_stored:
            await self._check_wrapper()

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
            raise FetchError(Outcome.FAILED, "its look-up was lost between the workers")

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
                    self._settle_miss(task, Outcome.FAILED, _ONLY_TITLES)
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
        if indexed_url and outcome in MISSES:
            self._index.forget(task.key)
        if task.key not in health.unproven:
            self._count(task, outcome)
        if lookup.found and lookup.last_step:
            searches.note_hit(lookup)
            spelling = lookup.last_step.spelling
            for miss in health.unproven.take_proven(spelling, began_at, searches.miss_page):
                self._settle_miss(miss.task, miss.outcome, miss.detail)

    def _indexed_url(self, task: Task) -> str | None:
        # A listing's own address is newer than the index, even if its page is gone.
        is_new = self._prefers_catalogue and task.code and not task.listing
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
                self._settle_miss(miss.task, *miss.verdict(proof.kinds, self.searches.miss_page))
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
        return bool(
            task.asked and task.code and self._has_catalogue and self.searches.finds_only_titles
        )

    def _has_other_way(self, task: Task) -> bool:
        """Return whether the task can be found without a search for its code."""
        return bool(task.stored or TITLE in task.facts or self._indexed_url(task))

    def _settle_miss(self, task: Task, outcome: Outcome, detail: str) -> None:
        if self._needs_catalogue(task):
            self._for_the_catalogue[task.key] = Miss(task, outcome, detail)
        else:
            self._settle(task, outcome, detail)

    def _settle(self, task: Task, outcome: Outcome, detail: str) -> None:
        self._count(task, self.writer.settle(task, outcome, detail))

    def _reopen(self, outcomes: Collection[Outcome]) -> None:
        self.settled -= self._queue.move(outcomes, Outcome.PENDING)

    def _count(self, task: Task, outcome: Outcome) -> None:
        if task.asked and outcome not in OPEN:
            self.settled += 1
