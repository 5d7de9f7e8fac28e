"""The order of a site's tasks: samples while it is learning, then the ledger's pending keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, takewhile
from typing import Any

from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.extraction.subject import Task
from crawler.extraction.teacher import sample_values
from crawler.store.ledger import Ledger
from crawler.text.keys import as_key
from crawler.text.product_keys import code_key

# Read from the ledger at a time, so that memory does not grow with the list.
ROWS_PER_READ = 500
# Samples past these are not searched for: a wrapper needs about 25 that the site has.
MOST_SAMPLES = 300


class TaskSource:
    def __init__(
        self,
        ledger: Ledger,
        wrappers: WrapperKeeper,
        samples: Sequence[Task],
        *,
        collects_all: bool,
    ) -> None:
        self._ledger = ledger
        self._wrappers = wrappers
        self._place = (wrappers.site, wrappers.subject.name)
        self._samples = {task.key: task for task in samples[:MOST_SAMPLES]}
        self._collects_all = collects_all

    def tasks(self) -> Iterator[Task]:
        taken = set()
        for task in self.samples():
            taken.add(task.key)
            yield task
        yield from (task for task in self._pending() if task.key not in taken)

    def samples(self) -> Iterator[Task]:
        """The samples that are not yet held, for as long as the site is learning."""
        if self._wrappers.is_learning:
            yield from takewhile(lambda _: self._wrappers.is_learning, self._sample_tasks())

    def trial(self, count: int) -> list[Task]:
        """Keys to prove a search form with. Samples come first: the user expects them to exist."""
        pending = () if self._collects_all else self._pending()
        tasks = chain(self._sample_tasks(), pending)
        return list(islice((task for task in tasks if not task.by_address), count))

    def known_items(self, count: int) -> list[Task]:
        """Items that the site had, as tasks that nobody asked for."""
        keeper = self._wrappers
        tasks = [
            Task(
                key,
                _query_of(key, record, (keeper.subject.key_field, *keeper.subject.code_fields)),
                sample_values(record, keeper.field_names),
                stored=record,
                asked=False,
            )
            for key, record in keeper.records.newest(count + len(keeper.held)).items()
            if key not in keeper.held.names and " " not in key
        ]
        held = (replace(match.task, asked=False) for match in keeper.held)
        usable = [task for task in tasks if not task.by_title]  # Its record lacks what was asked.
        return list(islice(usable or held, count))

    def _sample_tasks(self) -> Iterator[Task]:
        """A sample that was also asked for is that input's task."""
        asked = {}
        if self._samples and not self._collects_all:
            rows = self._ledger.pending(*self._place, limit=MOST_SAMPLES, keys=list(self._samples))
            asked = {task.key: task for task in self._tasks_of(rows)}
        for key, sample in self._samples.items():
            if key not in self._wrappers.held.names:
                task = asked.get(key, sample)
                yield replace(task, facts={**task.facts, **sample.facts})

    def _pending(self) -> Iterator[Task]:
        after = -1
        while rows := self._ledger.pending(*self._place, after=after, limit=ROWS_PER_READ):
            after = rows[-1].position
            yield from self._tasks_of(rows)

    def _tasks_of(self, rows: Sequence[Any]) -> Iterator[Task]:
        repeats = self._ledger.repeats([row.key for row in rows])
        for row in rows:
            # A line that only repeats another adds nothing to the feed.
            lines = {repr(one.columns): (one.query, one.columns) for one in repeats[row.key]}
            lines.pop(repr(row.columns), None)
            stored, further = None if row.gone else row.stored, tuple(lines.values())
            yield Task(row.key, row.query, row.facts, row.columns, stored, repeats=further)


def _query_of(key: str, record: dict[str, Any], fields: Sequence[str]) -> str:
    """The key as the page, or else the user, wrote it."""
    written = (str(record.get(name) or "") for name in (*fields, "query"))
    return next((text for text in written if key in (as_key(text), code_key(text))), key)
