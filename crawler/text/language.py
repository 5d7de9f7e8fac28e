"""The language of a text, and the words that cannot be keywords in it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import stopwordsiso
from gcld3 import NNetLanguageIdentifier

_DETECTOR = NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=1000)
# Where the detector's codes are not those of the stop word lists.
_LIST_CODES = {"iw": "he", "fil": "tl", "bs": "hr", "sr": "hr"}


def language_of(words: Iterable[str]) -> str:
    """Return the ISO 639-1 code of the words' language, or "en" if it is unclear."""
    text = " ".join(words)
    guess = _DETECTOR.FindLanguage(text)
    code: str = _LIST_CODES.get(guess.language, guess.language)
    # A title or a list of names looks like any language, so ASCII text needs a stop word too.
    is_doubtful = text.isascii() and stop_words(code).isdisjoint(text.split())
    return code if guess.is_reliable and not is_doubtful else "en"


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords(language))


def is_candidate(word: str, stop: frozenset[str]) -> bool:
    # Runs of hiragana are Japanese particles and endings.
    return (
        len(word) > 1 and word not in stop and not word.isdigit() and not "ぁ" <= word[-1] <= "ゟ"
    )
