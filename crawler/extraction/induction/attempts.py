"""Learning each field: what its samples may mean, its best chain, and whether that is enough."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from crawler.documents.page import Page
from crawler.extraction.induction.candidates import Finder
from crawler.extraction.induction.chains import Chain, best_chain
from crawler.extraction.induction.ranking import Ranking, Trial
from crawler.extraction.kinds import RELATED, RESPELLED, Kind, infer_type
from crawler.extraction.target import Sample, Target, several
from crawler.text.keys import fold

MAX_UNLABELLED = 12
_ROUNDS = 3
# A page has many values of these kinds, so one may match a sample by chance.
_EASY_TO_MATCH = (Kind.NUMBER, Kind.YEAR)
_PLURAL = re.compile(r"(?<![sui])(?<!serie)(?<!new)(?<!specie)s$", re.IGNORECASE)
_PAGES_EXAMINED = 8


@dataclass(frozen=True)
class Attempt:
    """The rules that were tried for one field, and the best chain of them."""

    target: Target
    trials: Sequence[Trial]
    chain: Chain

    @property
    def score(self) -> float:
        return round(sum(self.chain.scores) / len(self.chain.scores), 6)


def targets_for(
    name: str, samples: Sequence[Sample], pages: Sequence[Page], kind: Kind | None
) -> list[Target]:
    """Return the ways to read the samples, the likelier first: `a; b` is two values, or one."""
    having = [sample for sample in samples if sample.given(name)]
    own = [sample.page for sample in having]
    taken = set(own)
    others = [page for page in pages if page not in taken][:MAX_UNLABELLED]
    foreign = _values_of_other_fields(name, having)

    def target(wanted: Sequence[tuple[str, ...]], many: bool) -> Target:
        value_type = infer_type(name, [value for values in wanted for value in values], kind)
        if value_type.kind is Kind.URL:
            pairs = zip(own, wanted, strict=True)
            wanted = [tuple(page.absolute(url) or url for url in urls) for page, urls in pairs]
        return Target(name, value_type, many, own + others, wanted, foreign)

    cells = [sample.given(name) for sample in having]
    if not all(isinstance(sample.values[name], str) for sample in having):
        return [target(cells, True)]
    return _targets_of_cells(name, [cell for (cell,) in cells], target)


def _targets_of_cells(
    name: str, cells: Sequence[str], target: Callable[[Sequence[tuple[str, ...]], bool], Target]
) -> list[Target]:
    parts = [several(cell) or (cell,) for cell in cells]
    one, many = target([(cell,) for cell in cells], False), target(parts, True)
    is_plural = _PLURAL.search(name) is not None
    if any(len(values) > 1 for values in parts):
        return [many, one] if is_plural else [one, many]
    if not is_plural or not (many.value_type.kind is Kind.URL or _are_names(parts)):
        return [one]
    by_comma = [tuple(cell.split(", ")) for cell in cells]
    return [many] if by_comma == parts else [target(by_comma, True), many]


def _values_of_other_fields(name: str, samples: Sequence[Sample]) -> frozenset[str]:
    every = {value for one in samples for field in one.values for value in one.given(field)}
    own = {part for one in samples for cell in one.given(name) for part in several(cell)}
    return frozenset(every - own)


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
            results = zip(
                map(bool, chain.values), chain.scores, range(len(chain.scores)), strict=False
            )
            unexplained = [at for _, score, at in sorted(results) if score < RESPELLED]
        if not unexplained:
            break
    return attempt if attempt and is_convincing(attempt.chain, target) else None


def _spans_nodes(attempt: Attempt) -> bool:
    best = sum(attempt.trials[0].scores)
    return attempt.target.many and any(
        trial.crowded and sum(trial.scores) >= best for trial in attempt.trials
    )


def _are_names(cells: Sequence[Sequence[str]]) -> bool:
    """Return whether the cells list names, unlike those of "pages", "hours" or "notes"."""
    values = [part for values in cells for value in values for part in value.split(", ")]
    return all(len(value.split()) <= 5 and not re.search(r"\d", value) for value in values)


def tell_apart(attempts: dict[str, Attempt]) -> dict[str, str]:
    """Move the weaker of two fields that read one node. Return why, for each that cannot move."""
    failures: dict[str, str] = {}
    for pair in combinations(attempts, 2):
        weak, strong = sorted(pair, key=lambda name: _claim(attempts[name]))
        if strong in failures or not _collide(attempts[weak], attempts[strong]):
            continue
        loser, winner = attempts[weak], attempts[strong]
        elsewhere = [
            trial
            for trial in unclaimed(loser, [winner])
            if sum(trial.scores) >= sum(loser.chain.scores)
        ]
        if named := [trial for trial in elsewhere if trial.candidate.named]:
            attempts[weak] = Attempt(loser.target, named, best_chain(named))
        elif loser.score < winner.score - 0.2:
            failures[weak] = f"the site does not show it, only the similar {strong!r}"
        elif not elsewhere and loser.target.words & winner.target.words:
            continue  # Two names for one thing, such as "brand" and "manufacturer".
        else:
            failures[weak] = _ambiguous(strong)
            if _claim(loser) == _claim(winner):
                failures[strong] = _ambiguous(weak)
    return failures


def unclaimed(attempt: Attempt, rivals: Iterable[Attempt]) -> list[Trial]:
    """Return the attempt's trials that read no node of a rival's."""
    taken = [
        trial
        for rival in rivals
        if rival is not attempt and _are_rivals(attempt, rival)
        for trial in rival.chain.trials
    ]
    return [one for one in attempt.trials if not any(_read_alike(one, other) for other in taken)]


def _are_rivals(one: Attempt, other: Attempt) -> bool:
    """Return whether two fields must not share a node, as `year` and `date` may."""
    first, second = one.target, other.target
    return (first.many, first.value_type.kind) == (second.many, second.value_type.kind)


def _collide(one: Attempt, other: Attempt) -> bool:
    return _are_rivals(one, other) and _read_alike(one.chain.trials[0], other.chain.trials[0])


def _read_alike(one: Trial, other: Trial) -> bool:
    """Return whether two trials read the same values from the same node."""
    if (
        one.rule.source != other.rule.source
        and one.candidate.node.place != other.candidate.node.place
    ):
        return False
    values, others = ({found[0] for found in trial.values if found} for trial in (one, other))
    return 2 * len(values & others) > min(len(values), len(others))


def _claim(attempt: Attempt) -> tuple[float, float]:
    return round(attempt.score, 1), attempt.chain.trials[0].candidate.named


def _ambiguous(other: str) -> str:
    return f"it is ambiguous: it equals {other!r} in all samples. Add a sample where they differ"


def is_convincing(chain: Chain, target: Target) -> bool:
    """Return whether the chain's matches are too many, or too varied, to be chance."""
    total, named = len(chain.scores), bool(chain.trials[0].candidate.named)
    answered = [score for score, found in zip(chain.scores, chain.values, strict=False) if found]
    close = [target.wanted[at] for at, score in enumerate(chain.scores) if score >= RESPELLED]
    is_distinctive = target.value_type.kind not in _EASY_TO_MATCH
    if len(close) > total / 2:
        # The year of the copyright line matches every sample from that year.
        return named or is_distinctive or chain.trust > 0 or len(set(close)) > 1
    if named and sum(score >= RELATED for score in answered) >= 0.2 * len(answered):
        return bool(close) or chain.trust > 0.7
    return _convinces_with_few_matches(chain, target, close, len(answered))


