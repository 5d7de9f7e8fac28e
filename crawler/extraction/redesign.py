"""Deciding whether a site was redesigned, and what the repaired wrapper is."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from crawler.extraction.induction.attempts import is_in_text
from crawler.extraction.kinds import Kind
from crawler.extraction.rediscovery import rediscover
from crawler.extraction.relearning import (
    MUST_REPRODUCE,
    Agreement,
    FieldCheck,
    check_field,
    reader_value,
    reads_a_constant,
    relearn_fields,
    stored_samples,
    with_stored_values,
)
from crawler.extraction.repair import Repair, as_texts, merge, reproduces, symptoms
from crawler.extraction.subject import Subject
from crawler.extraction.teacher import Example, Readings, is_sold_out
from crawler.extraction.wrapper import NEARLY_ALWAYS, Field, Wrapper

# Shops do correct a title now and then. A redesign shows on several pages, and on a good share.
_PAGES_THAT_PROVE = 3
_SHARE_THAT_PROVES = 0.3
# A search form may seem to have a title and a SKU. With no key, a page needs more to teach a rule.
_FIELDS_OF_AN_ITEM = 3


def suspect_fields(
    subject: Subject, wrapper: Wrapper, example: Example, readings: Readings | None = None
) -> list[str]:
    """Return the fields that went blank, fail their check, or differ from a stable stored value."""
    page, key, _, stored = example
    readings = readings or wrapper.read(page)
    if not stored:
        return symptoms(wrapper, readings)
    found = symptoms(wrapper, readings, stored, subject.stable_fields(wrapper))
    if not found:
        return []
    record, _ = subject.record(page, readings, key, stored.get("variant"))
    found = [name for name in found if _is_unexplained(subject, wrapper, name, example, record)]
    # A page with variants has a key for each, and no rule is meant to read them.
    if found == [subject.key_field] and subject.self_teaching:
        return [name for name in found if name in subject.evident_fields(page)]
    # Many shops show no price for what they cannot sell, however many items that is.
    is_unpriced = found == ["price"] and is_sold_out(record)
    return [] if is_unpriced and "price" not in subject.evident_fields(page) else found


def repair_wrapper(
    subject: Subject,
    old: Wrapper,
    examples: Sequence[Example],
    confirmed: Collection[str] = (),
    *,
    has_worked: bool = True,
) -> Repair:
    """Return the wrapper with new rules for the fields that the pages show to be broken.

    On the `confirmed` fields, what the pages say themselves outweighs the wrapper. It
    `has_worked` if it has read some page of this run well.
    """
    if subject.self_teaching or old.rows:
        return _by_stored_records(subject, old, examples, confirmed)
    # With no reader, the fields are found anew, unless stored values give back most of them.
    repair = Repair(old)
    if subject.key_field and any(example.stored for example in examples):
        repair = _by_stored_records(subject, old, examples, confirmed)
        if 2 * len(repair.lost) <= len(old.fields):
            return repair
    anew = rediscover(old, examples, subject.stable_fields(old), has_worked=has_worked)
    is_better = anew.wrapper != old and len(anew.relearned) >= len(repair.relearned)
    return anew if is_better or not repair.lost else repair


def _by_stored_records(
    subject: Subject, old: Wrapper, examples: Sequence[Example], confirmed: Collection[str]
) -> Repair:
    references = [example for example in examples if example.stored]
    broken = _broken_fields(subject, old, references)
    if old.rows:  # The learner's rules start from the page, and cannot join those of rows.
        return Repair(old, lost=broken)
    repair = _relearn(subject, old, references, broken) if broken else Repair(old)
    if repair.relearned or not broken:
        repair = _extend(subject, repair, examples, broken)
    if confirmed:
        repair = _correct(subject, repair, examples, confirmed)
    return replace(repair, lost=[name for name in broken if name not in repair.relearned])


def _is_unexplained(
    subject: Subject, wrapper: Wrapper, name: str, example: Example, record: Mapping[str, Any]
) -> bool:
    """Whether the new record differs from the stored one, other than by a renumbered code."""
    if name == subject.key_field:  # A record has the key that was asked for, whatever was read.
        return True
    if record.get(name) == (example.stored or {}).get(name):
        return False
    field, read = wrapper.fields[name], as_texts(record.get(name))
    if field.kind is not Kind.IDENTIFIER or not read:
        return True
    return not field.value_type.are_equal(reader_value(subject, example, name), read)


def _broken_fields(subject: Subject, wrapper: Wrapper, references: Sequence[Example]) -> list[str]:
    """Return the fields that are misread on enough stored records' pages to show a redesign."""
    suspects = defaultdict(list)
    for example in references:
        for name in suspect_fields(subject, wrapper, example):
            suspects[name].append(example)
    enough = max(min(_PAGES_THAT_PROVE, len(references)), _SHARE_THAT_PROVES * len(references))
    broken, doubtful = [], []
    for name, examples in suspects.items():
        checks = check_field(subject, wrapper, name, examples)
        failures = sum(_is_failure(subject, wrapper, name, check) for check in checks)
        unknown = sum(check.agreement is Agreement.UNKNOWN for check in checks)
        if failures >= enough or (len(checks) >= enough and reads_a_constant(checks)):
            broken.append(name)
        elif failures + unknown >= enough:
            doubtful.append(name)
    # Alone, new values that nothing contradicts are the site's own changes.
    return broken + doubtful if broken else []


