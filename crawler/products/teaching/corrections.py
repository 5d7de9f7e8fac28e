"""What a value that the user gives means for one of a product's fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.correction.values import FieldValues, Text
from crawler.extraction.kinds import Kind, ValueType
from crawler.extraction.wrapper import Field
from crawler.products.fields import KINDS, clean, is_same_value
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.values import BUY
from crawler.products.teaching.learning import as_sample, generalised

_MOST_SPELLINGS = 5


class ProductFieldValues(FieldValues):
    """Writes, checks and compares a field's values as the table of fields says."""

    def __init__(self, name: str, old: Field | None, typed: str) -> None:
        super().__init__(name, old, typed)
        self.value_type = ValueType(KINDS.get(name, Kind.TEXT))

    def meaning(self, text: str) -> Any:
        return clean(self.name, text)

    def spellings(self, text: str, page: Page) -> Iterator[str]:
        """Yield the text, and then the page's own words for it, as `Sold out` for `OutOfStock`."""
        yield text
        if self.name == "availability":
            alike = [one for one in self._texts(page) if self.meaning(one) == self.meaning(text)]
            alike.sort(key=lambda one: (bool(BUY.search(one)), len(one)))
            yield from alike[:_MOST_SPELLINGS]

    def is_same(self, text: str, value: Any, page: Page) -> bool:
        meant = currency_of_sign(text, page) if self.name == "currency" else self.meaning(text)
        return bool(meant and value) and is_same_value(self.name, meant, value)

    def adapted(self, field: Field, pages: Sequence[Page]) -> Field:
        return generalised(self.name, field, pages)

    def _as_sample(self, text: str, meant: Any) -> Text:
        is_bare = self.value_type.kind is Kind.TEXT and self.name != "availability"
        return as_sample(self.name, meant if is_bare else text)