def _convinces_with_few_matches(
    chain: Chain, target: Target, close: Sequence[tuple[str, ...]], answered: int
) -> bool:
    """Judge a chain that read only the `close` samples, and gave a value on `answered` pages."""
    total = len(chain.scores)
    if total > 2 and len(set(target.wanted)) > 2 and chain.matched == total and close:
        return True
    if target.value_type.kind not in _EASY_TO_MATCH and len(set(close)) > 1:
        return len(close) >= 0.15 * answered and chain.matched >= 0.3 * answered
    # A field that few pages show: right wherever it appears.
    return len(close) > 0.7 * answered and chain.trust > 0.5


def confidence(chain: Chain) -> float:
    """Return a score from 0 to 1, by the samples matched, their number and the rules' trust."""
    doubt = 1 - min(max(chain.trust, 0.0), 1.0) * 0.6
    return round(sum(chain.scores) / (len(chain.scores) + doubt), 2)


def why_not(target: Target, finder: Finder) -> str:
    """Tell a value that the site does not show from one that has no node of its own."""
    examined = range(min(len(target.wanted), _PAGES_EXAMINED))
    are_equal = target.value_type.are_equal
    alone = inside = 0
    for at in examined:
        value = target.wanted[at][0]
        shown = [node for node in finder.hits(target, at) if not node.step.startswith("@")]
        if any(
            are_equal([node.text], [value]) and len(node.text) < len(value) + 15 for node in shown
        ):
            alone += 1
        elif is_in_text(value, target.pages[at].text):
            inside += 1
    if alone + inside <= len(examined) / 2:
        return "the site does not show it: the sample values are not on most of their pages"
    if inside >= alone:
        return (
            "the node is too coarse: the values are inside a longer text, and no fixed words or "
            "signs mark where they start and end. Give the whole text as the sample"
        )
    return "the values are on the pages, but in a different place on each"


def is_in_text(value: str, text: str) -> bool:
    """Return whether the text has the value as whole words, apart from case and punctuation."""
    needle = fold(value)
    return (f" {needle} " if needle.isascii() else needle) in f" {fold(text)} "
