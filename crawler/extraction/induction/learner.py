"""Learning a wrapper from samples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from zlib import crc32

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction.induction.attempts import (
    MAX_UNLABELLED,
    Attempt,
    best_attempt,
    confidence,
    targets_for,
    tell_apart,
    unclaimed,
    why_not,
)
from crawler.extraction.induction.candidates import Finder
from crawler.extraction.induction.chains import schema_org_rules, with_spares
from crawler.extraction.induction.paper import paper_fields
from crawler.extraction.induction.xpaths import named_ancestors
from crawler.extraction.kinds import Kind
from crawler.extraction.rules import found_on
from crawler.extraction.target import Sample
from crawler.extraction.wrapper import Field, Wrapper

METHODS = ("default", "paper")
_LANDMARKS_PER_FIELD = 2


@dataclass(frozen=True)
class Induction:
    """What was learned from the samples."""

    wrapper: Wrapper
    # Why each of the other fields was not learned.
    failures: Mapping[str, str]


def induce(
    samples: Iterable[Sample],
    *,
    unlabelled: Iterable[Page] = (),
    kinds: Mapping[str, Kind] | None = None,
    method: str = "default",
    exact: bool = False,
) -> Induction:
    """Learn a wrapper. `unlabelled` are more pages of the same kind, which break ties.

    A sample may name only the first values of a list, unless the samples are `exact`.
    """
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
    pages = [sample.page for sample in samples] + sorted(unlabelled, key=_order)[:MAX_UNLABELLED]
    attempts, unlearned = _attempts(given, samples, pages, kinds or {}, exact)
    failures |= unlearned
    failures |= tell_apart(attempts)
    fields = {name: field_of(attempts[name], attempts) for name in given if name not in failures}
    return Induction(Wrapper(fields, landmarks(fields.values(), pages[: len(samples)])), failures)


def _attempts(
    names: Sequence[str],
    samples: Sequence[Sample],
    pages: Sequence[Page],
    kinds: Mapping[str, Kind],
    exact: bool,
) -> tuple[dict[str, Attempt], dict[str, str]]:
    """Return the best attempt at each field, and why there is none for the others."""
    values = {value for sample in samples for name in names for value in sample.given(name)}
    finder = Finder(pages, values)
    attempts, failures = {}, {}
    for name in names:
        targets = targets_for(name, samples, pages, kinds.get(name))
        if found := best_attempt([replace(target, exact=exact) for target in targets], finder):
            attempts[name] = found
        else:
            failures[name] = why_not(targets[0], finder)
    return attempts, failures


def _order(page: Page) -> tuple[int, str]:
    """An order that depends on the pages alone, so that the order of the samples does not count."""
    return crc32(page.html.encode(errors="replace")), page.url


def _field_names(samples: Sequence[Sample]) -> list[str]:
    place: dict[str, int] = {}
    for sample in samples:
        for at, name in enumerate(sample.values):
            place[name] = max(at, place.get(name, 0))
    return sorted(place, key=lambda name: (place[name], name))


def field_of(attempt: Attempt, attempts: Mapping[str, Attempt]) -> Field:
    """Build the attempt's field. Its spare rules read no node that another field has taken."""
    target = attempt.target
    chain = with_spares(attempt.chain, unclaimed(attempt, attempts.values()), target)
    found = [tuple(values) for values in chain.values if values]
    best = max(range(len(chain.scores)), key=chain.scores.__getitem__)
    return Field(
        rules=(*(trial.rule for trial in chain.trials), *schema_org_rules(target, chain)),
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


def landmarks(fields: Iterable[Field], pages: Sequence[Page]) -> tuple[str, ...]:
    """Return XPaths of the values' nearest named ancestors that every one of the pages has."""
    found: set[str] = set()
    for field in fields:
        shared = (
            xpath
            for xpath in _holders(field, pages[0])
            if xpath in found or all(found_on(page, xpath) for page in pages)
        )
        found.update(list(islice(shared, _LANDMARKS_PER_FIELD)))
    return tuple(sorted(found))


def _holders(field: Field, page: Page) -> list[str]:
    for rule in field.rules:
        for element in rule.source.elements(page)[:1]:
            if holders := [f"//{path.xpath}" for _, path in named_ancestors(element)]:
                return holders
    return []
