"""Repair by finding the pages' fields anew, and giving each old column the one that is its own.

Stored values tell which that is. Where no stored record's page is left, names and values do.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from crawler.extraction.discovery.columns import MAX_COLUMNS, discover
from crawler.extraction.induction.learner import induce, landmarks
from crawler.extraction.kinds import Kind
from crawler.extraction.relearning import MUST_REPRODUCE, stored_samples
from crawler.extraction.repair import Repair, as_texts, reproduces, symptoms
from crawler.extraction.resemblance import SURE, matches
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


def rediscover(
    old: Wrapper, examples: Sequence[Example], stable: Collection[str], *, has_worked: bool
) -> Repair:
    """Return the wrapper with new rules for the pages that it misreads.

    Unless it `has_worked` on some page of this run, the whole site is taken to have changed.
    """
    odd = [
        one
        for one in examples
        if symptoms(old, old.read(one.page), one.stored, stable) or not is_of_kind(old, one.page)
    ]
    has_worked = has_worked or len(odd) < len(examples)
    known = [one for one in odd if one.stored]
    if len(known) < _PAGES_THAT_PROVE and has_worked:
        known = odd
    # The pages of stored records are items for certain. Others may be news or adverts.
    pages = main_template([one.page for one in (known if has_worked else odd)])
    changed = sorted((one for one in odd if one.page in pages), key=lambda one: not one.stored)
    if len(changed) < min(_PAGES_THAT_PROVE, len(examples)) or not changed:
        return Repair(old)
    return _Rediscovery(old, changed[:_MOST_PAGES], stable, has_worked=has_worked).repair()


class _Rediscovery:
    """One repair. Owns what is found on the changed pages."""

    def __init__(
        self, old: Wrapper, changed: Sequence[Example], stable: Collection[str], *, has_worked: bool
    ) -> None:
        self._old = old
        self._pages = [one.page for one in changed]
        self._references = [one for one in changed if one.stored]
        self._stable = stable
        self._has_worked = has_worked
        self._read = {name: self._values(field) for name, field in old.fields.items()}
        self._shares = reproduces(old, stored_samples(self._references, old.fields))
        self._is_new_design = 2 * sum(is_of_kind(old, one) for one in self._pages) < len(changed)

    def repair(self) -> Repair:
        old = self._old.fields
        own = [name for name in old if not old[name].pinned and old[name].kind is not Kind.CURRENCY]
        broken = [name for name in own if self._is_broken(name)]
        if not any(self._is_expected(name) for name in broken):
            return Repair(self._old)
        new = self._by_stored_values(broken)
        new |= self._by_resemblance([name for name in broken if name not in new], new, broken)
        new = {
            name: field for name, field in new.items() if self._values(field) != self._read[name]
        }
        is_proven = not self._has_worked or bool(self._references)
        lost = [name for name in broken if name not in new and is_proven and self._is_lost(name)]
        if not new and (not lost or self._is_new_design):
            return Repair(self._old, lost=lost if self._references else ())
        fields = {**old, **{name: self._joined(name, field) for name, field in new.items()}}
        fields |= {name: self._as_lost(name) for name in lost}
        fields |= self._currencies(fields, [*new, *lost])
        if len(lost) > len(new) and not self._has_worked and old[lost[0]].typed:
            fields |= self._further_fields(fields)
        marks = landmarks(new.values(), self._pages) if is_proven and new else self._old.landmarks
        return Repair(Wrapper(fields, marks), list(new), lost, is_redesign=is_proven)

    @cached_property
    def _found(self) -> Mapping[str, Field]:
        return discover(self._pages).wrapper.fields

    def _values(self, field: Field) -> list[tuple[str, ...]]:
        return [as_texts(field.read(page).value) for page in self._pages]

    def _is_blank(self, name: str) -> bool:
        return sum(map(bool, self._read[name])) <= 0.3 * len(self._pages)

    def _is_expected(self, name: str) -> bool:
        field = self._old.fields[name]
        return field.present >= NEARLY_ALWAYS or (name in self._shares and not field.is_lost)

    def _is_broken(self, name: str) -> bool:
        """Return whether the field is blank, or may be reading something else."""
        if self._is_blank(name):
            return True
        if name in self._shares:
            return self._shares[name] < 0.7 and (name in self._stable or self._is_new_design)
        is_constant = self._old.fields[name].varies and len(set(self._read[name])) == 1
        return self._is_new_design and (is_constant or not self._is_named(name))

    def _is_named(self, name: str) -> bool:
        """Return whether a rule that names its place gave the values, and none that counts."""
        field = self._old.fields[name]
        used = (one for one in field.rules if any(self._values(replace(field, rules=(one,)))))
        path = next(used).source.path
        return "'" in path or "h1" in path or not path.startswith(("/", "("))

    def _is_lost(self, name: str) -> bool:
        """A value that the site has changed on these pages is no loss."""
        if self._old.fields[name].is_lost:
            return False
        if self._is_new_design:
            return self._is_blank(name) or self._read[name] not in self._found_values.values()
        is_gone = not any(self._old.fields[name].read(page).raw for page in self._pages)
        return is_gone and self._is_expected(name) and not self._has_worked

    @cached_property
    def _found_values(self) -> dict[str, list[tuple[str, ...]]]:
        return {name: self._values(field) for name, field in self._found.items()}

    def _by_stored_values(self, broken: Sequence[str]) -> dict[str, Field]:
        """Return new fields that give back the stored values: found ones, or else induced ones."""
        names = [name for name in broken if name in self._shares and self._may_teach(name)]
        new: dict[str, Field] = {}
        for name in names:
            found = sorted(self._found.items(), key=lambda pair: pair[0] != name)
            fields = (self._adopted(name, field) for _, field in found if self._holds(name, field))
            if field := next((one for one in fields if self._gives_back(name, one, broken)), None):
                new[name] = field
        kinds = {name: self._old.fields[name].kind for name in names if name not in new}
        kinds = {name: Kind.TEXT if kind is Kind.PHONE else kind for name, kind in kinds.items()}
        if kinds and len(self._references) > 1:
            induced = induce(stored_samples(self._references, kinds), kinds=kinds, exact=True)
            for name, field in induced.wrapper.fields.items():
                if self._gives_back(name, adopted := self._adopted(name, field), broken):
                    new[name] = adopted
        return new

    def _may_teach(self, name: str) -> bool:
        """If "Open" has become "Closed" on each page, a menu that says "Open" is no repair."""
        stored = {str((one.stored or {}).get(name)) for one in self._references}
        return self._is_new_design or self._is_blank(name) or len(stored) > 2

    def _holds(self, name: str, field: Field) -> bool:
        shares = reproduces(Wrapper({name: field}), stored_samples(self._references, [name]))
        return shares[name] >= 0.5

    def _gives_back(self, name: str, field: Field, broken: Collection[str]) -> bool:
        samples = [one for one in stored_samples(self._references, [name]) if one.given(name)]
        enough = 0.5 if field.kind in _CHANGING else MUST_REPRODUCE
        values = self._values(field)
        is_another = any(values == self._read[one] for one in self._read if one not in broken)
        # One value, such as a town's name, may stand on every page for another reason.
        is_told = len({one.given(name) for one in samples}) > 1 or field in self._adopted_found(
            name
        )
        share = reproduces(Wrapper({name: field}), samples)[name]
        return share >= enough and is_told and not is_another

    def _adopted_found(self, name: str) -> list[Field]:
        return [self._adopted(name, one) for one in self._found.values() if self._holds(name, one)]

    def _by_resemblance(
        self, names: Sequence[str], new: Mapping[str, Field], broken: Collection[str]
    ) -> dict[str, Field]:
        """Return new fields for those that no stored value could find."""
        taken = [*map(self._values, new.values())]
        taken += [values for name, values in self._read.items() if name not in broken]
        free = {
            name: one for name, one in self._found.items() if self._found_values[name] not in taken
        }
        found = matches({name: self._old.fields[name] for name in names}, free) if names else {}
        usual = [name for name in broken if self._is_expected(name)]
        sure = len(new) + sum(score >= SURE for _, score in found.values())
        # Beside pages that read well, these may be another kind, or may just lack the field.
        is_layout = sure >= 2 and len(new) + len(found) >= 0.6 * len(usual)
        if self._has_worked and self._is_new_design and not (is_layout or new):
            return {}
        is_most = len(new) + len(found) >= 0.5 * len(usual)
        accepts_likely = is_most and (self._is_new_design or not self._has_worked)
        fields = {
            name: self._adopted(name, free[other])
            for name, (other, score) in found.items()
            # Stored values that are nowhere on their pages speak against a mere likeness.
            if score >= SURE or (accepts_likely and name not in self._shares)
        }
        return {name: field for name, field in fields.items() if any(self._values(field))}

    def _adopted(self, name: str, found: Field) -> Field:
        return with_rules(self._old.fields[name], found, self._pages)

    def _harmless_rules(self, name: str, values: Sequence[tuple[str, ...]]) -> list[Rule]:
        """Return the old rules that read nothing else than these values on the changed pages."""
        field = self._old.fields[name]
        return [
            rule
            for rule in field.rules
            if rule != _NO_RULE
            and all(
                not own or own == right
                for own, right in zip(
                    self._values(replace(field, rules=(rule,))), values, strict=True
                )
            )
        ]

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
        taken = Counter(tuple(self._values(field)) for field in fields.values())
        names = [
            name
            for name, values in self._found_values.items()
            if name not in fields and not taken[tuple(values)]
        ]
        return {name: self._found[name] for name in names[: max(MAX_COLUMNS - len(fields), 0)]}
