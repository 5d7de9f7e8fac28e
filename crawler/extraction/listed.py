"""Records of any kind that have no key, and are known by their address."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.documents.page import Page
from crawler.extraction.discovery.columns import discover
from crawler.extraction.discovery.naming import RESERVED_NAMES
from crawler.extraction.induction.attempts import is_in_text
from crawler.extraction.induction.learner import Induction, induce
from crawler.extraction.kinds import Kind
from crawler.extraction.sampled import SampledItems
from crawler.extraction.subject import LISTED, Task
from crawler.extraction.target import Sample
from crawler.extraction.teacher import Example, Readings
from crawler.extraction.templates import main_template
from crawler.extraction.typed_fields import currency_field, typed_field
from crawler.extraction.wrapper import Field, Wrapper
from crawler.text.currencies import CODES
from crawler.text.money import with_decimal_money

_CHANGING = (Kind.NUMBER, Kind.PRICE, Kind.CURRENCY, Kind.DATE, Kind.URL)
_FEW_VALUES = 2


class ListedItems(SampledItems):
    """The items of a list: jobs, films, rulings. Its records have typed values.

    With the `columns` of samples, a record has exactly those. Without, it has what the pages'
    template has.
    """

    def __init__(self, columns: Sequence[str] = (), *, name: str = LISTED) -> None:
        self._sample_columns = [name for name in columns if name not in RESERVED_NAMES]
        super().__init__("", self._sample_columns)
        self.name = self.label = name
        self.hints = self.fixed_fields = ()

    def shows(self, page: Page, task: Task) -> bool:
        """Return whether the page has most of the task's facts."""
        facts = [one if isinstance(one, str) else one[0] for one in task.facts.values() if one]
        return sum(is_in_text(fact, page.text) for fact in facts) > len(facts) / 2

    def learn(self, examples: Sequence[Example]) -> Induction:
        """Learn from the examples' known values or, if none has any, from the pages alone."""
        if self._sample_columns or any(example.known for example in examples):
            return self._from_samples(examples)
        return discover(main_template([example.page for example in examples]))

    def record(
        self, page: Page, readings: Readings, key: str | None, variant: str | None = None
    ) -> tuple[dict[str, Any], list[str]]:
        values, failed = super().record(page, readings, key)
        # An amount that does not fit is counted once, and not again for its currency.
        own = [name for name in failed if name.removesuffix("_currency") not in {*failed} - {name}]
        return with_decimal_money(values), own

    def columns(self, record: Mapping[str, Any]) -> dict[str, Any]:
        return {name: record.get(name) for name in self._sample_columns or record}

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        """Leave out what a site may change on all of its pages at once, such as a status."""
        return [
            name
            for name, field in wrapper.fields.items()
            if field.kind not in _CHANGING and not 0 < len(field.seen) <= _FEW_VALUES
        ]

    def _from_samples(self, examples: Sequence[Example]) -> Induction:
        samples = [_sample(example) for example in examples if example.known]
        if not samples:
            return induce([Sample(one.page, dict.fromkeys(self._columns, "")) for one in examples])
        others = main_template([example.page for example in examples if not example.known])
        learned = induce(samples, unlabelled=others)
        pages = [one.page for one in samples] + [one for one in others if learned.wrapper.fits(one)]
        fields = {
            name: typed_field(name, field, pages, _pages_that_agree(name, field, samples))
            for name, field in learned.wrapper.fields.items()
        }
        for name in learned.failures:
            fields |= _currency_by_sign(name, fields, samples, pages)
        failures = {name: why for name, why in learned.failures.items() if name not in fields}
        return Induction(replace(learned.wrapper, fields=fields), failures)


def _sample(example: Example) -> Sample:
    values = {name: one for name, one in example.known.items() if name not in RESERVED_NAMES}
    return Sample(example.page, values)


def _pages_that_agree(name: str, field: Field, samples: Sequence[Sample]) -> list[Page]:
    pages = []
    for sample in samples:
        value, given = field.read(sample.page).value, sample.given(name)
        if value and given and (field.many or field.value_type.are_equal(given, [str(value)])):
            pages.append(sample.page)
    return pages


def _currency_by_sign(
    name: str, fields: Mapping[str, Field], samples: Sequence[Sample], pages: Sequence[Page]
) -> dict[str, Field]:
    """Return the field for a column that says GBP where the pages show only an amount with £."""
    codes = [(sample.page, code) for sample in samples for code in sample.given(name)]
    if not codes or any(code not in CODES for _, code in codes):
        return {}
    for other in sorted(fields, key=lambda other: other not in name):
        if field := currency_field(replace(fields[other], kind=Kind.PRICE), pages):
            field = replace(field, form=codes[0][1])
            if all(field.read(page).value == code for page, code in codes):
                return {name: field}
    return {}
