"""A look-up on one site: find the search, run the tasks, and check what looks wrong."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator

from crawler.engine.concurrency import for_each
from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.crawl.catalogue_route import CatalogueRoute, Verdict
from crawler.lookup.crawl.record_sender import Match, RecordSender
from crawler.lookup.crawl.search_keeper import Proof, SearchBrokenError, SearchKeeper
from crawler.lookup.crawl.spec import LookupSpec
from crawler.lookup.crawl.task_runner import TaskResult, TaskRunner
from crawler.lookup.crawl.task_source import TaskSource
from crawler.lookup.health import Check, SiteHealth
from crawler.lookup.key_lookup import KeyLookup
from crawler.network.errors import FetchError, SiteGivenUpError
from crawler.outcomes import FAILURES, OPEN, Outcome
from crawler.store.ledger import Ledger
from crawler.store.misses import Misses

TRIAL_KEYS = 5
KNOWN_ITEMS = 3
REFERENCE_PAGES = 12
# Reference pages and held ones together: enough to learn from.
PAGES_FOR_REPAIR = 17
_ONLY_TITLES = "the search found a known item by its title, but none by its code: add the title"


class NothingLearnedError(FetchError):
    """The held pages gave no wrapper."""


class SiteLookup:
    """One site's part of a look-up. It owns the order of things; its parts own the state."""

    def __init__(self, run: Run, spec: LookupSpec, site: str, fetcher: Fetcher) -> None:
        settings = run.crawler.settings
        self._run = run
        self._spec = spec
        self._site = site
        self._ledger = Ledger(run.store, run.id)
        self.wrappers = WrapperKeeper(run, site, spec.subject, samples=spec.samples_digest(site))
        self._sender = RecordSender(run, fetcher, self.wrappers, for_watch=spec.for_watch)
        self.runner = TaskRunner(run, fetcher, self.wrappers, self._sender)
        self.searches = SearchKeeper(run, spec, site, fetcher, self.runner)
        self._source = TaskSource(
            self._ledger, self.wrappers, spec.samples_for(site), collects_all=spec.collects_all
        )
        self._catalogue = CatalogueRoute(run, spec, site, fetcher, self._source)
        self._learning_pages = settings.getint("LEARNING_PAGES")
        self._health = SiteHealth(self._learning_pages)
        self._at_once = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._run_task: Callable[[KeyLookup], Awaitable[TaskResult]] = self.runner.run
        # Codes that a search for titles cannot settle, each with what that search has shown.
        self._for_the_catalogue: dict[str, Verdict] = {}
        self.lost_stored_records = False  # to a search that could not be proven
        self.settled = 0  # keys, since this process started

    @property
    def fetched(self) -> int:
        """How many keys this process has had an answer for."""
        return self.settled + len(self.wrappers.held) + len(self._health.unproven)

    async def run(
        self, run_task: Callable[[KeyLookup], Awaitable[TaskResult]] | None = None
    ) -> None:
        """Settle every open key. `run_task` may hand the look-ups to other workers."""
        self._run_task = run_task or self._run_task
        if open_tasks := self._ledger.task_count(self._site, OPEN):
            await self._settle_all(open_tasks - self._spec.asked_before.get(self._site, 0))
        misses = Misses(self._run.store, self._site)
        misses.take_from_ledger(self._run.id, self.wrappers.records, is_retry=self._spec.retry)

    async def _settle_all(self, pages_to_come: int) -> None:
        keeper = self.wrappers
        may_relearn = not keeper.was_learned_in_this_run
        anew = may_relearn and self._spec.relearn
        keeper.is_learning |= anew or (may_relearn and keeper.is_outdated(pages_to_come))
        try:
            await self._take(self._catalogue.before_the_search())
            if error := await self._search(anew=anew):
                self.settled -= self._ledger.move(self._site, [Outcome.BLOCKED], Outcome.PENDING)
                await self._take(self._catalogue.in_place_of_the_search(error))
                await self._look_everything_up()
            elif left := self._for_the_catalogue:
                await self._take(self._catalogue.after_titles(left))
                left.clear()
                await self._look_everything_up()
        except FetchError as error:
            await self._give_up(error)

    async def _search(self, *, anew: bool) -> FetchError | None:
        """Look the keys up by the site's search, or return why the catalogue must stand in."""
        try:
            await self._find_search(anew=anew)
        except FetchError as error:
            if self._catalogue.can_replace(error):
                return error
            raise
        if self.searches.recipe.render:
            await self._take(self._catalogue.beside_the_browser())
        elif self._run_task == self.runner.run:  # Workers share searches, but no catalogue.
            await self._take(self._catalogue.if_the_shop_is_small(self.searches.start_page))
        if self.wrappers.is_learning and not self.wrappers.subject.self_teaching:
            await self._learn_from_samples()
        try:
            await self._look_everything_up()
        except FetchError as error:
            if error.final or not self._catalogue.refusal_of(self.searches.recipe.url):
                raise
        return self._catalogue.refusal_of(self.searches.recipe.url)

    async def _take(self, results: AsyncIterator[Match | Verdict]) -> None:
        async for result in results:
            if isinstance(result, Verdict):
                self._settle(*result)
                continue
            self._count(result.task, await self._sender.send_or_hold(result))
            if Check.LEARN in (due := self._due()):
                await self._learn()
            elif Check.WRAPPER in due:
                await self._check_wrapper()

    async def _find_search(self, *, anew: bool) -> None:
        trial = self._source.trial(TRIAL_KEYS)
        known = self._source.known_items(KNOWN_ITEMS)
        if not trial and not self._spec.collects_all:  # The list has only addresses.
            return
        known = [task for task in known if not task.by_address]
        finding = await self.searches.prepare([*trial, *known], anew=anew)
        if match := finding and finding.match:
            self._health.search_was_checked()
        if (
            match
            and match.task.key in {task.key for task in trial}
            and (match.task.asked or self.wrappers.is_learning)
        ):
            self._count(match.task, await self._sender.send_or_hold(match))
        # Only a stored record can show a redesign that leaves no field blank.
        if self.wrappers.wrapper and not any(task.stored for task in trial):
            await self._check_wrapper()

    async def _learn_from_samples(self) -> None:
        samples, held = self._source.samples(), self.wrappers.held
        while not await self._run_tasks(samples) and len(held) < self._learning_pages:
            if await self._check_search(at_end=False):
                samples = self._source.samples()
        if held:
            await self._learn()
        if self.wrappers.is_learning:
            detail = "no wrapper was learned: the site shows none of the samples"
            raise NothingLearnedError(Outcome.FAILED, detail)

    async def _look_everything_up(self) -> None:
        tasks = self._source.tasks()
        while True:
            at_end, reopened = await self._run_tasks(tasks), False
            if Check.SEARCH in self._due(at_end=at_end):
                reopened |= await self._check_search(at_end=at_end)
            if Check.LEARN in (due := self._due(at_end=at_end)):
                reopened |= await self._learn()
                if self.wrappers.is_learning and not (reopened and at_end):
                    detail = "no field could be learned from the site's pages"
                    raise NothingLearnedError(Outcome.FAILED, detail)
            elif Check.WRAPPER in due:
                reopened |= await self._check_wrapper()
            if reopened:
                tasks = self._source.tasks()
            elif at_end:
                break
        if self._health.unproven:
            detail = (
                "no search found anything, so the search is unproven: add an item that the site has"
            )
            raise SearchBrokenError(Outcome.FAILED, detail)
        if self._ledger.task_count(self._site, OPEN) > len(self._for_the_catalogue):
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
                if self._needs_catalogue(task) and not (task.stored or TITLE in task.facts):
                    self._settle_miss(task, Outcome.FAILED, _ONLY_TITLES)
                elif not (task.key in self._health.unproven or task.key in self._for_the_catalogue):
                    yield task

        while not (have_run_out or self._must_pause()):
            one_by_one = self.searches.takes_turns
            at_once = 1 if one_by_one else self._at_once
            await for_each(until_a_pause(one_by_one=one_by_one), self._look_up, at_once)
        if self._health.fatal:
            raise (SiteGivenUpError if self._health.fatal.final else FetchError)(
                *self._health.fatal[:2]
            )
        return have_run_out

    async def _look_up(self, task: Task) -> None:
        health, searches = self._health, self.searches
        lookup = await searches.plan(task, collects_all=self._spec.collects_all and task.asked)
        lookup.wrapper_version = self.wrappers.version
        began_at = health.unproven.count
        lookup, outcome = await self._run_task(lookup)
        is_undrawn = lookup.wants_browser and not lookup.found and not lookup.recipe.render
        if task.by_address and is_undrawn and searches.use_browser():
            await self._look_up(task)
            return
        health.count(lookup, outcome)
        if task.key not in health.unproven:
            self._count(task, outcome)
        if lookup.found and lookup.last_step:
            searches.note_hit(lookup)
            spelling = lookup.last_step.spelling
            for miss in health.unproven.take_proven(spelling, began_at, searches.miss_page):
                self._settle_miss(miss.task, miss.outcome, miss.detail)

    def _due(self, *, at_end: bool = False) -> list[Check]:
        keeper = self.wrappers
        return self._health.due(len(keeper.held), is_learning=keeper.is_learning, at_end=at_end)

    def _must_pause(self) -> bool:
        return bool(self._health.fatal or self._due())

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
        if health.mismatches and (before := self.wrappers.wrapper) and not was_repaired:
            reopened = await self._check_wrapper()
            if was_repaired := self.wrappers.wrapper is not before:
                self.settled -= self._ledger.move(self._site, [Outcome.MISMATCH], Outcome.PENDING)
        if was_repaired:
            health.unproven.take_all()  # They are still pending.
            self.settled -= self._ledger.move(self._site, FAILURES, Outcome.PENDING)
        elif proof.kinds:
            for miss in health.unproven.take_all():
                self._settle_miss(miss.task, *miss.verdict(proof.kinds, self.searches.miss_page))
        health.search_was_checked()
        return was_repaired or reopened

    async def _check_wrapper(self) -> bool:
        """Repair the wrapper if it needs that, and release the held pages.

        It fetches reference pages: one if that reads as before, else enough to learn from.
        """
        keeper, reference_pages = self.wrappers, []
        is_suspect = any(match.task.stored for match in keeper.held)
        for task in self._source.known_items(REFERENCE_PAGES):
            if match := await self.runner.probe(await self.searches.plan(task)):
                reference_pages.append(match.example)
                is_suspect |= bool(keeper.symptoms(match.example))
                if not is_suspect or len(reference_pages) + len(keeper.held) >= PAGES_FOR_REPAIR:
                    break
        if not await keeper.repair(reference_pages) and keeper.held:
            self._health.suspects_were_sound()
        return await self._release()

    async def _learn(self) -> bool:
        """Have the wrapper induced, and release the held pages.

        The first page that was asked for takes the lesson to the induce pipeline. Where there is
        none, as with samples alone, or a pipeline drops it on the way, the keeper learns here.
        """
        keeper, outcome = self.wrappers, None
        if first := next((match for match in keeper.held if match.task.asked), None):
            outcome = await self._sender.send_held(first, keeper.lesson())
            self._count(first.task, outcome)
        if keeper.is_learning and keeper.held and outcome is not Outcome.WAITING:
            await keeper.learn(keeper.lesson())
        if keeper.is_learning:
            return False
        return await self._release() or outcome is Outcome.PENDING

    async def _release(self) -> bool:
        """Send the held pages. Return True if one was another item's, whose key is open again."""
        reopened = False
        for match in self.wrappers.held:
            outcome = await self._sender.send_held(match)
            self._count(match.task, outcome)
            reopened |= outcome is Outcome.PENDING
        self._run.store.flush()
        return reopened

    async def _give_up(self, error: FetchError) -> None:
        keeper = self.wrappers
        # What has been fetched is still worth extracting.
        if keeper.held and not keeper.is_learning:
            await keeper.repair([])
            await self._release()
        elif keeper.held and not isinstance(error, NothingLearnedError):
            await self._learn()
        if isinstance(error, SearchBrokenError):
            self.lost_stored_records = self._ledger.has_stored(
                self._site, keeper.subject.name, OPEN
            )
        self._ledger.move(self._site, OPEN, error.outcome, error.detail)
        keeper.held.clear()

    def _needs_catalogue(self, task: Task) -> bool:
        return bool(
            task.asked and task.code and self._catalogue.is_open and self.searches.finds_only_titles
        )

    def _settle_miss(self, task: Task, outcome: Outcome, detail: str) -> None:
        if self._needs_catalogue(task):
            self._for_the_catalogue[task.key] = Verdict(task, outcome, detail)
        else:
            self._settle(task, outcome, detail)

    def _settle(self, task: Task, outcome: Outcome, detail: str) -> None:
        self._count(task, self._sender.settle(task, outcome, detail))

    def _count(self, task: Task, outcome: Outcome) -> None:
        self.settled += task.asked and outcome not in OPEN
