"""A search: the best matches, with duplicates folded, ranked again for a profile."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from crawler.documents.urls import canonical_url
from crawler.search.concepts import Concept, concepts_of
from crawler.search.entries import Entry
from crawler.search.index import Index, Matches
from crawler.search.profiles import Profile, Weights, is_url, preferences, prominence
from crawler.search.snippets import Highlighter
from crawler.search.terms import query_words
from crawler.text.words import stem

# These many results give the concepts, and are ranked again.
POOL = 100
# Reading stops here, even if copies of one page are all that it has found.
_MOST_COPIES = 5000
_CONCEPT_SHARE = 0.25
# How many times its score the result that best fits a profile gains, or the worst loses.
_STRONGEST_PULL = 3.0
# Below this, a fit is chance, and is not scaled up to the full pull.
_CLEAR_FIT = 0.1


@dataclass(frozen=True, slots=True)
class SearchResult:
    entry: Entry
    snippet: str
    score: float
    also_at: list[str]


@dataclass(frozen=True, slots=True)
class SearchAnswer:
    results: list[SearchResult]
    concepts: list[Concept]
    highlighter: Highlighter
    matches: int  # before folding
    is_partial: bool  # nothing had all of the words
    hidden: int


@dataclass(slots=True)
class _Group:
    """Entries that are shown as one result."""

    score: float
    entries: list[Entry]

    @property
    def original(self) -> Entry:
        return min(self.entries, key=lambda entry: entry.is_copy)


def search(index: Index, query: str, profile: Profile | None = None, *, limit: int) -> SearchAnswer:
    words = query_words(query)
    matches, highlighter = index.matching(words), Highlighter(words)
    unwanted = _marks_of_hidden(index, profile.dislikes if profile else ())
    groups, hidden = _folded(index, matches, max(limit, POOL), unwanted)
    entries = [group.original for group in groups]
    snippets = [highlighter.snippet(entry.text) for entry in entries]
    pool = [(snippets[at], entry.language) for at, entry in enumerate(entries[:POOL])]
    concepts = concepts_of(pool, words)
    pulls = [1.0] * len(pool)
    if profile and pool:
        pulls = _pulls(entries[:POOL], concepts, preferences(index, profile), words)
    pulls += [min(pulls, default=1.0)] * (len(groups) - len(pool))
    results = [
        SearchResult(entry, snippet, group.score * pull, _other_urls(entry, group))
        for group, entry, snippet, pull in zip(groups, entries, snippets, pulls, strict=True)
    ]
    results.sort(key=lambda result: -result.score)
    return SearchAnswer(
        results[:limit], concepts, highlighter, matches.count, matches.is_partial, hidden
    )


def _marks_of_hidden(index: Index, dislikes: Sequence[str]) -> set[str]:
    marks: set[str] = set()
    for url in filter(is_url, dislikes):
        entry = index.entry_at(url)
        marks.update(entry.marks if entry else [canonical_url(url)])
    return marks


def _folded(
    index: Index, matches: Matches, wanted: int, unwanted: Collection[str]
) -> tuple[list[_Group], int]:
    """The best groups of entries that are one result, and how many entries were hidden."""
    groups: list[_Group] = []
    by_mark: dict[str, _Group] = {}
    hidden = 0
    for score, entry in index.best(matches, min(matches.count, wanted + _MOST_COPIES) or 1):
        if any(mark in unwanted for mark in entry.marks):
            hidden += 1
            continue
        group = next((by_mark[mark] for mark in entry.marks if mark in by_mark), None)
        if group is None:
            if len(groups) == wanted:
                break
            groups.append(group := _Group(score, []))
        group.entries.append(entry)
        by_mark |= dict.fromkeys(entry.marks, group)
    return groups, hidden


def _other_urls(shown: Entry, group: _Group) -> list[str]:
    return list(dict.fromkeys(entry.url for entry in group.entries if entry.url != shown.url))


def _pulls(
    entries: Sequence[Entry], concepts: Sequence[Concept], liking: Weights, words: Sequence[str]
) -> list[float]:
    """For each entry, the factor that its concepts and its commonest words earn it."""
    asked = set(map(stem, words))  # Every result has these, so they tell none from another.
    liking = {term: weight for term, weight in liking.items() if term not in asked}
    fits = [
        (1 - _CONCEPT_SHARE)
        * sum(liking.get(stem(word), 0) * weight for word, weight in prominence(entry.gist).items())
        for entry in entries
    ]
    sizes = [sum(at in concept.snippets for concept in concepts) for at in range(len(entries))]
    for concept in concepts:
        preference = sum(liking.get(term, 0) for term in concept.stems) / len(concept.stems)
        for at in concept.snippets:
            fits[at] += _CONCEPT_SHARE * preference / math.sqrt(sizes[at])
    scale = max(_CLEAR_FIT, *map(abs, fits))
    return [_STRONGEST_PULL ** (fit / scale) for fit in fits]
