"""A wrapper: for each field of a site's pages, the chain of rules that reads it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.page import Page
from crawler.errors import InputError, WrapsmithError
from crawler.extraction.kinds import Kind, StrictType, ValueType, exported
from crawler.extraction.rule_format import (
    check_start,
    checked_xpath,
    entry,
    rows_from_json,
    rule_from_json,
    rule_to_json,
    source_to_json,
    texts_from_json,
)
from crawler.extraction.rules import Language, PagePart, Rule, RuleScope, Source, found_on
from crawler.files import replacing

FORMAT = 3
# A field that at least this share of the learning pages had is expected on every page.
NEARLY_ALWAYS = 0.9

Value = str | list[str] | None

_OUTLINE = {"format", "groups", "rows", "fields", "landmarks", "template_values"}
_SHAPE = ("kind", "form", "many", "pinned", "typed", "words")
_NEW_IN_2 = frozenset({"pinned", "jmespath", "scope", "map", "scale"})
_NEW_IN_3 = frozenset({"typed", "words", "seen", "part", "of"})
_STATISTICS: dict[str, Any] = {
    "confidence": int | float,
    "matched": int,
    "samples": int,
    "example": str,
    "present": int | float,
    "varies": bool,
}
_ALWAYS_TYPED = (Kind.CURRENCY, Kind.PHONE)


class Reading(NamedTuple):
    """What a field gave on one page or row."""

    value: Value
    # The untrimmed text that the value came from or that failed the check; "" if no rule matched.
    raw: str

    @property
    def is_unfit(self) -> bool:
        """Whether a rule found a text, and the field's check refused it."""
        return self.value is None and bool(self.raw)


class PinnedReading(Reading):
    """What a pinned field gave. No reader overrules it."""

    __slots__ = ()


@dataclass(frozen=True)
class Field:
    """Reads one value of a record, by a chain of rules and a check of its kind."""

    rules: tuple[Rule, ...]
    kind: Kind = Kind.TEXT
    form: str = ""
    many: bool = False
    # The user's word: no repair or learning replaces this field.
    pinned: bool = False
    # Whether its values must fit their kind, and are given as numbers and ISO dates.
    typed: bool = False
    words: tuple[str, ...] = ()  # those that may stand beside a typed number
    # What was seen while learning. A hand-written field has none of it.
    confidence: float = 0.0
    matched: int = 0
    samples: int = 0
    example: str = ""
    present: float = 0.0
    varies: bool = False
    # More values of a typed field, by which a repair knows it again.
    seen: tuple[str, ...] = ()

    @cached_property
    def value_type(self) -> ValueType:
        if self.typed or self.kind in _ALWAYS_TYPED:
            return StrictType(self.kind, self.form, frozenset(self.words))
        # Only a hand-written field may take the punctuation out of a code. Older files have
        # "compact" wherever the samples were digits, which would turn MUG-01 into MUG01.
        is_learned_code = self.kind is Kind.IDENTIFIER and self.samples
        return ValueType(self.kind, "" if is_learned_code else self.form)

    @property
    def is_lost(self) -> bool:
        """Whether a repair has found that the site no longer shows it."""
        return bool(self.samples) and not self.present

    def read(self, page: Page | PagePart) -> Reading:
        """Return the value from the first rule that gives a valid one."""
        part = page if isinstance(page, PagePart) else PagePart(page)
        if part.outer:
            return self._read(part)
        # Several checks ask. A field is slow to hash, so it is kept beside its id to hold that.
        if id(self) not in part.page.results:
            part.page.results[id(self)] = self, self._read(part)
        reading: Reading = part.page.results[id(self)][1]
        return reading

    def _read(self, part: PagePart) -> Reading:
        reading, rejected = PinnedReading if self.pinned else Reading, ""
        for rule in self.rules:
            values, raw = rule.read(part, self.value_type, self.many)
            if values:
                return reading(values if self.many else values[0], raw)
            rejected = rejected or raw
        return reading(None, rejected)

    def to_json(self) -> dict[str, Any]:
        shape = {
            "kind": str(self.kind),
            "form": self.form,
            "many": self.many,
            "pinned": self.pinned,
            "typed": self.typed,
            "words": list(self.words),
        }
        return {
            **{name: value for name, value in shape.items() if value},
            "rules": [rule_to_json(rule) for rule in self.rules],
            **{name: getattr(self, name) for name in _STATISTICS if self.samples},
            **({"seen": list(self.seen)} if self.seen else {}),
        }

    @classmethod
    def from_json(cls, data: Any) -> Field:
        data = _in_full(data)
        if unknown := data.keys() - {"rules", "seen", *_SHAPE, *_STATISTICS}:
            raise ValueError(f"{min(unknown)!r} is not a known key of a field")
        rules = data.get("rules")
        if not rules:
            raise ValueError("it has no rules")
        kind = entry(data, "kind", str, "text")
        if kind not in list(Kind):
            raise ValueError(f"its kind must be one of {', '.join(Kind)}")
        chain = tuple(map(rule_from_json, rules if isinstance(rules, list) else [rules]))
        if kind not in (Kind.NUMBER, Kind.PRICE) and any(rule.trim.scale for rule in chain):
            raise ValueError("'scale' needs the kind price or number")
        return cls(
            chain,
            Kind(kind),
            entry(data, "form", str, ""),
            entry(data, "many", bool, False),
            entry(data, "pinned", bool, False),
            entry(data, "typed", bool, False),
            texts_from_json(data.get("words", []), "words"),
            seen=texts_from_json(data.get("seen", []), "seen"),
            **{name: entry(data, name, _STATISTICS[name]) for name in _STATISTICS.keys() & data},
        )


