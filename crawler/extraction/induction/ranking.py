"""Trying each candidate on the samples, and ranking them by what they gave."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, repeat

from crawler.documents.page import Element, text_of
from crawler.extraction.induction.candidates import Finder, SourceCandidate
from crawler.extraction.induction.trimming import Texts, learn_trims
from crawler.extraction.kinds import SAME
from crawler.extraction.rules import Rule, Source, Trim, cut
from crawler.extraction.target import Target
from crawler.text.keys import fold

# Candidates are proposed by a few pages and tried on a few more. Only the best meet all pages.
_PROPOSING_PAGES = 3
_FIRST_ROUND_PAGES = 5
_FINALISTS = 12
_PER_NODE = 3
_MAX_CANDIDATES = 110
_WORTH_A_TRY = 0.5

_Outcome = tuple[Trim, list[list[str]], list[float], float]


@dataclass(frozen=True)
class Trial:
    """What a rule gave on each of the target's pages, and how right that was on each sample."""

    rule: Rule
    candidate: SourceCandidate
    values: Sequence[Sequence[str]]
    scores: Sequence[float]
    trust: float
    # Whether it selects several different texts, so that for one value it relies on their order.
    crowded: bool

    @property
    def merit(self) -> float:
        return merit(self.scores, self.trust)


def merit(scores: Sequence[float], trust: float) -> float:
    """Return a rule's rank. Matches count most, and trust decides between close ones."""
    return sum(scores) + trust * (0.5 + 0.06 * len(scores))


class Ranking:
    """Tries candidates for one field. Owns the trials made so far."""

    def __init__(self, target: Target, finder: Finder) -> None:
        self._target = target
        self._finder = finder
        self._texts: dict[tuple[Source, int], tuple[str, ...]] = {}
        # Many XPaths select the same texts, which need trimming and scoring only once.
        self._outcomes: dict[tuple[Texts, bool], list[_Outcome]] = {}
        self._trials: dict[Source, list[Trial]] = {}
        self._asked: set[int] = set()

    def extend(self, samples: Iterable[int]) -> list[Trial]:
        """Let some of these samples propose candidates, and return all trials, the best first."""
        proposing = list(islice((at for at in samples if at not in self._asked), _PROPOSING_PAGES))
        self._asked.update(proposing)
        everything = range(len(self._target.pages))
        others = [at for at in everything if at not in proposing]
        subset = self._subset([*proposing, *others][:_FIRST_ROUND_PAGES])
        first_round = list(self._first_round(self._proposed(proposing), *subset))
        self._outcomes.clear()
        per_node: Counter[object] = Counter()
        finalists: dict[SourceCandidate, None] = {}
        for trial in _ranked(first_round):
            per_node[trial.candidate.node] += 1
            if any(trial.scores) and per_node[trial.candidate.node] <= _PER_NODE:
                finalists[trial.candidate] = None
        few = len(everything) <= _FIRST_ROUND_PAGES
        for candidate in islice(finalists, None if few else _FINALISTS):
            self._trials[candidate.source] = list(self._try(candidate, self._target, everything))
        self._outcomes.clear()
        return _ranked(trial for trials in self._trials.values() for trial in trials)

    def _first_round(
        self, candidates: Iterable[SourceCandidate], target: Target, pages: Sequence[int]
    ) -> Iterator[Trial]:
        """Try the candidates. After one that is always right, skip those with much less trust."""
        bar = -1.0
        for candidate in candidates:
            if candidate.trust >= (bar if candidate.counts else min(bar, _WORTH_A_TRY)):
                for trial in self._try(candidate, target, pages):
                    if min(trial.scores) == 1:
                        bar = max(bar, trial.trust - 0.2)
                    yield trial

    def _proposed(self, samples: Sequence[int]) -> list[SourceCandidate]:
        best: dict[Source, SourceCandidate] = {}
        votes: Counter[Source] = Counter()
        for at in samples:
            found = list(self._finder.candidates(self._target, at))
            votes.update({candidate.source for candidate in found})
            for candidate in found:
                best.setdefault(candidate.source, candidate)
        fresh = [one for one in best.values() if one.source not in self._trials]
        fresh.sort(key=lambda one: (-0.3 * votes[one.source] - one.trust, one.source))
        return fresh[:_MAX_CANDIDATES]

    def _subset(self, samples: Sequence[int]) -> tuple[Target, Sequence[int]]:
        target = self._target
        pages = [target.pages[at] for at in samples]
        wanted = [target.wanted[at] for at in samples if at < len(target.wanted)]
        return replace(target, pages=pages, wanted=wanted), samples

    def _try(
        self, candidate: SourceCandidate, target: Target, pages: Sequence[int]
    ) -> Iterator[Trial]:
        selected = [self._select(candidate.source, at) for at in pages]
        texts = tuple(found if target.many else found[:1] for found in selected)
        crowded = any(len(set(found)) > 1 for found in selected)
        element = candidate.node.element
        apart = target.many and (crowded or (element is not None and element.tag == "a"))
        if (texts, apart) not in self._outcomes:
            trims = learn_trims(target, texts, apart=apart)
            self._outcomes[texts, apart] = [_outcome(target, texts, trim) for trim in trims]
        for trim, values, scores, doubt in self._outcomes[texts, apart]:
            if target.many:
                order = _surplus(candidate.source, target, values)
            else:
                order = -0.12 if crowded else 0.0
            rule = Rule(candidate.source, trim)
            yield Trial(rule, candidate, values, scores, candidate.trust - doubt + order, crowded)

    def _select(self, source: Source, at: int) -> tuple[str, ...]:
        if (source, at) not in self._texts:
            texts = source.texts(self._target.pages[at], self._target.value_type.kind)
            self._texts[source, at] = tuple(islice(texts, 200 if self._target.many else 3))
        return self._texts[source, at]


