"""What a value that the user gives means for a field, and where a page shows it or one like it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rapidfuzz import fuzz

from crawler.documents.page import Page
from crawler.documents.visible import clean
from crawler.errors import InputError
from crawler.extraction.induction.hits import PageIndex
from crawler.extraction.kinds import SAME, Kind, ValueType, infer_type
from crawler.extraction.subject import PRODUCTS, Subject
from crawler.extraction.target import several
from crawler.extraction.teacher import UNCORRECTED
from crawler.extraction.wrapper import Field, Wrapper
from crawler.products.fields import KINDS
from crawler.products.fields import clean as clean_field
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.values import BUY
from crawler.products.teaching.learning import as_sample, generalised
from crawler.text.numbers import has_currency

Text = str | Sequence[str]

LONGEST_VALUE = 20_000
_NEAREST = 5
_CENTS = re.compile(r"\d[.,]\d\d\b")
_LONGEST_SHOWN = 120
_COUNTED = (Kind.PRICE, Kind.NUMBER, Kind.YEAR)
_UNMISTAKABLE = (Kind.PRICE, Kind.YEAR, Kind.DATE, Kind.ISBN)
_NOT_READ = ("query", "site", "url", "fetched_at", "match", UNCORRECTED)


def correctable_fields(subject: Subject, wrapper: Wrapper, record: Mapping[str, Any]) -> list[str]:
    """Return the record's fields that a rule can read, without the key that names it."""
    names = dict.fromkeys([*record, *wrapper.fields])
    fixed = [*_NOT_READ, *([] if subject.name == PRODUCTS else [subject.key_field])]
    if subject.self_teaching:
        fixed += ["author", "isbn10", "isbn13", "variant"]  # They follow from other fields.
    return [name for name in names if name not in fixed and not name.startswith("input_")]


class FieldValues:
    """Knows how one field's values are written, checked and compared."""

    def __init__(self, subject: Subject, name: str, old: Field | None, typed: str) -> None:
        self.name = name
        self._is_product = subject.self_teaching
        self._old = old
        self._is_list = name == "authors" if self._is_product else bool(old and old.many)
        if self._is_product:
            self.value_type = ValueType(KINDS.get(name, Kind.TEXT))
        else:
            inferred = infer_type(name, [typed])
            is_vaguer = old and old.kind is Kind.TEXT and inferred.kind in _UNMISTAKABLE
            fits = old and old.value_type.key(typed) and not is_vaguer
            self.value_type = old.value_type if old and fits else inferred

    def sample(self, text: str) -> Text:
        """Return the text as a sample. Raise InputError if the field cannot have such a value."""
        if len(text) > LONGEST_VALUE:
            raise InputError(f"A value can have at most {LONGEST_VALUE:,} characters.")
        if not (meant := self._meaning(text)):
            raise InputError(f"{_shortened(text)!r} cannot be the {self.name}.")
        if not self._is_product:
            return several(text) if self._is_list else text
        is_bare = self.value_type.kind is Kind.TEXT and self.name != "availability"
        return as_sample(self.name, meant if is_bare else text)

    def spellings(self, text: str, page: Page) -> Iterator[str]:
        """Yield the text, and then the page's own words for it, as `Sold out` for `OutOfStock`."""
        yield text
        if self._is_product and self.name == "availability":
            alike = [one for one in self._texts(page) if self._meaning(one) == self._meaning(text)]
            yield from sorted(alike, key=lambda one: (bool(BUY.search(one)), len(one)))[:_NEAREST]

    def is_same(self, text: str, value: Any, page: Page) -> bool:
        """Return whether a record's value is the one that the text means."""
        meant = self._meaning(text)
        if self._is_product and self.name == "currency":
            meant = currency_of_sign(text, page)
        if not value or not meant:
            return False
        wanted, found = (one if isinstance(one, list | tuple) else [one] for one in (meant, value))
        # The user may name only the first of several authors.
        return len(found) >= len(wanted) and all(
            self.value_type.similarity(str(one), str(other)) >= SAME
            for one, other in zip(wanted, found, strict=False)
        )

    def adapted(self, field: Field, pages: Sequence[Page]) -> Field:
        """Return the field as the site's other fields are made, writing its values as before."""
        if self._is_product:
            return generalised(self.name, field, pages)
        old = self._old
        return replace(field, form=old.form) if old and old.kind is field.kind else field

    def nearest(self, text: str, page: Page) -> list[str]:
        """Return the page's values that are most like the text, as the page writes them."""
        value_type, texts = self.value_type, self._texts(page)
        if value_type.kind not in _COUNTED:
            valid = [one for one in texts if self._meaning(one)]
            ranked = sorted(valid, key=lambda one: -_likeness(text, one))
            return [_shortened(one) for one in ranked[:_NEAREST]]
        shown: dict[str, str] = {}
        for one in sorted(
            texts, key=lambda one: (one[0].isdigit() and one[-1].isdigit(), len(one))
        ):
            is_fit = value_type.kind is not Kind.PRICE or has_currency(one) or _CENTS.search(one)
            for found in value_type.find(one) if is_fit and len(one) <= _LONGEST_SHOWN else ():
                shown.setdefault(value_type.key(found), one)
        key = value_type.key(str(self.sample(text)))
        # A slip of the finger is near in its digits, and a misremembered amount in its size.
        by_size = sorted(shown, key=lambda one: abs(float(one) - float(key)))
        by_digits = sorted(by_size, key=lambda one: -fuzz.ratio(key, one))
        best = [shown[one] for pair in zip(by_size, by_digits, strict=True) for one in pair]
        return list(dict.fromkeys(best))[:_NEAREST]

    def _meaning(self, text: str) -> Any:
        if self._is_product:
            return clean_field(self.name, text)
        return several(text) if self._is_list else text * bool(self.value_type.key(text))

    def _texts(self, page: Page) -> list[str]:
        nodes = PageIndex(page, 4 * _LONGEST_SHOWN).nodes
        if self.value_type.kind is Kind.URL:
            links = (node.text for node in nodes if node.step in ("@src", "@href"))
            return list(dict.fromkeys(filter(None, map(page.absolute, links))))
        shown = (node for node in nodes if node.element is not None and node.step[:1] != "@")
        return list(dict.fromkeys(filter(None, (clean(node.text) for node in shown))))


def _likeness(text: str, other: str) -> float:
    text, other = text.casefold(), other.casefold()
    inside = fuzz.partial_ratio(text, other) if len(other) > len(text) else 0
    return max(fuzz.ratio(text, other), 0.8 * inside)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[: _LONGEST_SHOWN - 1]}…"
