"""Learning a field again from one value that the user has pointed out.

One sample fits many rules, so they are also tried on the site's other pages. A rule that gives the
stored value on many of them is preferred: the old rule is usually wrong on only a few pages.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

from crawler.documents.page import Element, Page
from crawler.documents.visible import node_text
from crawler.errors import InputError
from crawler.extraction.correction.values import FieldValues, Text
from crawler.extraction.induction.attempts import Attempt, best_attempt, targets_for
from crawler.extraction.induction.candidates import Finder, SourceCandidate
from crawler.extraction.induction.chains import Chain
from crawler.extraction.induction.learner import field_of
from crawler.extraction.induction.ranking import Trial
from crawler.extraction.kinds import SAME, Kind
from crawler.extraction.rules import Rule, Source
from crawler.extraction.subject import Subject
from crawler.extraction.target import Sample, Target
from crawler.extraction.wrapper import Field, Wrapper

_AGREEMENT_WEIGHT = 0.5
_MOST_RULES = 8
# How far up from two prices their common box may be.
_BOX_DEPTH = 3
# The characters by which an element may exceed the clicked one and still be the same place.
_AROUND_A_CLICK = 4


class StoredItem(NamedTuple):
    """A record with the page that it was read from."""

    page: Page
    record: Mapping[str, Any]
    # Which of the page's variants it is.
    code: str | None = None

    def read_with(self, subject: Subject, wrapper: Wrapper) -> dict[str, Any]:
        readings, variant = wrapper.read(self.page), self.record.get("variant")
        return subject.columns(subject.record(self.page, readings, self.code, variant)[0])


class Pointer(NamedTuple):
    """The right value on an item's page, and the element that was clicked, if one was."""

    item: StoredItem
    text: str
    element: Element | None = None


class LearnedField(NamedTuple):
    field: Field
    # How many of its first rules are new. The others are old ones, kept as fallbacks.
    new_rules: int


def learn_field(
    subject: Subject,
    wrapper: Wrapper,
    name: str,
    pointer: Pointer,
    others: Sequence[StoredItem],
    confirmed: Sequence[StoredItem] = (),
) -> LearnedField:
    """Return the pinned field that gives the value. It must still read `confirmed` as stored.

    Raises InputError, with the nearest values, if the page does not show the value.
    """
    values = subject.field_values(name, wrapper.fields.get(name), pointer.text)
    correction = _Correction(subject, wrapper, values, pointer, others)
    page = pointer.item.page
    earlier = [
        Sample(one.page, {name: text}) for one in confirmed if (text := correction.read(one))
    ]
    for text in values.spellings(pointer.text, page):
        sample = Sample(page, {name: values.sample(text)})
        # If no rule fits the earlier corrections too, the latest one wins.
        for samples in ([sample, *earlier], [sample]) if earlier else ([sample],):
            for element in dict.fromkeys([pointer.element, None]):
                if learned := correction.learn(samples, element):
                    return learned
    raise InputError(_why_not(values, pointer))


class _ClickedFinder(Finder):
    """On the first page, takes the value only from where the user clicked, if they did."""

    def __init__(
        self, pages: Sequence[Page], values: Collection[str], clicked: Element | None
    ) -> None:
        super().__init__(pages, values)
        self._page = pages[0]
        self._place: set[Element] = set()
        if clicked is not None:
            longest = len(node_text(clicked)) + _AROUND_A_CLICK
            around = takewhile(lambda one: len(node_text(one)) <= longest, clicked.iterancestors())
            self._place = {*clicked.iter(), *around}

    def candidates(self, target: Target, at: int) -> Iterator[SourceCandidate]:
        found = super().candidates(target, at)
        return (one for one in found if self._reaches(one.source, many=target.many))

    def _reaches(self, source: Source, *, many: bool) -> bool:
        if not self._place:
            return True
        return not self._place.isdisjoint(source.elements(self._page)[: None if many else 1])


