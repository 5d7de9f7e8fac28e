"""Finds rules that still give a valid value, but the wrong one.

A new list price may take the price's place, or the shop's name the title's. No field goes blank, so
only the reader can tell. It is slow, so it reads only pages with a new layout, and a few others.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from crawler.documents.page import Page
from crawler.extraction.subject import Subject
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper

_PAGES_PER_AUDIT = 100
_MOST_LAYOUTS = 1000


def confirmed_fields(subject: Subject, wrapper: Wrapper, pages: Sequence[Page]) -> list[str]:
    """Return the fields on which the reader agrees with the wrapper on all pages.

    Only these are audited, since the user's samples may teach another value, such as a club price.
    """
    names = {name for name in subject.audited_fields if name in wrapper.fields}
    # On a page that lacks the field, a rule may stray to another item's. That teaches nothing.
    strays: Counter[str] = Counter()
    for page in pages if names else ():
        for name, own in subject.contradicted(page, wrapper.read(page)).items():
            if own and own.value is None:
                strays[name] += 1
            else:
                names.discard(name)
    return sorted(name for name in names if strays[name] <= len(pages) / 2)


class Audit:
    """Compares the wrapper's values with the reader's. Skips layouts that already passed."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._passed: set[Hashable] = set()
        self._pages = 0

    def objections(self, page: Page, readings: Readings, confirmed: Collection[str]) -> list[str]:
        if not confirmed:
            return []
        self._pages += 1
        layout = self._subject.layout_signature(page, readings)
        if layout in self._passed and self._pages % _PAGES_PER_AUDIT:
            return []
        names = [name for name in self._subject.contradicted(page, readings) if name in confirmed]
        if names:
            self._passed.discard(layout)
        elif len(self._passed) < _MOST_LAYOUTS:
            self._passed.add(layout)
        return names
