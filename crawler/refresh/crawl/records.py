"""Revisits one site's records. Suspect pages wait until it is known whether the design changed."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Container, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.engine.saved_rules import saved_recipe
from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.extraction.subject import PRODUCTS
from crawler.extraction.teacher import UNCORRECTED, late_corrections, with_followers
from crawler.products.subject import subject_named
from crawler.refresh.crawl.change_recorder import ChangeRecorder
from crawler.refresh.crawl.fetch import Refetched, fetch_again
from crawler.refresh.crawl.listed import ListedRecords, Relisted
from crawler.refresh.crawl.outages import is_down
from crawler.refresh.differences import field_changes, shown_fields, state_digest
from crawler.refresh.queries.revisits import Revisit
from crawler.refresh.records import RevisitJudge, Sighting
from crawler.refresh.verdict import Absence, Ending
from crawler.store.misses import Misses
from crawler.store.product_pages import ReadFrom
from crawler.store.record_updates import Source
from crawler.store.records import FetchInfo
from crawler.watches.offers import Stated, has_jumped, is_confirmed
from crawler.watches.queries.watches import doubted_keys
from crawler.wording import iso_time

# Suspects wait in memory and are pending in the plan, so a kill costs only their requests.
SUSPECTS_PER_REVIEW = 8
REFERENCE_PAGES = 5
MISSING_PER_CHECK = 50
_OF_THE_OFFER = ("price", "currency", "availability")
_UNCONFIRMED = Absence(Ending.FAILED, "its price jumped, and a second reading did not agree")
_SITE_IS_DOWN = Absence(
    Ending.FAILED, "all of the site's pages are missing, so it seems to be down"
)


class Suspect(NamedTuple):
    revisit: Revisit
    sighting: Sighting
    fetch: FetchInfo


class RecordVisitor:
    """Owns a site's suspect and missing pages during a refresh."""

    def __init__(
        self,
        run: Run,
        fetcher: Fetcher,
        recorder: ChangeRecorder,
        site: str,
        subject: str,
        watched: Container[tuple[str, str]],
    ) -> None:
        self._watched = watched
        self._doubted = doubted_keys(run.store, site)
        self._fetcher = fetcher
        self._recorder = recorder
        self._recipe = saved_recipe(run, site, subject).value
        self._render = bool(self._recipe and self._recipe.render)
        self._wrappers = WrapperKeeper(run, site, subject_named(subject))
        self._misses = Misses(run.store, site)
        self._listed = ListedRecords(run, fetcher, site)
        self._suspects: list[Suspect] = []
        self._missing: list[Revisit] = []
        self._last_seen: str | None = None
        self._sound: deque[Sighting] = deque(maxlen=REFERENCE_PAGES)
        self._in_review = asyncio.Lock()
        self._alarms = 0

    @cached_property
    def _judge(self) -> RevisitJudge:
        return self._new_judge(repaired=False)

    async def open_session(self) -> None:
        if self._recipe and self._recipe.needs_session and self._recipe.form_page:
            await fetch_again(self._fetcher, self._recipe.form_page, render=self._render)

    async def visit(self, revisit: Revisit) -> None:
        may_be_listed = revisit.target.subject == PRODUCTS or not revisit.stored.size
        source = self._listed.source_of(revisit.target.url) if may_be_listed else ReadFrom.PAGE
        if source is not ReadFrom.PAGE:
            await self._visit_listed(revisit, source)
            return
        # A 304 would confirm the page, but not our reading of it.
        key, is_uncorrected = revisit.target.key, UNCORRECTED in revisit.stored.data
        needs_page = (
            key in self._doubted or is_uncorrected or self._wrappers.records.pages.wants(key)
        )
        stored = None if needs_page else revisit.stored
        answer = await fetch_again(self._fetcher, revisit.target.url, stored, render=self._render)
        async with self._in_review:
            if isinstance(answer, Absence):
                await self._absent(revisit, answer)
            else:
                await self._take(revisit, *answer)
            if len(self._suspects) >= SUSPECTS_PER_REVIEW:
                await self._review()
            if len(self._missing) >= MISSING_PER_CHECK:
                await self._settle_missing()

    async def _visit_listed(self, revisit: Revisit, source: ReadFrom) -> None:
        stored = revisit.stored.data
        found = first = await self._read_listed(revisit, source)
        is_watched = self._is_watched(revisit)
        if isinstance(first, Relisted) and is_watched and has_jumped(stored, first.fields):
            found = await self._read_listed(revisit, source)
            if isinstance(found, Absence) or not is_confirmed(stored, first.fields, found.fields):
                found = _UNCONFIRMED
        if isinstance(found, Absence):
            await self._absent(revisit, found)
        else:
            await self._seen(revisit, found.fields, found.fetch, page=found.page)

    async def _read_listed(self, revisit: Revisit, source: ReadFrom) -> Relisted | Absence:
        """Only the wrapper can read a field that the user has corrected."""
        keeper, stored = self._wrappers, revisit.stored.data
        corrected = [*keeper.pinned, *stored.get(UNCORRECTED, ())]
        found = await self._listed.read(stored, source, needs_page=bool(corrected))
        if isinstance(found, Absence) or not (found.page and corrected):
            return found
        code = self._judge.task_of(revisit.target.key, stored).key or None
        record, _ = keeper.subject.record(found.page, keeper.read(found.page), code)
        return found._replace(fields=found.fields | with_followers(record, corrected))

    async def finish(self) -> None:
        await self._review()
        if self._missing:
            await self._settle_missing()

    async def _settle_missing(self) -> None:
        missing, self._missing = self._missing, []
        urls, records = [revisit.target.url for revisit in missing], self._wrappers.records
        has_vanished = await is_down(
            self._fetcher, records, urls, self._last_seen, render=self._render
        )
        for revisit in missing:
            await self._settle_absent(
                revisit, _SITE_IS_DOWN if has_vanished else Absence(Ending.GONE)
            )

    async def _review(self) -> None:
        """Repair the wrapper if the suspects call for it, and settle them."""
        sightings = [suspect.sighting for suspect in self._suspects]
        if sightings and self._judge.may_be_redesign(sightings):
            self._alarms += 1
            # Learning is costly, so each attempt waits for twice as many alarms.
            if self._alarms.bit_count() == 1:
                await self._repair(await self._reference_pages(sightings))
        while self._suspects:
            revisit, sighting, fetch = self._suspects.pop()
            if objection := self._judge.objection(sighting):
                await self._absent(revisit, objection)
            else:
                await self._accept(revisit, sighting, fetch)

    def _new_judge(self, *, repaired: bool) -> RevisitJudge:
        keeper = self._wrappers
        assert keeper.wrapper, "A page's record is never stored before its wrapper."
        return RevisitJudge(keeper.subject, keeper.wrapper, repaired=repaired)

    def _read(self, page: Page, key: str, stored: Mapping[str, Any]) -> Sighting | Absence:
        keeper, task = self._wrappers, self._judge.task_of(key, stored)
        suspect = keeper.suspect_fields(task.example(page))
        return self._judge.sighting(page, task, keeper.read(page), suspect)

    async def _take(self, revisit: Revisit, page: Page | None, fetch: FetchInfo) -> None:
        if page is None:
            self._judge.tally.add(())
            await self._seen(revisit, None, fetch)
        elif isinstance(
            sighting := self._read(page, revisit.target.key, revisit.stored.data), Absence
        ):
            await self._absent(revisit, sighting)
        elif sighting.suspect:
            self._suspects.append(Suspect(revisit, sighting, fetch))
        else:
            self._sound.append(sighting)
            await self._accept(revisit, sighting, fetch)

    async def _accept(self, revisit: Revisit, sighting: Sighting, fetch: FetchInfo) -> None:
        """Settle the page. A watched price that has jumped is read again first."""
        fields, stored = self._corrected(sighting), revisit.stored.data
        if self._is_watched(revisit) and has_jumped(stored, fields):
            answer = await fetch_again(self._fetcher, revisit.target.url, render=self._render)
            first, second = fields, None
            if isinstance(answer, Refetched) and answer.page:
                second, fetch = self._read(answer.page, revisit.target.key, stored), answer.fetch
            if isinstance(second, Sighting) and set(second.suspect) <= set(sighting.suspect):
                fields, sighting = self._corrected(second), second
            if fields is first or not is_confirmed(stored, first, fields):
                await self._absent(revisit, _UNCONFIRMED)
                return
        expected = bool(revisit.stored.offers)
        offers = self._wrappers.offers(sighting.page, sighting.task.key or None, expected=expected)
        await self._seen(revisit, fields, fetch, offers, sighting.page)

    def _corrected(self, sighting: Sighting) -> dict[str, Any]:
        if not any(name in sighting.suspect for name in _OF_THE_OFFER):
            return sighting.fields
        own = self._wrappers.corrected(sighting.page)
        record, _ = self._wrappers.subject.record(sighting.page, own, sighting.task.key or None)
        return sighting.fields | {name: record[name] for name in _OF_THE_OFFER if name in record}

    async def _reference_pages(self, suspects: list[Sighting]) -> list[Sighting]:
        """The suspects with sound pages beside them, and other records' if those are too few."""
        sightings = [*suspects, *self._sound]
        known = {(sighting.task.stored or {})["url"] for sighting in sightings}
        newest = self._wrappers.records.newest(2 * REFERENCE_PAGES).items()
        others = [(key, stored) for key, stored in newest if stored["url"] not in known]
        for key, stored in others[: max(REFERENCE_PAGES - len(sightings), 0)]:
            answer = await fetch_again(self._fetcher, stored["url"], render=self._render)
            page = answer.page if isinstance(answer, Refetched) else None
            if page and isinstance(sighting := self._read(page, key, stored), Sighting):
                sightings.append(sighting)
        return sightings

    async def _repair(self, sightings: list[Sighting]) -> None:
        if await self._wrappers.repair([one.task.example(one.page) for one in sightings]):
            self._judge, self._alarms = self._new_judge(repaired=True), 0
            suspects, self._suspects = self._suspects, []
            for revisit, sighting, fetch in suspects:
                await self._take(revisit, sighting.page, fetch)

    async def _seen(
        self,
        revisit: Revisit,
        fields: dict[str, Any] | None,
        fetch: FetchInfo,
        offers: Stated = None,
        page: Page | None = None,
    ) -> None:
        self._last_seen = revisit.target.url
        shown = shown_fields(fields or {})
        old = revisit.stored.data | late_corrections(revisit.stored.data, shown)
        record = old | shown | {"fetched_at": iso_time(fetch.fetched_at)}
        record.pop(UNCORRECTED, None)
        changes = None if fields is None else field_changes(old, shown)
        records, key = self._wrappers.records, revisit.target.key
        save = partial(records.save, key, record, fetch, Source.REVISIT, offers, page)
        digest = state_digest("", record, gone=False)
        await self._recorder.seen(revisit, changes, fetch.fetched_at, digest, save, record)

    async def _absent(self, revisit: Revisit, absence: Absence) -> None:
        if absence.ending is Ending.GONE and self._is_watched(revisit) and not revisit.stored.gone:
            self._missing.append(revisit)
        else:
            await self._settle_absent(revisit, absence)

    def _is_watched(self, revisit: Revisit) -> bool:
        return (revisit.target.site, revisit.target.key) in self._watched

    async def _settle_absent(self, revisit: Revisit, absence: Absence) -> None:
        key, record, now = revisit.target.key, revisit.stored.data, time.time()
        self._misses.note(key, absence.ending, absence.detail, now)
        if absence.ending is not Ending.GONE:
            self._recorder.failed(revisit, absence)
            return
        save = partial(self._wrappers.records.mark_gone, [key], now, Source.REVISIT)
        await self._recorder.gone(revisit, now, state_digest("", record, gone=True), save, record)
