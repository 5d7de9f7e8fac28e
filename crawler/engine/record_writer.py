"""The one way for a crawl to turn a shop's pages into stored records and items."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.engine.absences import Absence
from crawler.engine.page_loader import PageLoader
from crawler.engine.record_checks import absence_of_record, absence_on, task_of
from crawler.engine.record_sender import RecordSender
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.extraction.subject import VISITS, Subject, Task, is_listed, reads_rows
from crawler.extraction.teacher import Example
from crawler.network.errors import FetchError
from crawler.outcomes import FAILURES, Outcome
from crawler.products.identity import ReadFrom
from crawler.store.database import AnyRow
from crawler.store.held_pages import HeldPages, ItemPage
from crawler.store.listing_pages import room_for_pages
from crawler.store.listings import FetchInfo, Listings
from crawler.store.shops import save_render, saved_render
from crawler.store.work import WorkQueue

# Suspect pages before a check. One that finds no fault raises the number fourfold.
_FIRST_SUSPECTS, _MOST_SUSPECTS = 5, 200
# Pages wait no longer than this for the samples' items to turn up.
_MOST_HELD = 800
# Pages of stored records that a repair wants: some to learn from, and some to try the rules on.
_REFERENCE_PAGES = 10


class ItemRows(NamedTuple):
    """A product's records from a shop's JSON or list, which need no wrapper."""

    url: str
    rows: Sequence[Mapping[str, Any]]
    task: Task
    fetch: FetchInfo
    source: ReadFrom = ReadFrom.JSON


class MissingPage(NamedTuple):
    """A listing whose page was not there. That is no proof yet that the shop has dropped it."""

    task: Task
    absence: Absence
    at: float


class RecordWriter:
    """Holds, learns, repairs and saves for one shop, and settles the work item of each page.

    Crawls supply pages and rows. A page waits in the store while the wrapper is unlearned or in
    doubt. `render` is the user's choice of a browser, and None keeps the shop's last.
    """

    def __init__(
        self, run: Run, site: str, subject: Subject, *, render: str | None = None, samples: str = ""
    ) -> None:
        settings = run.crawler.settings
        self.site = site
        self.run = run
        self.loader = _open_loader(run, site, render)
        self.listings = Listings(
            run.store,
            site,
            subject.name,
            run=run.id,
            room=room_for_pages(settings),
            observer=run.observer_for(site),
        )
        self.wrappers = WrapperKeeper(run, site, subject, self.listings, samples=samples)
        # Two lists of one site must not learn from each other's pages.
        holder = f"{site} {subject.name}" if is_listed(subject.name) else site
        self.held = HeldPages(run.store, run.id, holder)
        self.sender = RecordSender(run, self.wrappers, self.listings, self.settle)
        self.missing: dict[str, MissingPage] = {}  # by listing
        self.awaited_samples = 0  # so many held pages should have a sample before learning
        self.most_held = _MOST_HELD
        self.has_learned_nothing = False
        self.with_samples = {entry.name for entry in self.held if entry.task.facts}
        self._queue = cache(partial(WorkQueue, run.store, run.id, site))
        self._learning_pages = settings.getint("LEARNING_PAGES")
        self._suspects_per_check = _FIRST_SUSPECTS
        self._has_listings = bool(self.listings.newest(1))
        self._sound: deque[Example] = deque(maxlen=_REFERENCE_PAGES // 2)
        self._checking = asyncio.Lock()
        self._rules_are_due = self._has_tried = False
        run.writers[site, subject.name] = self

    @property
    def subject(self) -> Subject:
        return self.wrappers.subject

    @property
    def is_check_due(self) -> bool:
        if not self.wrappers.is_learning:
            return len(self.held) >= self._suspects_per_check
        awaits_samples = len(self.with_samples) < min(self.awaited_samples, self._learning_pages)
        return len(self.held) >= (self.most_held if awaits_samples else self._learning_pages)

    async def submit(self, entry: ItemPage | ItemRows) -> Outcome:
        """Send the entry's records through the pipelines, or hold its page until the next check."""
        if self._checking.locked():
            async with self._checking:
                pass
        if isinstance(entry, ItemRows):
            return await self.sender.send_rows(entry) if entry.task.asked else Outcome.FOUND
        listing = self._listing_of(entry)
        entry, suspect, absence = self._examined(entry, listing)
        if absence:
            return self.settle(entry.task, *absence)
        if self.wrappers.is_learning or suspect:
            return self.hold(entry)
        if entry.task.is_of_catalogue and self._is_untried:
            self._has_tried = True  # A look-up does this itself, before its first search.
            await self.check()
            listing = None  # The check may have changed it.
        if not entry.task.asked:
            return Outcome.FOUND
        return await self.sender.send_page(entry, was_held=False, listing=listing)

    def hold(self, entry: ItemPage) -> Outcome:
        with self.run.store.unit_of_work():
            self.held.add(entry)
            if entry.task.facts:
                self.with_samples.add(entry.name)
            return self.settle(entry.task, Outcome.WAITING)

    def settle(
        self, task: Task, outcome: Outcome, detail: str = "", is_stated: bool = True
    ) -> Outcome:
        """Give the task's work item its outcome. A page that is gone awaits a Revisitor's proof."""
        with self.run.store.unit_of_work():
            if outcome is not Outcome.WAITING:
                self.held.remove(task.name)
            if task.listing and task.queue == VISITS and task.asked:
                if outcome is Outcome.GONE:
                    absence = Absence(outcome, detail, is_stated)
                    self.missing[task.listing] = MissingPage(task, absence, time.time())
                    outcome = Outcome.PENDING
                elif outcome in FAILURES:
                    self.listings.note_failure(task.listing, detail)
            if task.asked and task.name:
                self._queue(task.queue).settle(task.name, outcome, detail)
        return outcome

    async def check_if_due(self) -> None:
        if self.is_check_due and not self._checking.locked():
            await self.check()

    async def check(self, *, loads_pages: bool = True) -> list[tuple[Task, Outcome]]:
        """Have the wrapper learned or repaired, and release the held pages with their outcomes.

        A repair first `loads_pages` of stored records: one if that reads as before, else more.
        """
        async with self._checking:
            if loads_pages and not (self.wrappers.is_learning or reads_rows(self.subject.name)):
                await self._hold_reference_pages()
            self._rules_are_due = bool(self.held)
            results = []
            # The first page to reach the induce pipeline has the rules made from all of them.
            for entry in chain(self._held(asked=True), self._held(asked=False)):
                if entry.task.asked or self._rules_are_due:
                    with self.run.failing_alone(partial(self.settle, entry.task)):
                        outcome = await self.sender.send_page(entry, was_held=True)
                        results.append((entry.task, outcome))
                self.held.remove(entry.name)
            self._rules_are_due = False
            self.with_samples.clear()
            self.run.store.flush()
            return results

    async def update_rules(self) -> None:
        """Learn or repair the wrapper from the held pages, if a check has asked for that."""
        if not self._rules_are_due:
            return
        self._rules_are_due = False
        wrappers = self.wrappers
        names = sorted(self.held.names, key=lambda name: (name not in self.with_samples, name))
        # A few more than were asked for may have been on their way.
        held = [entry.example for entry in self.held.named(names[: 2 * self._learning_pages])]
        if wrappers.is_learning:
            await wrappers.learn(held)
            self.has_learned_nothing = wrappers.is_learning
        elif not self._is_no_redesign(held) and await wrappers.repair([*held, *self._sound]):
            self._sound.clear()
            for entry in self.held:
                wrappers.suspect_fields(entry.example)  # They count anew, under the new rules.
        else:
            self._suspects_per_check = min(4 * self._suspects_per_check, _MOST_SUSPECTS)

    def absence_on(self, page: Page, task: Task, listing: AnyRow) -> Absence | None:
        if is_listed(self.subject.name):
            is_other = self.wrappers.is_of_another_kind(page)
            return absence_of_record(self.subject, page, task, listing, is_other_kind=is_other)
        return absence_on(self.subject, page, task, self.wrappers.read(page), listing)

    def task_of(self, listing: AnyRow) -> Task:
        return task_of(self.subject, self.wrappers.wrapper, listing)

    @property
    def _is_untried(self) -> bool:
        """Whether an earlier run's wrapper has yet to meet a stored record's page in this one."""
        wrappers = self.wrappers
        is_inherited = self._has_listings and not wrappers.was_learned_in_this_run
        return is_inherited and not (self._has_tried or wrappers.tally.pages)

    def _examined(
        self, entry: ItemPage, listing: AnyRow | None
    ) -> tuple[ItemPage, list[str], Absence | None]:
        """Return the entry with its stored record, its suspect fields, and why it is no item's."""
        page, task, _ = entry
        # JSON and cards word things otherwise, so they cannot show a page to be misread.
        stored = listing.data if listing and listing.source == ReadFrom.PAGE else None
        task = replace(task, stored=stored, listing=listing.id if listing else None)
        is_odd = (
            self.wrappers.is_learning or not stored or self.wrappers.symptoms(task.example(page))
        )
        if listing and is_odd and (absence := self.absence_on(page, task, listing)):
            if task.queue == VISITS:
                return entry, [], absence
            task = replace(task, stored=None, listing=None)
        entry = entry._replace(task=task)
        suspect = [] if self.wrappers.is_learning else self.wrappers.suspect_fields(entry.example)
        if task.stored and not (suspect or self.wrappers.is_learning):
            self._sound.append(entry.example)
        return entry, suspect, None

    def _listing_of(self, entry: ItemPage) -> AnyRow | None:
        """Return the listing that the task names, or else the only one at the page's address."""
        if entry.task.listing:
            return self.listings.committed(entry.task.listing)
        if not self._has_listings:
            return None
        known = self.listings.at(entry.page.url)
        if not known and entry.task.is_of_catalogue:  # A card's link may have redirected.
            known = self.listings.on_page(entry.task.name)
        return known[0] if len(known) == 1 and not known[0].data.get("variant") else None

    def _held(self, *, asked: bool) -> Iterator[ItemPage]:
        return (entry for entry in self.held if entry.task.asked == asked)

    def _is_no_redesign(self, held: Sequence[Example]) -> bool:
        wrapper = self.wrappers.wrapper
        are_familiar = all(one.stored and wrapper and wrapper.fits(one.page) for one in held)
        return bool(held) and are_familiar and self.wrappers.tally.has_few_suspects()

    async def _hold_reference_pages(self) -> None:
        """Load stored records' pages. Only they can show a redesign that leaves no field blank."""
        held = [entry.example for entry in self.held]
        if self._is_no_redesign(held):
            return
        known = {one.stored["url"] for one in (*held, *self._sound) if one.stored}
        is_suspect = any(one.stored for one in held)
        newest = self.listings.newest(_REFERENCE_PAGES + len(known))
        wanted = [one for one in newest if one.url not in known and one.source == ReadFrom.PAGE]
        for listing in wanted[: max(_REFERENCE_PAGES - len(known), 0)]:
            try:
                page, fetch, *_ = await self.loader.load(listing.url)
            except FetchError:
                continue
            task = replace(self.task_of(listing), asked=False, work=f"reference {listing.id}")
            entry = ItemPage(page, task, fetch)
            entry, suspect, absence = self._examined(entry, self._listing_of(entry))
            if suspect:
                self.hold(entry)
                is_suspect = True
            if not (absence or is_suspect):
                return


def writer_for(run: Run, site: str, subject: Subject, **options: Any) -> RecordWriter:
    """Return the run's writer for the shop. The options count only for its first use."""
    return run.writers.get((site, subject.name)) or RecordWriter(run, site, subject, **options)


def _open_loader(run: Run, site: str, render: str | None) -> PageLoader:
    """Return the shop's loader. Whether it needs a browser is saved for later runs."""

    def note_browser() -> None:
        run.tell(f"{site} needs a browser, so its pages are rendered.")
        save_render(run.store, site, "always")

    saved = saved_render(run.store, site)
    if render is None or (render, saved) == ("auto", "always"):
        render = saved
    if render != saved:
        save_render(run.store, site, render)
    return PageLoader(run.crawler, site, render, on_browser=note_browser)
