"""Runs one key's steps, and settles the key with what they bring."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from scrapy import Request

from crawler.engine.page_loader import Loaded, page_request
from crawler.engine.record_writer import RecordWriter
from crawler.extraction.subject import TITLE, Pairing, Subject, Task
from crawler.lookup.choice import Choice, SeenProduct, ShopMatcher
from crawler.lookup.copies import best_copy_first, wants_copies
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, Purpose
from crawler.lookup.miss_page import MissPage
from crawler.lookup.planning import ResultPlanner
from crawler.lookup.reading import StepReader
from crawler.lookup.results import ResultRule
from crawler.navigation.forms.recipe import Submission
from crawler.network.errors import FetchError, SiteGivenUpError, StatusError, WallError
from crawler.outcomes import MISSES, NO_MATCH, Outcome
from crawler.store.held_pages import ItemPage

PagesAtHand = Callable[[str], Loaded | None]
_RECENT_PAGES = 24


class TaskResult(NamedTuple):
    """A finished look-up. Its outcome is in the ledger, unless it is a miss that awaits proof."""

    lookup: KeyLookup
    outcome: Outcome


@dataclass
class _RecentPage:
    loaded: Loaded | None = None
    keys: set[str] = field(default_factory=set)  # of the lines that have had it
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


class RecentPages:
    """The last few pages. A product's variants follow each other in a list, and need the same."""

    def __init__(self) -> None:
        self._pages: dict[Hashable, _RecentPage] = {}

    async def get(self, name: Hashable, key: str, load: Callable[[], Awaitable[Loaded]]) -> Loaded:
        """Return the page for a line's key. A line that asks again gets it anew."""
        page = self._pages.setdefault(name, _RecentPage())
        if len(self._pages) > _RECENT_PAGES:
            del self._pages[next(iter(self._pages))]
        async with page.loading:
            if page.loaded is None or key in page.keys:
                page.loaded, page.keys = await load(), set()
            page.keys.add(key)
            return page.loaded


class TaskRunner:
    """Runs one site's look-ups in this process."""

    def __init__(self, writer: RecordWriter, subject: Subject, shop: ShopMatcher) -> None:
        self.shop = shop
        self._writer = writer
        self._subject = subject
        self._result_rule = ResultRule()
        self._recent = RecentPages()
        self.last_wall: WallError | None = None  # since an item was last found
        settings = writer.run.crawler.settings
        self._sends_referrer = settings.getbool("REFERER_ENABLED")
        to_open = settings.getint("RESULTS_TO_OPEN")
        self._planners = {
            False: ResultPlanner(to_open, settings.getint("RESULT_PAGES")),
            True: ResultPlanner(to_open, settings.getint("RESULT_PAGES_MATCH_ALL")),
        }

    async def run(self, lookup: KeyLookup, at_hand: PagesAtHand | None = None) -> TaskResult:
        """Run the steps and submit the item's page. Those `at_hand` are not fetched again."""
        outcome: Outcome | None = None

        def fail(failure: Outcome, detail: str) -> None:
            nonlocal outcome
            outcome = self._writer.settle(lookup.task, failure, detail)

        try:
            with self._writer.run.failing_alone(fail):
                async for match in self._matches(lookup, at_hand, trusts_wrapper=True):
                    if lookup.collects_all:  # The query is settled when all results are sent.
                        keyless = replace(match.task, key="", stored=None, listing=None)
                        await self._writer.sender.send_page(
                            match._replace(task=keyless), was_held=True
                        )
                    elif match.task.is_extra:
                        await self._writer.submit(match)
                    else:
                        outcome = await self._writer.submit(match)
        except SiteGivenUpError as error:  # As a value, it reaches a leader in another process.
            lookup.failure = LookupFailure(error.outcome, error.detail, ends_site=True)
        if outcome is None:
            outcome, detail = lookup.verdict()
            if outcome in MISSES and lookup.task.pinned:  # The shop may have it on another page.
                detail = f"{NO_MATCH}: {detail}"
            if outcome not in MISSES or lookup.task.address or lookup.found:
                self._writer.settle(lookup.task, outcome, detail)
        return TaskResult(lookup, outcome)

    async def begin(self, lookup: KeyLookup, cards: Sequence[SeenProduct] = ()) -> Choice | None:
        """Give the look-up what it needs to choose among products, starting with these cards."""
        task, progress = lookup.task, lookup.progress
        progress.seeks_copies |= wants_copies(task) and not task.pinned
        if progress.choice is None and (task.is_described or task.pinned):
            await self.shop.load()
            progress.choice = Choice(task, self.shop, wants_copies=progress.seeks_copies)
            progress.choice.add(cards)
        return progress.choice

    async def miss_page(self, lookup: KeyLookup) -> MissPage | None:
        """Take the first search of a look-up that must find nothing, and return how that looks."""
        reader = self._reader(lookup, trusts_wrapper=False)
        with suppress(FetchError):
            if lookup.steps[0].purpose is Purpose.FORM:
                reader.read(lookup, (await self._load(lookup, reader)).page)
            return reader.miss_page(lookup, (await self._load(lookup, reader)).page)
        return None

    async def probe(
        self, lookup: KeyLookup, at_hand: PagesAtHand | None = None, *, trusts_wrapper: bool = False
    ) -> list[ItemPage]:
        """Return the key's pages, and settle nothing. The wrapper may be in doubt."""
        return [one async for one in self._matches(lookup, at_hand, trusts_wrapper=trusts_wrapper)]

    async def _load(
        self, lookup: KeyLookup, reader: StepReader, referrer: str | None = None
    ) -> Loaded:
        """Load the page of the look-up's next step. The recipe alone says how to load a search."""
        request, render = _request(lookup, referrer), lookup.recipe.render
        load, purpose = self._writer.loader.load, lookup.steps[0].purpose
        if purpose in (Purpose.FORM, Purpose.SEARCH, Purpose.MORE):
            return await load(request, render=render, is_usable=lambda _: purpose is Purpose.FORM)
        return await load(
            request, render=render or None, is_usable=partial(reader.has_key, lookup.task)
        )

    async def _load_shared(
        self, lookup: KeyLookup, reader: StepReader, referrer: str | None
    ) -> Loaded:
        """Load the next step's page, or take the one that another variant's line has just had."""
        task, step = lookup.task, lookup.steps[0]
        load = partial(self._load, lookup, reader, referrer)
        is_by_words = step.purpose is Purpose.SEARCH and step.spelling == TITLE
        is_page = step.purpose in (Purpose.RESULT, Purpose.SHORTCUT, Purpose.ADDRESS)
        if not (task.asked and "variant" in task.item and (is_page or is_by_words)):
            return await load()
        return await self._recent.get((lookup.recipe.url, step.url or step.text), task.key, load)

    async def _matches(
        self, lookup: KeyLookup, at_hand: PagesAtHand | None, *, trusts_wrapper: bool
    ) -> AsyncIterator[ItemPage]:
        referrer, hits = None, {}
        await self.begin(lookup)
        while lookup.steps:
            reader = self._reader(lookup, trusts_wrapper)
            kept = at_hand(lookup.steps[0].url) if at_hand else None
            try:
                page, info, *_ = kept or await self._load_shared(lookup, reader, referrer)
            except FetchError as error:
                self._fail(lookup, reader, error)
                continue
            if self._sends_referrer and lookup.steps[0].purpose in (Purpose.SEARCH, Purpose.MORE):
                referrer = page.url
            if not self._reader(lookup, trusts_wrapper).read(lookup, page):
                continue
            self.last_wall = None
            if lookup.collects_all:
                yield ItemPage(page, lookup.task, info)
            else:
                hits[page.url] = ItemPage(page, lookup.task, info)
        if hits:
            for entry in _chosen(lookup, hits):
                yield entry

    def _fail(self, lookup: KeyLookup, reader: StepReader, error: FetchError) -> None:
        if isinstance(error, WallError):
            self.last_wall = error
        failure = LookupFailure(error.outcome, error.detail, is_wall=error is self.last_wall)
        reader.fail(lookup, failure, error.status if isinstance(error, StatusError) else None)

    def _reader(self, lookup: KeyLookup, trusts_wrapper: bool) -> StepReader:
        keeper = self._writer.wrappers
        return StepReader(
            subject=self._subject,
            planner=self._planners[lookup.collects_all],
            wrapper=keeper.wrapper if trusts_wrapper else None,
            readings_of=keeper.read if trusts_wrapper else lambda page: {},
            result_rule=self._result_rule if trusts_wrapper else None,
        )


