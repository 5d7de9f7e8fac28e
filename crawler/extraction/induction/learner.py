"""Learning a wrapper from samples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.extraction.induction.ambiguity import tell_apart, unclaimed
from crawler.extraction.induction.attempts import MAX_UNLABELLED, Attempt, best_attempt, targets_for
from crawler.extraction.induction.candidates import Finder
from crawler.extraction.induction.chains import with_spares
from crawler.extraction.induction.landmarks import landmarks
from crawler.extraction.induction.paper import paper_fields
from crawler.extraction.induction.schema_org_defaults import customary_rules
from crawler.extraction.induction.verdict import confidence, why_not
from crawler.extraction.kinds import Kind
from crawler.extraction.target import Sample
from crawler.extraction.wrapper import Field, Wrapper

__all__ = ["METHODS", "Induction", "Kind", "Sample", "induce"]

METHODS = ("default", "paper")


@dataclass(frozen=True)
class Induction:
    wrapper: Wrapper
    # Why each of the other fields was not learned.
    failures: Mapping[str, str]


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
    pages = [sample.page for sample in samples] + sorted(unlabelled, key=_order)[:MAX_UNLABELLED]
    values = {value for one in samples for name in given for value in one.given(name)}
    finder = Finder(pages, values)
    attempts = {}
    for name in given:
        targets = targets_for(name, samples, pages, (kinds or {}).get(name))
        if found := best_attempt(targets, finder):
            attempts[name] = found
        else:
            failures[name] = why_not(targets[0], finder)
    failures |= tell_apart(attempts)
    fields = {name: field_of(attempts[name], attempts) for name in given if name not in failures}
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


def field_of(attempt: Attempt, attempts: Mapping[str, Attempt]) -> Field:
    target = attempt.target
    chain = with_spares(attempt.chain, unclaimed(attempt, attempts.values()), target)
    found = [tuple(values) for values in chain.values if values]
    best = max(range(len(chain.scores)), key=chain.scores.__getitem__)
    return Field(
        rules=(*(trial.rule for trial in chain.trials), *customary_rules(target, chain)),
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
