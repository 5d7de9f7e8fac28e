"""A search: the best matches, with duplicates folded, ranked again for a profile."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from crawler.documents.urls import address_key
from crawler.search.entries import Entry, mark_keys
from crawler.search.index import Index, Matches, ResultCount
from crawler.search.profiles import Profile, Weights, is_url, preferences, word_weights
from crawler.search.snippets import Concept, Highlighter, concepts_of
from crawler.search.terms import mistyped_isbns, query_words
from crawler.text.codes import to_isbn13
from crawler.text.words import stem

# These many results give the concepts, and are ranked again.
POOL = 100
# At most this many extra entries are read, even if all are copies of one page.
_MOST_COPIES = 5000
_CONCEPT_SHARE = 0.25
_CONCEPTS_OFFERED = 14
# The score of the best fit for a profile is multiplied by this, and the worst divided.
_STRONGEST_BOOST = 3.0
# Below this, a fit is chance, and is not scaled up to the full boost.
_CLEAR_FIT = 0.1


@dataclass(frozen=True, slots=True)
class SearchResult:
    entry: Entry
    snippet: str
    score: float
    also_at: list[str]


def marks_of(results: Sequence[SearchResult], marked: Iterable[str]) -> list[str | None]:
    """Return for each result the marked URL that names it, by any address that it has had."""
    by_key = {key: url for url in filter(is_url, marked) for key in mark_keys(url)}
    marks = []
    for result in results:
        own = [*map(address_key, [result.entry.url, *result.also_at]), *result.entry.former]
        marks.append(next((by_key[key] for key in own if key in by_key), None))
    return marks


@dataclass(frozen=True, slots=True)
class SearchAnswer:
    results: list[SearchResult]
    concepts: list[Concept]  # Each leaves out some of the results.
    highlighter: Highlighter
    count: ResultCount
    is_partial: bool  # nothing had all of the words
    hidden: int
    isbn_notice: str | None  # why an ISBN in the query found nothing


@dataclass(slots=True)
class _Group:
    """Entries that are shown as one result."""

    score: float
    entries: list[tuple[float, Entry]]

    @property
    def original(self) -> Entry:
        """The entry to show. A record is preferred, because it leads to the item at every shop."""
        return min(
            self.entries, key=lambda hit: (hit[1].is_copy, not hit[1].key, -hit[0], hit[1].url)
        )[1]


def search(
    index: Index,
    query: str,
    profile: Profile | None = None,
    *,
    limit: int,
    narrowed_by: Sequence[str] = (),
) -> SearchAnswer:
    """Return the best results. Each has all words of the concepts that it is `narrowed_by`."""
    words, required = query_words(query), query_words(" ".join(narrowed_by))
    every = index.narrowed(index.matching(words), required)
    unwanted = _hidden_by(profile, index) if profile else set()
    matches = index.without(every, unwanted)
    words += required
    groups, highlighter = _grouped(index, matches, max(limit, POOL)), Highlighter(words)
    entries = [group.original for group in groups]
    snippets = [highlighter.snippet(entry.text) for entry in entries]
    pool = [(snippets[at], entry.language) for at, entry in enumerate(entries[:POOL])]
    concepts = concepts_of(pool, words)
    boosts = [1.0] * len(pool)
    if profile and pool:
        boosts = _boosts(entries[:POOL], concepts, preferences(index, profile), words)
    boosts += [min(boosts, default=1.0)] * (len(groups) - len(pool))
    scores = [group.score * boost for group, boost in zip(groups, boosts, strict=True)]
    best = sorted(zip(entries, snippets, scores, strict=True), key=lambda one: -one[2])[:limit]
    return SearchAnswer(
        _results(index, best),
        _narrowing(index, matches, {entry.result for entry in entries[:POOL]}, concepts),
        highlighter,
        index.result_count(matches),
        matches.is_partial,
        index.result_count(index.among(every, unwanted)).number if unwanted else 0,
        _isbn_notice(query) if matches.is_partial or not every.count else None,
    )


def _hidden_by(profile: Profile, index: Index) -> set[int]:
    """Return the results that the profile hides. An address stands for all of a page's variants."""
    urls = filter(is_url, profile.dislikes)
    return {entry.result for url in urls for entry in index.entries_at(url)}


def _grouped(index: Index, matches: Matches, wanted: int) -> list[_Group]:
    groups: dict[int, _Group] = {}
    for score, entry in index.best(matches, min(matches.count, wanted + _MOST_COPIES) or 1):
        if entry.result not in groups and len(groups) == wanted:
            break
        groups.setdefault(entry.result, _Group(score, [])).entries.append((score, entry))
    return list(groups.values())


def _results(index: Index, best: Sequence[tuple[Entry, str, float]]) -> list[SearchResult]:
    urls = index.addresses([entry.result for entry, _, _ in best], len(best) + _MOST_COPIES)
    return [
        SearchResult(entry, snippet, score, [url for url in urls[entry.result] if url != entry.url])
        for entry, snippet, score in best
    ]


def _narrowing(
    index: Index, matches: Matches, pool: Collection[int], concepts: Sequence[Concept]
) -> list[Concept]:
    """Return the best concepts that some of the pool's results have, and others lack."""
    pooled = index.among(matches, pool)

    def narrows(concept: Concept) -> bool:
        having = index.result_count(index.narrowed(pooled, query_words(concept.text)))
        return 0 < having.number < len(pool)

    return list(islice(filter(narrows, concepts[: 3 * _CONCEPTS_OFFERED]), _CONCEPTS_OFFERED))


def _isbn_notice(query: str) -> str | None:
    if mistyped := mistyped_isbns(query):
        return f"No such ISBN: {mistyped[0].upper()} has a wrong, missing or extra digit."
    return "No such ISBN is stored." if to_isbn13(query) else None


def _boosts(
    entries: Sequence[Entry], concepts: Sequence[Concept], liking: Weights, words: Sequence[str]
) -> list[float]:
    """Return each entry's score factor, from how its concepts and words fit the profile."""
    asked = set(map(stem, words))  # Every result has these, so they do not help to rank.
    liking = {term: weight for term, weight in liking.items() if term not in asked}
    fits = [
        (1 - _CONCEPT_SHARE)
        * sum(
            liking.get(stem(word), 0) * weight
            for word, weight in word_weights(entry.top_words).items()
        )
        for entry in entries
    ]
    sizes = [sum(at in concept.snippets for concept in concepts) for at in range(len(entries))]
    for concept in concepts:
        preference = sum(liking.get(term, 0) for term in concept.stems) / len(concept.stems)
        for at in concept.snippets:
            fits[at] += _CONCEPT_SHARE * preference / math.sqrt(sizes[at])
    scale = max(_CLEAR_FIT, *map(abs, fits))
    return [_STRONGEST_BOOST ** (fit / scale) for fit in fits]
