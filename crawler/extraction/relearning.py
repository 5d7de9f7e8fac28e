"""Learning a field again from stored records, and testing the new rule on pages held out."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from crawler.documents.page import Page
from crawler.extraction.induction.attempts import is_in_text
from crawler.extraction.induction.learner import induce
from crawler.extraction.kinds import Kind
from crawler.extraction.repair import as_texts, merge
from crawler.extraction.subject import Subject
from crawler.extraction.target import Sample, Target
from crawler.extraction.teacher import Example, sample_values
from crawler.extraction.wrapper import Field, Wrapper

# The rest may be blank, or have been changed by the site. With under five pages, none may.
MUST_REPRODUCE = 0.8
# Every third page is held out. If the rule then fails, the next third is tried.
_FOLDS = 3
_PAGES_THAT_SHOW_A_CONSTANT = 3
_NEXT_TO_A_LABEL = re.compile(r"following-sibling::[\w*()]+(?:\[normalize-space\(\)\])?\[1\]")
_POSITION = re.compile(r"\[(?:\d|last\()")
_NAME = re.compile(r"""['"]|\bh1\b|^[^/(]""")


class Agreement(Enum):
    """How a rule's value on a page compares with the stored value of the page's item."""

    SAME = auto()
    CHANGED = auto()  # The site has a new value, and the reader confirms it.
    UNKNOWN = auto()  # The stored value has left the page, and no reader can judge the new one.
    MISSED = auto()  # The rule gives nothing, or passes the stored value by as the reader does.
    WRONG = auto()


class FieldCheck(NamedTuple):
    """One field on one stored record's page."""

    example: Example
    stored: tuple[str, ...]
    read: tuple[str, ...]
    agreement: Agreement

    @property
    def is_right(self) -> bool:
        return self.agreement in (Agreement.SAME, Agreement.CHANGED)


def check_field(
    subject: Subject, wrapper: Wrapper, name: str, references: Sequence[Example]
) -> list[FieldCheck]:
    """Compare the field's value with the stored one, on each page whose record has one."""
    checks = []
    for example in references:
        if not (stored := as_texts(sample_values(example.stored or {}, [name]).get(name))):
            continue
        check = _check(subject, wrapper, name, example, stored)
        # A page with variants has a key for each, and no rule is meant to read them.
        may_be_a_variant = name == subject.key_field and subject.self_teaching
        if check.is_right or not may_be_a_variant or name in subject.evident_fields(example.page):
            checks.append(check)
    return checks


def reader_value(subject: Subject, example: Example, name: str) -> tuple[str, ...]:
    """Return what the reader finds for the field with no wrapper, if it finds anything."""
    described = subject.described(example.page)
    return as_texts(described[1].get(name)) if described else ()


def reads_a_constant(checks: Sequence[FieldCheck]) -> bool:
    """Return whether different stored values have all become one text, such as the shop's name."""
    differing = [check for check in checks if check.read and check.agreement is not Agreement.SAME]
    return (
        len({check.stored for check in differing}) >= _PAGES_THAT_SHOW_A_CONSTANT
        and len({check.read for check in differing}) == 1
    )


def relearn_fields(
    subject: Subject, old: Wrapper, references: Sequence[Example], names: Collection[str]
) -> dict[str, Field]:
    """Return those of the fields for which new rules give back the stored values exactly."""
    unread = {
        name: {
            check.example.page
            for check in check_field(subject, old, name, references)
            if check.agreement is not Agreement.SAME
        }
        for name in names
    }
    changed = [one.page for one in references if any(one.page in unread[name] for name in names)]
    folds = [changed[start::_FOLDS] for start in range(_FOLDS)] if len(changed) >= _FOLDS else [[]]
    proven: dict[str, Field] = {}
    for held_out in folds:
        training = [example for example in references if example.page not in held_out]
        for new in _learned_wrappers(subject, old, training, names, proven):
            merged = merge(old, new, stored_samples(references, subject.stable_fields(old)))
            for name in (new.fields.keys() & names) - proven.keys():
                wrapper = replace(old, fields={**old.fields, **proven, name: merged.fields[name]})
                checks = check_field(subject, wrapper, name, references)
                unseen = unread[name].intersection(held_out)
                if _is_proven(subject, wrapper, name, checks, unseen):
                    proven[name] = merged.fields[name]
    return proven


def with_stored_values(references: Sequence[Example], names: Collection[str]) -> list[Example]:
    """Return the examples with the stored values of these fields as their known values."""
    return [one._replace(known=sample_values(one.stored or {}, names)) for one in references]


def stored_samples(references: Sequence[Example], names: Collection[str]) -> list[Sample]:
    return [Sample(one.page, one.known) for one in with_stored_values(references, names)]


def _check(
    subject: Subject, wrapper: Wrapper, name: str, example: Example, stored: tuple[str, ...]
) -> FieldCheck:
    field, readings = wrapper.fields[name], wrapper.read(example.page)
    are_equal, raw = field.value_type.are_equal, as_texts(readings[name].value)
    if are_equal(stored, raw):
        return FieldCheck(example, stored, raw, Agreement.SAME)
    # A record has the key that was asked for, whatever the wrapper read.
    key = None if name == subject.key_field else example.key
    record, _ = subject.record(example.page, readings, key, (example.stored or {}).get("variant"))
    read = as_texts(record.get(name))
    own = reader_value(subject, example, name)
    is_shown = all(is_in_text(value, example.page.text) for value in stored)
    if any(re.search(r"\d", extra) for extra in raw[max(len(read), 1) :]):
        # The record has dropped an amount from a list of names, and may miss the next one.
        agreement = Agreement.WRONG
    elif not read:
        agreement = Agreement.MISSED
    elif are_equal(stored, read):
        agreement = Agreement.SAME
    elif are_equal(own, read):
        # An old code often stays on the page, where an old title or name would not.
        is_new = field.kind is Kind.IDENTIFIER or not is_shown
        agreement = Agreement.CHANGED if is_new else Agreement.MISSED
    else:
        agreement = Agreement.WRONG if own or is_shown else Agreement.UNKNOWN
    return FieldCheck(example, stored, read, agreement)


def _learned_wrappers(
    subject: Subject,
    old: Wrapper,
    training: Sequence[Example],
    names: Collection[str],
    proven: Mapping[str, Field],
) -> Iterator[Wrapper]:
    """Yield the subject's own wrapper, and then one that takes the stored values as complete.

    `proven` grows meanwhile, and nothing more is learned once it has all the names.
    """
    if proven.keys() >= set(names):
        return
    stable = subject.stable_fields(old)
    taught = [name for name in old.fields if name in stable or name in names]
    yield subject.learn(with_stored_values(training, taught)).wrapper
    if kinds := {name: old.fields[name].kind for name in names if name not in proven}:
        exact = induce(stored_samples(training, kinds), kinds=kinds, exact=True).wrapper
        fields = {
            name: replace(field, present=min(field.present, old.fields[name].present))
            for name, field in exact.fields.items()
        }
        yield replace(exact, fields=fields)


def _is_proven(
    subject: Subject,
    wrapper: Wrapper,
    name: str,
    checks: Sequence[FieldCheck],
    unseen: Collection[Page],
) -> bool:
    """Return whether the new rule passes. It was not learned from the `unseen` pages."""
    if name not in subject.stable_fields(wrapper):
        checks = [check for check in checks if check.agreement is not Agreement.UNKNOWN]
    right = [check.example for check in checks if check.is_right]
    if any(check.agreement is Agreement.WRONG for check in checks) or reads_a_constant(checks):
        return False
    if not right or len(right) < MUST_REPRODUCE * len(checks):
        return False
    if unseen:
        return any(example.page in unseen for example in right)
    # No page was left to test it on, so it needs other support.
    is_named = _is_named(name, wrapper.fields[name], [example.page for example in right])
    return is_named or _reader_agrees(subject, wrapper, name, checks)


def _is_named(name: str, field: Field, pages: Sequence[Page]) -> bool:
    """Return whether the first rule finds its value by a name or a label, and not by counting.

    On a single page any text looks like a label, so there it must be the field's own name.
    """
    source = field.rules[0].source
    path = _NEXT_TO_A_LABEL.sub("", source.path)
    if _POSITION.search(path):
        return False
    takes_the_first = any(len(set(source.texts(page, field.kind))) > 1 for page in pages)
    if takes_the_first and not field.many:
        return False
    if len(pages) == 1:
        return Target(name, field.value_type, field.many, (), ()).naming(path) > 0
    return bool(_NAME.search(path))


def _reader_agrees(
    subject: Subject, wrapper: Wrapper, name: str, checks: Sequence[FieldCheck]
) -> bool:
    are_equal = wrapper.fields[name].value_type.are_equal
    return all(are_equal(reader_value(subject, one.example, name), one.read) for one in checks)
