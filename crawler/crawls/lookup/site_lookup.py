"""The course of a look-up on one site: scout, learn, hunt, and check what looks wrong."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crawler.crawls.fetcher import Fetcher
from crawler.crawls.lookup.search_keeper import SearchKeeper
from crawler.crawls.lookup.spec import LookupSpec
from crawler.crawls.lookup.task_runner import TaskRunner
from crawler.crawls.lookup.task_source import TaskSource
from crawler.crawls.site_state import Lesson, SiteState
from crawler.lookup.repair import Visit, suspect_on
from crawler.network.errors import FetchError
from crawler.store.ledger import MISSES, OPEN, TROUBLES, Outcome
from crawler.subjects.subject import Task

TRIAL_KEYS = 5
CANARIES = 3
WITNESSES = 12
# Misses in a row, and pages that look wrong, before a check. A check that finds nothing amiss
# raises its number, so that a list of books that the shop lacks costs few extra requests.
FIRST_CHECK_AT = 5
MOST_PAGES_HELD = 200
WALLS_TO_GIVE_UP = 8
# A wrapper from fewer pages is learned again when a run has many more to offer.
WELL_TAUGHT = 10


class SiteLookup:
    def __init__(self, site: SiteState, order: LookupSpec, **wiring: Any) -> None:
        self.site = site
        self._order = order
        self._courier = Fetcher(site)
        self.searcher = SearchKeeper(
            site,
            self._courier,
            home=order.homes[site.name],
            render=order.render,
            given=order.recipes.get(site.name),
        )
        self.traffic = TaskRunner(site, self._courier, self.searcher, **wiring)
        self._agenda = TaskSource(site, order.samples, collects_all=order.collects_all)
        settings = site.run.crawler.settings
        self._width = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._learning_pages = settings.getint("LEARNING_PAGES")
        self._misses_to_check = self._suspects_to_check = FIRST_CHECK_AT
        self._turned_down: set[str] = set()
        facts = sorted(repr(sorted(task.facts.items())) for task in order.samples)
        self._samples_digest = (
            hashlib.sha256(repr(facts).encode()).hexdigest()[:16] if facts else ""
        )

    async def run(self) -> None:
        site = self.site
        open_tasks = site.ledger.task_count(site.name, OPEN)
        if not open_tasks:
            return
        site.is_learning |= self._should_relearn(open_tasks)
        try:
            await self._find_the_way()
            await self._look_everything_up()
        except FetchError as trouble:
            await self.traffic.fewer_than(1)
            # What has been fetched is still worth extracting.
            if site.waiting_keys:
                await self._teach([])
            if self.traffic.misses and trouble.detail.startswith("the search"):
                site.ledger.move(site.name, MISSES, trouble.outcome, trouble.detail)
            site.ledger.move(site.name, OPEN, trouble.outcome, trouble.detail)
            site.waiting.clear()

    def send(self, task: Task) -> None:
        collects_all = self._order.collects_all and task.asked
        self.traffic.send(self.searcher.hunt(task, collects_all=collects_all))

    def follow(self, rules: float | None) -> None:
        """Take up the rules that another worker, who runs this flow, had in force for a hunt."""
        site = self.site
        site.is_learning = rules is None
        if rules is not None and rules > (site.saved_wrapper.stamp or 0):
            site.saved_wrapper.reload()
            self.searcher.saved.reload()
            self.searcher.recall_frame()

    def _should_relearn(self, open_tasks: int) -> bool:
        saved = self.site.saved_wrapper
        if saved.origin.get("run") == self.site.run.id:
            return False
        if self._order.relearn:
            self.searcher.saved.value = None
            return True
        if saved.edited:
            return False
        pages = saved.origin.get("pages", WELL_TAUGHT)
        could_do_better = pages < WELL_TAUGHT <= open_tasks and open_tasks >= 3 * pages
        has_new_samples = self._samples_digest not in ("", saved.origin.get("samples"))
        return has_new_samples or (could_do_better and self.site.subject.self_teaching)

    async def _find_the_way(self) -> None:
        site = self.site
        trial = list(islice(self._agenda.trial(), TRIAL_KEYS))
        finding = await self.searcher.prepare([*trial, *self._agenda.known(CANARIES)])
        if finding and finding.catch:
            task = finding.catch[0].task
            if task in trial and (task.asked or site.is_learning):
                self.traffic.deliver(finding.catch)
                await self.traffic.fewer_than(1)
        # Only a stored record can show a redesign that leaves no field blank.
        if site.wrapper and not any(task.stored for task in trial):
            await self._check_wrapper()

    async def _look_everything_up(self) -> None:
        site, traffic = self.site, self.traffic
        if site.is_learning and not site.subject.self_teaching:
            await self._learn_from_samples()
        tasks = self._agenda.tasks()
        while True:
            is_last = await self._hunt(tasks)
            again = False
            if traffic.misses >= (1 if is_last else self._misses_to_check):
                again |= await self._check_search(is_last)
            if len(site.waiting_keys) >= (1 if is_last else self._pages_to_hold()):
                again |= await (self._teach([]) if site.is_learning else self._check_wrapper())
            if again:
                tasks = self._agenda.tasks()
            elif is_last:
                break
        if site.ledger.task_count(site.name, OPEN):
            raise FetchError("failed", "no field could be learned from the site's pages")
        if not self.searcher.is_proven:
            site.run.tell(f"{site.name}: no search found anything, so its search form is unproven.")

    async def _learn_from_samples(self) -> None:
        samples = self._agenda.samples()
        while not await self._hunt(samples) and len(self.site.waiting_keys) < self._learning_pages:
            if await self._check_search(is_last=False):
                samples = self._agenda.samples()
        if self.site.waiting_keys:
            await self._teach([])
        if self.site.is_learning:
            raise FetchError("failed", "no wrapper was learned: the site shows none of the samples")

    async def _hunt(self, tasks: Iterator[Task]) -> bool:
        """Send hunts until something needs attention. True when the tasks have run out."""
        traffic, site = self.traffic, self.site
        is_last = False
        while not is_last:
            await traffic.fewer_than(1 if self.searcher.needs_new_tokens else self._width)
            if (
                traffic.misses >= self._misses_to_check
                or len(site.waiting_keys) >= self._pages_to_hold()
                or traffic.walls >= WALLS_TO_GIVE_UP
                or self._courier.final_trouble
            ):
                break
            if task := next(tasks, None):
                self.send(task)
            is_last = task is None
        await traffic.fewer_than(1)
        if self._courier.final_trouble:
            raise self._courier.final_trouble
        if traffic.walls >= WALLS_TO_GIVE_UP:
            raise FetchError("blocked", site.ledger.commonest_trouble(site.name) or "a captcha")
        return is_last

    def _pages_to_hold(self) -> int:
        return self._learning_pages if self.site.is_learning else self._suspects_to_check

    async def _check_search(self, is_last: bool) -> bool:
        """Misses may be the site's own, or the fault of the recipe or of the key's rule."""
        site, traffic = self.site, self.traffic
        had_mismatches = traffic.mismatches > 0
        again = reopened = False
        # With nothing proven, the last few misses have been tried with every form already.
        if self.searcher.is_proven or not is_last:
            again = await self.searcher.check(self._agenda.known(CANARIES), list(traffic.missed))
        if had_mismatches and site.wrapper and not again:
            before = site.wrapper
            reopened = await self._check_wrapper()
            again = site.wrapper is not before
        traffic.forget_misses()
        self._misses_to_check *= 2
        if again:
            traffic.settled -= site.ledger.move(site.name, (*MISSES, *TROUBLES), Outcome.PENDING)
        return again or reopened

    async def _check_wrapper(self) -> bool:
        """Fetch stored records again: one if it reads as before, else enough to learn from."""
        site = self.site
        assert site.wrapper is not None
        witnesses = []
        is_suspicious = any(visit.task.stored for visit, _ in site.held())
        for task in self._agenda.known(WITNESSES):
            hunt = self.searcher.hunt(task)
            if catch := await self._courier.probe(hunt):
                witnesses.append(catch[0])
                is_suspicious |= bool(suspect_on(site.subject, site.wrapper, catch[0]))
                if not is_suspicious or len(witnesses) + len(site.waiting_keys) >= WITNESSES + 5:
                    break
        return await self._teach(witnesses)

    async def _teach(self, witnesses: list[Visit]) -> bool:
        """Have the wrapper learned or checked, and extract the held pages.

        True if some of them turned out to be other items' pages, and their tasks are open again.
        """
        site = self.site
        origin = {"run": site.run.id, "samples": self._samples_digest}
        lesson = Lesson(site=site, witnesses=witnesses, origin=origin)
        self.traffic.emit(lesson)
        has_changed = await lesson.result
        if site.is_learning:
            if site.subject.self_teaching and len(site.waiting_keys) >= self._learning_pages:
                raise FetchError("failed", "no field could be learned from the site's pages")
            return False
        if site.waiting_keys and not has_changed:
            self._suspects_to_check = min(4 * self._suspects_to_check, MOST_PAGES_HELD)
        return await self._release()

    async def _release(self) -> bool:
        traffic, reader = self.traffic, self._courier.reader()
        reopened = False
        for visit, fetch in self.site.held():
            task = visit.task
            readings = reader.verified(*visit, strictly=True) if task.asked else None
            if readings is not None:
                traffic.deliver((visit, fetch, readings), vetted=True)
                await traffic.fewer_than(self._width)
            elif task.key in self._turned_down or not task.asked:
                traffic.settle(task, Outcome.MISMATCH, "the search led only to other items")
            else:
                self._turned_down.add(task.key)
                traffic.settle(task, Outcome.PENDING)
                reopened = True
        await traffic.fewer_than(1)
        self.site.run.store.flush()
        return reopened
