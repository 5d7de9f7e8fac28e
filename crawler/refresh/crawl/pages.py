"""Revisits the pages of focused crawls, and bookmarked ones."""

from __future__ import annotations

import time
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

from crawler.documents.own_content import content_digest
from crawler.engine.absences import Absence
from crawler.engine.page_loader import Loaded, NotModified, PageLoader
from crawler.engine.run import Run
from crawler.extraction.changes import BACK, GONE, Change, field_changes, has_moved, state_digest
from crawler.focused.keywords import keywords
from crawler.focused.score import Rubric
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.refresh.history import History
from crawler.refresh.pages import Copy, copy_of, page_changes
from crawler.refresh.queries.plan import PAGE, Plan
from crawler.store.changes import ChangeSubject, save_changes
from crawler.store.listings import fetch_of
from crawler.store.pages import Pages, StoredPage, record_columns, rubric_of
from crawler.store.work import WorkItem


class PageVisitor:
    """Compares one site's pages with their stored copies, and commits each with its changes."""

    def __init__(self, run: Run, plan: Plan, site: str) -> None:
        self.loader = PageLoader(run.crawler, site, "never")  # as the crawls that stored them
        self._run = run
        self._plan = plan
        self._site = site
        self._queue = plan.queue(site)
        self._pages = Pages(run.store)
        self._score_share = run.crawler.settings.getfloat("REFRESH_SCORE_CHANGE")
        self._rubric = lru_cache(maxsize=16)(self._read_rubric)

    async def visit(self, item: WorkItem) -> None:
        with self._run.failing_alone(partial(self._queue.settle, item.key)):
            stored = self._pages.get(item.key)
            try:
                await self._read(item, stored)
            except FetchError as error:
                outcome = Outcome.GONE if error.is_gone else error.outcome
                self._absent(item, stored, Absence(outcome, error.detail))

    async def _read(self, item: WorkItem, stored: StoredPage | None) -> None:
        answer = await self.loader.reload(
            item.url,
            fetch_of(stored) if stored and not stored.gone else None,
            # A login page that was stored as such is no wall.
            is_usable=lambda page: stored and content_digest(page) == stored.digest,
        )
        if isinstance(answer, NotModified):
            assert stored is not None
            self._save(stored, replace(stored, **asdict(answer.fetch)), [], Outcome.NOT_MODIFIED)
            return
        old = Copy(*(getattr(stored, name) for name in Copy._fields)) if stored else None
        new = copy_of(answer.page, item.url, self._rubric(stored.run) if stored else None, old)
        if isinstance(new, Absence):
            self._absent(item, stored, new)
        elif stored and old:
            self._compare(stored, old, new, answer)
        else:
            place = {"key": item.key, "url": item.url, "site": self._site, "run": self._run.id}
            first: dict[str, Any] = place | new._asdict() | asdict(answer.fetch)
            page = StoredPage(**first, depth=0, keywords=keywords(answer.page))
            self._save(None, page, [], Outcome.NEW)

    def _compare(self, stored: StoredPage, old: Copy, new: Copy, answer: Loaded) -> None:
        changes = [BACK] if stored.gone else []
        changes += page_changes(old, new, self._score_share)
        changes += field_changes(record_columns(old.record or {}), record_columns(new.record or {}))
        # As in the paper, a small move is not saved, so that small moves add up to a change.
        if not has_moved(old.score, new.score, self._score_share):
            new = new._replace(score=old.score)
        page = replace(stored, **new._asdict(), **asdict(answer.fetch), gone=False)
        if changes:
            self._save(
                stored, replace(page, keywords=keywords(answer.page)), changes, Outcome.CHANGED
            )
        else:
            self._save(stored, page, [], Outcome.UNCHANGED)

    def _absent(self, item: WorkItem, stored: StoredPage | None, absence: Absence) -> None:
        if absence.outcome is not Outcome.GONE:
            self._queue.settle(item.key, absence.outcome, absence.detail)
        elif stored is None:
            self._queue.settle(item.key, Outcome.FAILED, absence.detail)
        elif stored.gone:
            self._save(stored, stored, [], Outcome.UNCHANGED)
        else:
            self._save(stored, replace(stored, gone=True), [GONE], Outcome.GONE)

    def _save(
        self, old: StoredPage | None, page: StoredPage, changes: list[Change], outcome: Outcome
    ) -> None:
        at = time.time() if page.gone else page.fetched_at
        digest = state_digest(page.digest, page.record, gone=page.gone)
        history = History(at, digest)
        if old and (earlier := self._plan.page_targets([old.key])[old.key].history):
            history = earlier.after_visit(at, digest, changed=bool(changes))
        about = ChangeSubject(page.url, page.site, page.key, {"title": page.title})
        with self._run.store.unit_of_work():
            self._pages.save(page)
            save_changes(
                self._run.store, self._run.id, changes, about, old.fetched_at if old else 0, at
            )
            self._plan.save_history(page.site, PAGE, page.key, history)
            self._queue.settle(page.key, outcome)

    def _read_rubric(self, run: int) -> Rubric | None:
        content = rubric_of(self._run.store, run)
        return Rubric.from_json(content) if content else None
