"""What the wrappers of a kind of record are taught, and how their rules are made general."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from crawler.documents.page import Page
from crawler.extraction.kinds import Kind
from crawler.extraction.wrapper import Field
from crawler.products.reader.amount_evidence import names_other_price
from crawler.products.reader.evidence import Text
from crawler.products.reader.reader import Product, ProductReader

_LEAST_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Syllabus:
    """What the wrappers of one kind of record are taught."""

    reader: type[ProductReader]
    # The fields, in the wrapper's order.
    kinds: Mapping[str, Kind]
    # The fields that one page teaches, and how a learned field is made to suit unlike pages.
    taught_by: Callable[[Product], Mapping[str, Text]]
    adapted: Callable[[str, Field, Sequence[Page]], Field]
    # Changes what the pages teach in place, where only all of them together can tell.
    settle: Callable[[list[dict[str, Text]]], None]
    # The fields that a page may lack, however many of the first pages had them.
    optional: Collection[str] = ("list_price",)
    # The field that the examples' keys are values of, if they all are of one.
    key_field: str | None = None

    def taught(self, name: str, text: Text | None) -> Text:
        """Return the text as a sample: numbers and names bare, and other text as it is written."""
        kind = self.kinds.get(name)
        if name != "authors" and kind not in (Kind.YEAR, Kind.NUMBER, Kind.PRICE):
            return text or ""
        value = self.reader.clean(name, text or "")
        if name == "authors":
            return value or []
        if value is None or kind is not Kind.PRICE:
            return "" if value is None else str(value)
        return f"{value:.{2 if value == round(value, 2) else 4}f}"


def confident_texts(product: Product) -> dict[str, Text]:
    """The fields that the page gives with confidence, as it writes them."""
    texts = {
        name: decision.winner.text
        for name, decision in product.decisions.items()
        if decision.confidence >= _LEAST_CONFIDENCE and decision.winner.text
    }
    # Markup has one place for every state of stock, where a message may have one for each.
    for one in product.candidates:
        is_stated = one.field == "availability" and one.source in ("json_ld", "microdata")
        if (
            is_stated
            and one.field in texts
            and one.score > 0
            and one.value == product.fields[one.field]
        ):
            texts[one.field] = one.text
    return texts


def adapted(name: str, field: Field, pages: Sequence[Page]) -> Field:
    """A field that reads these pages as before, and pages unlike them better."""
    if name == "availability":
        return replace(field, kind=Kind.TEXT)
    if name != "price":
        return field
    # The list price equals the price until there is a sale.
    rules = [
        rule
        for rule in field.rules
        if not any(map(names_other_price, re.findall(r"'([^']*)'", str(rule))))
    ]
    return if_unchanged(replace(field, rules=tuple(rules)), field, pages)


def if_unchanged(changed: Field, field: Field, pages: Sequence[Page]) -> Field:
    """The changed field if it reads the same values from the pages, else the field."""
    is_same = all(changed.read(page).value == field.read(page).value for page in pages)
    return changed if is_same else field
