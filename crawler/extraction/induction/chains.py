"""Choosing a field's short chain of rules: the best one, those for other layouts, and spares."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from crawler.extraction.induction.ranking import Trial, merit
from crawler.extraction.kinds import RELATED, RESPELLED, SAME, Kind
from crawler.extraction.rules import Language, Rule, Source, Trim, cut
from crawler.extraction.target import Target, agreement, name_words
from crawler.text.keys import fold

_MAX_LAYOUTS = 4
_MAX_SPARES = 3
_STARTS = 6
_TRUSTED = 0.45
_LABELLED = "normalize-space()"
_FEW_SAMPLES = 3
_SCHEMA_ORG_PATHS = {
    "title": ("*.name", "*.headline"),
    "name": ("*.name",),
    "author": ("*.author",),
    "brand": ("*.brand",),
    "price": ("*.offers.price",),
    "sku": ("*.sku",),
    "isbn": ("*.isbn",),
}


@dataclass(frozen=True)
class Chain:
    """Rules in their order. On each page, the first that gives a value wins."""

    trials: tuple[Trial, ...]

    @cached_property
    def _winners(self) -> list[Trial]:
        first = self.trials[0]
        return [
            next((trial for trial in self.trials if trial.values[at]), first)
            for at in range(len(first.values))
        ]

    @cached_property
    def values(self) -> list[Sequence[str]]:
        return [trial.values[at] for at, trial in enumerate(self._winners)]

    @cached_property
    def scores(self) -> list[float]:
        return [self._winners[at].scores[at] for at in range(len(self.trials[0].scores))]

    @cached_property
    def trust(self) -> float:
        winners = self._winners[: len(self.scores)]
        return sum(trial.trust for trial in winners) / len(winners)

    @property
    def merit(self) -> float:
        return merit(self.scores, self.trust) - 0.3 * len(self.trials)

    @property
    def matched(self) -> int:
        return sum(score >= RELATED for score in self.scores)


def best_chain(trials: Sequence[Trial]) -> Chain:
    """Return the best chain of the ranked trials. Two exact rules may beat one loose rule."""
    starts = {tuple(trial.scores): trial for trial in reversed(trials)}
    ranked = sorted(starts.values(), key=trials.index)[:_STARTS]
    return max((_grown(Chain((start,)), trials) for start in ranked), key=lambda one: one.merit)


def _grown(chain: Chain, trials: Sequence[Trial]) -> Chain:
    while len(chain.trials) < _MAX_LAYOUTS and min(chain.scores) < RESPELLED:
        options = [
            longer
            for trial in trials
            for longer in (Chain((*chain.trials, trial)), Chain((trial, *chain.trials)))
            if _is_progress(chain, longer, trial)
        ]
        if not options:
            break
        chain = max(options, key=lambda one: one.merit)
    # The rule that the chain grew from must earn its place like the others.
    for trial in sorted(chain.trials, key=lambda one: one.merit):
        rest = tuple(one for one in chain.trials if one is not trial)
        if rest and not _is_progress(Chain(rest), chain, trial):
            chain = Chain(rest)
    return chain


def _is_progress(chain: Chain, longer: Chain, added: Trial) -> bool:
    """Return whether the added rule gains enough samples. One gain alone may be chance."""
    changed = [
        (old, new)
        for at, (old, new) in enumerate(zip(chain.scores, longer.scores, strict=True))
        if chain.values[at] != longer.values[at]
    ]
    gained = sum(new >= RESPELLED > old for old, new in changed)
    if not gained or gained < 0.6 * len(changed) or any(new < old for old, new in changed):
        return False
    wrong = sum(
        bool(found) and not score for found, score in zip(added.values, added.scores, strict=False)
    )
    overrules = any(
        old and old != new for old, new in zip(chain.values, longer.values, strict=True)
    )
    return gained > max(1, wrong / 2) or (
        not wrong and added.trust >= (_TRUSTED if overrules else 0.1)
    )


def with_spares(chain: Chain, trials: Sequence[Trial], target: Target) -> Chain:
    """Add rules that reach the same values another way, for layouts that the samples lack."""
    chosen = list(chain.trials)
    for trial in sorted(trials, key=lambda one: -one.trust):
        if len(chosen) == len(chain.trials) + _MAX_SPARES:
            break
        if _is_spare(trial, chain, target) and not any(_is_alike(trial, one) for one in chosen):
            chosen.append(trial)
    return Chain(tuple(chosen))


def _is_spare(trial: Trial, chain: Chain, target: Target) -> bool:
    if not _is_firmly_anchored(trial, target):
        return False
    for at, (own, usual) in enumerate(zip(trial.values, chain.values, strict=True)):
        disagrees = own and not target.value_type.are_equal(own, usual)
        if disagrees and (usual or at < len(trial.scores)):
            return False
    # Agreeing on one year or one small number may be chance.
    matches = {
        found[0]
        for found, score in zip(trial.values, trial.scores, strict=False)
        if found and score >= SAME
    }
    return bool(trial.candidate.named) or len(matches) > 2 or any(len(one) > 9 for one in matches)


def _is_firmly_anchored(trial: Trial, target: Target) -> bool:
    """Whether the rule is unlikely to read something else in a layout that no sample shows."""
    if trial.candidate.counts or trial.trust < _TRUSTED:
        return False
    # Where the price is missing, the first of the other prices is a used copy's or a neighbour's.
    takes_the_first = trial.crowded and not target.many
    if takes_the_first and (target.value_type.kind is Kind.PRICE or not trial.candidate.named):
        return False
    return _LABELLED not in trial.rule.source.path or bool(trial.candidate.named)


def _is_alike(one: Trial, other: Trial) -> bool:
    """Whether the two would fail together. A second label is no spare: it labels another fact."""
    if one.rule.trim.after and one.rule.trim.after == other.rule.trim.after:
        return True
    if one.rule.source == other.rule.source:
        return not one.rule.trim.after
    first, second = sorted((one.rule.source.path, other.rule.source.path), key=len)
    if _LABELLED in first and _LABELLED in second:
        return True
    mine, theirs = _quoted(one.rule.source.path), _quoted(other.rule.source.path)
    # A path that asks for less than the other outlives it.
    return not (mine and mine < theirs) and (first[1:] in second or not mine.isdisjoint(theirs))


def _quoted(xpath: str) -> set[str]:
    return {fold(text) for text in re.findall(r"'([^']*)'", xpath)}


def schema_org_rules(target: Target, chain: Chain) -> Iterator[Rule]:
    """Yield schema.org's places for the field, unless a sample contradicts them: a last resort."""
    if len(target.wanted) > _FEW_SAMPLES:
        return
    value_type = target.value_type
    for path in _SCHEMA_ORG_PATHS.get(" ".join(name_words(target.name)), ()):
        source = Source(path, Language.JSON_LD)
        found = (
            cut(source.texts(page, value_type.kind), Trim(), value_type, target.many)
            for page in target.pages
        )
        if all(
            not values or (usual and agreement(value_type, usual, values) >= SAME)
            for usual, values in zip(chain.values, found, strict=True)
        ):
            yield Rule(source)
