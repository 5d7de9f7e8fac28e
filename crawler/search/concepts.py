"""The concepts of a query: the words and phrases that recur in its results' snippets."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from crawler.search.terms import is_telling, is_unspaced, words_of
from crawler.text.language import stop_words
from crawler.text.words import stem

SUPPORT_THRESHOLD = 0.03
_PHRASE_END = re.compile(r"[.,;:!?()·…。，、]")

Stems = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Concept:
    text: str
    stems: Stems
    support: float
    snippets: frozenset[int]  # the positions of those that have it


def concepts_of(snippets: Sequence[tuple[str, str]], query: Collection[str]) -> list[Concept]:
    """The concepts, best first, of snippets that each come with their language."""
    asked = {stem(word) for word in query}
    having: dict[Stems, set[int]] = {}
    wordings: Counter[tuple[Stems, str]] = Counter()
    for position, (snippet, language) in enumerate(snippets):
        for words in _phrases(snippet, stop_words(language)):
            stems = tuple(map(stem, words))
            having.setdefault(stems, set()).add(position)
            wordings[stems, ("" if is_unspaced(words[0]) else " ").join(words)] += 1
    commonest = dict(wording for wording, _ in reversed(wordings.most_common()))
    concepts = [
        Concept(commonest[stems], stems, support, frozenset(positions))
        for stems, positions in having.items()
        if (support := len(positions) / len(snippets) * len(stems)) > SUPPORT_THRESHOLD
        # Among few results, any word would pass the threshold.
        and len(positions) > 1
        and not asked.issuperset(stems)
    ]
    return sorted(concepts, key=lambda concept: (-concept.support, concept.text))


def _phrases(snippet: str, stop: frozenset[str]) -> Iterator[tuple[str, ...]]:
    """Words and pairs of words, with no stop word and no punctuation in them."""
    for clause in _PHRASE_END.split(snippet):
        previous = None
        for word in words_of(clause):
            if not is_telling(word, stop):
                previous = None
                continue
            yield (word,)
            if previous and previous != word:
                yield previous, word
            previous = word
