"""Deciding whether a site was redesigned, and what the repaired wrapper is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from crawler.documents.page import Page
from crawler.extraction.induction.learner import Sample
from crawler.extraction.repair import merge, reproduces, symptoms
from crawler.extraction.wrapper import Wrapper
from crawler.subjects.subject import Example, Readings, Subject, Task, sample_values

# Shops do correct a title now and then. A redesign shows on several pages, and on a good share.
_PAGES_THAT_PROVE = 3
_SHARE_THAT_PROVES = 0.3
_MUST_REPRODUCE = 0.8


class Visit(NamedTuple):
    """A page, with the task that led to it. With a stored record, it is a witness."""

    page: Page
    task: Task


@dataclass(frozen=True)
class Repair:
    wrapper: Wrapper
    relearned: Sequence[str] = ()  # none if the old wrapper is as good as can be shown
    lost: Sequence[str] = ()  # broken fields for which no new rule was found


def suspect_fields(
    subject: Subject, wrapper: Wrapper, readings: Readings, record: Mapping[str, Any], task: Task
) -> list[str]:
    """The fields that went blank, fail their check, or differ from a stable stored value."""
    stored = task.stored
    found = symptoms(wrapper, readings, stored, subject.stable_fields(wrapper) if stored else ())
    # The record's key is the task's, whatever the wrapper read.
    return [
        name
        for name in found
        if not stored or name == subject.key_field or record.get(name) != stored.get(name)
    ]


def suspect_on(subject: Subject, wrapper: Wrapper, visit: Visit) -> list[str]:
    readings = wrapper.read(visit.page)
    record, _ = subject.record(visit.page, readings, visit.task)
    return suspect_fields(subject, wrapper, readings, record, visit.task)


def _broken_fields(subject: Subject, wrapper: Wrapper, witnesses: Sequence[Visit]) -> list[str]:
    """The fields that are wrong on enough stored records' pages to show a redesign."""
    counts = Counter(name for visit in witnesses for name in suspect_on(subject, wrapper, visit))
    enough = max(min(_PAGES_THAT_PROVE, len(witnesses)), _SHARE_THAT_PROVES * len(witnesses))
    return [name for name, count in counts.items() if count >= enough]


def repair_wrapper(
    subject: Subject, old: Wrapper, visits: Sequence[Visit], confirmed: Collection[str] = ()
) -> Repair:
    """On the `confirmed` fields, what the pages say themselves outweighs the wrapper."""
    witnesses = [visit for visit in visits if visit.task.stored]
    if broken := _broken_fields(subject, old, witnesses):
        repair = _relearn(subject, old, witnesses, broken)
    else:
        repair = _extend(subject, old, visits, witnesses)
    if confirmed:
        repair = _correct(subject, repair, visits, confirmed)
    return replace(repair, lost=[name for name in broken if name not in repair.relearned])


def _correct(
    subject: Subject, repair: Repair, visits: Sequence[Visit], confirmed: Collection[str]
) -> Repair:
    """Put new rules before those that several pages contradict."""

    def objections(wrapper: Wrapper) -> Counter[str]:
        found = (subject.contradicted(page, wrapper.read(page)) for page, _ in visits)
        return Counter(name for names in found for name in names if name in confirmed)

    old = repair.wrapper
    enough = min(_PAGES_THAT_PROVE, len(visits))
    wrong = [name for name, count in objections(old).items() if count >= enough]
    if not wrong:
        return repair
    new = subject.learn([Example(page, task.key, {}) for page, task in visits]).wrapper
    merged = merge(old, new)
    remaining = objections(merged)
    corrected = {name: merged.fields[name] for name in wrong if not remaining[name]}
    return replace(
        repair,
        wrapper=replace(old, fields={**old.fields, **corrected}),
        relearned=list(dict.fromkeys([*repair.relearned, *corrected])),
    )


def _relearn(
    subject: Subject, old: Wrapper, witnesses: Sequence[Visit], broken: Collection[str]
) -> Repair:
    stable = [name for name in old.fields if name in subject.stable_fields(old)]
    # A price may have changed with the design, and the stored one may now be the list price.
    # So the stored prices teach only where the pages cannot speak for themselves.
    new = subject.learn(_examples(witnesses, stable)).wrapper
    if old.fields.keys() - new.fields.keys():
        fuller = subject.learn(_examples(witnesses, old.fields)).wrapper
        new = replace(fuller, fields={**fuller.fields, **new.fields})
    samples = _samples(witnesses, old.fields)
    before = reproduces(old, samples)
    merged = merge(old, new, _samples(witnesses, stable))
    after = reproduces(merged, samples)

    def reads_otherwise(name: str) -> bool:
        fields = old.fields[name], merged.fields[name]
        return any(
            fields[0].read(page).value != fields[1].read(page).value for page, _ in witnesses
        )

    relearned = [
        name
        for name in old.fields
        if name in new.fields
        and (name in broken or (before.get(name, 1) < _MUST_REPRODUCE and reads_otherwise(name)))
        and (name not in stable or after.get(name, 0) >= _MUST_REPRODUCE)
    ]
    if not set(relearned) & set(broken):
        return Repair(old)
    dropped = [name for name in broken if name in stable and name not in relearned]
    fields = {
        name: merged.fields[name] if name in relearned else field
        for name, field in old.fields.items()
        if name not in dropped
    }
    return Repair(replace(merged, fields=fields), relearned)


def _extend(
    subject: Subject, old: Wrapper, visits: Sequence[Visit], witnesses: Sequence[Visit]
) -> Repair:
    """Add fallbacks for pages of a layout that the wrapper has not met."""
    blank = {
        visit.task.key: [name for name, value in old.extract(visit.page).items() if value is None]
        for visit in visits
    }
    strangers = [
        visit
        for visit in visits
        if (names := blank[visit.task.key]) and set(names) & set(subject.evident_fields(visit.page))
    ]
    if not strangers:
        return Repair(old)
    extra = subject.learn([Example(page, task.key, task.facts) for page, task in strangers]).wrapper
    merged = merge(extra, old, _samples(witnesses, subject.stable_fields(old)))
    gained = [
        name
        for name in old.fields
        if any(
            name in blank[task.key] and merged.fields[name].read(page).value is not None
            for page, task in strangers
        )
    ]
    fields = {name: (merged if name in gained else old).fields[name] for name in old.fields}
    return Repair(replace(old, fields=fields), gained)


def _examples(witnesses: Sequence[Visit], names: Collection[str]) -> list[Example]:
    return [
        Example(page, task.key, sample_values(task.stored or {}, names)) for page, task in witnesses
    ]


def _samples(witnesses: Sequence[Visit], names: Collection[str]) -> list[Sample]:
    return [Sample(example.page, example.known) for example in _examples(witnesses, names)]
