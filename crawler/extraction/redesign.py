"""Deciding whether a site was redesigned, and what the repaired wrapper is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from crawler.extraction.repair import merge, reproduces, symptoms
from crawler.extraction.target import Sample
from crawler.extraction.teacher import Example, Readings, Teacher, is_sold_out, sample_values
from crawler.extraction.wrapper import Wrapper

# Shops do correct a title now and then. A redesign shows on several pages, and on a good share.
_PAGES_THAT_PROVE = 3
_SHARE_THAT_PROVES = 0.3
_MUST_REPRODUCE = 0.8


@dataclass(frozen=True)
class Repair:
    wrapper: Wrapper
    relearned: Sequence[str] = ()  # none if the old wrapper is as good as can be shown
    lost: Sequence[str] = ()  # broken fields for which no new rule was found


def suspect_fields(
    teacher: Teacher, wrapper: Wrapper, example: Example, readings: Readings | None = None
) -> list[str]:
    """The fields that went blank, fail their check, or differ from a stable stored value."""
    page, key, _, stored = example
    readings = readings or wrapper.read(page)
    if not stored:
        return symptoms(wrapper, readings)
    found = symptoms(wrapper, readings, stored, teacher.stable_fields(wrapper))
    if not found:
        return []
    record, _ = teacher.record(page, readings, key)
    # The record has the key that was asked for, whatever the wrapper read.
    found = [one for one in found if one == teacher.key_field or record.get(one) != stored.get(one)]
    # A page with variants has a key for each, and no rule is meant to read them.
    if found == [teacher.key_field] and teacher.self_teaching:
        return [name for name in found if name in teacher.evident_fields(page)]
    # Many shops show no price for what they cannot sell, however many items that is.
    is_unpriced = found == ["price"] and is_sold_out(record)
    return [] if is_unpriced and "price" not in teacher.evident_fields(page) else found


def _broken_fields(teacher: Teacher, wrapper: Wrapper, references: Sequence[Example]) -> list[str]:
    """The fields that are wrong on enough stored records' pages to show a redesign."""
    counts = Counter(
        name for example in references for name in suspect_fields(teacher, wrapper, example)
    )
    enough = max(min(_PAGES_THAT_PROVE, len(references)), _SHARE_THAT_PROVES * len(references))
    return [name for name, count in counts.items() if count >= enough]


def repair_wrapper(
    teacher: Teacher, old: Wrapper, examples: Sequence[Example], confirmed: Collection[str] = ()
) -> Repair:
    """Return the wrapper with new rules for the fields that the pages show to be broken.

    On the `confirmed` fields, what the pages say themselves outweighs the wrapper.
    """
    references = [example for example in examples if example.stored]
    if broken := _broken_fields(teacher, old, references):
        repair = _relearn(teacher, old, references, broken)
    else:
        repair = _extend(teacher, old, examples, references)
    if confirmed:
        repair = _correct(teacher, repair, examples, confirmed)
    return replace(repair, lost=[name for name in broken if name not in repair.relearned])


def _correct(
    teacher: Teacher, repair: Repair, examples: Sequence[Example], confirmed: Collection[str]
) -> Repair:
    """Put new rules before those that several pages contradict."""

    def objections(wrapper: Wrapper) -> Counter[str]:
        found = (teacher.contradicted(page, wrapper.read(page)) for page, *_ in examples)
        return Counter(name for names in found for name in names if name in confirmed)

    old = repair.wrapper
    enough = min(_PAGES_THAT_PROVE, len(examples))
    wrong = [name for name, count in objections(old).items() if count >= enough]
    wrong = [name for name in wrong if not old.fields[name].pinned]
    if not wrong:
        return repair
    new = teacher.learn([Example(one.page, one.key) for one in examples]).wrapper
    merged = merge(old, new)
    remaining = objections(merged)
    corrected = {name: merged.fields[name] for name in wrong if not remaining[name]}
    return replace(
        repair,
        wrapper=replace(old, fields={**old.fields, **corrected}),
        relearned=list(dict.fromkeys([*repair.relearned, *corrected])),
    )


def _relearn(
    teacher: Teacher, old: Wrapper, references: Sequence[Example], broken: Collection[str]
) -> Repair:
    stable = [name for name in old.fields if name in teacher.stable_fields(old)]
    # A price may have changed with the design, and the stored one may now be the list price.
    # So the stored prices teach only where the pages cannot speak for themselves.
    new = teacher.learn(_examples(references, stable)).wrapper
    if old.fields.keys() - new.fields.keys():
        fuller = teacher.learn(_examples(references, old.fields)).wrapper
        new = replace(fuller, fields={**fuller.fields, **new.fields})
    samples = _samples(references, old.fields)
    before = reproduces(old, samples)
    merged = merge(old, new, _samples(references, stable))
    after = reproduces(merged, samples)

    def reads_otherwise(name: str) -> bool:
        fields = old.fields[name], merged.fields[name]
        return any(
            fields[0].read(page).value != fields[1].read(page).value for page, *_ in references
        )

    relearned = [
        name
        for name in old.fields
        if name in new.fields
        and not old.fields[name].pinned
        and (name in broken or (before.get(name, 1) < _MUST_REPRODUCE and reads_otherwise(name)))
        and (name not in stable or after.get(name, 0) >= _MUST_REPRODUCE)
    ]
    if not set(relearned) & set(broken):
        return Repair(old)
    dropped = [name for name in broken if name in stable and name not in relearned]
    fields = {
        name: merged.fields[name] if name in relearned else field
        for name, field in old.fields.items()
        if field.pinned or name not in dropped
    }
    return Repair(replace(old, fields=fields, landmarks=merged.landmarks), relearned)


def _extend(
    teacher: Teacher, old: Wrapper, examples: Sequence[Example], references: Sequence[Example]
) -> Repair:
    """Add fallbacks for pages of a layout that the wrapper has not met."""
    unfamiliar = [
        (example, blank)
        for example in examples
        if (blank := {name for name, value in old.extract(example.page).items() if value is None})
        and blank & set(teacher.evident_fields(example.page))
    ]
    if not unfamiliar:
        return Repair(old)
    extra = teacher.learn([example for example, _ in unfamiliar]).wrapper
    merged = merge(extra, old, _samples(references, teacher.stable_fields(old)))
    gained = [
        name
        for name in old.fields
        if not old.fields[name].pinned
        and any(
            name in blank and merged.fields[name].read(example.page).value is not None
            for example, blank in unfamiliar
        )
    ]
    fields = {name: (merged if name in gained else old).fields[name] for name in old.fields}
    return Repair(replace(old, fields=fields), gained)


def _examples(references: Sequence[Example], names: Collection[str]) -> list[Example]:
    return [one._replace(known=sample_values(one.stored or {}, names)) for one in references]


def _samples(references: Sequence[Example], names: Collection[str]) -> list[Sample]:
    return [Sample(example.page, example.known) for example in _examples(references, names)]
