"""The user's keywords, and how often a text holds them in any form."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from crawler.errors import InputError
from crawler.text.words import chunk_tokens, chunks, stem, tokens

MAX_KEYWORDS = 1000

Phrase = tuple[str, ...]


def stems(text: str) -> Phrase:
    return tuple(map(stem, tokens(text)))


def url_text(url: str) -> str:
    """The part of a URL that speaks of the page, not of its site."""
    return unquote(url.partition("://")[2].partition("/")[2])


class Topic:
    """Keywords are a list, or one string with commas. A keyword of several words is a phrase."""

    def __init__(self, keywords: str | Iterable[str]) -> None:
        given = re.split(r"[,，、\n]", keywords) if isinstance(keywords, str) else keywords
        by_stems = {phrase: word.strip() for word in given if (phrase := stems(word))}
        if not by_stems:
            raise InputError('The keywords are empty. Give some words, such as "planet, orbit".')
        if len(by_stems) > MAX_KEYWORDS:
            raise InputError(f"There are more than {MAX_KEYWORDS:,} keywords.")
        self.keywords = list(by_stems.values())
        self.phrases = list(by_stems)
        self.stems = frozenset(word for phrase in self.phrases for word in phrase)
        self._initials = "".join({word[0] + word[0].upper() for word in self.stems})

    def found_in(self, words: Phrase) -> list[bool]:
        """For each keyword, whether these few stems hold it."""
        return [phrase[0] in words and _occurrences(phrase, words) > 0 for phrase in self.phrases]

    def match(self, words: Phrase) -> float:
        """From 0 to 1: one keyword gives a half, each further one half of what is left.

        Part of a phrase counts for a little, since anchors and URLs abbreviate.
        """
        if self.stems.isdisjoint(words):
            return 0
        hits = sum(
            1 if found else sum(word in words for word in phrase) / len(phrase) / 2
            for phrase, found in zip(self.phrases, self.found_in(words), strict=True)
        )
        return float(1 - 0.5**hits)

    def count(self, text: str) -> tuple[list[int], int]:
        """How often each keyword occurs, and how many words the text has."""
        totals, length = self._count_stems(text)
        # The order of the words is worked out only if a phrase may be among them.
        possible = any(len(p) > 1 and all(map(totals.get, p)) for p in self.phrases)
        in_order = stems(text) if possible else ()
        found = [totals[p[0]] if len(p) == 1 else _occurrences(p, in_order) for p in self.phrases]
        return found, length

    def _count_stems(self, text: str) -> tuple[Counter[str], int]:
        """Stemming is dear, and keeps an ASCII word's first letter, so most words need none."""
        pieces, initials = chunks(text), self._initials
        close = [piece for piece in pieces if piece[0] in initials or not piece.isascii()]
        totals: Counter[str] = Counter()
        length = len(pieces)
        for piece, times in Counter(close).items():
            words = chunk_tokens(piece)
            length += (len(words) - 1) * times
            for word in words:
                if (root := stem(word)) in self.stems:
                    totals[root] += times
        return totals, length


def _occurrences(phrase: Phrase, words: Sequence[str]) -> int:
    first, length = phrase[0], len(phrase)
    return sum(words[at : at + length] == phrase for at, word in enumerate(words) if word == first)