def _is_failure(subject: Subject, wrapper: Wrapper, name: str, check: FieldCheck) -> bool:
    """Whether the rule is at fault. A list price, or the like, may simply have left the page."""
    is_optional = name != "price" and 0 < wrapper.fields[name].present < NEARLY_ALWAYS
    if check.read or not is_optional or name in subject.stable_fields(wrapper):
        return check.agreement in (Agreement.MISSED, Agreement.WRONG)
    if subject.self_teaching:
        return bool(reader_value(subject, check.example, name))
    return any(is_in_text(value, check.example.page.text) for value in check.stored)


def _relearn(
    subject: Subject, old: Wrapper, references: Sequence[Example], broken: Collection[str]
) -> Repair:
    """Replace the rules of the broken fields, and of others that have suffered with them."""
    stable = [name for name in old.fields if name in subject.stable_fields(old)]
    damaged = _damaged_fields(old, references, broken)
    # A price may have changed with the design, and the stored one may now be the list price.
    # So the stored prices teach only where the pages cannot speak for themselves.
    own = subject.learn(with_stored_values(references, stable)).wrapper
    by_reader = (own.fields.keys() & damaged).difference(stable)
    merged = merge(old, own)
    new = {name: merged.fields[name] for name in by_reader}
    new |= relearn_fields(subject, old, references, [one for one in damaged if one not in new])
    relearned = [
        name
        for name in damaged
        if name in new and (name in broken or _differ(old.fields[name], new[name], references))
    ]
    if set(relearned).isdisjoint(broken):
        return Repair(old)
    dropped = set(broken).intersection(stable, damaged).difference(relearned)
    wrapper = _with_fields(old, new, relearned)
    fields = {name: field for name, field in wrapper.fields.items() if name not in dropped}
    return Repair(replace(own, fields=fields), relearned, is_redesign=True)


def _damaged_fields(
    wrapper: Wrapper, references: Sequence[Example], broken: Collection[str]
) -> list[str]:
    """Return the broken fields, and others that miss many stored values. None is pinned."""
    shares = reproduces(wrapper, stored_samples(references, wrapper.fields))
    return [
        name
        for name, field in wrapper.fields.items()
        if not field.pinned and (name in broken or shares.get(name, 1) < MUST_REPRODUCE)
    ]


def _extend(
    subject: Subject, repair: Repair, examples: Sequence[Example], broken: Collection[str]
) -> Repair:
    """Add fallbacks for pages of a layout that the wrapper has not met.

    The `broken` fields get none, since their rules must pass the test against stored values.
    """
    old = repair.wrapper
    names = [name for name, field in old.fields.items() if not field.pinned and name not in broken]
    unfamiliar = [one for one in examples if _unread_fields(subject, old, one).intersection(names)]
    if not unfamiliar:
        return repair
    extra = subject.learn(unfamiliar).wrapper
    merged = merge(extra, old, stored_samples(examples, subject.stable_fields(old)))
    gained = [
        name
        for name in names
        if _differ(old.fields[name], merged.fields[name], unfamiliar)
        and not _reads_too_many(subject, name, merged.fields[name], unfamiliar)
    ]
    relearned = list(dict.fromkeys([*repair.relearned, *gained]))
    return replace(repair, wrapper=_with_fields(old, merged.fields, gained), relearned=relearned)


def _correct(
    subject: Subject, repair: Repair, examples: Sequence[Example], confirmed: Collection[str]
) -> Repair:
    """Put new rules before those that several pages contradict."""

    def objections(wrapper: Wrapper, pages: Sequence[Example]) -> Counter[str]:
        found = (subject.contradicted(page, wrapper.read(page)) for page, *_ in pages)
        return Counter(name for names in found for name in names if name in confirmed)

    old = repair.wrapper
    enough = min(_PAGES_THAT_PROVE, len(examples))
    wrong = [name for name, count in objections(old, examples).items() if count >= enough]
    wrong = [name for name in wrong if name in old.fields and not old.fields[name].pinned]
    if not wrong:
        return repair
    merged = merge(old, subject.learn([Example(one.page, one.key) for one in examples]).wrapper)
    remaining = objections(merged, examples)
    corrected = [name for name in wrong if not remaining[name]]
    on_stored_pages = objections(old, [example for example in examples if example.stored])
    return Repair(
        _with_fields(old, merged.fields, corrected),
        relearned=list(dict.fromkeys([*repair.relearned, *corrected])),
        is_redesign=repair.is_redesign or not on_stored_pages.keys().isdisjoint(corrected),
    )


def _unread_fields(subject: Subject, wrapper: Wrapper, example: Example) -> set[str]:
    """Return the fields that the wrapper leaves blank, though an item's page plainly has them."""
    blank = {name for name, value in wrapper.extract(example.page).items() if value is None}
    if not blank:
        return set()
    evident = subject.evident_fields(example.page)
    is_item = example.key or (
        len(evident) >= _FIELDS_OF_AN_ITEM and subject.described(example.page)
    )
    return blank.intersection(evident) if is_item else set()


def _reads_too_many(subject: Subject, name: str, field: Field, examples: Sequence[Example]) -> bool:
    """Whether a list's rule takes in a neighbour: on most pages it has more than the reader."""
    longer = 0
    for example in examples:
        read = as_texts(field.read(example.page).value)
        longer += 0 < len(reader_value(subject, example, name)) < len(read)
    return longer > len(examples) / 2


def _differ(field: Field, other: Field, examples: Sequence[Example]) -> bool:
    return any(field.read(page).value != other.read(page).value for page, *_ in examples)


def _with_fields(wrapper: Wrapper, fields: Mapping[str, Field], names: Collection[str]) -> Wrapper:
    return replace(wrapper, fields={**wrapper.fields, **{name: fields[name] for name in names}})
