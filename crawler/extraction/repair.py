"""Comparing a wrapper's values with known ones, and merging a wrapper with its successor."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from crawler.documents.visible import clean
from crawler.extraction.kinds import RESPELLED
from crawler.extraction.target import Sample, agreement, several
from crawler.extraction.teacher import UNCORRECTED
from crawler.extraction.wrapper import NEARLY_ALWAYS, Field, Reading, Value, Wrapper

_MAX_RULES = 8


@dataclass(frozen=True)
class Repair:
    """The wrapper to use from now on, and what has happened to its fields."""

    wrapper: Wrapper
    relearned: Sequence[str] = ()  # the fields with new rules; none if the old wrapper stays
    lost: Sequence[str] = ()  # broken fields for which no new rule was found
    # Whether stored records' pages show that the site has changed. If they do not, the new rules
    # only serve a further layout.
    is_redesign: bool = False


def symptoms(
    wrapper: Wrapper,
    readings: Mapping[str, Reading],
    stored: Mapping[str, Any] | None = None,
    stable: Collection[str] = (),
) -> list[str]:
    """Return the fields that look broken on one page. `stored` is the same item's earlier record.

    Any of its values that has gone blank is a symptom, but only the `stable` fields are compared
    with it: a new price is none.
    """
    suspect = []
    for name, field in wrapper.fields.items():
        value, raw = readings[name]
        earlier = stored.get(name) if stored and name not in stored.get(UNCORRECTED, ()) else None
        if value is None:
            # A typed field refuses a text such as "Competitive" now and then, and is no less sound.
            is_invalid = raw and not field.typed
            if is_invalid or (earlier and not field.is_lost) or field.present >= NEARLY_ALWAYS:
                suspect.append(name)
        elif earlier and name in stable and not _gives_back(field, value, earlier):
            suspect.append(name)
    return suspect


def reproduces(wrapper: Wrapper, samples: Iterable[Sample]) -> dict[str, float]:
    """For each field that the samples give, the share of their values that the wrapper reads."""
    results: dict[str, list[bool]] = {}
    for sample in samples:
        for name in filter(sample.given, sample.values):
            field = wrapper.fields.get(name)
            results.setdefault(name, []).append(
                field is not None
                and _gives_back(field, field.read(sample.page).value, sample.values[name])
            )
    return {name: sum(right) / len(right) for name, right in results.items()}


def merge(old: Wrapper, new: Wrapper, samples: Iterable[Sample] = ()) -> Wrapper:
    """Return the new wrapper, with the old rules as fallbacks for pages that keep the old design.

    A field that only `old` has stays as it is, and so does one that is pinned in either. An old
    rule that reads a wrong value from one of the `samples` is dropped.

    Rules start from their rows, so wrappers with different rows do not mix: the new one stands
    alone, unless the old one has a pin.
    """
    if (old.groups, old.rows) != (new.groups, new.rows):
        return old if any(field.pinned for field in old.fields.values()) else new
    samples = list(samples)
    fields = dict(old.fields)
    for name, field in new.fields.items():
        earlier = old.fields.get(name)
        if earlier and earlier.pinned:
            continue
        rules = earlier.rules if earlier else ()
        harmless = [
            one for one in rules if not _misreads(name, replace(field, rules=(one,)), samples)
        ]
        chain = tuple(dict.fromkeys([*field.rules, *harmless]))[:_MAX_RULES]
        fields[name] = field if field.pinned else replace(field, rules=chain)
    return replace(new, fields=fields)


def _misreads(name: str, field: Field, samples: Iterable[Sample]) -> bool:
    pairs = ((field.read(one.page).value, one.values[name]) for one in samples if one.given(name))
    return any(read is not None and not _gives_back(field, read, known) for read, known in pairs)


def as_texts(value: object) -> tuple[str, ...]:
    """Return a value of a record or a reading as cleaned texts. A blank has none."""
    values = value if isinstance(value, list | tuple) else [value]
    return tuple(filter(None, (clean(str(one)) for one in values if one is not None)))


def _gives_back(field: Field, value: Value, expected: object) -> bool:
    """Return whether the value is the expected one in some spelling, with no further values."""
    if value == expected:
        return True
    wanted, found = as_texts(expected), as_texts(value)
    if field.many and isinstance(expected, str):
        wanted = several(clean(expected))
    return 0 < len(found) <= len(wanted) and agreement(field.value_type, wanted, found) >= RESPELLED
