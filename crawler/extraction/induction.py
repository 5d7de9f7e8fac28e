"""Learning a wrapper from samples."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

from crawler.errors import InputError
from crawler.extraction.candidates import Finder
from crawler.extraction.chains import Chain, best_chain, with_spares
from crawler.extraction.kinds import RESPELLED, Kind, infer_type
from crawler.extraction.landmarks import landmarks
from crawler.extraction.paper import paper_fields
from crawler.extraction.ranking import Ranking, Trial
from crawler.extraction.target import Sample, Target, several
from crawler.extraction.verdict import confidence, is_convincing, why_not
from crawler.extraction.wrapper import Field, Wrapper
from crawler.page import Page

__all__ = ["METHODS", "Induction", "Kind", "Sample", "induce"]

METHODS = ("default", "paper")
_MAX_UNLABELLED = 12
_ROUNDS = 3
_PLURAL = re.compile(r"(?<![sui])(?<!serie)(?<!new)(?<!specie)s$", re.IGNORECASE)


@dataclass(frozen=True)
class Induction:
    wrapper: Wrapper
    # Why each of the other fields was not learned.
    failures: Mapping[str, str]


@dataclass(frozen=True)
class _Attempt:
    target: Target
    trials: Sequence[Trial]
    chain: Chain


def induce(
    samples: Iterable[Sample],
    *,
    unlabelled: Iterable[Page] = (),
    kinds: Mapping[str, Kind] | None = None,
    method: str = "default",
) -> Induction:
    """`unlabelled` are more pages of the same kind. They break ties between rules."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}: use {' or '.join(METHODS)}.")
    samples = sorted(samples, key=lambda one: (_order(one.page), repr(sorted(one.values.items()))))
    names = _field_names(samples)
    failures = {
        name: "no sample has a value for it"
        for name in names
        if not any(sample.given(name) for sample in samples)
    }
    given = [name for name in names if name not in failures]
    if method == "paper":
        return Induction(Wrapper(paper_fields(samples, given)), failures)
    pages = [sample.page for sample in samples] + sorted(unlabelled, key=_order)[:_MAX_UNLABELLED]
    lengths = (len(value) for one in samples for name in given for value in one.given(name))
    finder = Finder(pages, max(lengths, default=0))
    attempts = {}
    for name in given:
        targets = _targets(name, samples, pages, (kinds or {}).get(name))
        found = [attempt for target in targets if (attempt := _attempt(target, finder))]
        if found:
            attempts[name] = max(found, key=lambda one: round(sum(one.chain.scores), 6))
        else:
            failures[name] = why_not(targets[0], finder)
    failures |= _tell_apart(attempts)
    fields = {name: _field(attempts[name], attempts) for name in given if name not in failures}
    return Induction(Wrapper(fields, landmarks(fields.values(), pages[: len(samples)])), failures)


def _order(page: Page) -> tuple[int, str]:
    """An order that depends on the pages alone, so that the order of the samples does not count."""
    return crc32(page.html.encode(errors="replace")), page.url


def _field_names(samples: Sequence[Sample]) -> list[str]:
    place: dict[str, int] = {}
    for sample in samples:
        for at, name in enumerate(sample.values):
            place[name] = max(at, place.get(name, 0))
    return sorted(place, key=lambda name: (place[name], name))


def _targets(
    name: str, samples: Sequence[Sample], pages: Sequence[Page], kind: Kind | None
) -> list[Target]:
    """The ways to understand the samples: `a; b` is two values, or one. A tie goes to the first."""
    having = [sample for sample in samples if sample.given(name)]
    own = [sample.page for sample in having]
    others = [page for page in pages if page not in own][:_MAX_UNLABELLED]

    def target(wanted: Sequence[tuple[str, ...]], many: bool) -> Target:
        value_type = infer_type(name, [value for values in wanted for value in values], kind)
        return Target(name, value_type, many, own + others, wanted)

    cells = [sample.given(name) for sample in having]
    if not all(isinstance(sample.values[name], str) for sample in having):
        return [target(cells, True)]
    parts = [several(cell) or (cell,) for (cell,) in cells]
    one, many = target(cells, False), target(parts, True)
    are_names = many.value_type.kind is Kind.URL or all(
        len(value.split()) <= 5 and not re.search(r"\d", value) for part in parts for value in part
    )
    is_plural = _PLURAL.search(name)
    if any(len(values) > 1 for values in parts):
        return [many, one] if is_plural else [one, many]
    return [many] if is_plural and are_names else [one]


