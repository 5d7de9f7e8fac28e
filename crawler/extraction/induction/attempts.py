"""Learning one field: what its samples may mean, and the best chain of rules for that."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crawler.documents.page import Page
from crawler.extraction.induction.candidates import Finder
from crawler.extraction.induction.chains import Chain, best_chain
from crawler.extraction.induction.ranking import Ranking, Trial
from crawler.extraction.induction.verdict import is_convincing
from crawler.extraction.kinds import RESPELLED, Kind, infer_type
from crawler.extraction.target import Sample, Target, several

MAX_UNLABELLED = 12
_ROUNDS = 3
_PLURAL = re.compile(r"(?<![sui])(?<!serie)(?<!new)(?<!specie)s$", re.IGNORECASE)


@dataclass(frozen=True)
class Attempt:
    target: Target
    trials: Sequence[Trial]
    chain: Chain

    @property
    def score(self) -> float:
        return round(sum(self.chain.scores) / len(self.chain.scores), 6)


def targets_for(
    name: str, samples: Sequence[Sample], pages: Sequence[Page], kind: Kind | None
) -> list[Target]:
    """The ways to understand the samples, the likelier first: `a; b` is two values, or one."""
    having = [sample for sample in samples if sample.given(name)]
    own = [sample.page for sample in having]
    taken = set(own)
    others = [page for page in pages if page not in taken][:MAX_UNLABELLED]
    foreign = frozenset(
        value for one in having for other in one.values for value in one.given(other)
    ).difference(part for one in having for cell in one.given(name) for part in several(cell))

    def target(wanted: Sequence[tuple[str, ...]], many: bool) -> Target:
        value_type = infer_type(name, [value for values in wanted for value in values], kind)
        if value_type.kind is Kind.URL:
            pairs = zip(own, wanted, strict=True)
            wanted = [tuple(page.absolute(url) or url for url in urls) for page, urls in pairs]
        return Target(name, value_type, many, own + others, wanted, foreign)

    cells = [sample.given(name) for sample in having]
    if not all(isinstance(sample.values[name], str) for sample in having):
        return [target(cells, True)]
    parts = [several(cell) or (cell,) for (cell,) in cells]
    one, many = target(cells, False), target(parts, True)
    is_plural = _PLURAL.search(name) is not None
    if any(len(values) > 1 for values in parts):
        return [many, one] if is_plural else [one, many]
    if not is_plural or not (many.value_type.kind is Kind.URL or _are_names(parts)):
        return [one]
    by_comma = [tuple(cell.split(", ")) for (cell,) in cells]
    return [many] if by_comma == parts else [target(by_comma, True), many]


def best_attempt(targets: Sequence[Target], finder: Finder) -> Attempt | None:
    found = [attempt for target in targets if (attempt := _attempt(target, finder))]
    return max(found, key=lambda one: (one.score, _spans_nodes(one)), default=None)


def _attempt(target: Target, finder: Finder) -> Attempt | None:
    ranking = Ranking(target, finder)
    unexplained = list(range(len(target.wanted)))
    attempt = None
    for _ in range(_ROUNDS):
        if trials := ranking.extend(unexplained):
            chain = best_chain(trials)
            attempt = Attempt(target, trials, chain)
            # A sample that the chain answers differently may be wrong; a blank is a new layout.
            standing = zip(
                map(bool, chain.values), chain.scores, range(len(chain.scores)), strict=False
            )
            unexplained = [at for _, score, at in sorted(standing) if score < RESPELLED]
        if not unexplained:
            break
    return attempt if attempt and is_convincing(attempt.chain, target) else None


def _spans_nodes(attempt: Attempt) -> bool:
    best = sum(attempt.trials[0].scores)
    return attempt.target.many and any(
        trial.crowded and sum(trial.scores) >= best for trial in attempt.trials
    )


def _are_names(cells: Sequence[Sequence[str]]) -> bool:
    """Unlike "pages", "hours" or "notes", which are plural in grammar only."""
    values = [part for values in cells for value in values for part in value.split(", ")]
    return all(len(value.split()) <= 5 and not re.search(r"\d", value) for value in values)
