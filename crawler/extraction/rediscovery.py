"""Repair by finding the pages' fields anew, and giving each old column the one that is its own.

Stored values tell which that is. Where no stored record's page is left, names and values do.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from crawler.documents.page import Page
from crawler.extraction.discovery.columns import MAX_COLUMNS, discover
from crawler.extraction.induction.attempts import is_in_text
from crawler.extraction.induction.learner import induce, landmarks
from crawler.extraction.kinds import Kind
from crawler.extraction.relearning import MUST_REPRODUCE, stored_samples
from crawler.extraction.repair import Repair, as_texts, reproduces, symptoms
from crawler.extraction.resemblance import LIKELY, SURE, matches
from crawler.extraction.rules import Rule, Source
from crawler.extraction.teacher import Example
from crawler.extraction.templates import is_of_kind, main_template
from crawler.extraction.typed_fields import currency_field, with_rules
from crawler.extraction.wrapper import NEARLY_ALWAYS, Field, Wrapper

_PAGES_THAT_PROVE = 3
_MOST_PAGES = 15
_MOST_RULES = 8
# What is left of a lost field whose rules have come to read something else.
_NO_RULE = Rule(Source("/*[false()]"))
_CHANGING = (Kind.NUMBER, Kind.PRICE)

_Values = list[tuple[str, ...]]  # for each page


def rediscover(
    old: Wrapper, examples: Sequence[Example], stable: Collection[str], *, has_worked: bool
) -> Repair:
    """Return the wrapper with new rules for the pages that it misreads.

    Unless it `has_worked` on some page of this run, the whole site is taken to have changed.
    """

    def is_odd(one: Example) -> bool:
        suspect = symptoms(old, old.read(one.page), one.stored, stable)
        return bool(suspect) or not is_of_kind(old, one.page)

    odd = list(filter(is_odd, examples))
    has_worked = has_worked or len(odd) < len(examples)
    # The pages of stored records are items for certain. Others may be news or adverts.
    known = [one for one in odd if one.stored]
    doubted = known if has_worked and len(known) >= _PAGES_THAT_PROVE else odd
    pages = main_template([one.page for one in doubted])
    changed = sorted((one for one in odd if one.page in pages), key=lambda one: not one.stored)
    if not changed or len(changed) < min(_PAGES_THAT_PROVE, len(examples)):
        return Repair(old)
    sound = [one.page for one in examples if one not in odd]
    return _Rediscovery(old, changed[:_MOST_PAGES], sound, stable, has_worked=has_worked).repair()


class _Rediscovery:
    """One repair. Owns what is found on the changed pages."""

    def __init__(
        self,
        old: Wrapper,
        changed: Sequence[Example],
        sound: Sequence[Page],
        stable: Collection[str],
        *,
        has_worked: bool,
    ) -> None:
        self._old = old
        self._pages = [one.page for one in changed]
        self._references = [one for one in changed if one.stored]
        self._sound = sound
        self._stable = stable
        self._has_worked = has_worked
        # Whether the site has changed. If not, these pages may just have another layout.
        self._is_proven = bool(self._references) or not has_worked
        self._known_values: dict[Field, _Values] = {}
        self._read = {name: self._values(field) for name, field in old.fields.items()}
        self._shares = reproduces(old, stored_samples(self._references, old.fields))
        self._is_new_design = 2 * sum(is_of_kind(old, one) for one in self._pages) < len(changed)

    def repair(self) -> Repair:
        broken = [name for name in self._old.fields if self._is_broken(name)]
        if not any(map(self._is_expected, broken)):
            return Repair(self._old)
        new = self._by_stored_values(broken)
        new |= self._by_resemblance(broken, new)
        new = {name: one for name, one in new.items() if self._values(one) != self._read[name]}
        lost = [name for name in broken if name not in new and self._is_lost(name)]
        if not new and (not lost or self._is_new_design):
            return Repair(self._old, lost=lost if self._references else ())
        return Repair(self._wrapper(new, lost), list(new), lost, is_redesign=self._is_proven)

    def _wrapper(self, new: Mapping[str, Field], lost: Sequence[str]) -> Wrapper:
        fields = dict(self._old.fields)
        fields |= {name: self._joined(name, field) for name, field in new.items()}
        fields |= {name: self._as_lost(name) for name in lost}
        fields |= self._currencies(fields, [*new, *lost])
        if len(lost) > len(new) > 0 and not self._has_worked and fields[lost[0]].typed:
            fields |= self._further_fields(fields)
        if self._is_proven and new:
            marks = landmarks(new.values(), self._pages)
            return Wrapper(fields, marks, template_values=self._old.template_values)
        return Wrapper(fields, self._old.landmarks, template_values=self._old.template_values)

    @cached_property
    def _found(self) -> Mapping[str, Field]:
        return discover(self._pages).wrapper.fields

    def _values(self, field: Field) -> _Values:
        if field not in self._known_values:
            self._known_values[field] = [as_texts(field.read(page).value) for page in self._pages]
        return self._known_values[field]

    def _is_blank(self, name: str) -> bool:
        return sum(map(bool, self._read[name])) <= 0.3 * len(self._pages)

    def _is_expected(self, name: str) -> bool:
        field = self._old.fields[name]
        return field.present >= NEARLY_ALWAYS or (name in self._shares and not field.is_lost)

    def _is_broken(self, name: str) -> bool:
        """Return whether the field is blank, or may be reading something else."""
        field = self._old.fields[name]
        if field.pinned or field.kind is Kind.CURRENCY:
            return False
        if self._is_blank(name):
            return True
        if name in self._shares:
            return self._shares[name] < 0.7 and (name in self._stable or self._is_new_design)
        is_constant = field.varies and len(set(self._read[name])) == 1
        return self._is_new_design and (is_constant or not self._is_named(name))

    def _is_named(self, name: str) -> bool:
        """Return whether a rule that names its place gave the values, and none that counts."""
        field = self._old.fields[name]
        used = (one for one in field.rules if any(self._values(replace(field, rules=(one,)))))
        path = next(used).source.path
        return "'" in path or "h1" in path or not path.startswith(("/", "("))

    def _is_lost(self, name: str) -> bool:
        """Return whether the pages no longer have the field. A changed value is no loss."""
        field = self._old.fields[name]
        if field.is_lost or not self._is_proven:
            return False
        if self._is_new_design:
            found = map(self._values, self._found.values())
            return self._is_blank(name) or self._read[name] not in found
        is_gone = not any(field.read(page).raw for page in (*self._pages, *self._sound))
        is_shown = not self._has_worked or (
            self._sound and len(self._references) >= _PAGES_THAT_PROVE
        )
        return is_gone and bool(is_shown) and self._is_expected(name)

    def _by_stored_values(self, broken: Sequence[str]) -> dict[str, Field]:
        """Return new fields that give back the stored values: found ones, or else induced ones."""
        sound = [values for name, values in self._read.items() if name not in broken]
        new: dict[str, Field] = {}
        for name in filter(self._may_teach, broken):
            for found in self._sources(name):
                field = self._adopted(name, found)
                if self._gives_back(name, field) and self._values(field) not in sound:
                    new[name] = field
                    break
        return new

    def _gives_back(self, name: str, field: Field) -> bool:
        """Return whether it reads most stored values, and passes none by that a page still has."""
        if field.kind in _CHANGING:
            return self._share(name, field) >= 0.5
        for sample in stored_samples(self._references, [name]):
            stored, read = sample.given(name), as_texts(field.read(sample.page).value)
            is_other = stored and read and not reproduces(Wrapper({name: field}), [sample])[name]
            if is_other and all(is_in_text(value, sample.page.text) for value in stored):
                return False
        return self._share(name, field) >= MUST_REPRODUCE

    def _may_teach(self, name: str) -> bool:
        """Return whether stored values may teach a rule. "Open" may be only in a menu by now."""
        if name not in self._shares:
            return False
        return self._is_new_design or self._is_blank(name) or self._stored_variety(name) > 2

    def _sources(self, name: str) -> Iterator[Field]:
        """Yield the found fields that hold the stored values, and then one induced from those."""
        found = sorted(self._found.items(), key=lambda pair: pair[0] != name)
        yield from (field for _, field in found if self._share(name, field) >= 0.5)
        # One value, such as a town's name, may stand on every page for another reason.
        if self._stored_variety(name) > 1:
            kind = self._old.fields[name].kind
            kinds = {name: Kind.TEXT if kind is Kind.PHONE else kind}
            samples = stored_samples(self._references, [name])
            yield from induce(samples, kinds=kinds, exact=True).wrapper.fields.values()

    def _stored_variety(self, name: str) -> int:
        return len({one.given(name) for one in stored_samples(self._references, [name])} - {()})

    def _share(self, name: str, field: Field) -> float:
        return reproduces(Wrapper({name: field}), stored_samples(self._references, [name]))[name]

    def _by_resemblance(self, broken: Sequence[str], new: Mapping[str, Field]) -> dict[str, Field]:
        """Return new fields for those that no stored value could find."""
        old = {name: self._old.fields[name] for name in broken if name not in new}
        if not old:
            return {}
        taken = [values for name, values in self._read.items() if name not in broken]
        taken += map(self._values, new.values())
        free = {name: one for name, one in self._found.items() if self._values(one) not in taken}
        found = matches(old, free)
        least = self._least_score([score for _, score in found.values()], broken, len(new))
        fields = {
            name: self._adopted(name, free[other])
            for name, (other, score) in found.items()
            # Stored values that are nowhere on their pages speak against a mere likeness.
            if score >= max(least, SURE if name in self._shares else 0)
        }
        return {name: field for name, field in fields.items() if any(self._values(field))}

    def _least_score(self, scores: Sequence[float], broken: Sequence[str], proven: int) -> float:
        """Return the resemblance that is enough, given how many of the fields are found again."""
        share = (proven + len(scores)) / sum(map(self._is_expected, broken))
        if not self._has_worked:
            return LIKELY if share >= 0.5 else SURE
        # Beside pages that read well, these may just lack the field, or be of another kind.
        if not self._is_new_design:
            return SURE
        is_layout = proven or sum(score >= SURE for score in scores) >= 2
        return LIKELY if is_layout and share >= 0.6 else math.inf

    def _adopted(self, name: str, found: Field) -> Field:
        return with_rules(self._old.fields[name], found, self._pages)

    def _harmless_rules(self, name: str, values: Sequence[tuple[str, ...]]) -> list[Rule]:
        """Return the old rules that read nothing else than these values on the changed pages."""
        field = self._old.fields[name]

        def is_harmless(rule: Rule) -> bool:
            pairs = zip(self._values(replace(field, rules=(rule,))), values, strict=True)
            return all(not own or own == right for own, right in pairs)

        return [rule for rule in field.rules if rule != _NO_RULE and is_harmless(rule)]

    def _joined(self, name: str, new: Field) -> Field:
        """Keep the old rules for pages of the old design, where a new one might misread."""
        old = self._old.fields[name]
        is_same_order = old.kind is not Kind.DATE or old.form == new.form
        kept = self._harmless_rules(name, self._values(new)) if is_same_order else []
        rules = tuple(dict.fromkeys([*kept[: _MOST_RULES - len(new.rules)], *new.rules]))
        return replace(new, rules=rules, present=min(new.present, old.present or 1))

    def _as_lost(self, name: str) -> Field:
        rules = self._harmless_rules(name, [()] * len(self._pages))
        field = self._old.fields[name]
        return replace(
            field, rules=tuple(rules or [_NO_RULE]), present=0, samples=field.samples or 1
        )

    def _currencies(self, fields: Mapping[str, Field], names: Collection[str]) -> dict[str, Field]:
        """Return the currency fields of the amounts that have changed, which follow those."""
        old, found = self._old.fields, {}
        for name, field in old.items():
            amounts = (one for one in names if old[one].rules == field.rules)
            if field.kind is Kind.CURRENCY and not field.pinned and (amount := next(amounts, "")):
                new = currency_field(replace(fields[amount], kind=Kind.PRICE), self._pages)
                lost = replace(field, rules=fields[amount].rules, present=0)
                found[name] = replace(new, form=field.form) if new else lost
        return found

    def _further_fields(self, fields: Mapping[str, Field]) -> dict[str, Field]:
        """Return the found fields that are no old column's, so that their values are not lost."""
        taken = list(map(self._values, fields.values()))
        names = [
            name
            for name, field in self._found.items()
            if name not in fields and self._values(field) not in taken
        ]
        return {name: self._found[name] for name in names[: max(MAX_COLUMNS - len(fields), 0)]}
