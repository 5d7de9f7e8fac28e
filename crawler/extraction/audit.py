"""Noticing a rule that still gives a valid value, but the wrong one.

A new list price takes the price's place, or the shop's name the title's. No field goes blank, so
only the page itself can tell. Asking it is slow, so it is asked when a page looks new.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from crawler.documents.page import Page
from crawler.extraction.teacher import Readings, Teacher
from crawler.extraction.wrapper import Wrapper

_PAGES_PER_AUDIT = 100
_MOST_LOOKS = 1000


def confirmed_fields(teacher: Teacher, wrapper: Wrapper, pages: Sequence[Page]) -> list[str]:
    """The fields on which all pages agree with the wrapper. Where the user's samples taught it
    something else, such as the members' price, the pages get no say."""
    names = {name for name in teacher.audited_fields if name in wrapper.fields}
    # On a page that lacks the field, a rule may stray to another item's. That teaches nothing.
    strays: Counter[str] = Counter()
    for page in pages if names else ():
        for name, own in teacher.contradicted(page, wrapper.read(page)).items():
            if own and own.value is None:
                strays[name] += 1
            else:
                names.discard(name)
    return sorted(name for name in names if strays[name] <= len(pages) / 2)


class Audit:
    """Asks pages whether the wrapper read them right. Owns the looks that have passed."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self._passed: set[Hashable] = set()
        self._pages = 0

    def objections(self, page: Page, readings: Readings, confirmed: Collection[str]) -> list[str]:
        if not confirmed:
            return []
        self._pages += 1
        look = self._teacher.layout_signature(page, readings)
        if look in self._passed and self._pages % _PAGES_PER_AUDIT:
            return []
        names = [name for name in self._teacher.contradicted(page, readings) if name in confirmed]
        if names:
            self._passed.discard(look)
        elif len(self._passed) < _MOST_LOOKS:
            self._passed.add(look)
        return names