def _chosen(lookup: KeyLookup, hits: Mapping[str, ItemPage]) -> list[ItemPage]:
    """Return the page that answers the line, and then those of its other copies."""
    task, progress = lookup.task, lookup.progress
    if progress.with_code or not progress.choice:
        own = replace(task, pairing=None)
        pages = [hits[url]._replace(task=own) for url in dict.fromkeys(progress.with_code or hits)]
    else:
        pairings = progress.choice.pairings(with_copies=progress.seeks_copies)
        pages = [
            hits[url]._replace(task=paired(task, pairings[url])) for url in pairings if url in hits
        ]
    # After a failure, a likelier product or a cheaper copy may be unread.
    if not pages or (lookup.failure and (pages[0].task.pairing or wants_copies(task))):
        lookup.found = 0
        return []
    first, *others = best_copy_first(pages, is_used_wanted=wants_copies(task))
    has_copies = progress.seeks_copies or progress.with_code
    return [first, *map(_as_extra, others if has_copies else ())]


def paired(task: Task, pairing: Pairing) -> Task:
    """Return the task for a page that was matched with it, and that need not show its key."""
    is_as_before = task.stored is not None and task.pairing == pairing
    task = task if is_as_before else replace(task, stored=None, listing=None)
    return replace(task, key="", work=task.key, pairing=pairing, match=pairing["confidence"])


def _as_extra(entry: ItemPage) -> ItemPage:
    task = replace(entry.task, stored=None, listing=None, repeats=(), is_extra=True)
    return entry._replace(task=replace(task, work=f"copy {task.name} {entry.url}"))


def _request(lookup: KeyLookup, referrer: str | None) -> Request:
    step, recipe = lookup.steps[0], lookup.recipe
    url, method, body, headers = Submission(step.url, "GET", b"", {})
    meta = {}
    if step.purpose is Purpose.SEARCH:
        url, method, body, headers = recipe.submission(step.text)
        if recipe.box:
            meta["type_into"] = {"box": recipe.box, "text": step.text}
    # The address holds the user's key, so only its own origin is told of it.
    elif referrer and referrer.split("/")[:3] == url.split("/")[:3]:
        headers["Referer"] = referrer.partition("#")[0]
    return page_request(url, method=method, headers=headers, body=body, meta=meta)
