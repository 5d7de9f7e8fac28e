"""Keeping fields apart whose samples lead to the same node."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

from crawler.extraction.induction.attempts import Attempt
from crawler.extraction.induction.chains import best_chain
from crawler.extraction.induction.ranking import Trial


def tell_apart(attempts: dict[str, Attempt]) -> dict[str, str]:
    """The better claim keeps the node, and the other field moves. Returns those that cannot."""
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
    """The attempt's trials that read no node of a rival's."""
    taken = [
        trial
        for rival in rivals
        if rival is not attempt and _are_rivals(attempt, rival)
        for trial in rival.chain.trials
    ]
    return [one for one in attempt.trials if not any(_read_alike(one, other) for other in taken)]


def _are_rivals(one: Attempt, other: Attempt) -> bool:
    """`author` and `authors`, or `year` and `date`, rightly share a node."""
    first, second = one.target, other.target
    return (first.many, first.value_type.kind) == (second.many, second.value_type.kind)


def _collide(one: Attempt, other: Attempt) -> bool:
    return _are_rivals(one, other) and _read_alike(one.chain.trials[0], other.chain.trials[0])


def _read_alike(one: Trial, other: Trial) -> bool:
    """Two cuts from one text, such as a width and a height, are different readings."""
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
    return f"it is ambiguous: no sample tells it from {other!r}, so add one in which they differ"
