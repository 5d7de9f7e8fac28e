"""Books as the subject of a look-up."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from crawler.books import learning
from crawler.books.evidence import is_about
from crawler.books.guess import guess_fields
from crawler.books.isbn import spellings
from crawler.books.record import STABLE_FIELDS, to_record, wrapper_isbn
from crawler.extraction.induction import Induction
from crawler.extraction.wrapper import Wrapper
from crawler.lookup.subject import BOOKS, TITLE, Example, Readings, Task
from crawler.page import Page


class Books:
    name = BOOKS
    key_field = "isbn13"
    hints: Sequence[str] = ("isbn", "ean")
    self_teaching = True

    def spellings(self, task: Task) -> dict[str, str]:
        title = task.facts.get("title")
        return spellings(task.key) | ({TITLE: title} if isinstance(title, str) else {})

    def key_in(self, readings: Readings) -> str | None:
        return wrapper_isbn(readings)

    def shows(self, page: Page, task: Task) -> bool:
        return is_about(page, task.key)

    def evident_fields(self, page: Page) -> Collection[str]:
        return guess_fields(page).keys()

    def learn(self, examples: Sequence[Example]) -> Induction:
        return learning.learn_book_wrapper([learning.Example(*example) for example in examples])

    def record(
        self, page: Page, readings: Readings, task: Task
    ) -> tuple[dict[str, Any], list[str]]:
        return to_record(page, readings, task.key)

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        return STABLE_FIELDS
