"""The passage of a text that best shows why it was found."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from os.path import commonprefix

from crawler.search.terms import is_unspaced
from crawler.text.words import PLAIN_LETTERS, stem

LENGTH = 240
_LEAD = 70
# Enough to find a good passage, without reading a long page to its end.
_PLACES_TRIED = 12
_LIGATURES = {plain: letter for letter, plain in PLAIN_LETTERS.items() if len(plain) > 1}
_LETTER = re.compile("|".join([*_LIGATURES, "."]))
_SENTENCE_END = re.compile(r"[.!?] |[。！？]")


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
            places, key=lambda first: _worth(first, places, text), default=WordSpan(0, 0, "")
        )
        start = _opening(text, best.start) if len(text) > LENGTH else 0
        end = start + LENGTH
        if end < len(text) and (space := text.rfind(" ", end - _LEAD, end)) > best.end:
            end = space
        passage = " ".join(text[start:end].split())
        return "… " * (start > 0) + passage + " …" * (end < len(text))

    def pieces(self, text: str) -> Iterator[tuple[str, bool]]:
        """All of the text, each piece with whether it is one of the words."""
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


def _worth(first: WordSpan, places: list[WordSpan], text: str) -> tuple[int, int]:
    """A passage's rank: by how many of the words it has, and then prose before a table."""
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
    """The letter in either case and with any accent, or a pair such as `ae` also as one."""
    accented = map(chr, [*range(0xC0, 0x500), *range(0x1E00, 0x1F00)])
    others = "".join(other for other in accented if _bare(other) == letter)
    if letter in _LIGATURES:
        return f"(?:[{others}]|{''.join(map(_any_spelling, letter))})"
    return f"[{re.escape(letter + letter.upper()[0] + others)}]"
