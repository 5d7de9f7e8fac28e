"""The passage that best shows why a text was found, and the concepts that such passages share."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from os.path import commonprefix

from crawler.search.terms import index_words, is_meaningful, is_unspaced
from crawler.text.language import stop_words
from crawler.text.words import PLAIN_LETTERS, stem

LENGTH = 240
_LEAD = 70
# Enough to find a good passage, without reading a long page to its end.
_PLACES_TRIED = 12
_LIGATURES = {plain: letter for letter, plain in PLAIN_LETTERS.items() if len(plain) > 1}
_LETTER = re.compile("|".join([*_LIGATURES, "."]))
_SENTENCE_END = re.compile(r"[.!?] |[。！？]")

SUPPORT_THRESHOLD = 0.03
_PHRASE_END = re.compile(r"[.,;:!?()·…。，、]")

Stems = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class WordSpan:
    start: int
    end: int
    word: str


class Highlighter:
    """Finds the forms of a query's words by how they begin, which is far quicker than stemming."""

    def __init__(self, words: Sequence[str]) -> None:
        self._stems = {stem(word) for word in words}
        patterns = map(_pattern, sorted(words, key=len, reverse=True))
        self._likely = re.compile("|".join(patterns) or "(?!)")

    def snippet(self, text: str) -> str:
        places = list(islice(self._places(text), _PLACES_TRIED))
        best = max(
            places, key=lambda first: _passage_rank(first, places, text), default=WordSpan(0, 0, "")
        )
        start = _opening(text, best.start) if len(text) > LENGTH else 0
        end = start + LENGTH
        if end < len(text) and (space := text.rfind(" ", end - _LEAD, end)) > best.end:
            end = space
        passage = " ".join(text[start:end].split())
        if start > 0:
            passage = f"… {passage}"
        return f"{passage} …" if end < len(text) else passage

    def pieces(self, text: str) -> Iterator[tuple[str, bool]]:
        """Split all of the text, each piece with whether it is one of the words."""
        done = 0
        for place in self._places(text):
            yield text[done : place.start], False
            yield text[place.start : place.end], True
            done = place.end
        yield text[done:], False

    def _places(self, text: str) -> Iterator[WordSpan]:
        for match in self._likely.finditer(text):
            word, before = match[0], text[match.start() - 1 : match.start()]
            starts_word = is_unspaced(word) or not before.isalnum() or is_unspaced(before)
            if starts_word and stem(word) in self._stems:
                yield WordSpan(match.start(), match.end(), stem(word))


def _passage_rank(first: WordSpan, places: list[WordSpan], text: str) -> tuple[int, int]:
    """Rank a passage: by how many of the words it has, and then prose before a table."""
    reach = first.start + LENGTH - _LEAD
    words = {place.word for place in places if first.start <= place.start < reach}
    return len(words), sum(map(str.islower, text[first.start : reach].split())) // 8


def _opening(text: str, place: int) -> int:
    """Where the sentence around the place starts, or else a word shortly before it."""
    if place <= _LEAD:
        return 0
    ends = [match.end() for match in _SENTENCE_END.finditer(text, place - _LEAD, place)]
    return ends[-1] if ends else text.find(" ", place - _LEAD, place) + 1 or place - _LEAD


def _pattern(word: str) -> str:
    if is_unspaced(word):
        return re.escape(word)
    bare = "".join(map(_bare, word))
    beginning = commonprefix([bare, stem(word)]) or bare  # noqa: RUF071
    # The word ends where a script without spaces begins.
    letters = _LETTER.findall(beginning)
    return "".join(map(_any_spelling, letters)) + r"[^\W_\u0e01-\u0eff\u3005-\ud7a3]*"


def _bare(letter: str) -> str:
    base = unicodedata.normalize("NFD", letter)[0].lower()[0]
    return PLAIN_LETTERS.get(base, base)


@cache
def _any_spelling(letter: str) -> str:
    """Match the letter in either case and with any accent, or a pair such as `ae` also as one."""
    accented = map(chr, [*range(0xC0, 0x500), *range(0x1E00, 0x1F00)])
    others = "".join(other for other in accented if _bare(other) == letter)
    if letter in _LIGATURES:
        return f"(?:[{others}]|{''.join(map(_any_spelling, letter))})"
    return f"[{re.escape(letter + letter.upper()[0] + others)}]"


@dataclass(frozen=True, slots=True)
class Concept:
    """A word or phrase that recurs in the snippets of a query's results."""

    text: str
    stems: Stems
    support: float
    snippets: frozenset[int]  # the positions of those that have it


def concepts_of(snippets: Sequence[tuple[str, str]], query: Collection[str]) -> list[Concept]:
    """Return the concepts, best first, of snippets that each come with their language."""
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
        for word in index_words(clause):
            if not is_meaningful(word, stop):
                previous = None
                continue
            yield (word,)
            if previous and previous != word:
                yield previous, word
            previous = word
