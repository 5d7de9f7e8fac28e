"""Books as the subject of a look-up."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from crawler.documents.node_text import fold
from crawler.documents.page import Page
from crawler.extraction.induction.learner import Induction
from crawler.extraction.teacher import Contradictions, Example, Readings
from crawler.extraction.wrapper import Reading, Wrapper
from crawler.subjects.books import learning
from crawler.subjects.books.evidence import is_about
from crawler.subjects.books.guess import Value, guess_fields
from crawler.subjects.books.record import STABLE_FIELDS, to_record, wrapper_isbn
from crawler.subjects.books.values import clean
from crawler.subjects.products.prices import is_disowned
from crawler.subjects.subject import BOOKS, TITLE, Task
from crawler.text.isbn import spellings

_BLANK = Reading(None, "")
_DIGITS = re.compile(r"[\d.,]+")
_AMOUNT = re.compile(r"\d[\d.,]+\d")
_AMOUNT_END = re.compile(r"[.,]\d\d\d?(?!\d|[.,]\d)")
# How many of the places that repeat the price are looked at, and how many characters around each.
_PLACES = 4
_NEAR = 400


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

    def contradicted(self, page: Page, readings: Readings) -> Contradictions:
        guessed = guess_fields(page)
        own = clean("title", guessed.get("title", ""))
        read = clean("title", readings.get("title", _BLANK).value or "")
        title = {"title": None} if own and read and _are_unrelated(own, read) else {}
        return {**title, **_corrected_price(page, guessed, readings)}

    def look_of(self, page: Page, readings: Readings) -> Hashable:
        title, price = (readings.get(name, _BLANK) for name in self.audited_fields)
        return (
            page.title.find(str(title.value)[:12]),
            _DIGITS.sub("", price.raw),
            _amounts_around(price.raw, page.html),
        )

    def learn(self, examples: Sequence[Example]) -> Induction:
        return learning.learn_book_wrapper(examples)

    def record(
        self, page: Page, readings: Readings, key: str | None
    ) -> tuple[dict[str, Any], list[str]]:
        return to_record(page, readings, key or wrapper_isbn(readings))

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        return STABLE_FIELDS


def _are_unrelated(one: str, other: str) -> bool:
    """A title with and without its subtitle is one title."""
    shorter, longer = sorted((fold(one), fold(other)), key=len)
    return shorter not in longer


def _corrected_price(page: Page, guessed: Mapping[str, Value], readings: Readings) -> Readings:
    text = str(guessed.get("price", ""))
    own, read = clean("price", text), clean("price", readings.get("price", _BLANK).value or "")
    if read and own != read and ((own and own < read) or is_disowned(Decimal(str(read)), page)):
        return {"price": Reading(text or None, text)}
    return {}


def _amounts_around(price: str, html: str) -> tuple[int, ...]:
    """A sale puts a second amount near the first, and may change nothing else."""
    digits = _AMOUNT.search(price)
    counts: list[int] = []
    at = 0
    while digits and len(counts) < _PLACES and (at := html.find(digits[0], at + 1)) > 0:
        counts.append(len(_AMOUNT_END.findall(html, max(at - _NEAR, 0), at + _NEAR)))
        at += _NEAR
    return tuple(counts)
