"""What teaching and auditing a wrapper have in common for books and other products."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from crawler.documents.lines import visible_lines
from crawler.documents.page import Page
from crawler.extraction.induction.learner import Induction
from crawler.extraction.subject import Task
from crawler.extraction.teacher import Contradictions, Example, Readings
from crawler.extraction.wrapper import Reading
from crawler.products.reader.reader import Product
from crawler.products.reader.statements import are_alike
from crawler.products.reader.values import clean, stock_class
from crawler.products.teaching.columns import OF_A_VARIANT
from crawler.products.teaching.learning import learn_wrapper
from crawler.products.teaching.syllabus import Syllabus
from crawler.text.money import any_spelling
from crawler.text.product_keys import code_key

_BLANK = Reading(None, "")
_DIGITS = re.compile(r"[\d.,]+")
_AMOUNT = re.compile(r"\d[\d.,]+\d")
_AMOUNT_END = re.compile(r"[.,]\d\d\d?(?!\d|[.,]\d)")
# How many of the places that repeat the price are looked at, and how many characters around each.
_PLACES = 4
_NEAR = 400
_SURE = 0.75
_REFUTED = -3


class ProductTeacher:
    """Teaches and audits wrappers with the reader. A subclass says what its records hold."""

    syllabus: Syllabus
    code_fields: Sequence[str]
    self_teaching = True
    audited_fields: Sequence[str] = ("title", "price", "availability")

    def described(self, page: Page) -> tuple[str | None, Mapping[str, Any]] | None:
        product = self.syllabus.reader.read(page)
        if not product.is_product:
            return None
        codes = (product.fields.get(name) for name in self.code_fields)
        return next((code_key(code) for code in codes if code), None), product.fields

    def shows(self, page: Page, task: Task) -> bool:
        key = code_key(task.key)
        return _may_hold(page.html, key) and key in self.syllabus.reader.read(page).keys

    def evident_fields(self, page: Page) -> Collection[str]:
        product = self.syllabus.reader.read(page)
        names = self.syllabus.taught_by(product).keys() & self.syllabus.kinds.keys()
        return names.difference(OF_A_VARIANT if product.variants else ())

    def contradicted(self, page: Page, readings: Readings) -> Contradictions:
        product = self.syllabus.reader.read(page)
        title, price, stock = (
            clean(name, readings.get(name, _BLANK).value or "") for name in self.audited_fields
        )
        own = product.fields
        found: dict[str, Reading | None] = {}
        if title and own["title"] and not are_alike(title, own["title"]):
            found["title"] = None
        if product.variants:  # The record takes its offer from the reader in any case.
            return found
        if (
            price
            and own["price"] != price
            and ((own["price"] and own["price"] < price) or _is_refuted(price, product, page))
        ):
            found["price"] = _reading_of("price", product)
        if (
            stock
            and product.confidence.get("availability", 0) >= _SURE
            and stock_class(stock) != stock_class(own["availability"])
        ):
            found["availability"] = Reading(own["availability"], own["availability"])
        return found

    def look_of(self, page: Page, readings: Readings) -> Hashable:
        title, price, stock = (readings.get(name, _BLANK) for name in self.audited_fields)
        return (
            page.title.find(str(title.value)[:12]),
            _DIGITS.sub("", price.raw + stock.raw),
            _amounts_around(price.raw, page.html),
            # What is sold out loses its buy button, or has it disabled.
            (page.html.count("<form"), page.html.count("disabled")) if stock.raw else None,
        )

    def learn(self, examples: Sequence[Example]) -> Induction:
        return learn_wrapper(examples, self.syllabus)


def _may_hold(html: str, key: str) -> bool:
    """Whether the source has the key in some spelling, which spares most other pages a reading."""
    core = key[3:12] if key.startswith("978") and len(key) == 13 else key.lstrip("0")
    if core in html or not core.isascii():
        return True
    return re.search(r"[\W_]{0,3}".join(map(re.escape, core[-12:])), html, re.I) is not None


def _reading_of(name: str, product: Product) -> Reading:
    if name not in product.decisions:
        return Reading(None, "")
    winner = product.decisions[name].winner
    text = str(winner.text) if clean(name, winner.text) == winner.value else f"{winner.value:.4f}"
    return Reading(text, f"{text} {product.fields['currency'] or ''}".strip())


def _is_refuted(price: Decimal, product: Product, page: Page) -> bool:
    """Whether the page shows this amount only as something else: a saving, another item's price."""
    if scores := [
        one.score for one in product.candidates if one.field == "price" and one.value == price
    ]:
        return max(scores) < _REFUTED
    spelled = re.compile(rf"(?<![\d.,]){any_spelling(f'{price:.2f}')}(?!\d)")
    return bool(spelled.search(page.text)) and not any(
        spelled.search(line.text) for line in visible_lines(page)
    )


def _amounts_around(price: str, html: str) -> tuple[int, ...]:
    """A sale puts a second amount near the first, and may change nothing else."""
    digits = _AMOUNT.search(price)
    counts: list[int] = []
    at = 0
    while digits and len(counts) < _PLACES and (at := html.find(digits[0], at + 1)) > 0:
        counts.append(len(_AMOUNT_END.findall(html, max(at - _NEAR, 0), at + _NEAR)))
        at += _NEAR
    return tuple(counts)
