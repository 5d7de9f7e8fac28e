"""Revisits one site's records. Suspect pages wait until it is known whether the design changed."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from functools import partial
from typing import Any, NamedTuple

from crawler.clock import iso_time
from crawler.crawls.refresh.change_recorder import ChangeRecorder
from crawler.crawls.refresh.fetch import Answer, fetch_again
from crawler.crawls.run import Run
from crawler.crawls.site_rules import learned_recipe, learned_wrapper
from crawler.freshness.differences import field_changes, shown_fields, state_digest
from crawler.freshness.records import RecordReader, Sighting, Tally, subject_named
from crawler.freshness.verdict import Absence, Ending
from crawler.store.records import FetchInfo, Records
from crawler.store.revisits import Revisit

# Suspects wait in memory and are pending in the plan, so a kill costs only their requests.
SUSPECTS_PER_REVIEW = 8
WITNESSES = 5


class Suspect(NamedTuple):
    revisit: Revisit
    sighting: Sighting
    fetch: FetchInfo


class RecordVisitor:
    def __init__(self, run: Run, journal: ChangeRecorder, site: str, subject: str) -> None:
        self._run = run
        self._journal = journal
        self._site = site
        self._subject = subject_named(subject)
        self._records = Records(run.store, site, subject)
        self._recipe = learned_recipe(run, site, subject).value
        self._render = bool(self._recipe and self._recipe.render)
        self._wrapper = learned_wrapper(run, site, subject)
        self._reader = self._new_reader(repaired=False)
        self._tally = Tally()
        self._suspects: list[Suspect] = []
        self._sound: deque[Sighting] = deque(maxlen=WITNESSES)
        self._in_review = asyncio.Lock()
        self._alarms = 0

    async def open_session(self) -> None:
        if self._recipe and self._recipe.needs_session and self._recipe.form_page:
            await fetch_again(self._run, self._recipe.form_page, render=self._render)

    async def visit(self, revisit: Revisit) -> None:
        url, stored = revisit.target.url, revisit.stored
        answer = await fetch_again(self._run, url, stored, render=self._render)
        async with self._in_review:
            if isinstance(answer, Absence):
                self._absent(revisit, answer)
            else:
                self._take(revisit, answer)
            if len(self._suspects) >= SUSPECTS_PER_REVIEW:
                await self.review()

    async def review(self) -> None:
        """Repair the wrapper if the suspects call for it, and settle them."""
        sightings = [suspect.sighting for suspect in self._suspects]
        if sightings and self._reader.may_be_redesign(sightings, self._tally):
            self._alarms += 1
            # Learning is costly, so each attempt waits for twice as many alarms.
            if self._alarms.bit_count() == 1:
                self._repair(await self._with_witnesses(sightings))
        while self._suspects:
            revisit, sighting, fetch = self._suspects.pop()
            if objection := self._reader.objection(sighting, self._tally):
                self._absent(revisit, objection)
            else:
                self._seen(revisit, sighting.fields, fetch)

    def _new_reader(self, *, repaired: bool) -> RecordReader:
        saved = self._wrapper
        assert saved.value, "A record is never stored before its wrapper."
        confirmed = () if saved.edited else saved.origin.get("confirmed", ())
        return RecordReader(self._subject, saved.value, confirmed, repaired=repaired)

    def _take(self, revisit: Revisit, answer: Answer) -> None:
        if answer.page is None:
            self._tally.add(())
            self._seen(revisit, None, answer.fetch)
            return
        sighting = self._reader.read(answer.page, revisit.stored.data)
        if isinstance(sighting, Absence):
            self._absent(revisit, sighting)
            return
        self._tally.add(sighting.ailing)
        if sighting.ailing:
            self._suspects.append(Suspect(revisit, sighting, answer.fetch))
        else:
            self._sound.append(sighting)
            self._seen(revisit, sighting.fields, answer.fetch)

    async def _with_witnesses(self, suspects: list[Sighting]) -> list[Sighting]:
        """With sound pages beside them, and other records' pages if those are too few."""
        witnesses = [*suspects, *self._sound]
        known = {(witness.visit.task.stored or {})["url"] for witness in witnesses}
        others = [
            one for one in self._records.newest(2 * WITNESSES).values() if one["url"] not in known
        ]
        for stored in others[: max(WITNESSES - len(witnesses), 0)]:
            answer = await fetch_again(self._run, stored["url"], render=self._render)
            if isinstance(answer, Answer) and answer.page:
                sighting = self._reader.read(answer.page, stored)
                if isinstance(sighting, Sighting):
                    self._tally.add(sighting.ailing)
                    witnesses.append(sighting)
        return witnesses

    def _repair(self, witnesses: list[Sighting]) -> None:
        if (repair := self._reader.repair(witnesses)) is None:
            return
        self._run.tell(
            f"{self._site}: its pages have changed, so the rules for "
            f"{', '.join(repair.relearned)} were learned again."
        )
        if lost := ", ".join(name for name in repair.lost if name not in repair.wrapper.fields):
            self._run.tell(f"{self._site}: {lost} can no longer be read; stored values stay.")
        self._wrapper.adopt(repair.wrapper, reason="repaired")
        self._run.crawler.stats.inc_value("wrapper/repairs")
        self._reader = self._new_reader(repaired=True)
        suspects, self._suspects = self._suspects, []
        self._tally, self._alarms = Tally(), 0
        for revisit, sighting, fetch in suspects:
            self._take(revisit, Answer(sighting.visit.page, fetch))

    def _seen(self, revisit: Revisit, fields: dict[str, Any] | None, fetch: FetchInfo) -> None:
        old, shown = revisit.stored.data, shown_fields(fields or {})
        record = old | shown | {"fetched_at": iso_time(fetch.fetched_at)}
        changes = None if fields is None else field_changes(old, shown)
        save = partial(self._records.save, revisit.target.key, record, fetch)
        digest = state_digest("", record, gone=False)
        self._journal.seen(revisit, changes, fetch.fetched_at, digest, save)

    def _absent(self, revisit: Revisit, absence: Absence) -> None:
        if absence.ending is not Ending.GONE:
            self._journal.failed(revisit, absence)
            return
        now, digest = time.time(), state_digest("", revisit.stored.data, gone=True)
        save = partial(self._journal.visits.mark_record_gone, revisit.target, now)
        self._journal.gone(revisit, now, digest, save)