def _outcome(target: Target, texts: Texts, trim: Trim) -> _Outcome:
    values = [cut(found, trim, target.value_type, target.many) for found in texts]
    pairs = zip(target.wanted, values, strict=False)
    scores = [target.score(wanted, found) for wanted, found in pairs]
    return trim, values, scores, _doubt_about(trim, texts, values, scores)


def _ranked(trials: Iterable[Trial]) -> list[Trial]:
    return sorted(
        trials, key=lambda one: (-round(one.merit, 6), len(one.rule.source.path), one.rule.source)
    )


def _doubt_about(
    trim: Trim, texts: Texts, values: Sequence[Sequence[str]], scores: Sequence[float]
) -> float:
    """Return how much a rule's results speak against it, apart from the samples that it misses.

    `values` also covers the unlabelled pages, `scores` only the samples.
    """
    doubt = 0.12 * sum(map(bool, (trim.after, trim.after_last, trim.before, trim.before_last)))
    if trim.index:
        doubt += 0.15
    if " " in trim.before:
        doubt += 0.3
    given = [(found[0], kept[0]) for found, kept in zip(texts, values, strict=True) if kept]
    if not given:
        return doubt
    doubt += _doubt_about_values(given)
    # A value is mostly there on other pages too, though an empty cell may mean not.
    if others := values[len(scores) :]:
        doubt += 0.2 * sum(not found for found in others) / (len(others) + 2)
    # Blank beats wrong.
    wrong = sum(bool(found) and not score for found, score in zip(values, scores, strict=False))
    return doubt + (0.3 * wrong / len(scores) if max(scores) >= SAME else 0.3)


def _doubt_about_values(given: Sequence[tuple[str, str]]) -> float:
    """Doubt values that are cut from long texts, or never vary. Each comes after its text."""
    doubt = min(0.25, 0.004 * sum(len(text) - len(value) for text, value in given) / len(given))
    # Better the value as it stands than one converted, such as an ISBN-13 made from an ISBN-10.
    if any(_letters(value) not in _letters(text) for text, value in given[:3]):
        doubt += 0.02
    if len(given) > 1 and len({text for text, _ in given}) == 1:
        doubt += 0.3
    if len(given) > 3 and len({value for _, value in given}) == 1:
        doubt += 0.4
    return doubt


def _surplus(source: Source, target: Target, values: Sequence[Sequence[str]]) -> float:
    """Rate values beyond those that a sample names. Co-authors stand together on the page."""
    sizes = [*map(len, target.wanted), *repeat(1, len(values))]
    longer = [
        (page, found)
        for page, found, size in zip(target.pages, values, sizes, strict=False)
        if len(found) > size
    ]
    if not longer:
        return 0.0
    # A director may act in one film. On most pages, it is another field's node that was taken.
    if 2 * sum(not target.foreign.isdisjoint(found) for _, found in longer) > len(target.wanted):
        return -0.6
    are_together = all(_are_together(source.elements(page), found) for page, found in longer[:3])
    return 0.3 if are_together else -0.6


def _are_together(elements: Sequence[Element], values: Sequence[str]) -> bool:
    if len(elements) < 2 or elements[0].tag == "meta":
        return True
    around_last = {elements[-1], *elements[-1].iterancestors()}
    shared = next(one for one in [elements[0], *elements[0].iterancestors()] if one in around_last)
    is_near = sum(1 for one in elements[0].iterancestors() if one not in around_last) < 3
    return is_near and len(text_of(shared)) < 60 + sum(
        min(len(value), 200) + 25 for value in values
    )


def _letters(text: str) -> str:
    return fold(text).replace(" ", "")