def _attempt(target: Target, finder: Finder) -> _Attempt | None:
    ranking = Ranking(target, finder)
    unexplained = list(range(len(target.wanted)))
    attempt = None
    for _ in range(_ROUNDS):
        if trials := ranking.extend(unexplained):
            attempt = _Attempt(target, trials, best_chain(trials))
            # A sample that the chain answers differently may be wrong; a blank is a new layout.
            chain = attempt.chain
            unexplained = [at for at, score in enumerate(chain.scores) if score < RESPELLED]
            unexplained.sort(key=lambda at: (bool(chain.values[at]), chain.scores[at]))
        if not unexplained:
            break
    return attempt if attempt and is_convincing(attempt.chain, target) else None


def _tell_apart(attempts: dict[str, _Attempt]) -> dict[str, str]:
    """Where two fields read one node, the better claim keeps it and the other looks elsewhere."""
    failures = {}
    for name, other in ((one, two) for one in attempts for two in attempts if one != two):
        mine, theirs = attempts[name], attempts[other]
        if other in failures or not _collide(mine, theirs):
            continue
        if _claim(mine) > _claim(theirs):
            continue
        taken = {trial.candidate.node[1:] for trial in theirs.chain.trials}
        rest = [
            one
            for one in mine.trials
            if one.candidate.named and one.candidate.node[1:] not in taken
        ]
        if rest and sum((chain := best_chain(rest)).scores) >= sum(mine.chain.scores):
            attempts[name] = _Attempt(mine.target, rest, chain)
        elif _claim(mine)[0] < _claim(theirs)[0]:
            failures[name] = f"the site does not show it, only the similar {other!r}"
        else:
            failures[name] = (
                f"it is ambiguous: it equals {other!r} in every sample, "
                "so add a sample in which the two differ"
            )
    return failures


def _collide(one: _Attempt, other: _Attempt) -> bool:
    """`author` and `authors`, or `isbn10` and `isbn13`, rightly share a node."""
    first, second = one.target, other.target
    return (
        one.chain.trials[0].rule == other.chain.trials[0].rule
        and (first.many, first.value_type) == (second.many, second.value_type)
        and first.words.isdisjoint(second.words - first.words.intersection({"price"}))
    )


def _claim(attempt: _Attempt) -> tuple[float, bool]:
    chain = attempt.chain
    return round(sum(chain.scores) / len(chain.scores), 1), chain.trials[0].candidate.named


def _field(attempt: _Attempt, attempts: Mapping[str, _Attempt]) -> Field:
    target = attempt.target
    # A spare must not be another field's node, however alike their samples are.
    taken = {
        trial.candidate.node[1:]
        for other in attempts.values()
        if other.target.words.isdisjoint(target.words)
        for trial in other.chain.trials
    }
    free = [trial for trial in attempt.trials if trial.candidate.node[1:] not in taken]
    chain = with_spares(attempt.chain, free, target)
    found = [tuple(values) for values in chain.values if values]
    best = max(range(len(chain.scores)), key=chain.scores.__getitem__)
    return Field(
        rules=tuple(trial.rule for trial in chain.trials),
        kind=target.value_type.kind,
        form=target.value_type.form,
        many=target.many,
        confidence=confidence(chain),
        matched=chain.matched,
        samples=len(target.wanted),
        example="; ".join(chain.values[best]),
        present=round(len(found) / len(chain.values), 2),
        varies=len(set(found)) > 1,
    )
