"""Books as the subject of a look-up."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any

from crawler.books import learning
from crawler.books.evidence import is_about
from crawler.books.guess import guess_fields
from crawler.books.isbn import spellings
from crawler.books.record import STABLE_FIELDS, to_record, wrapper_isbn
from crawler.books.values import clean
from crawler.extraction.induction import Induction
from crawler.extraction.text import fold
from crawler.extraction.wrapper import Reading, Wrapper
from crawler.lookup.subject import BOOKS, TITLE, Example, Readings, Task
from crawler.page import Page

_BLANK = Reading(None, "")
_DIGITS = re.compile(r"[\d.,]+")


class Books:
    name = BOOKS
    key_field = "isbn13"
    hints: Sequence[str] = ("isbn", "ean")
    self_teaching = True
    audited_fields: Sequence[str] = ("title", "price")

    def spellings(self, task: Task) -> dict[str, str]:
        title = task.facts.get("title")
        return spellings(task.key) | ({TITLE: title} if isinstance(title, str) else {})

    def key_in(self, readings: Readings) -> str | None:
        return wrapper_isbn(readings)

    def shows(self, page: Page, task: Task) -> bool:
        return is_about(page, task.key)

    def evident_fields(self, page: Page) -> Collection[str]:
        return guess_fields(page).keys()

    def contradicted(self, page: Page, readings: Readings) -> list[str]:
        guessed = guess_fields(page)
        names = []
        for name in self.audited_fields:
            own = clean(name, guessed.get(name, ""))
            read = clean(name, readings[name].value or "") if name in readings else None
            if own and read and (own < read if name == "price" else _are_unrelated(own, read)):
                names.append(name)
        return names

    def look_of(self, page: Page, readings: Readings) -> Hashable:
        title, price = (readings.get(name, _BLANK) for name in self.audited_fields)
        return page.title.find(str(title.value)[:12]), _DIGITS.sub("", price.raw)

    def learn(self, examples: Sequence[Example]) -> Induction:
        return learning.learn_book_wrapper([learning.Example(*example) for example in examples])

    def record(
        self, page: Page, readings: Readings, task: Task
    ) -> tuple[dict[str, Any], list[str]]:
        return to_record(page, readings, task.key)

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        return STABLE_FIELDS


def _are_unrelated(one: str, other: str) -> bool:
    """A title with and without its subtitle is one title."""
    shorter, longer = sorted((fold(one), fold(other)), key=len)
    return shorter not in longer
