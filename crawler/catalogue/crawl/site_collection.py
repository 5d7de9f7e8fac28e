"""The crawl of one list whose items are of any kind: jobs, films, rulings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

from crawler.catalogue.columns import ColumnChoice
from crawler.catalogue.crawl.record_source import RecordSource
from crawler.catalogue.crawl.shop import Opened
from crawler.catalogue.crawl.site_crawl import ROWS_PER_READ, CrawlSpec, SiteCrawl
from crawler.catalogue.listed_products import ListedItemsOrProducts
from crawler.catalogue.queries import AddressKind
from crawler.catalogue.record_addresses import is_row_address, own_address
from crawler.catalogue.record_samples import SURE, RecordSamples
from crawler.catalogue.state import CatalogueState
from crawler.documents.page import Page
from crawler.documents.urls import path_and_query, product_identity, site_of
from crawler.engine.absences import OTHER_KIND, absence_of_item, announced_absence
from crawler.engine.concurrency import for_each, portions
from crawler.engine.record_writer import RecordWriter
from crawler.engine.revisits import Revisitor
from crawler.extraction.listed import ListedItems
from crawler.extraction.subject import LISTED, ROWS
from crawler.extraction.teacher import Values
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.store.database import AnyRow
from crawler.store.held_pages import ItemPage
from crawler.store.listings import FetchInfo
from crawler.store.work import WorkItem
from crawler.wording import counted

# Pages wait no longer than this for the pages of samples that have no address.
_MOST_HELD = 5000


@dataclass(frozen=True, kw_only=True)
class CollectSpec(CrawlSpec):
    samples: RecordSamples = field(default_factory=lambda: RecordSamples([]))
    columns: ColumnChoice = field(default_factory=lambda: ColumnChoice(""))

    def subject(self, url: str) -> ListedItems:
        """Return the list's subject. Each list has its own, and so have other samples."""
        words = re.findall(r"[a-z\d]+", path_and_query(url).lower())
        digest = sha256(f"{product_identity(url)} {self.samples.digest}".encode()).hexdigest()
        name = "-".join(filter(None, (LISTED, "-".join(words)[:40], digest[:8])))
        if self.details:
            return ListedItemsOrProducts(self.samples.columns, name=name)
        return ListedItems(self.samples.columns, name=name + ROWS)


