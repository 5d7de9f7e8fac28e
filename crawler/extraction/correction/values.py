"""What a value that the user gives means for a field, and where a page shows it or one like it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rapidfuzz import fuzz

from crawler.documents.page import Page
from crawler.documents.visible import clean
from crawler.errors import InputError
from crawler.extraction.induction.hits import PageIndex
from crawler.extraction.kinds import SAME, Kind, infer_type
from crawler.extraction.target import several
from crawler.extraction.teacher import UNCORRECTED
from crawler.extraction.typed_fields import typed_field, with_rules
from crawler.extraction.wrapper import Field, Wrapper
from crawler.text.numbers import has_currency

if TYPE_CHECKING:
    from crawler.extraction.subject import Subject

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
    fixed = (*_NOT_READ, *subject.fixed_fields)
    return [name for name in names if name not in fixed and not name.startswith("input_")]


class FieldValues:
    """Knows how one field's values are written, checked and compared.

    It takes the type from the old rule and the typed value. Products have their own subclass.
    """

    def __init__(self, name: str, old: Field | None, typed: str) -> None:
        self.name = name
        self._old = old
        inferred = infer_type(name, [typed])
        is_vaguer = old and old.kind is Kind.TEXT and inferred.kind in _UNMISTAKABLE
        fits = old and old.value_type.key(typed) and not is_vaguer
        self.value_type = old.value_type if old and fits else inferred

    def meaning(self, text: str) -> Any:
        """Return the value that the text means, or something false if the field cannot have it."""
        if self._old and self._old.many:
            return several(text)
        return text if self.value_type.key(text) else None

    def sample(self, text: str) -> Text:
        """Return the text as a sample. Raise InputError if the field cannot have such a value."""
        if len(text) > LONGEST_VALUE:
            raise InputError(f"A value can have at most {LONGEST_VALUE:,} characters.")
        if not (meant := self.meaning(text)):
            raise InputError(f"{_shortened(text)!r} cannot be the {self.name}.")
        return self._as_sample(text, meant)

    def spellings(self, text: str, page: Page) -> Iterator[str]:
        """Yield the text, and then any other words that the page has for it."""
        yield text

    def is_same(self, text: str, value: Any, page: Page) -> bool:
        """Return whether a record's value is the one that the text means."""
        if not value or not (meant := self.meaning(text)):
            return False
        wanted, found = (one if isinstance(one, list | tuple) else [one] for one in (meant, value))
        # The user may name only the first of several values.
        return len(found) >= len(wanted) and all(
            self.value_type.similarity(str(one), str(other)) >= SAME
            for one, other in zip(wanted, found, strict=False)
        )

    def adapted(self, field: Field, pages: Sequence[Page]) -> Field:
        """Return the learned field with the old field's type and format."""
        old = self._old
        if old and old.typed and (old.kind, old.many) == (field.kind, field.many):
            return with_rules(old, field, pages, pages[:1])
        if old and old.typed:
            return typed_field(self.name, field, pages, pages[:1])
        return replace(field, form=old.form) if old and old.kind is field.kind else field

    def nearest(self, text: str, page: Page) -> list[str]:
        """Return the page's values that are most like the text, as the page writes them."""
        value_type, texts = self.value_type, self._texts(page)
        if value_type.kind not in _COUNTED:
            valid = [one for one in texts if self.meaning(one)]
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
        # A typing error has similar digits. An amount from memory has a similar size.
        by_size = sorted(shown, key=lambda one: abs(float(one) - float(key)))
        by_digits = sorted(by_size, key=lambda one: -fuzz.ratio(key, one))
        best = [shown[one] for pair in zip(by_size, by_digits, strict=True) for one in pair]
        return list(dict.fromkeys(best))[:_NEAREST]

    def _as_sample(self, text: str, meant: Any) -> Text:
        return meant if isinstance(meant, tuple) else text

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
