"""Books as the subject of a look-up."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.subject import BOOKS, TITLE, Task
from crawler.extraction.teacher import Readings
from crawler.extraction.wrapper import Wrapper
from crawler.products.book_record import STABLE_FIELDS, to_record, wrapper_isbn
from crawler.products.teaching.books import SYLLABUS
from crawler.products.teaching.teacher import ProductTeacher
from crawler.text.isbn import spellings


class Books(ProductTeacher):
    """A task's key is an ISBN-13, or empty."""

    name = BOOKS
    key_field = "isbn13"
    code_fields: Sequence[str] = ("isbn13",)
    hints: Sequence[str] = ("isbn", "ean")
    syllabus = SYLLABUS

    def spellings(self, task: Task) -> dict[str, str]:
        title = task.facts.get("title")
        return spellings(task.key) | ({TITLE: title} if isinstance(title, str) else {})

    def key_in(self, readings: Readings, wanted: str | None = None) -> str | None:
        return wrapper_isbn(readings)

    def record(
        self, page: Page, readings: Readings, key: str | None
    ) -> tuple[dict[str, Any], list[str]]:
        return to_record(page, readings, key)

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        return STABLE_FIELDS
