"""Noticing a rule that still gives a valid value, but the wrong one.

A new list price takes the price's place, or the shop's name the title's. No field goes blank, so
only the page itself can tell. Asking it is slow, so it is asked when a page looks new.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable

from crawler.extraction.wrapper import Wrapper
from crawler.lookup.subject import Readings, Subject
from crawler.page import Page

_PAGES_PER_AUDIT = 100
_MOST_LOOKS = 1000


def confirmed_fields(subject: Subject, wrapper: Wrapper, pages: Iterable[Page]) -> list[str]:
    """The fields on which all pages agree with the wrapper. Where the user's samples taught it
    something else, such as the members' price, the pages get no say."""
    names = {name for name in subject.audited_fields if name in wrapper.fields}
    for page in pages if names else ():
        names.difference_update(subject.contradicted(page, wrapper.read(page)))
    return sorted(names)


class Audit:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._passed: set[Hashable] = set()
        self._pages = 0

    def objections(self, page: Page, readings: Readings, confirmed: Collection[str]) -> list[str]:
        if not confirmed:
            return []
        self._pages += 1
        look = self._subject.look_of(page, readings)
        if look in self._passed and self._pages % _PAGES_PER_AUDIT:
            return []
        names = [name for name in self._subject.contradicted(page, readings) if name in confirmed]
        if names:
            self._passed.discard(look)
        elif len(self._passed) < _MOST_LOOKS:
            self._passed.add(look)
        return names
