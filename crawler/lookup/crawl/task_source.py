"""The order of a site's tasks: samples while it is learning, then the ledger's pending keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, takewhile
from typing import Any

from crawler.documents.urls import product_identity, shop_of
from crawler.engine.concurrency import portions
from crawler.engine.record_writer import RecordWriter
from crawler.extraction.subject import KEYS, PRODUCTS, TITLE, Pairing, Task, is_title_key
from crawler.extraction.teacher import sample_values
from crawler.lookup.crawl.search_discovery import titled_task
from crawler.lookup.crawl.spec import LookupSpec
from crawler.store.database import AnyRow
from crawler.store.ledger import Ledger
from crawler.store.pairings import PairState, decided_pins, rejected_records
from crawler.text.codes import code_key
from crawler.text.keys import as_key

# Read from the ledger at a time, so that memory does not grow with the list.
ROWS_PER_READ = 500
# Samples past these are not searched for: a wrapper needs about 25 that the site has.
MOST_SAMPLES = 300


class TaskSource:
    """Gives one site's tasks, each with the listing that its key last led to."""

    def __init__(self, ledger: Ledger, writer: RecordWriter, spec: LookupSpec) -> None:
        self._ledger = ledger
        self._writer = writer
        self._wrappers = writer.wrappers
        self._subject = spec.subject
        self._samples = {task.key: task for task in spec.samples_for(writer.site)[:MOST_SAMPLES]}
        self._collects_all = spec.collects_all
        names = writer.wrappers.field_names
        self.shows_isbns = not names or "gtin" in names or "isbn13" in names
        self._pins = decided_pins(writer.run.store, writer.site)
        self._rejected = rejected_records(writer.run.store, writer.site)

    def tasks(self) -> Iterator[Task]:
        taken = set()
        for task in self.samples():
            taken.add(task.key)
            yield task
        yield from (task for task in self._pending() if task.key not in taken)

    def count_new(self, most: int | None = None) -> int:
        """Return how many of the open keys have no listing, counting no further than `most`."""
        return sum(1 for _ in islice(self.new_tasks(), most))

    def new_tasks(self) -> Iterator[Task]:
        return (one for one in self.tasks() if one.asked and not (one.stored or one.address))

    def pinned(self) -> Iterator[Task]:
        keys = [*self._pins, *self._ledger.pinned_keys()]
        for portion in portions(dict.fromkeys(keys), ROWS_PER_READ):
            rows = self._ledger.pending(self._writer.site, limit=ROWS_PER_READ, keys=portion)
            yield from (task for task in self._tasks_of(rows) if task.pinned)

    def samples(self) -> Iterator[Task]:
        """Yield the samples that are not yet held, for as long as the site is learning."""
        if self._wrappers.is_learning:
            yield from takewhile(lambda _: self._wrappers.is_learning, self._sample_tasks())

    def trial(self, count: int) -> list[Task]:
        """Return keys to prove a search with. Samples come first: they are expected to exist."""
        pending = () if self._collects_all else self._pending()
        tasks = chain(self._sample_tasks(), pending)
        return list(islice((task for task in tasks if not task.address), count))

    def known_items(self, count: int) -> list[Task]:
        """Return items that the site had, as tasks that nobody asked for."""
        writer = self._writer
        # A shop's newest listings may lack the kind of code that is looked up.
        newest = writer.listings.newest(10 * count + len(writer.held) + len(writer.missing))
        tasks = (
            self._known_item(listing) for listing in newest if listing.id not in writer.missing
        )
        stored = [task for task in tasks if task and task.key not in writer.held.names]
        held = (
            replace(task, key=task.key or task.name, work=None, pairing=None, asked=False)
            for _, task, _ in writer.held
            if task.queue == KEYS and not task.is_extra
        )
        return list(islice((task for task in stored or held if not task.address), count))

    def _known_item(self, listing: AnyRow) -> Task | None:
        record, subject = listing.data, self._subject
        written = {as_key(str(record.get(subject.key_field) or "")): record.get(subject.key_field)}
        if subject.self_teaching:
            written = {
                code_key(record[name]): record[name]
                for name in subject.code_fields
                if record.get(name)
            }
        if not (key := listing.key if listing.key in written else next(iter(written), "")):
            has_title = subject.self_teaching and record.get(TITLE)
            return titled_task(record[TITLE]) if has_title else None
        facts = sample_values(record, self._wrappers.field_names)
        return Task(key, str(written[key]), facts, stored=record, asked=False)

    def _sample_tasks(self) -> Iterator[Task]:
        """Yield a task for each sample. If the list has its key too, use that line's task."""
        asked = {}
        if self._samples and not self._collects_all:
            rows = self._ledger.pending(
                self._writer.site, limit=MOST_SAMPLES, keys=list(self._samples)
            )
            asked = {task.key: task for task in self._tasks_of(rows)}
        for key, sample in self._samples.items():
            if key not in self._writer.held.names:
                task = asked.get(key, sample)
                yield replace(task, facts={**task.facts, **sample.facts})

    def _pending(self) -> Iterator[Task]:
        after = -1
        while rows := self._ledger.pending(self._writer.site, after=after, limit=ROWS_PER_READ):
            after = rows[-1].position
            yield from self._tasks_of(rows)

    def _tasks_of(self, rows: Sequence[Any]) -> Iterator[Task]:
        keys = [row.key for row in rows]
        repeats, known = self._ledger.repeats(keys), self._writer.listings.with_keys(keys)
        for row in rows:
            # A line that only repeats another adds nothing to the feed.
            lines = {repr(one.columns): (one.query, one.columns) for one in repeats[row.key]}
            lines.pop(repr(row.columns), None)
            item = self._item_of(row)
            task = Task(
                row.key,
                row.query,
                # The user's name for a product is no sample: it would teach a rule to cut titles.
                {} if TITLE in item and "author" not in item else row.facts,
                row.columns,
                repeats=tuple(lines.values()),
                item=item,
                pinned=self._pins.get(row.key) or self._listed_address(row),
                rejected=self._rejected.get(row.key, ()),
            )
            yield self._with_listing(task, known[row.key]) if row.key in known else task

    def _listed_address(self, row: AnyRow) -> str:
        """Return the address that the list has for this shop, unless the user has rejected it."""
        rejected = self._rejected.get(row.key, ())
        pages = {product_identity(one["url"]) for one in rejected if not one["variant"]}
        listed = (url for url in row.pinned or () if shop_of(url) == self._writer.site)
        return next((url for url in listed if product_identity(url) not in pages), "")

    def _item_of(self, row: AnyRow) -> Mapping[str, str]:
        """Return what the line says of its item. A shop's ISBNs make a title needless."""
        if is_title_key(row.key):
            return {**row.facts, **(row.item or {})}
        item = row.item or {}
        if self._subject.label == PRODUCTS or not self.shows_isbns:
            return item
        return {name: item[name] for name in item.keys() & {"condition"}}

    def _with_listing(self, task: Task, listing: AnyRow) -> Task:
        """Return the task with the listing that its key last led to."""
        is_missing = listing.id in self._writer.missing
        pairing = _pairing_of(task, listing)
        if not (is_missing or listing.gone):
            return replace(task, stored=listing.data, listing=listing.id, pairing=pairing)
        title = listing.data.get(TITLE)
        if pairing and pairing["decision"] and title and (is_missing or not task.pinned):
            # If it has moved, it is found by the shop's own words for it.
            names = (TITLE, "variant", "brand", "mpn", "sku", "gtin")
            item = {name: listing.data[name] for name in names if listing.data.get(name)}
            task = replace(task, item=item, pinned="", pairing=pairing)
        return replace(task, listing=listing.id)


def _pairing_of(task: Task, listing: AnyRow) -> Pairing | None:
    if listing.reason is None:
        return None
    return Pairing(
        key=task.key,
        variant=listing.data.get("variant"),
        status=PairState.MATCHED.value,
        confidence=listing.confidence,
        reason=listing.reason,
        alternatives=listing.alternatives,
        decision=listing.state if listing.state == PairState.CONFIRMED else None,
    )
