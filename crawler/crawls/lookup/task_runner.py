"""A site's hunts that are under way: sending them, taking their answers, and settling them."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.http import Response

from crawler.crawls.fetcher import Fetcher, MatchedPage
from crawler.crawls.lookup.search_keeper import SearchKeeper
from crawler.crawls.site_state import DetailPage, SiteState
from crawler.errors import WrapsmithError
from crawler.lookup.key_lookup import KeyLookup, Purpose
from crawler.store.ledger import OPEN, Outcome
from crawler.subjects.subject import Task
from crawler.wording import counted

MISSES_TO_REMEMBER = 5


class TaskResult(NamedTuple):
    """The news that a task has left the traffic."""

    key: str
    outcome: Outcome
    hunt: KeyLookup | None

    def to_json(self) -> list[Any]:
        return [self.key, self.outcome, self.hunt and self.hunt.to_json()]

    @classmethod
    def from_json(cls, data: list[Any]) -> TaskResult:
        key, outcome, hunt = data
        return cls(key, Outcome(outcome), hunt and KeyLookup.from_json(hunt))


class TaskRunner:
    def __init__(
        self,
        site: SiteState,
        courier: Fetcher,
        searcher: SearchKeeper,
        *,
        emit: Callable[[Any], None],
        callbacks: tuple[Callable[..., Any], Callable[..., Any]],
    ) -> None:
        self._site = site
        self._courier = courier
        self._searcher = searcher
        self._callbacks = callbacks
        self._changed = asyncio.Event()
        self._error: WrapsmithError | None = None
        self.emit = emit
        self.post: Callable[[TaskResult], None] = (
            self.hear
        )  # Another worker may be the one to hear.
        self.under_way: dict[str, Task] = {}
        self.hunted: dict[str, Task] = {}  # those of them that are out as requests
        self.settled = 0
        # Since a search last found something.
        self.misses = self.mismatches = self.walls = 0
        self.missed: deque[Task] = deque(maxlen=MISSES_TO_REMEMBER)

    def send(self, hunt: KeyLookup) -> None:
        self.under_way[hunt.task.key] = self.hunted[hunt.task.key] = hunt.task
        self.emit(self._courier.request(hunt, *self._callbacks))

    def deliver(self, catch: MatchedPage, *, vetted: bool = False) -> None:
        """Send a page that is already here through the pipelines."""
        visit, fetch, readings = catch
        self.under_way[visit.task.key] = visit.task
        settle = partial(self.settle, visit.task)
        if not readings and self._site.wrapper:
            readings = self._site.wrapper.read(visit.page)
        item = DetailPage(
            site=self._site, visit=visit, fetch=fetch, readings=readings, settle=settle
        )
        item.vetted = vetted
        self.emit(item)

    async def fewer_than(self, count: int) -> None:
        while len(self.under_way) >= count and not self._error:
            self._changed.clear()
            await self._changed.wait()
        if self._error:
            raise self._error

    def answered(
        self, hunt: KeyLookup, answer: Response | BaseException
    ) -> Iterator[Request | DetailPage]:
        try:
            catch = self._courier.advance(hunt, answer)
            request = self._courier.request(hunt, *self._callbacks) if hunt.steps else None
            item = catch and self._caught(hunt, catch)
        except WrapsmithError as error:
            # A broken rule is no fault of this input's, which stays pending.
            self._stop(error)
            return
        except Exception as error:
            self.settle(hunt.task, Outcome.FAILED, f"unexpected error: {error!r}")
            raise
        if item:
            yield item
        if request:
            yield request
        elif not item:
            self._end(hunt)

    def settle(
        self, task: Task, outcome: Outcome, detail: str = "", *, hunt: KeyLookup | None = None
    ) -> None:
        site = self._site
        if task.asked:
            site.ledger.settle(site.name, task.key, outcome, detail)
        if outcome is not Outcome.WAITING and task.key in site.waiting_keys:
            site.let_go(task.key)
        self.post(TaskResult(task.key, outcome, hunt))

    def hear(self, notice: TaskResult) -> None:
        key, outcome, hunt = notice
        if outcome is Outcome.WAITING:
            self._site.waiting_keys.add(key)
        self.hunted.pop(key, None)
        if (task := self.under_way.pop(key, None)) is None:
            return
        self.settled += task.asked and outcome not in OPEN
        self._changed.set()
        if hunt and hunt.found:
            self._searcher.note_hit(hunt)
            self.walls = 0
            if hunt.last_step and hunt.last_step.purpose is not Purpose.SHORTCUT:
                self.forget_misses()
        elif hunt:
            self.misses += 1
            self.mismatches += outcome is Outcome.MISMATCH
            self.walls += hunt.met_wall
            self.missed.append(task)

    def forget_misses(self) -> None:
        self.misses = self.mismatches = self.walls = 0

    def _stop(self, error: WrapsmithError) -> None:
        """The flow raises the error, unless it may be running on another worker."""
        if self._site.run.team:
            self._site.run.abort(error)
        else:
            self._error = error
            self._changed.set()

    def _caught(self, hunt: KeyLookup, catch: MatchedPage) -> DetailPage:
        visit, fetch, readings = catch
        is_last = not hunt.steps

        def settle(outcome: Outcome, detail: str) -> None:
            if not hunt.collects_all:
                self.settle(hunt.task, outcome, detail, hunt=hunt)
            elif is_last:
                self._end(hunt)

        return DetailPage(
            site=self._site,
            visit=visit,
            fetch=fetch,
            readings=readings,
            settle=settle,
            vetted=hunt.collects_all,
            is_one_of_many=hunt.collects_all,
        )

    def _end(self, hunt: KeyLookup) -> None:
        self.settle(hunt.task, *_verdict(hunt), hunt=hunt)
        self._site.run.store.page_done()


def _verdict(hunt: KeyLookup) -> tuple[Outcome, str]:
    if hunt.trouble:
        outcome, detail = hunt.trouble
        return Outcome(outcome), detail + (f" (after {hunt.found} results)" if hunt.found else "")
    if hunt.found:
        return Outcome.FOUND, counted(hunt.found, "result")
    if hunt.wants_browser and not hunt.recipe.render:
        return Outcome.FAILED, "the page is drawn by script; try -a render=always"
    if hunt.offered_other and hunt.left_results_unopened:
        return Outcome.MISMATCH, "the first results were other items; RESULTS_TO_OPEN opens more"
    if hunt.offered_other:
        return Outcome.MISMATCH, "the search led only to other items"
    return Outcome.NOT_FOUND, ""
