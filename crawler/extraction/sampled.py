"""Any kind of thing, known only through the user's samples."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

from lxml import etree

from crawler.documents.page import Page
from crawler.extraction.correction.values import FieldValues
from crawler.extraction.induction.learner import Induction, induce
from crawler.extraction.kinds import Kind
from crawler.extraction.subject import Task
from crawler.extraction.target import Sample
from crawler.extraction.teacher import Contradictions, Example, Readings
from crawler.extraction.wrapper import Field, Wrapper, values_of
from crawler.text.keys import as_key, mentions

# A link names another page, such as a related model's.
_OWN_TEXTS = etree.XPath(
    "//body//text()[not(ancestor::a or parent::script or parent::style or parent::option)]",
    smart_strings=False,
)


class SampledItems:
    """A subject whose fields are the columns of the samples, one of which is the key."""

    self_teaching = False
    code_fields: Sequence[str] = ()
    audited_fields: Sequence[str] = ()

    def __init__(self, key_field: str, columns: Sequence[str] = ()) -> None:
        self.name = self.label = f"by-{key_field}"
        self.key_field = key_field
        self.hints: Sequence[str] = (key_field,)
        self.fixed_fields: Sequence[str] = (key_field,)
        self._columns = columns

    def spellings(self, task: Task) -> dict[str, str]:
        return {"query": task.query.strip()}

    def key_in(self, readings: Readings, wanted: str | None = None) -> str | None:
        value = readings[self.key_field].value if self.key_field in readings else None
        return as_key(value if isinstance(value, str) else " ".join(value)) if value else None

    def described(self, page: Page) -> None:
        return None

    def shows(self, page: Page, task: Task) -> bool:
        texts: list[str] = _OWN_TEXTS(page.root)
        if as_key(page.heading) == task.key or any(as_key(text) == task.key for text in texts):
            return True
        others = [
            as_key(str(value)) for name, value in task.facts.items() if name != self.key_field
        ]
        if not others:
            return mentions(page.heading or page.title, task.key)
        # A key inside a longer text may be chance, so another of the sample's values must show.
        text = " ".join(texts)
        shown = as_key(page.text)
        return mentions(f"{page.title} {text}", task.key) and any(one in shown for one in others)

    def evident_fields(self, page: Page) -> Collection[str]:
        return ()

    def contradicted(self, page: Page, readings: Readings) -> Contradictions:
        return {}

    def layout_signature(self, page: Page, readings: Readings) -> Hashable:
        return None

    def learn(self, examples: Sequence[Example]) -> Induction:
        return induce(Sample(example.page, example.known) for example in examples)

    def record(
        self, page: Page, readings: Readings, key: str | None, variant: str | None = None
    ) -> tuple[dict[str, Any], list[str]]:
        failed = [name for name, reading in readings.items() if reading.is_unfit]
        return dict.fromkeys(self._columns) | values_of(readings), failed

    def columns(self, record: Mapping[str, Any]) -> dict[str, Any]:
        return dict(record)

    def field_values(self, name: str, old: Field | None, typed: str) -> FieldValues:
        return FieldValues(name, old, typed)

    def stable_fields(self, wrapper: Wrapper) -> Collection[str]:
        counted = (Kind.PRICE, Kind.NUMBER)
        return [name for name, field in wrapper.fields.items() if field.kind not in counted]
