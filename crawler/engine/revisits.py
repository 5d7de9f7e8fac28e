"""Reading stored listings again, and proving that one is gone."""

from __future__ import annotations

import time
from collections.abc import (
    Awaitable,
    Callable,
    Collection,
    Container,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import urljoin

from crawler.documents.urls import shop_of
from crawler.engine.absences import announced_absence
from crawler.engine.concurrency import for_each
from crawler.engine.page_loader import Loaded, NotModified
from crawler.engine.record_writer import ItemRows, MissingPage, RecordWriter
from crawler.extraction.subject import VISITS, Task
from crawler.extraction.teacher import UNCORRECTED
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom
from crawler.products.read import is_product_page, read_listing
from crawler.store.database import AnyRow
from crawler.store.held_pages import ItemPage
from crawler.store.listings import fetch_of
from crawler.store.work import WorkQueue
from crawler.text.keys import as_key

_CONTROL_PAGES = 3
# If this many pages vanish and no other answers, the shop is taken to be down.
_MANY = 3
# A shop may have dropped all of its stored listings, if they are this few and it sells others.
_FEW = 10
_SHOP_IS_DOWN = "all of the site's pages are missing, so it seems to be down"
# One page's answers, which its variants share: a 304 by its validators, the page itself by None.
Answers = dict[tuple[str | None, str | None] | None, Loaded | NotModified]
RowSource = Callable[[Task, str], Awaitable[ItemRows | None]]


class Revisitor:
    """Gives a shop's writer the pages of its listings. `rows` reads one that came from JSON."""

    def __init__(self, writer: RecordWriter, rows: RowSource | None = None) -> None:
        self._writer = writer
        self._listings = writer.listings
        self._rows = rows

    async def visit(
        self, listings: Iterable[AnyRow], *, whole: bool = False, is_planned: bool = True
    ) -> None:
        """Read again the listings of one page. Unless it is wanted `whole`, a 304 will do."""
        writer = self._writer
        answers: Answers = {}
        for listing in listings:
            task = writer.task_of(listing)
            if not is_planned:  # It leaves the outcome of a planned visit as it is.
                task = replace(task, work=f"again {listing.id}")
            with writer.run.failing_alone(partial(writer.settle, task)):
                try:
                    await self._read(listing, task, answers, whole=whole)
                except FetchError as error:
                    outcome = Outcome.GONE if error.is_gone else error.outcome
                    writer.settle(task, outcome, error.detail)
        await writer.check_if_due()

    async def visit_all(self, ids: Collection[str], *, is_planned: bool = True) -> None:
        """Read these listings whole, and release any that wait for the wrapper."""
        at_once = self._writer.loader.downloads.concurrency
        subject = self._writer.subject.name
        own = (one for one in self._listings.each(ids) if one.subject == subject)
        pages = self.by_page(own, set(ids).intersection)
        await for_each(pages, partial(self.visit, whole=True, is_planned=is_planned), at_once)
        if self._writer.held:
            await self._writer.check()

    def by_page(
        self, listings: Iterable[AnyRow], wanted_among: Callable[[Collection[str]], Iterable[str]]
    ) -> Iterator[list[AnyRow]]:
        """Yield each listing with the wanted variants beside it, so that they cost one request."""
        taken: set[str] = set()
        for listing in listings:
            if not listing.data.get("variant"):
                yield [listing]
            elif listing.id not in taken:
                others = {
                    one.id: one
                    for one in self._listings.at(listing.url)
                    if one.url == listing.url and one.id != listing.id and one.data.get("variant")
                }
                wanted = wanted_among(others) if others else ()
                page = [listing, *(others[key] for key in wanted)]
                taken.update(one.id for one in page)
                yield page

    async def settle_missing(
        self,
        *,
        lacked: Container[str] = (),
        unproven: Mapping[str, str] | None = None,
        is_confirmed: bool = True,
    ) -> None:
        """Settle the listings whose pages were missing.

        One is gone if the shop's search or catalogue has `lacked` it, or if another listing still
        answers. It is not if a search for it was `unproven`, for the reason given.
        """
        writer, now = self._writer, time.time()
        queue = WorkQueue(writer.run.store, writer.run.id, writer.site, VISITS)
        shop_answers: bool | None = None
        for listing in self._listings.each(writer.missing):
            task, absence, at = writer.missing[listing.id]
            if not listing.gone and at <= listing.fetched_at <= now:  # The page has moved.
                has_changed = listing.changed_at >= at
                writer.settle(task, Outcome.CHANGED if has_changed else Outcome.UNCHANGED)
                continue
            doubt = (unproven or {}).get(listing.id)
            if not (doubt or listing.gone or listing.id in lacked):
                if shop_answers is None:
                    shop_answers = await self._shop_answers()
                doubt = None if shop_answers else _SHOP_IS_DOWN
            if doubt:
                writer.settle(task, Outcome.UNCHANGED if listing.gone else Outcome.FAILED, doubt)
                continue
            with writer.run.store.unit_of_work():
                self._listings.mark_gone(listing.id, now, is_confirmed=is_confirmed)
                outcome = Outcome.UNCHANGED if listing.gone else Outcome.GONE
                queue.settle(listing.id, outcome, absence.detail)
        writer.missing.clear()

    async def _read(self, listing: AnyRow, task: Task, answers: Answers, *, whole: bool) -> None:
        writer = self._writer
        # Only the wrapper can read a field that the user has corrected.
        is_corrected = bool(writer.wrappers.pinned) or UNCORRECTED in listing.data
        is_from_json = listing.source == ReadFrom.JSON and not is_corrected
        if is_from_json and self._rows and (rows := await self._rows(task, listing.url)):
            await writer.submit(rows)
            return
        # A 304 would confirm the page, but not our reading of it.
        whole = whole or listing.gone or listing.source != ReadFrom.PAGE
        whole = whole or UNCORRECTED in listing.data or self._listings.pages.wants(listing.id)
        answer = await self._load_once(listing, answers, whole=whole)
        if isinstance(answer, NotModified):
            writer.wrappers.tally.add(())
            with writer.run.store.unit_of_work():
                self._listings.confirm(listing.id, answer.fetch.fetched_at)
                writer.settle(task, Outcome.NOT_MODIFIED)
        else:
            await writer.submit(ItemPage(answer.page, task, answer.fetch))

    async def _load_once(
        self, listing: AnyRow, answers: Answers, *, whole: bool
    ) -> Loaded | NotModified:
        """Load the listing's page, unless another variant's answer serves it too."""
        condition = None if whole else (listing.etag, listing.last_modified)
        answer = answers.get(None) or answers.get(condition)
        if answer is None:
            stored = None if whole else fetch_of(listing)
            answer = await self._writer.loader.reload(listing.url, stored)
            answers[condition if isinstance(answer, NotModified) else None] = answer
        return answer

    async def _shop_answers(self) -> bool:
        """Return whether the shop is up, so that its missing pages are really gone."""
        writer, missing = self._writer, self._writer.missing
        newest = self._listings.newest(len(missing) + _CONTROL_PAGES)
        others = [listing for listing in newest if listing.id not in missing][:_CONTROL_PAGES]
        for listing in others:
            with suppress(FetchError):
                page = (await writer.loader.load(listing.url)).page
                absence = writer.absence_on(page, writer.task_of(listing), listing)
                if absence is None:
                    return True
        lost = [missing[listing.id] for listing in newest if listing.id in missing]
        if len(lost) + len(others) == 1:
            return True  # There is no other page to compare it with.
        if not others and len(lost) <= _FEW and await self._sells_other_products(lost):
            return True
        if len(lost) + len(others) >= _MANY or not all(one.absence.is_stated for one in lost):
            return False
        with suppress(FetchError):
            home = urljoin(newest[0].url, "/")
            return not announced_absence((await writer.loader.load(home)).page, home)
        return False

    async def _sells_other_products(self, lost: Sequence[MissingPage]) -> bool:
        """Return whether the home page leads to a product, and shows none of the lost ones."""
        records = [one.task.stored for one in lost if one.task.stored]
        load = self._writer.loader.load
        with suppress(FetchError):
            cards = read_listing((await load(urljoin(records[0]["url"], "/"))).page)
            titles = {as_key(record.get("title") or "") for record in records}
            if any(as_key(card["title"] or "") in titles for card in cards):
                return False  # They have moved.
            for url in filter(None, (card["url"] for card in cards[:_CONTROL_PAGES])):
                if shop_of(url) == self._writer.site and is_product_page((await load(url)).page):
                    return True
        return False
