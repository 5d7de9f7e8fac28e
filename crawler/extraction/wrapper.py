"""A wrapper: for each field of a site's pages, the chain of rules that reads it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction.kinds import Kind, ValueType
from crawler.extraction.rule_format import checked_xpath, entry, rule_from_json, rule_to_json
from crawler.extraction.rules import Language, Rule, compiled, cut

FORMAT = 2
# A field that at least this share of the learning pages had is expected on every page.
NEARLY_ALWAYS = 0.9

Value = str | list[str] | None

_SHAPE = ("kind", "form", "many", "pinned")
_STATISTICS: dict[str, Any] = {
    "confidence": int | float,
    "matched": int,
    "samples": int,
    "example": str,
    "present": int | float,
    "varies": bool,
}


class Reading(NamedTuple):
    value: Value
    # The untrimmed text that the value came from or that failed the check; "" if no rule matched.
    raw: str


@dataclass(frozen=True)
class Field:
    rules: tuple[Rule, ...]
    kind: Kind = Kind.TEXT
    form: str = ""
    many: bool = False
    # The user's word: no repair or learning replaces this field.
    pinned: bool = False
    # What was seen while learning. A hand-written field has none of it.
    confidence: float = 0.0
    matched: int = 0
    samples: int = 0
    example: str = ""
    present: float = 0.0
    varies: bool = False

    @cached_property
    def value_type(self) -> ValueType:
        return ValueType(self.kind, self.form)

    def read(self, page: Page) -> Reading:
        """The first rule that gives a valid value wins."""
        rejected = ""
        for rule in self.rules:
            texts = rule.source.texts(page, self.kind)
            if raw := next(texts, ""):
                if values := cut(chain([raw], texts), rule.trim, self.value_type, self.many):
                    return Reading(values if self.many else values[0], raw)
                rejected = rejected or raw
        return Reading(None, rejected)

    def to_json(self) -> dict[str, Any]:
        shape = {
            "kind": str(self.kind),
            "form": self.form,
            "many": self.many,
            "pinned": self.pinned,
        }
        return {
            **{name: value for name, value in shape.items() if value},
            "rules": [rule_to_json(rule) for rule in self.rules],
            **{name: getattr(self, name) for name in _STATISTICS if self.samples},
        }

    @classmethod
    def from_json(cls, data: Any) -> Field:
        if not isinstance(data, dict):
            data = {"rules": data}
        elif "rules" not in data and data.keys() & set(Language):
            rule = {name: value for name, value in data.items() if name not in _SHAPE}
            data = {"rules": [rule], **{name: data[name] for name in _SHAPE if name in data}}
        if unknown := data.keys() - {"rules", *_SHAPE, *_STATISTICS}:
            raise ValueError(f"{min(unknown)!r} is not something that a field can have")
        rules = data.get("rules")
        if not rules:
            raise ValueError("it has no rules")
        kind = entry(data, "kind", str, "text")
        if kind not in list(Kind):
            raise ValueError(f"its kind must be one of {', '.join(Kind)}")
        return cls(
            tuple(map(rule_from_json, rules if isinstance(rules, list) else [rules])),
            Kind(kind),
            entry(data, "form", str, ""),
            entry(data, "many", bool, False),
            entry(data, "pinned", bool, False),
            **{name: entry(data, name, _STATISTICS[name]) for name in _STATISTICS.keys() & data},
        )


@dataclass(frozen=True)
class Wrapper:
    # By name, in the order of the samples' columns.
    fields: Mapping[str, Field]
    # XPaths of the parts of the template that hold the values.
    landmarks: tuple[str, ...] = ()

    def read(self, page: Page) -> dict[str, Reading]:
        readings = {}
        for name, field in self.fields.items():
            try:
                readings[name] = field.read(page)
            except InputError as error:
                raise _broken(name, error) from None
        return readings

    def extract(self, page: Page) -> dict[str, Value]:
        return {name: reading.value for name, reading in self.read(page).items()}

    def fits(self, page: Page) -> bool:
        """Whether the page is of the kind that the wrapper was learned on, not a listing, say."""
        if sum(bool(compiled(xpath)(page.root)) for xpath in self.landmarks) < 0.6 * len(
            self.landmarks
        ):
            return False
        fields = list(self.fields.values())
        usual = [field for field in fields if field.present >= NEARLY_ALWAYS] or fields
        return sum(field.read(page).value is not None for field in usual) > len(usual) / 2

    def to_json(self) -> dict[str, Any]:
        fields = {name: field.to_json() for name, field in self.fields.items()}
        # The oldest format that can say it: a job's digest holds this JSON, and must not change.
        version = 2 if any(field.pinned for field in self.fields.values()) else 1
        return {"format": version, "fields": fields, "landmarks": list(self.landmarks)}

    @classmethod
    def from_json(cls, data: Any) -> Wrapper:
        if not isinstance(data, dict):
            raise InputError('A wrapper is a JSON object with "format" and "fields".')
        if data.get("format", FORMAT) not in range(1, FORMAT + 1):
            raise InputError(
                f"The wrapper has format {data['format']!r}, and this version of wrapsmith reads "
                f"format {FORMAT}: upgrade, or learn the wrapper again."
            )
        if not isinstance(data.get("fields"), dict):
            raise InputError('The wrapper needs "fields", an object with an entry for each field.')
        fields = {}
        for name, field in data["fields"].items():
            try:
                fields[name] = Field.from_json(field)
            except ValueError as error:
                raise _broken(name, error) from None
        try:
            return cls(fields, tuple(map(checked_xpath, entry(data, "landmarks", list, []))))
        except ValueError as error:
            raise InputError(f"The wrapper's landmarks are broken: {error}.") from None


def _broken(name: str, error: Exception) -> InputError:
    return InputError(f"The wrapper's field {name!r} is broken: {error}.")


def load_wrapper(path: str | Path) -> Wrapper:
    try:
        return Wrapper.from_json(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read the wrapper {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The wrapper {path} is not valid JSON: {error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
