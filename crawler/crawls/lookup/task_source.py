"""The order of a site's tasks: samples while it is learning, then the ledger's pending keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from crawler.crawls.site_state import SiteState
from crawler.subjects.subject import Task, sample_values

# Read from the ledger at a time, so that memory does not grow with the list.
PORTION = 500
# Samples past these are not searched for: a wrapper needs about 25 that the site has.
MOST_SAMPLES = 300


class TaskSource:
    def __init__(self, site: SiteState, samples: Sequence[Task], *, collects_all: bool) -> None:
        self._site = site
        self._samples = {task.key: task for task in samples[:MOST_SAMPLES]}
        self._collects_all = collects_all

    def tasks(self) -> Iterator[Task]:
        taken = set()
        for task in self.samples():
            if not self._site.is_learning:
                break
            taken.add(task.key)
            yield task
        yield from (task for task in self._pending() if task.key not in taken)

    def samples(self) -> Iterator[Task]:
        """The samples that are not yet held. One that was also asked for is that input's task."""
        if not self._site.is_learning:
            return
        yield from self._sample_tasks()

    def trial(self) -> Iterator[Task]:
        """Keys to prove a search form with. Samples come first: the user expects them to exist."""
        return chain(self._sample_tasks(), () if self._collects_all else self._pending())

    def known(self, count: int) -> list[Task]:
        """Items that the site had, as tasks that nobody asked for."""
        site = self._site
        fields = site.saved_wrapper.value.fields if site.saved_wrapper.value else ()
        newest = site.records.newest(count + len(site.waiting_keys))
        tasks = [
            Task(
                key,
                _query(record, site.subject.key_field),
                sample_values(record, fields),
                {},
                record,
                False,
            )
            for key, record in newest.items()
            if key not in site.waiting_keys and " " not in key
        ]
        held = (replace(visit.task, asked=False) for visit, _ in site.held())
        return tasks[:count] or [task for task, _ in zip(held, range(count), strict=False)]

    def _sample_tasks(self) -> Iterator[Task]:
        site = self._site
        asked = {}
        if self._samples and not self._collects_all:
            rows = site.ledger.pending(
                site.name, site.subject.name, limit=MOST_SAMPLES, keys=list(self._samples)
            )
            asked = {row.key: _task(row) for row in rows}
        for key, sample in self._samples.items():
            if key not in site.waiting_keys:
                task = asked.get(key, sample)
                yield replace(task, facts={**task.facts, **sample.facts})

    def _pending(self) -> Iterator[Task]:
        site = self._site
        after = -1
        while rows := site.ledger.pending(site.name, site.subject.name, after=after, limit=PORTION):
            after = rows[-1].position
            yield from map(_task, rows)


def _task(row: Any) -> Task:
    return Task(row.key, row.query, row.facts, row.columns, None if row.gone else row.stored)


def _query(record: dict[str, Any], key_field: str) -> str:
    return str(record.get(key_field) or record["query"])
