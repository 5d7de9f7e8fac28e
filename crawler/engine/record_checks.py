"""Comparing a page with its stored record, to tell a change from a misreading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from crawler.documents.page import Page
from crawler.engine.absences import OTHER_ITEM, Absence, absence_of_item, announced_absence
from crawler.extraction.subject import VISITS, Subject, Task
from crawler.extraction.teacher import Readings, is_sold_out, sample_values, sources_of
from crawler.extraction.wrapper import Wrapper
from crawler.outcomes import Outcome
from crawler.products.identity import Identity, Likeness, ReadFrom, likeness
from crawler.text.keys import as_key

_PAGES_THAT_PROVE = 3
# Of the pages seen: a value that went blank is common from the first share, one that reads
# differently only from the second, since sites do correct many values at once.
_COMMON, _NEARLY_ALL = 0.3, 0.8
# These change with the offer, so a blank is never filled with the old value.
_PASSING = ("list_price", "currency", "availability", "variant", "pack_size", "condition")

Record = Mapping[str, Any]


@dataclass
class Tally:
    """What the pages of stored records have shown under one wrapper."""

    # A list's records may well all change at once, as their date of update does.
    all_may_change: bool = False
    pages: int = 0
    sound: int = 0
    suspect: Counter[str] = field(default_factory=Counter)

    def add(self, suspect: Collection[str]) -> None:
        self.pages += 1
        self.sound += not suspect
        self.suspect.update(suspect)

    def has_few_suspects(self) -> bool:
        """Return whether only a few pages differ among sound ones, which is no redesign."""
        return self.sound >= 2 and max(self.suspect.values(), default=0) < _PAGES_THAT_PROVE

    def is_misread(self, name: str, value: Any, stored: Any, page: Page) -> bool:
        """Return whether a field that differs from its stored value does so on too many pages."""
        is_everywhere = self.suspect[name] >= max(_PAGES_THAT_PROVE, _NEARLY_ALL * self.pages)
        if is_everywhere and not self.all_may_change:
            return True
        if self.suspect[name] < max(min(_PAGES_THAT_PROVE, self.pages), _COMMON * self.pages):
            return False
        if value is None:
            return True
        # The old value is still on the page, and the rule has landed beside it.
        old = as_key(str(stored))
        return old in as_key(page.text) and old not in as_key(str(value))


def task_of(subject: Subject, wrapper: Wrapper | None, listing: Any) -> Task:
    """Return the task that the listing's page must still answer."""
    stored = listing.data
    identity = Identity.of(subject.name, stored, listing.source)
    keys = identity.codes if identity.is_product else [as_key(identity.title)]
    key = listing.key if listing.key in keys else next(iter(keys), "")
    return Task(
        key,
        stored.get("query", ""),
        sample_values(stored, subject.stable_fields(wrapper) if wrapper else ()),
        stored=stored,
        match=stored.get("match"),
        listing=listing.id,
        queue=VISITS,
        work=listing.id,
    )


def absence_on(
    subject: Subject, page: Page, task: Task, readings: Readings, listing: Any
) -> Absence | None:
    """Return why the page is plainly not the listing's. No wrapper needs to be sound for this."""
    if absence := announced_absence(page, listing.url):
        return absence
    key = subject.key_in(readings, task.key)
    if task.code and (key == task.key or subject.shows(page, task)):
        return None
    if not subject.self_teaching:
        if not task.code:
            return None
        return OTHER_ITEM if key else absence_of_item(page, listing.url)
    if (described := subject.described(page)) is None:
        return None if key else absence_of_item(page, listing.url)
    old = Identity.of(subject.name, listing.data, listing.source)
    new = Identity.of(subject.name, {**described[1], "url": page.url}, ReadFrom.PAGE)
    is_evident = old.page != new.page or bool(old.gtin and new.gtin)
    if is_evident and not new.variant and likeness(old, new, is_expected=True) is Likeness.OTHER:
        return OTHER_ITEM
    return None


def absence_of_record(
    subject: Subject, page: Page, task: Task, listing: Any, *, is_other_kind: bool
) -> Absence | None:
    """Return why the page is not that of a list's record. A new layout may be a redesign."""
    if not is_other_kind or subject.shows(page, task):
        return None
    absence = absence_of_item(page, listing.url, in_any_text=True)
    return announced_absence(page, listing.url) or (
        absence if absence.outcome is Outcome.GONE else None
    )


def unreadable_fields(
    subject: Subject, page: Page, record: Record, doubted: Collection[str]
) -> list[str]:
    """Return those of the doubted fields whose value the reader does not confirm."""
    names = [name for name in doubted if name in record and name not in _PASSING]
    if is_sold_out(record) and record.get("price") is None:
        names = [name for name in names if name != "price"]  # Many shops then show none.
    _, own = (subject.described(page) if names else None) or (None, {})
    if record.get("variant"):  # The reader gave its offer and its codes.
        own = {**own, **{name: record.get(name) for name in ("price", *subject.code_fields)}}
    return [name for name in names if record[name] is None or own.get(name) != record[name]]


def kept_values(
    wrapper: Wrapper, stored: Record, record: Record, unreadable: Collection[str]
) -> dict[str, Any]:
    """Return the stored values that this reading knows nothing about, and so must not erase."""
    read = {name for name, field in wrapper.fields.items() if not field.is_lost}
    return {
        name: stored[name]
        for name, value in record.items()
        if value is None
        and name in stored
        and name not in ("price", *_PASSING)
        and (name in unreadable or read.isdisjoint(sources_of(name)))
    }
