"""Reading a stored record's page again, and telling a change from a redesign."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.documents.urls import canonical_url
from crawler.extraction.wrapper import Wrapper
from crawler.freshness.verdict import Absence, Ending, announced_absence
from crawler.freshness.withdrawals import is_sold_out
from crawler.lookup.audit import Audit
from crawler.lookup.repair import Repair, Visit, repair_wrapper, suspect_fields
from crawler.navigation.page_types.kinds import PageKind, kind_of
from crawler.subjects.books.subject import Books
from crawler.subjects.sampled import SampledItems
from crawler.subjects.subject import BOOKS, Subject, Task, sample_values
from crawler.text.keys import as_key

_PAGES_THAT_PROVE = 3
# Of the pages seen: a value that went blank is common from the first share, one that reads
# differently only from the second, since sites do correct many values at once.
_COMMON, _NEARLY_ALL = 0.3, 0.8
_WITHDRAWN = re.compile(r"no longer (?:available|listed|sold)|been (?:removed|deleted)", re.I)
_OTHER_ITEM = Absence(Ending.GONE, "the page shows another item")


class Sighting(NamedTuple):
    """The item's page, as the wrapper reads it today."""

    visit: Visit
    fields: dict[str, Any]
    ailing: list[str]  # blank now, a stable value that differs, or one that the page denies
    key: str | None  # as read


@dataclass
class Tally:
    """What a run has seen of a site with its present wrapper."""

    pages: int = 0
    healthy: int = 0
    ailing: Counter[str] = field(default_factory=Counter)

    def add(self, ailing: Collection[str]) -> None:
        self.pages += 1
        self.healthy += not ailing
        self.ailing.update(ailing)

    def is_common(self, name: str) -> bool:
        return self.ailing[name] >= max(min(_PAGES_THAT_PROVE, self.pages), _COMMON * self.pages)

    def is_everywhere(self, name: str) -> bool:
        return self.ailing[name] >= max(_PAGES_THAT_PROVE, _NEARLY_ALL * self.pages)


def subject_named(name: str) -> Subject:
    return Books() if name == BOOKS else SampledItems(name.removeprefix("by-"))


class RecordReader:
    """`confirmed` are the fields on which a page may contradict the wrapper."""

    def __init__(
        self, subject: Subject, wrapper: Wrapper, confirmed: Collection[str], *, repaired: bool
    ) -> None:
        self._audit = Audit(subject)
        self._confirmed = confirmed
        self._subject = subject
        self._wrapper = wrapper
        self._repaired = repaired
        self._stable = subject.stable_fields(wrapper)
        # Any stored value that goes blank is suspect, also in a field that many pages lack.
        usual = {name: replace(one, present=1.0) for name, one in wrapper.fields.items()}
        self._strict = replace(wrapper, fields=usual)

    def read(self, page: Page, stored: Mapping[str, Any]) -> Sighting | Absence:
        subject, task = self._subject, self._task(stored)
        readings = self._wrapper.read(page)
        key = subject.key_in(readings)
        fields, _ = subject.record(page, readings, task)
        had = sample_values(stored, stored)
        ailing = [
            one
            for one in suspect_fields(subject, self._strict, readings, fields, task)
            if one in had
        ]
        # Many shops show no price for what they cannot sell, however many items that is.
        is_unpriced = ailing == ["price"] and is_sold_out(fields)
        if is_unpriced and "price" not in subject.evident_fields(page):
            ailing = []
        ailing = ailing or [
            one for one in self._audit.objections(page, readings, self._confirmed) if one in had
        ]
        if ailing or key != task.key:
            if absence := announced_absence(page, stored["url"]):
                return absence
            if task.key and key != task.key and not subject.shows(page, task):
                return _OTHER_ITEM if key else _without_the_item(page, stored["url"])
        fields = {
            name: stored.get(name) if self._stands(name, value, ailing) else value
            for name, value in fields.items()
        }
        return Sighting(Visit(page, task), fields, ailing, key)

    def may_be_redesign(self, suspects: Sequence[Sighting], tally: Tally) -> bool:
        """False for a few oddities among sound pages, which need no further evidence."""
        counts = Counter(name for suspect in suspects for name in suspect.ailing)
        return (
            tally.healthy < 2
            or max(counts.values()) >= _PAGES_THAT_PROVE
            or not all(self._wrapper.fits(suspect.visit.page) for suspect in suspects)
        )

    def repair(self, witnesses: Sequence[Sighting]) -> Repair | None:
        visits = [witness.visit for witness in witnesses]
        repair = repair_wrapper(self._subject, self._strict, visits, self._confirmed)
        if not repair.relearned:
            return None
        fields = {
            name: one if name in repair.relearned else self._wrapper.fields[name]
            for name, one in repair.wrapper.fields.items()
        }
        return replace(repair, wrapper=replace(repair.wrapper, fields=fields))

    def objection(self, sighting: Sighting, tally: Tally) -> Absence | None:
        """Why a suspect that no repair has cured must not count as changed, if it must not."""
        (page, task), ailing = sighting.visit, sighting.ailing
        misread = [name for name in ailing if self._is_misread(name, sighting, tally)]
        if ailing and not self._wrapper.fits(page):
            misread = ailing
        if misread:
            detail = f"the design has changed, and {', '.join(misread)} cannot be read"
            return Absence(Ending.FAILED, detail)
        return _OTHER_ITEM if task.key and sighting.key not in (None, task.key) else None

    def _is_misread(self, name: str, sighting: Sighting, tally: Tally) -> bool:
        if tally.is_everywhere(name):
            return True
        if not tally.is_common(name):
            return False
        page, task = sighting.visit
        if (value := sighting.fields.get(name)) is None:
            return True
        # The old value is still on the page, and the rule has landed beside it.
        old = (task.stored or {})[name]
        return as_key(str(old)) in as_key(page.text) and as_key(str(old)) not in as_key(str(value))

    def _stands(self, name: str, value: Any, ailing: Collection[str]) -> bool:
        """Whether the stored value stays: no rule reads it, or a new design has respelled it."""
        if value is None:
            return name not in self._wrapper.fields
        return self._repaired and name in self._stable and name not in ailing

    def _task(self, stored: Mapping[str, Any]) -> Task:
        key = stored.get(self._subject.key_field) or ""
        key = as_key(" ".join(key) if isinstance(key, list) else str(key))
        facts = sample_values(stored, self._stable)
        return Task(key, stored.get("query", ""), facts, stored=stored)


def _without_the_item(page: Page, asked_url: str) -> Absence:
    moved = canonical_url(page.url) != canonical_url(asked_url)
    if moved and kind_of(page) in (PageKind.RESULTS, PageKind.EMPTY, PageKind.DETAIL):
        return Absence(Ending.GONE, "it leads to other items")
    if _WITHDRAWN.search(f"{page.title} {page.heading}"):
        return Absence(Ending.GONE, "the page says that the item was withdrawn")
    # Perhaps a maintenance notice, or a page that now needs a browser.
    return Absence(Ending.FAILED, "the page does not show its item")