class SiteCollection(SiteCrawl):
    """Follows one list. Its wrapper tells its records' pages from any others that it links to."""

    def __init__(self, spec: CollectSpec, url: str, writer: RecordWriter) -> None:
        super().__init__(spec, url, writer)
        self._details, self._samples = spec.details, spec.samples
        self._advance = RecordSource(self.shop, details=spec.details).advance
        self._learns_from_more_pages = False
        self._still_there = 0
        state = self.shop.state
        state.subject, state.budget = writer.subject.name, spec.budget
        self._urls = self._samples.urls(url)
        numbers = range(len(spec.samples))
        self._by_value = [at for at in numbers if not (spec.details and at in self._urls)]
        self._has_told_of_samples = False
        self._numbers = {product_identity(one): at for at, one in self._urls.items()}
        writer.most_held = _MOST_HELD
        writer.sender.tells_news = self._was_read_this_far_before()
        if not (writer.sender.tells_news or spec.budget or spec.samples or spec.columns.sources):
            # A few pages have taught the wrapper, and the user has not chosen among its fields.
            writer.wrappers.start_learning_if_outdated(ROWS_PER_READ)

    @property
    def extent_name(self) -> str:
        return "list"

    @property
    def has_failed(self) -> bool:
        """Also true if most items gave no record. A list that says it is empty has not failed."""
        state, counts = self.shop.state, self.shop.queue.counts(AddressKind.PRODUCT)
        lost = state.elsewhere + counts.total() - counts[Outcome.FOUND] - counts[Outcome.PENDING]
        is_unread = not (counts[Outcome.FOUND] or state.is_complete)
        return bool(state.failure) or is_unread or lost > counts[Outcome.FOUND]

    @property
    def expected(self) -> int:
        state = self.shop.state
        return (
            state.products
            if state.is_complete or state.budget
            else max(state.products, state.stated)
        )

    @property
    def left_out(self) -> int:
        counts = self.shop.queue.counts(AddressKind.PRODUCT)
        return self.shop.state.elsewhere + counts[Outcome.NOT_FOUND]

    def known_fields(self) -> Sequence[str]:
        """Return the fields that the records will have, or none if they are yet to be found."""
        if self._samples or self.writer.wrappers.is_learning:
            return self._samples.columns
        stored = (name for one in self.writer.listings.newest(1) for name in one.data)
        return [*self.writer.wrappers.field_names, *stored]

    def why_nothing(self) -> str:
        state = self.shop.state
        if state.failure or state.is_over_budget:
            return f"no records: {state.failure or state.last_gap}"
        if state.elsewhere and not state.products:
            return "no records: its rows lead to other sites. Add -a details=no to read the rows"
        return f"no records from the list's {counted(state.products, 'item')}"

    def remarks(self) -> Iterator[str]:
        shop = self.shop
        others, example = shop.queue.with_detail(OTHER_KIND.detail)
        if others:
            things = counted(others, "page" if self._details else "row")
            yield f"left out {things} of another kind{', such as' if others > 1 else ':'} {example}"
        if dead := shop.queue.counts(AddressKind.PRODUCT)[Outcome.NOT_FOUND] - others:
            yield f"left out {counted(dead, 'link')} to a page that does not exist"
        if shop.state.elsewhere:
            yield f"left out {counted(shop.state.elsewhere, 'link')} to another site"
        if self._still_there:
            records = counted(self._still_there, "record")
            yield f"not counted as gone: {records} whose page exists, but is no longer in the list"

    def news(self) -> str:
        new, gone, changed = self.writer.listings.count_news(self.shop.run.started_at)
        counts = f"{new:,} new, {gone:,} gone and {changed:,} changed"
        return counts if new or gone or changed else ""

    def _was_read_this_far_before(self) -> bool:
        """Return False if earlier crawls read only the first rows: the others are not new."""
        state = self.shop.state
        earlier = [
            one
            for one in map(CatalogueState.from_json, self.shop.queue.earlier_states())
            if one.subject == state.subject
        ]
        return not earlier or any(one.has_reached(state.budget) for one in earlier)

    def _sample_urls(self) -> Sequence[str]:
        own = (url for url in self._urls.values() if site_of(url) == site_of(self.shop.url))
        return list(own) if self._details else []

    async def _hold_samples(self) -> None:
        await super()._hold_samples()
        awaited = {*map(int, self.shop.state.samples), *self._by_value}
        self.writer.awaited_samples = len(awaited) if awaited else len(self._samples)
        if self._sample_urls() and not awaited and self.writer.wrappers.is_learning:
            self.writer.awaited_samples = 0  # Their pages have failed.

    def _facts_of(self, address: WorkItem, page: Page) -> Values:
        """Note the samples that the page may be about. Return the cells of one that is sure."""
        found = self.shop.state.samples
        own = (
            int(at) for at, (score, key) in found.items() if key == address.key and score >= SURE
        )
        named = (self._numbers.get(key) for key in (address.key, product_identity(page.url)))
        scores = [(SURE, at) for at in (*own, *named) if at is not None]
        sought = [at for at in self._by_value if found.get(str(at), (0,))[0] < SURE]
        for score, at in scores or sorted(self._samples.scores(page, sought), reverse=True):
            if score > found.get(str(at), (0,))[0]:
                found[str(at)] = score, address.key
                self.shop.save()
            if score >= SURE:
                return self._samples.facts(at)
        return {}

    def _before_learning(self) -> None:
        """Take the best page so far for each sample that no page has shown whole."""
        shop, writer = self.shop, self.writer
        if not self._samples or self._has_told_of_samples:
            return
        for at, (_, key) in shop.state.samples.items():
            for entry in writer.held.named({key} - writer.with_samples):
                task = replace(entry.task, facts=self._samples.facts(int(at)))
                writer.hold(entry._replace(task=task))
        self._has_told_of_samples = True
        sought = [
            *self._by_value,
            *(self._numbers[product_identity(one)] for one in self._sample_urls()),
        ]
        missing = [at for at in sought if str(at) not in shop.state.samples]
        names = "; ".join(map(self._samples.name_of, missing[:3] or [0]))
        if not (writer.with_samples or writer.wrappers.field_names):
            pages = counted(len(writer.held), "page" if self._details else "row")
            for name in list(writer.held.names):
                writer.held.remove(name)
            raise FetchError(Outcome.INVALID, f"none of the samples ({names}) was found in {pages}")
        if missing:
            shop.tell(f"{counted(len(missing), 'sample')} could not be found: {names}")

    async def _submit(self, address: WorkItem, opened: Opened | None) -> None:
        wrappers = self.writer.wrappers
        if "html" in address.data:
            page, info = Page(address.url, address.data["html"]), FetchInfo(address.data["at"], 0)
        else:
            _, page, info, *_ = await self._open(address)
            is_doubted = wrappers.is_learning or wrappers.is_of_another_kind(page)
            if is_doubted and (absence := announced_absence(page, address.url)):
                is_dead = absence.outcome is Outcome.GONE and absence.is_stated
                outcome = Outcome.NOT_FOUND if is_dead else Outcome.FAILED
                self.shop.queue.settle(address.key, outcome, absence.detail)
                return
            page.url = own_address(page)
        facts = self._facts_of(address, page) if self._samples and wrappers.is_learning else {}
        await self.writer.submit(ItemPage(page, self._task(address, facts), info))

    async def _revisit_unlisted(self) -> None:
        """Mark a record gone if its page is gone, or if it has none and the list lacks it."""
        state, writer = self.shop.state, self.writer
        if state.is_over_budget or not (self._details or state.is_complete):
            return
        unseen, unlisted = self._unseen()
        revisitor = Revisitor(writer)
        if self._details:
            await revisitor.visit_all([listing.id for listing in unseen])
        else:
            await for_each(writer.listings.each(unlisted), self._miss_row, self.shop.at_once)
        for portion in portions(unlisted.keys() - writer.missing.keys(), ROWS_PER_READ):
            keys = {product_identity(one.url) for one in writer.listings.with_ids(portion).values()}
            self._still_there += len(keys - self.shop.queue.listed(keys))  # Some have only moved.
        await revisitor.settle_missing(lacked=unlisted if state.is_complete else ())

    async def _miss_row(self, listing: AnyRow) -> None:
        """Note a row as missing, unless its page answers: a list may skip a row while it shifts."""
        writer, url = self.writer, listing.url
        if not is_row_address(url) and site_of(url) == site_of(self.shop.state.start_url):
            try:
                page = (await writer.loader.load(url)).page
                absence = announced_absence(page, url) or absence_of_item(page, url)
                is_gone = absence.outcome is Outcome.GONE
            except FetchError as error:
                is_gone = error.is_gone
            if not is_gone:
                return
        writer.settle(writer.task_of(listing), Outcome.GONE, "the list no longer has it")