@dataclass(frozen=True)
class Wrapper:
    """Reads records from a site's pages or JSON answers: one a page, or one for each row."""

    # By name, in the order of the samples' columns.
    fields: Mapping[str, Field]
    # XPaths of the parts of the template that hold the values.
    landmarks: tuple[str, ...] = ()
    rows: Source | None = None
    # What holds the rows, as a product holds its variants. `rows` then starts from each group.
    groups: Source | None = None
    # What every learning page had, such as a "no picture" image, each as field, source and value.
    template_values: tuple[tuple[str, str, str], ...] = ()

    def __post_init__(self) -> None:
        if self.groups and not self.rows:
            raise InputError('The wrapper has "groups" but no "rows". Add "rows".')
        if self.groups and self.rows:
            with _blaming("rows are"):
                check_start(self.rows, self.groups, "group")
        starts = {RuleScope.ROW: self.rows, RuleScope.GROUP: self.groups}
        for name, field in self.fields.items():
            with _blaming(f"field {name!r} is"):
                for source in (rule.source for rule in field.rules):
                    if start := starts.get(source.scope):
                        check_start(source, start, source.scope)
                    elif source.scope is RuleScope.GROUP:
                        raise ValueError('its scope is "group", and there are no "groups"')

    @cached_property
    def reads_json(self) -> bool:
        """Whether its pages are JSON answers, not HTML."""
        outermost = self.groups or self.rows
        rules = (rule for field in self.fields.values() for rule in field.rules)
        sources = [outermost] if outermost else [rule.source for rule in rules]
        return {(one.language, one.inside) for one in sources} == {(Language.JMESPATH, "")}

    @cached_property
    def results(self) -> dict[object, Any]:
        """What steps have worked out on the pages that it has read, for the next page."""
        return {}

    @classmethod
    def that_read(cls, page: Page) -> Wrapper:
        """Return the wrapper that has read the page, or else an empty one."""
        return page.results.get(cls) or cls({})

    def read(self, page: Page) -> dict[str, Reading]:
        """The page's one record. With rows, it has only the values on which they all agree."""
        # A repair tries out single rules, and those know nothing of the template.
        if self.template_values or Wrapper not in page.results:
            page.results[Wrapper] = self
        if not self.rows:
            return self._read_part(PagePart(page))
        agreed = dict.fromkeys(self.fields, Reading(None, ""))
        with suppress(UnreadableJsonError):
            rows = self.read_rows(page)
            for name, first in rows[0].items() if rows else ():
                if all(row[name].value == first.value for row in rows):
                    agreed[name] = first
        return agreed

    def read_rows(self, page: Page) -> list[dict[str, Reading]]:
        """A record for each row that has a value of its own. Without `rows`, the page is one.

        Raises UnreadableJsonError, so that an error page does not pass for an empty list.
        """
        parts = [PagePart(page)]
        if self.reads_json:
            parts[0].data()
        for source in filter(None, (self.groups, self.rows)):
            with _blaming("rows are"):
                parts = [part for outer in parts for part in source.parts(outer)]
        own = [
            name
            for name, field in self.fields.items()
            if self.rows and any(rule.source.scope is RuleScope.ROW for rule in field.rules)
        ]
        records = map(self._read_part, parts)
        return [one for one in records if not own or any(one[name].value for name in own)]

    def extract(self, page: Page) -> dict[str, Any]:
        return values_of(self.read(page))

    def extract_rows(self, page: Page) -> list[dict[str, Any]]:
        return list(map(values_of, self.read_rows(page)))

    def fits(self, page: Page) -> bool:
        """Whether the page is of the kind that the wrapper was learned on, not a listing, say."""
        if sum(bool(found_on(page, one)) for one in self.landmarks) < 0.6 * len(self.landmarks):
            return False
        usual = [name for name, field in self.fields.items() if field.present >= NEARLY_ALWAYS]
        usual = usual or list(self.fields)
        with suppress(UnreadableJsonError):
            return any(
                sum(row[name].value is not None for name in usual) > len(usual) / 2
                for row in self.read_rows(page)
            )
        return False

    def _read_part(self, part: PagePart) -> dict[str, Reading]:
        readings = {}
        for name, field in self.fields.items():
            try:
                readings[name] = field.read(part)
            except InputError as error:
                raise _broken(f"field {name!r} is", error) from None
        return readings

    def to_json(self) -> dict[str, Any]:
        """Return the file's content, in the oldest format that can hold it.

        A focused crawl's digest is made from this, and must stay what format 1 made it.
        """
        sources = {"groups": self.groups, "rows": self.rows}
        rows = {name: source_to_json(source) for name, source in sources.items() if source}
        fields = {name: field.to_json() for name, field in self.fields.items()}
        keys = {key for field in fields.values() for one in (field, *field["rules"]) for key in one}
        version = 2 if rows or keys & _NEW_IN_2 else 1
        if keys & _NEW_IN_3 or any(field.kind in _ALWAYS_TYPED for field in self.fields.values()):
            version = 3
        content = {"format": version, **rows, "fields": fields, "landmarks": list(self.landmarks)}
        if self.template_values:
            content |= {"format": 3, "template_values": list(map(list, self.template_values))}
        return content

    @classmethod
    def from_json(cls, data: Any) -> Wrapper:
        _check_outline(data)
        fields, rows = {}, {}
        for name, field in data["fields"].items():
            with _blaming(f"field {name!r} is"):
                fields[name] = Field.from_json(field)
        for name in filter(data.__contains__, ("groups", "rows")):
            with _blaming(f"{name} are"):
                rows[name] = rows_from_json(data[name])
        with _blaming("landmarks are"):
            landmarks = tuple(map(checked_xpath, entry(data, "landmarks", list, [])))
        with _blaming("template_values are"):
            template_values = tuple(map(_template_value, entry(data, "template_values", list, [])))
        return cls(fields, landmarks, template_values=template_values, **rows)


