"""Rules for a column, from the paths that induction proposes for its nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from crawler.documents.page import Page
from crawler.extraction.discovery.site import Column, Origin
from crawler.extraction.induction.candidates import Finder, SourceCandidate
from crawler.extraction.induction.trimming import learn_trims
from crawler.extraction.kinds import Kind, ValueType
from crawler.extraction.rules import Rule, Source, Trim, cut
from crawler.extraction.target import Target

_MOST_LAYOUTS = 3
_MOST_CANDIDATES = 30
# So many that are right on their own page are tried on all the others.
_MOST_TRIALS = 8
_PAGES_FOR_A_TRIM = 8


class _Trial(NamedTuple):
    rule: Rule
    right: list[Page]
    worth: float


def rules_for(column: Column, pages: Sequence[Page], finder: Finder) -> tuple[Rule, ...]:
    """Return rules that give the column's values, or none if no rule gives most of them."""
    if column.source:
        return (Rule(column.source),)
    rules: list[Rule] = []
    unread = list(pages)
    right = 0
    for _ in range(_MOST_LAYOUTS):
        missing = [page for page in unread if page in column.cells]
        trials = _trials(column, missing, unread, finder) if missing else ()
        best = max(trials, key=lambda trial: trial.worth, default=None)
        if best is None or best.worth <= 0:
            break
        rules.append(best.rule)
        right += len(best.right)
        unread = [page for page in unread if page not in best.right]
    return tuple(rules) if right >= 0.6 * len(column.cells) else ()


def _trials(
    column: Column, missing: Sequence[Page], unread: Sequence[Page], finder: Finder
) -> Iterator[_Trial]:
    """Try the paths to one page's node, the most trusted first, until one is right everywhere."""
    # A list shows its form best where it is longest. Otherwise a typical page is wanted.
    ranked = sorted(
        missing, key=lambda page: (len(column.cells[page].values), len(column.cells[page].text))
    )
    first = ranked[-1 if column.many else len(ranked) // 2]
    pages = [first, *(page for page in missing if page is not first)]
    value_type = ValueType(
        Kind.URL if column.cells[first].node.step in ("@href", "@src", "@data-src") else Kind.TEXT
    )
    wanted = [column.cells[page].values for page in pages]
    target = Target(column.name, value_type, column.many, pages, wanted, exact=True)
    candidates = finder.candidates_at(column.cells[first].node, target, 0)
    trusted = sorted(dict.fromkeys(candidates), key=lambda one: (one.counts, -one.trust))
    hopeful = (one for one in trusted[:_MOST_CANDIDATES] if _starts_right(one.source, target))
    for rank, candidate in enumerate(islice(hopeful, _MOST_TRIALS)):
        texts = {page: _texts(candidate.source, target, page) for page in unread}
        trial = _trial(column, candidate, target, texts)
        yield trial._replace(worth=trial.worth - 0.02 * rank)
        if trial.worth >= len(missing):
            return


def _texts(source: Source, target: Target, page: Page) -> list[str]:
    return list(islice(source.texts(page, target.value_type.kind), 200 if target.many else 1))


def _starts_right(source: Source, target: Target) -> bool:
    texts = _texts(source, target, target.pages[0])
    return bool(texts) and target.wanted[0][0] in texts[0]


def _trim(column: Column, target: Target, texts: Mapping[Page, list[str]]) -> Trim:
    """Return the trim that makes the values of the texts, learned from a few pages."""
    odd = [
        page
        for page, wanted in zip(target.pages, target.wanted, strict=True)
        if texts[page] and _values(texts[page], Trim(), target) != wanted
    ]
    if not any(column.cells[page].values[0] in texts[page][0] for page in odd):
        return Trim()
    few = list(dict.fromkeys([*odd[: _PAGES_FOR_A_TRIM // 2], *target.pages]))[:_PAGES_FOR_A_TRIM]
    sample = replace(target, pages=few, wanted=[column.cells[page].values for page in few])
    return learn_trims(sample, [texts[page] for page in few], apart=True)[0]


def _values(texts: Sequence[str], trim: Trim, target: Target) -> tuple[str, ...]:
    return tuple(cut(texts, trim, target.value_type, target.many))


def _trial(
    column: Column, candidate: SourceCandidate, target: Target, texts: Mapping[Page, list[str]]
) -> _Trial:
    trim = _trim(column, target, texts)
    # Where no cell was found, a label or a name may still be right. A position is not.
    is_named = "normalize-space()" in candidate.source.path or column.origin is not Origin.LABEL
    stray_cost = 0.1 if is_named and not candidate.counts else 2
    right, cost = [], 0.0
    for page in texts:
        found = _values(texts[page], trim, target)
        if page not in column.cells:
            cost += stray_cost if found else 0
        elif found == column.cells[page].values:
            right.append(page)
        elif found:
            cost += 0.3 if column.cells[page].values[0] in found[0] else 2
    return _Trial(Rule(candidate.source, trim), right, len(right) - cost)
