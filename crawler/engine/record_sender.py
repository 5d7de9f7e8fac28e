"""Sends a page's or a row's records through the pipelines, and commits each with its outcome."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count
from typing import TYPE_CHECKING, Any

from scrapy.exceptions import DropItem

from crawler.documents.page import Page
from crawler.documents.urls import product_identity, steps_of
from crawler.engine.absences import OTHER_ITEM
from crawler.engine.items import Item
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import RefusedPage, WrapperKeeper
from crawler.extraction.subject import KEYS, VISITS, Task, is_listed
from crawler.extraction.teacher import UNCORRECTED, late_corrections
from crawler.outcomes import Outcome
from crawler.products.identity import Identity, Likeness, ReadFrom, likeness
from crawler.products.offer_source import has_choices
from crawler.products.quotes import Stated
from crawler.products.read import variant_keys
from crawler.products.record import as_new_and_copies, keys_of
from crawler.products.subject import other_offers
from crawler.store.database import AnyRow
from crawler.store.held_pages import ItemPage
from crawler.store.history import listing_changes
from crawler.store.listings import FetchInfo, Listings
from crawler.store.shops import ProductPages
from crawler.text.keys import as_key
from crawler.wording import iso_time

if TYPE_CHECKING:
    from crawler.engine.record_writer import ItemRows

_UNSURE = "it is unclear whether the page still shows the same item"
_numbers = count()
Settle = Callable[..., Outcome]


@dataclass
class _Outgoing:
    """One record on its way: a page's, or one of its variants'."""

    task: Task
    url: str
    fetch: FetchInfo
    source: ReadFrom
    page: Page | None = None
    was_held: bool = False
    record: Mapping[str, Any] = field(default_factory=dict)  # A page's is set by `extract`.
    kept: Mapping[str, Any] = field(default_factory=dict)  # stored values that stay
    named: AnyRow | None = None  # the stored listing that its task names
    listing: AnyRow | None = None  # the stored one that it is of, where that is known
    has_own_code: bool = True
    offers: Stated = None  # the used copy that a row of JSON or a card is


class RecordSender:
    """Owns the records of one shop that are in the pipelines."""

    def __init__(
        self, run: Run, wrappers: WrapperKeeper, listings: Listings, settle: Settle
    ) -> None:
        self._run = run
        self._site = wrappers.site
        self._subject = wrappers.subject
        self._is_of_list = is_listed(self._subject.name)
        self._wrappers = wrappers
        self._listings = listings
        self._settle = settle
        self._index = ProductPages(run.store, self._site)
        self._outgoing: dict[int, _Outgoing] = {}
        self._was_listed = cache(partial(listings.was_listed_before, time=run.started_at))
        self.tells_news = True  # False if earlier crawls have stopped short of this one
        self._refused_keys: set[str] = set()
        self._reads_all_offers = run.crawler.settings.getbool("READ_ALL_OFFERS")

    async def send_page(
        self, entry: ItemPage, *, was_held: bool, listing: AnyRow | None = None
    ) -> Outcome:
        """Send the page. A catalogue wants a record for each variant that has a code.

        A `listing` that the caller has just read is not read again.
        """
        page, task, fetch = entry
        has_variants = task.is_of_catalogue and task.asked and not self._is_of_list
        tasks = self._variant_tasks(page, task) if has_variants else []
        records = [
            _Outgoing(one, page.url, fetch, ReadFrom.PAGE, page, was_held)
            for one in tasks or [task]
        ]
        for one in records:
            one.named = self._listing_of(one.task, listing)
        if task.queue == VISITS and task.asked and not records[0].named:
            return self.settle_merged(task)
        return await self._send_all(task, records)

    async def send_rows(self, entry: ItemRows) -> Outcome:
        """Send the rows. A revisit wants only the one that is its listing."""
        url, rows, task, fetch, source = entry
        records = [
            _Outgoing(task, url, fetch, source, record=self._marked(row), offers=copies)
            for row, copies in map(as_new_and_copies, rows)
        ]
        if task.queue == VISITS:
            if not (listing := self._listing_of(task)):
                return self.settle_merged(task)
            records = [one for one in records if self._judge(one, listing) is Likeness.SAME][:1]
            if not records:
                return self._settle(task, Outcome.GONE, "the shop's JSON no longer has it")
        return await self._send_all(task, records)

    def settle_merged(self, task: Task) -> Outcome:
        """Settle the visit of a listing that has become a part of another since it was planned."""
        return self._settle(task, Outcome.UNCHANGED, "it is the same as another stored listing")

    def extract(self, number: int, page: Page) -> dict[str, Any]:
        """Return the feed's fields for the page of an item in the pipelines, or refuse it."""
        outgoing = self._outgoing[number]
        task = outgoing.task
        if not task.asked:
            raise RefusedPage(Outcome.FOUND, "its page was only a sample")
        listing = outgoing.named
        variant = listing.data.get("variant") if listing else None
        variant = task.pairing["variant"] if task.pairing else variant
        record, unreadable = self._wrappers.extract(
            page, task, was_held=outgoing.was_held, variant=variant
        )
        outgoing.record = record
        if record.get("variant"):
            outgoing.has_own_code = not set(variant_keys(page)).isdisjoint(keys_of(record))
        verdict = self._judge(outgoing, listing)
        if verdict is Likeness.SAME and listing:
            self._wrappers.confirm_offer(page, record, listing.data)
            outgoing.kept = self._wrappers.kept_values(listing.data, record, unreadable)
        elif task.queue == VISITS:
            is_other = verdict is Likeness.OTHER
            raise RefusedPage(*OTHER_ITEM) if is_other else RefusedPage(Outcome.FAILED, _UNSURE)
        return self._subject.columns(record)

    def _listing_of(self, task: Task, at_hand: AnyRow | None = None) -> AnyRow | None:
        if at_hand and at_hand.id == task.listing:
            return at_hand
        return self._listings.committed(task.listing) if task.listing else None

    def _judge(self, outgoing: _Outgoing, listing: AnyRow | None) -> Likeness | None:
        """Compare the record with the listing that its task names, if it names one."""
        if listing is None:
            return None
        old = Identity.of(self._subject.name, listing.data, listing.source)
        verdict = likeness(old, self._identity(outgoing), is_expected=True)
        outgoing.listing = listing if verdict is Likeness.SAME else None
        return verdict

    def _is_exported(self, task: Task) -> bool:
        is_answer = not (task.is_extra or task.is_doubtful)
        return self._run.feeds_records and task.queue != VISITS and is_answer

    def _identity(self, outgoing: _Outgoing) -> Identity:
        record = {**outgoing.record, "url": outgoing.url}
        identity = Identity.of(self._subject.name, record, outgoing.source)
        return identity._replace(has_own_code=outgoing.has_own_code)

    def _variant_tasks(self, page: Page, task: Task) -> list[Task]:
        # Skip the slow reader if the wrapper reads the page as one plain offer.
        price = self._wrappers.read(page).get("price")
        if price and price.value and not has_choices(page.html, price.raw):
            return []
        keys = variant_keys(page)
        known = self._listings.at(page.url)
        if not keys:  # The page may show another variant first, so the stored ones are asked for.
            named = (one for one in known if one.data.get("variant") and not one.gone)
            return [replace(task, stored=None, listing=one.id) for one in named]
        ids = {key: listing.id for listing in known for key in keys_of(listing.data)}
        return [replace(task, key=key, stored=None, listing=ids.get(key)) for key in keys]

    def _marked(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        """Mark the row's fields that the user has corrected: only the wrapper can read those."""
        doubtful = [name for name in self._wrappers.pinned if name in row]
        return {**row, UNCORRECTED: doubtful} if doubtful else row

    async def _send_all(self, task: Task, records: Sequence[_Outgoing]) -> Outcome:
        """Send the records. The last one's commit settles the task, unless another has failed."""
        failure: tuple[Any, ...] | None = None
        outcome = Outcome.FOUND
        for outgoing in records:
            settles = outgoing is records[-1] and failure is None
            result = await self._send(outgoing, task if settles else None)
            if isinstance(result, Outcome):
                outcome = result
            elif settles or not _was_dropped_by_user(result):
                failure = self._verdict_on(result, outgoing)
        return self._settle(task, *failure) if failure else outcome

    async def _send(self, outgoing: _Outgoing, settles: Task | None) -> Outcome | BaseException:
        """Send an item for each of the key's lines. The last one's commit saves the record."""
        task, number = outgoing.task, next(_numbers)
        lines = [(task.query, task.columns), *task.repeats]
        if task.is_doubtful:  # Its record must not pass for the line's.
            lines = [(outgoing.url, {})]
        stored_items: list[Item] = []
        outcome = Outcome.FOUND

        def commit(item: Item) -> None:
            nonlocal outcome
            stored_items.append(item)
            if line == len(lines):
                outcome = self._save(outgoing, stored_items[0])
                if settles:
                    self._settle(settles, outcome, _detail_of(task, outgoing.url))

        context: dict[str, Any] = {"in_feed": self._is_exported(task)}
        if outgoing.page:
            context |= {"site": self._site, "subject": self._subject.name, "task": number}
        self._outgoing[number] = outgoing
        try:
            for line, (query, columns) in enumerate(lines, start=1):
                self._run.stop_if_closing()
                reason = await self._run.items.send(
                    partial(self._item_name, outgoing, line),
                    self._item(outgoing, query, columns),
                    commit=commit,
                    page=outgoing.page,
                    **context,
                )
                if isinstance(reason, RefusedPage):
                    break
        finally:
            del self._outgoing[number]
        return reason or outcome

    def _item(self, outgoing: _Outgoing, query: str, columns: Mapping[str, str]) -> Item:
        """Return the item as it enters the pipelines. A page's has no fields yet."""
        item: Item = {"query": query, "site": self._site, "url": outgoing.url}
        if not outgoing.page:
            item |= self._subject.columns(dict(outgoing.record))
        if outgoing.task.match is not None and not outgoing.task.is_doubtful:
            item["match"] = outgoing.task.match
        item["fetched_at"] = iso_time(outgoing.fetch.fetched_at)
        return item | {f"input_{name}": value for name, value in columns.items()}

    def _item_name(self, outgoing: _Outgoing, line: int) -> str:
        """Return what tells the item from the run's others, however many addresses lead to it."""
        task = outgoing.task
        if task.name and task.queue == KEYS:
            return f"{task.name} {self._site}" if line == 1 else f"{task.name} {self._site} {line}"
        identity = self._identity(outgoing)
        if self._is_of_list:
            return identity.lasting_name
        name = task.key or _name_of(identity, outgoing)
        earlier = self._run.items.get(f"{name} {self._site}")
        if earlier and "url" in earlier and (identity.codes or not identity.is_product):
            old = Identity.of(self._subject.name, earlier, outgoing.source)
            if likeness(old, identity, both_answer=True) is Likeness.OTHER:
                name = f"{name} {identity.page}"  # Two things share a code, or a title.
        return f"{name} {self._site}"

    def _save(self, outgoing: _Outgoing, item: Item) -> Outcome:
        """Save the record with whatever the pipelines have added, and return the task's outcome."""
        task, page, listing = outgoing.task, outgoing.page, outgoing.listing
        origin = {"query": task.query, "site": self._site, "url": outgoing.url}
        record = {**origin, **outgoing.record, **item, **outgoing.kept}
        offers = outgoing.offers
        if page:
            is_wanted = self._reads_all_offers or bool(listing and listing.offers)
            variant = record.get("variant")
            offers = other_offers(self._subject, page, task.code, variant, at_any_cost=is_wanted)
        self._listings.save(
            record,
            outgoing.fetch,
            page=page,
            identity=self._identity(outgoing),
            expected=listing.id if listing else None,
            asked=task.asked_key,
            pairing=task.pairing,
            start=task.queue if task.is_of_catalogue else "",
            is_news=task.is_of_catalogue and self.tells_news and self._was_listed(task.queue),
            offers=offers,
            watch_only=not self._is_exported(task),
            crawl_started_at=self._run.started_at,
        )
        if task.is_of_catalogue and not self._is_of_list:
            self._index.note(
                outgoing.url, keys_of(record), outgoing.source, outgoing.fetch.fetched_at
            )
        if task.queue != VISITS or listing is None:
            return Outcome.REVIEW if task.is_doubtful else Outcome.FOUND
        old = listing._asdict() | {"data": listing.data | late_corrections(listing.data, record)}
        new = {"data": record, "source": outgoing.source, "gone": False}
        return Outcome.CHANGED if listing_changes(old, new) else Outcome.UNCHANGED

    def _verdict_on(self, reason: BaseException, outgoing: _Outgoing) -> tuple[Any, ...]:
        """Return the outcome and its detail for a record that was not stored."""
        task = outgoing.task
        if _was_dropped_by_user(reason):
            outcome = Outcome.UNCHANGED if task.queue == VISITS else Outcome.FOUND
            outcome = Outcome.REVIEW if task.is_doubtful else outcome
            return outcome, f"a pipeline dropped its item: {reason}"
        if not isinstance(reason, RefusedPage):
            return Outcome.FAILED, f"unexpected error: {reason!r}"
        if reason.absence.outcome is Outcome.MISMATCH and task.key not in self._refused_keys:
            self._refused_keys.add(task.key)
            return (Outcome.PENDING,)  # With the new wrapper, the other results get their chance.
        return reason.absence


def _detail_of(task: Task, url: str) -> str:
    """Return what the outcome of a stored record says of it."""
    if task.pairing and task.is_doubtful:
        urls = dict.fromkeys([url, *(one["url"] for one in task.pairing["alternatives"])])
        return f"{task.pairing['reason']}: it may be {' or '.join(urls)}"
    if task.pairing:
        return f"{task.pairing['reason']}: matched at {url}"
    return f"verified at {url}" if task.queue == KEYS else ""


def _was_dropped_by_user(reason: BaseException) -> bool:
    return isinstance(reason, DropItem) and not isinstance(reason, RefusedPage)


def _name_of(identity: Identity, outgoing: _Outgoing) -> str:
    """Return the record's code, or else what its addresses have in common."""
    if not identity.is_product:
        return as_key(identity.title) or identity.page
    if identity.codes:
        return identity.codes[0]
    last_step = steps_of(identity.url)[-1:] if "?" not in identity.url else []
    if last_step and identity.source is ReadFrom.LIST:
        # Categories may each put their own path before a product's name.
        return f"{last_step[0]} {identity.title} {outgoing.record.get('price')}"
    # Careless themes give every page the same canonical address.
    canonical = outgoing.page and outgoing.page.canonical_link
    if last_step and canonical and steps_of(canonical)[-1:] == last_step:
        return product_identity(canonical)
    return identity.page