def _template_value(data: Any) -> tuple[str, str, str]:
    match data:
        case [str(field), str(source), str(value)]:
            return field, source, value
    raise ValueError("each must be a list of a field, a source and a value")


def _in_full(field: Any) -> dict[str, Any]:
    """Spell out a field that the file gives as an XPath, as one rule or as a list of rules."""
    if not isinstance(field, dict):
        return {"rules": field}
    if "rules" in field or not field.keys() & set(Language):
        return field
    rule = {name: value for name, value in field.items() if name not in _SHAPE}
    return {"rules": [rule], **{name: field[name] for name in _SHAPE if name in field}}


def _check_outline(data: Any) -> None:
    if not isinstance(data, dict):
        raise InputError('A wrapper is a JSON object with "format" and "fields".')
    version = data.get("format", 1)
    if not isinstance(version, int | float):
        raise InputError(f'The wrapper\'s "format" must be a bare number, such as {FORMAT}.')
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"The wrapper has format {version!r}, and this version of wrapsmith reads "
            f"formats up to {FORMAT}: upgrade, or learn the wrapper again."
        )
    if not isinstance(data.get("fields"), dict):
        raise InputError('The wrapper needs "fields", an object with an entry for each field.')
    # Format 1 let other keys pass.
    if version > 1 and (unknown := data.keys() - _OUTLINE):
        raise InputError(f"{min(unknown)!r} is not a known key of a wrapper.")


def values_of(readings: Mapping[str, Reading]) -> dict[str, Any]:
    """Return the readings' values, with those of typed numbers as numbers."""
    return {name: exported(reading.value) for name, reading in readings.items()}


@contextmanager
def _blaming(subject: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, InputError) as error:
        raise _broken(subject, error) from None


def _broken(subject: str, error: Exception) -> InputError:
    return InputError(f"The wrapper's {subject} broken: {error}.")


def load_wrapper(path: str | Path) -> Wrapper:
    try:
        return Wrapper.from_json(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise InputError(f"Cannot read the wrapper {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The wrapper {path} is not valid JSON: {error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def save_wrapper(wrapper: Wrapper, path: Path) -> None:
    try:
        with replacing(path) as file:
            file.write(json.dumps(wrapper.to_json(), indent=2, ensure_ascii=False).encode() + b"\n")
    except OSError as error:
        raise WrapsmithError(f"Cannot write {path}: {error.strerror or error}.") from error
