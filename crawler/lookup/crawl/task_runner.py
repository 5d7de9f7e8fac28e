"""Runs one key's steps, and settles the key with what they bring."""

from __future__ import annotations

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import NamedTuple

from scrapy import Request

from crawler.engine.fetcher import Fetcher, page_request
from crawler.engine.page_loader import StoppedError
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.errors import WrapsmithError
from crawler.lookup.crawl.record_sender import RecordSender
from crawler.lookup.key_lookup import KeyLookup, LookupFailure, Purpose
from crawler.lookup.miss_page import MissPage
from crawler.lookup.reading import StepReader
from crawler.lookup.result_rule import ResultRule
from crawler.lookup.titles import best_candidates
from crawler.navigation.forms.recipe import Submission
from crawler.network.errors import FetchError, SiteGivenUpError, StatusError
from crawler.outcomes import MISSES, Outcome
from crawler.store.held_pages import MatchedPage


class TaskResult(NamedTuple):
    """A finished look-up. Its outcome is in the ledger, unless it is a miss that awaits proof."""

    lookup: KeyLookup
    outcome: Outcome


class TaskRunner:
    """Runs one site's look-ups in this process."""

    def __init__(
        self, run: Run, fetcher: Fetcher, wrappers: WrapperKeeper, sender: RecordSender
    ) -> None:
        self._run = run
        self._fetcher = fetcher
        self._wrappers = wrappers
        self._sender = sender
        self._result_rule = ResultRule()
        settings = run.crawler.settings
        self._sends_referrer = settings.getbool("REFERER_ENABLED")
        self._results_to_open = settings.getint("RESULTS_TO_OPEN")
        self._result_pages = {
            False: settings.getint("RESULT_PAGES"),
            True: settings.getint("RESULT_PAGES_MATCH_ALL"),
        }

    async def run(self, lookup: KeyLookup) -> TaskResult:
        outcome = None
        try:
            async for match in self._matches(lookup, trusts_wrapper=True):
                if lookup.collects_all:
                    await self._sender.send_one_of_many(match)
                else:
                    outcome = await self._sender.send_or_hold(match)
        except (WrapsmithError, StoppedError):
            raise  # A broken rule is no fault of this key's, which stays pending.
        except Exception as error:
            self._run.note_crash()
            outcome = self._sender.settle(
                lookup.task, Outcome.FAILED, f"unexpected error: {error!r}"
            )
        if outcome is None:
            outcome, detail = lookup.verdict()
            if outcome not in MISSES or lookup.task.by_address or lookup.found:
                self._sender.settle(lookup.task, outcome, detail)
        return TaskResult(lookup, outcome)

    async def miss_page(self, lookup: KeyLookup) -> MissPage | None:
        """Take the first search of a look-up that must find nothing, and return how that looks."""
        reader = self._reader(lookup, trusts_wrapper=False)
        try:
            if lookup.steps[0].purpose is Purpose.FORM:
                reader.read(lookup, (await self._fetcher.fetch(_request(lookup, None))).page)
            return reader.miss_page(
                lookup, (await self._fetcher.fetch(_request(lookup, None))).page
            )
        except FetchError as error:
            if error.final:
                raise
            return None

    async def probe(self, lookup: KeyLookup, *, trusts_wrapper: bool = False) -> MatchedPage | None:
        """Return the key's page, and settle nothing. The wrapper may be in doubt."""
        matches = [match async for match in self._matches(lookup, trusts_wrapper=trusts_wrapper)]
        if lookup.failure and lookup.failure.final:
            raise (SiteGivenUpError if lookup.failure.final else FetchError)(*lookup.failure[:2])
        return matches[0] if matches else None

    async def _matches(
        self, lookup: KeyLookup, *, trusts_wrapper: bool
    ) -> AsyncIterator[MatchedPage]:
        referrer, by_title = None, {}
        while lookup.steps:
            try:
                page, info = await self._fetcher.fetch(_request(lookup, referrer))
            except FetchError as error:
                failure = LookupFailure(error.outcome, error.detail, error.final)
                status = error.status if isinstance(error, StatusError) else None
                self._reader(lookup, trusts_wrapper).fail(lookup, failure, status)
                continue
            if self._sends_referrer and lookup.steps[0].purpose in (Purpose.SEARCH, Purpose.MORE):
                referrer = page.url
            if not self._reader(lookup, trusts_wrapper).read(lookup, page):
                continue
            if lookup.task.by_title:
                by_title[page.url] = MatchedPage(page, lookup.task, info)
            else:
                yield MatchedPage(page, lookup.task, info)
        # After a failure, a better candidate may be unread.
        if len(best := best_candidates(lookup.candidates)) == 1 and not lookup.failure:
            match = by_title[best[0].url]
            yield match._replace(task=replace(match.task, match=best[0].match))

    def _reader(self, lookup: KeyLookup, trusts_wrapper: bool) -> StepReader:
        keeper = self._wrappers
        return StepReader(
            subject=keeper.subject,
            results_to_open=self._results_to_open,
            result_pages=self._result_pages[lookup.collects_all],
            wrapper=keeper.wrapper if trusts_wrapper else None,
            readings_of=keeper.read if trusts_wrapper else lambda page: {},
            result_rule=self._result_rule if trusts_wrapper else None,
        )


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
    return page_request(
        url, render=recipe.render, method=method, headers=headers, body=body, meta=meta
    )
