"""Reading a stored record's page again, and telling a change from a misreading."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.documents.urls import canonical_url
from crawler.extraction.subject import Subject, Task
from crawler.extraction.teacher import Readings, sample_values
from crawler.extraction.wrapper import Wrapper
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.refresh.verdict import Absence, Ending, announced_absence
from crawler.text.keys import as_key
from crawler.text.product_keys import code_key

_PAGES_THAT_PROVE = 3
# Of the pages seen: a value that went blank is common from the first share, one that reads
# differently only from the second, since sites do correct many values at once.
_COMMON, _NEARLY_ALL = 0.3, 0.8
_WITHDRAWN = re.compile(r"no longer (?:available|listed|sold)|been (?:removed|deleted)", re.I)
_OTHER_ITEM = Absence(Ending.GONE, "the page shows another item")


class Sighting(NamedTuple):
    """The item's page, as the wrapper reads it today."""

    page: Page
    task: Task
    fields: dict[str, Any]
    suspect: list[str]  # blank now, a stable value that differs, or one that the page denies
    key: str | None  # as read


@dataclass
class Tally:
    """What a run has seen of a site with its present wrapper."""

    pages: int = 0
    healthy: int = 0
    suspect: Counter[str] = field(default_factory=Counter)

    def add(self, suspect: Collection[str]) -> None:
        self.pages += 1
        self.healthy += not suspect
        self.suspect.update(suspect)

    def is_common(self, name: str) -> bool:
        return self.suspect[name] >= max(min(_PAGES_THAT_PROVE, self.pages), _COMMON * self.pages)

    def is_everywhere(self, name: str) -> bool:
        return self.suspect[name] >= max(_PAGES_THAT_PROVE, _NEARLY_ALL * self.pages)


class RevisitJudge:
    """Judges a site's revisited pages under one wrapper. Owns the tally of what they showed."""

    def __init__(self, subject: Subject, wrapper: Wrapper, *, repaired: bool = False) -> None:
        self.tally = Tally()
        self._subject = subject
        self._wrapper = wrapper
        self._repaired = repaired
        self._stable = subject.stable_fields(wrapper)

    def task_of(self, record_key: str, stored: Mapping[str, Any]) -> Task:
        """The task that the record's page must still answer."""
        key = stored.get(self._subject.key_field) or ""
        key = as_key(" ".join(key) if isinstance(key, list) else str(key))
        if self._subject.self_teaching:  # Any of its codes may be the one that found it.
            codes = [
                code_key(stored[name]) for name in self._subject.code_fields if stored.get(name)
            ]
            was_asked = record_key in (*codes, code_key(stored.get("query", "")))
            key = record_key if was_asked else next(iter(codes), "")
        facts = sample_values(stored, self._stable)
        return Task(key, stored.get("query", ""), facts, stored=stored)

    def sighting(
        self, page: Page, task: Task, readings: Readings, suspect: Collection[str]
    ) -> Sighting | Absence:
        subject, stored = self._subject, task.stored or {}
        key = subject.key_in(readings, task.key)
        suspect = list(sample_values(stored, suspect))  # A field that was blank has lost nothing.
        if suspect or key != task.key:
            if absence := announced_absence(page, stored["url"]):
                return absence
            if task.key and key != task.key and not subject.shows(page, task):
                return _OTHER_ITEM if key else _without_the_item(page, stored["url"])
            if key and task.key and key != task.key and subject.self_teaching:
                # The item is one of the page's variants, and the rule reads another's key.
                key, suspect = task.key, [name for name in suspect if name != subject.key_field]
        record, _ = subject.record(page, readings, task.key or None)
        fields = {
            name: stored.get(name) if self._stands(name, value, suspect) else value
            for name, value in subject.columns(record).items()
        }
        self.tally.add(suspect)
        return Sighting(page, task, fields, suspect, key)

    def may_be_redesign(self, suspects: Sequence[Sighting]) -> bool:
        """False for a few oddities among sound pages, which need no further evidence."""
        counts = Counter(name for sighting in suspects for name in sighting.suspect)
        return (
            self.tally.healthy < 2
            or max(counts.values()) >= _PAGES_THAT_PROVE
            or not all(self._wrapper.fits(sighting.page) for sighting in suspects)
        )

    def objection(self, sighting: Sighting) -> Absence | None:
        """Why a suspect that no repair has cured must not count as changed, if it must not."""
        misread = [name for name in sighting.suspect if self._is_misread(name, sighting)]
        if sighting.suspect and not self._wrapper.fits(sighting.page):
            misread = sighting.suspect
        if misread:
            detail = f"the design has changed, and {', '.join(misread)} cannot be read"
            return Absence(Ending.FAILED, detail)
        key = sighting.task.key
        return _OTHER_ITEM if key and sighting.key not in (None, key) else None

    def _is_misread(self, name: str, sighting: Sighting) -> bool:
        if self.tally.is_everywhere(name):
            return True
        if not self.tally.is_common(name):
            return False
        if (value := sighting.fields.get(name)) is None:
            return True
        # The old value is still on the page, and the rule has landed beside it.
        old = as_key(str((sighting.task.stored or {})[name]))
        return old in as_key(sighting.page.text) and old not in as_key(str(value))

    def _stands(self, name: str, value: Any, suspect: Collection[str]) -> bool:
        """Whether the stored value stays: no rule reads it, or a new design has respelled it."""
        if value is None:
            # A list price needs no rule, and goes when the sale ends.
            return name not in self._wrapper.fields and name != "list_price"
        return self._repaired and name in self._stable and name not in suspect


def _without_the_item(page: Page, asked_url: str) -> Absence:
    moved = canonical_url(page.url) != canonical_url(asked_url)
    if moved and kind_of(page) in (PageKind.RESULTS, PageKind.EMPTY, PageKind.DETAIL):
        return Absence(Ending.GONE, "it leads to other items")
    if _WITHDRAWN.search(f"{page.title} {page.heading}"):
        return Absence(Ending.GONE, "the page says that the item was withdrawn")
    # Perhaps a maintenance notice, or a page that now needs a browser.
    return Absence(Ending.FAILED, "the page does not show its item")