class _Correction:
    """Learns a field's new rules, and judges them by the other pages and the old wrapper."""

    def __init__(
        self,
        subject: Subject,
        wrapper: Wrapper,
        values: FieldValues,
        pointer: Pointer,
        others: Sequence[StoredItem],
    ) -> None:
        self._subject = subject
        self._wrapper = wrapper
        self._values = values
        self._name = values.name
        self._pointer = pointer
        # Those with a value first, as samples must be.
        ordered = sorted(others, key=lambda item: not item.record.get(values.name))
        self._others = {item.page: item for item in ordered}
        self._old = wrapper.fields.get(values.name)

    def read(self, item: StoredItem) -> Text | None:
        return self._old.read(item.page).value if self._old else None

    def learn(self, samples: Sequence[Sample], clicked: Element | None) -> LearnedField | None:
        pages = [*(sample.page for sample in samples), *self._others]
        texts = {text for one in samples for text in one.given(self._name)}
        finder = _ClickedFinder(pages, texts, clicked)
        targets = targets_for(self._name, samples, pages, self._values.value_type.kind)
        if (attempt := best_attempt(targets, finder)) is None:
            return None
        for chain in self._chains(attempt, self._rules_from_records(attempt.target, finder)):
            chosen = replace(attempt, chain=chain)
            field = self._values.adapted(field_of(chosen, {self._name: chosen}), pages)
            if self._gives_the_value(field := replace(field, pinned=True)):
                rules = dict.fromkeys([*field.rules, *self._fallbacks(field)])
                return LearnedField(replace(field, rules=(*rules,)[:_MOST_RULES]), len(field.rules))
        return None

    def _rules_from_records(self, target: Target, finder: Finder) -> list[Trial]:
        """Return rules learned from the stored values too, scored only on the user's samples."""
        stored = [item.record.get(self._name) for item in self._others.values()]
        texts = [tuple(map(str, one if isinstance(one, list) else [one])) for one in stored if one]
        wanted = [*target.wanted, *texts][: len(target.pages)]
        attempt = best_attempt([replace(target, wanted=wanted)], finder) if texts else None
        trials = attempt.trials if attempt else ()
        return [replace(trial, scores=trial.scores[: len(target.wanted)]) for trial in trials]

    def _chains(self, attempt: Attempt, more: Sequence[Trial]) -> list[Chain]:
        """Return the chains that read every sample, the likeliest first."""
        exact = [trial for trial in (*attempt.trials, *more) if min(trial.scores) >= SAME]
        exact.sort(key=lambda one: (-one.scores[0], -self._worth(one, attempt.target)))
        chains = [*(Chain((trial,)) for trial in exact), attempt.chain]
        return [chain for chain in chains if min(chain.scores) >= SAME]

    def _worth(self, trial: Trial, target: Target) -> float:
        pairs = zip(target.pages, trial.values, strict=True)
        agreed = sum(self._is_stored(found, page) for page, found in pairs)
        return trial.merit + _AGREEMENT_WEIGHT * agreed / len(target.pages)

    def _is_stored(self, found: Sequence[str], page: Page) -> bool:
        stored = self._others[page].record.get(self._name) if page in self._others else None
        return bool(found) and self._values.is_same("; ".join(found), stored, page)

    def _gives_the_value(self, field: Field) -> bool:
        item, text, _ = self._pointer
        record = item.read_with(self._subject, with_field(self._wrapper, self._name, field))
        return self._values.is_same(text, record.get(self._name), item.page)

    def _fallbacks(self, field: Field) -> list[Rule]:
        """Return the old rules that may be right on the pages where the new ones find nothing."""
        old, pages = self._old, list(self._others)
        if old is None or (old.kind, old.many) != (field.kind, field.many):
            return []
        read = [field.read(page).value for page in pages]
        return [rule for rule in old.rules if self._may_be_right(rule, field, read)]

    def _may_be_right(self, rule: Rule, field: Field, read: Sequence[Text | None]) -> bool:
        alone, page = replace(field, rules=(rule,)), self._pointer.item.page
        theirs = [alone.read(other).value for other in self._others]
        misread = alone.read(page).value
        pairs = [*zip(read, theirs, strict=True), (field.read(page).value, misread)]
        agreed = [new == old for new, old in pairs if new and old]
        if all(agreed) or sum(agreed) > len(agreed) / 2:
            return True
        is_constant = len(theirs) > 2 and len(set(map(str, filter(None, theirs)))) == 1
        if is_constant or (misread and self._is_another_fields(misread)):
            return False
        is_exception = sum(map(bool, read)) < len(read) / 2
        return is_exception or (field.kind is Kind.PRICE and _share_a_box(rule, field, page))

    def _is_another_fields(self, value: Text) -> bool:
        fields = self._wrapper.extract(self._pointer.item.page)
        foreign = (fields[name] for name in fields if self._is_unlike(name))
        return any(one in (value, [value]) or [one] == value for one in foreign)

    def _is_unlike(self, name: str) -> bool:
        """Whether another field's value cannot be this one's too, as a list price can."""
        return name != self._name and {name, self._name} != {"price", "list_price"}


def with_field(wrapper: Wrapper, name: str, field: Field | None) -> Wrapper:
    """Return the wrapper with this field in place of its own, or with none."""
    fields = {**wrapper.fields, name: field}
    return replace(wrapper, fields={name: one for name, one in fields.items() if one})


def _share_a_box(rule: Rule, field: Field, page: Page) -> bool:
    """Whether the two prices are side by side, as a sale price and a normal price are."""
    boxes = [
        {
            box
            for one in each.source.elements(page)[:1]
            for box in [one, *one.iterancestors()][:_BOX_DEPTH]
        }
        for each in (rule, field.rules[0])
    ]
    return not boxes[0].isdisjoint(boxes[1])


def _why_not(values: FieldValues, pointer: Pointer) -> str:
    (page, _, _), text, _ = pointer
    nearest = values.nearest(text, page)
    if any(values.is_same(text, values.meaning(one), page) for one in nearest):
        reason = (
            "a list price must be above the price"
            if values.name == "list_price"
            else "no rule was found that reads exactly this text"
        )
        return f"The page shows {text[:80]!r}, but it cannot be made the {values.name}: {reason}."
    listed = f" The nearest values are {', '.join(map(repr, nearest))}." if nearest else ""
    return f"{text[:80]!r} is not on the stored page {page.url}.{listed}"
