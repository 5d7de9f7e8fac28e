"""Revisits the pages of focused crawls, and bookmarked ones."""

from __future__ import annotations

import time
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

from crawler.documents.page import Page
from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.focused.keywords import keywords
from crawler.focused.score import Rubric
from crawler.refresh.crawl.change_recorder import ChangeRecorder
from crawler.refresh.crawl.fetch import fetch_again
from crawler.refresh.differences import Change, field_changes, has_moved, state_digest
from crawler.refresh.pages import Copy, copy_of, page_changes
from crawler.refresh.queries.revisits import Revisit
from crawler.refresh.verdict import Absence, Ending
from crawler.store.pages import Pages, StoredPage, record_columns, rubric_of
from crawler.store.records import FetchInfo


class PageVisitor:
    def __init__(self, run: Run, fetcher: Fetcher, recorder: ChangeRecorder) -> None:
        self._fetcher = fetcher
        self._run = run
        self._recorder = recorder
        self._pages = Pages(run.store)
        self._score_share = run.crawler.settings.getfloat("REFRESH_SCORE_CHANGE")
        self._rubric = lru_cache(maxsize=16)(self._read_rubric)

    async def visit(self, revisit: Revisit) -> None:
        stored = revisit.stored and StoredPage(**revisit.stored._asdict())
        answer = await fetch_again(self._fetcher, revisit.target.url, stored)
        if isinstance(answer, Absence):
            await self._absent(revisit, stored, answer)
        elif answer.page is None:
            await self._seen(revisit, replace(stored, **asdict(answer.fetch)), None)
        else:
            await self._compare(revisit, stored, answer.page, answer.fetch)

    async def _compare(
        self, revisit: Revisit, stored: StoredPage | None, page: Page, fetch: FetchInfo
    ) -> None:
        old = Copy(*(getattr(stored, name) for name in Copy._fields)) if stored else None
        new = copy_of(page, revisit.target.url, self._rubric(stored.run) if stored else None, old)
        if isinstance(new, Absence):
            await self._absent(revisit, stored, new)
            return
        if stored is None or old is None:
            site, _, key, url, _ = revisit.target
            place = {"key": key, "url": url, "site": site, "run": self._run.id, "depth": 0}
            first: dict[str, Any] = place | new._asdict() | asdict(fetch)
            await self._seen(revisit, StoredPage(**first, keywords=keywords(page)), [])
            return
        changes = page_changes(old, new, self._score_share)
        changes += field_changes(record_columns(old.record or {}), record_columns(new.record or {}))
        # As in the paper, a small move is not saved, so that small moves add up to a change.
        if not has_moved(old.score, new.score, self._score_share):
            new = new._replace(score=old.score)
        stored = replace(stored, **new._asdict(), **asdict(fetch), gone=False)
        await self._seen(
            revisit, replace(stored, keywords=keywords(page)) if changes else stored, changes
        )

    async def _seen(self, revisit: Revisit, page: StoredPage, changes: list[Change] | None) -> None:
        digest = state_digest(page.digest, page.record, gone=False)
        save = partial(self._pages.save, page)
        await self._recorder.seen(
            revisit, changes, page.fetched_at, digest, save, {"title": page.title}
        )

    async def _absent(self, revisit: Revisit, stored: StoredPage | None, absence: Absence) -> None:
        if absence.ending is not Ending.GONE:
            self._recorder.failed(revisit, absence)
        elif stored is None:
            self._recorder.failed(revisit, absence._replace(ending=Ending.FAILED))
        else:
            page = replace(stored, gone=True)
            digest = state_digest(page.digest, page.record, gone=True)
            save = partial(self._pages.save, page)
            await self._recorder.gone(revisit, time.time(), digest, save, {"title": page.title})

    def _read_rubric(self, run: int) -> Rubric | None:
        content = rubric_of(self._run.store, run)
        return Rubric.from_json(content) if content else None
