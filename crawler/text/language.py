"""The language of a text, and the words that cannot be keywords in it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import pycld2
import stopwordsiso

# Where the detector's codes are not those of the stop word lists.
_LIST_CODES = {"iw": "he", "nn": "no", "zh-Hant": "zh", "bs": "hr", "sr": "hr", "un": "en"}


def language_of(words: Iterable[str]) -> str:
    """The ISO 639-1 code of the language that most of the words are in; English when unclear."""
    _, _, guesses = pycld2.detect(" ".join(words), isPlainText=True)
    code: str = guesses[0][1]
    return _LIST_CODES.get(code, code)


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords(language))


def is_candidate(word: str, stop: frozenset[str]) -> bool:
    # Runs of hiragana are Japanese particles and endings.
    return (
        len(word) > 1 and word not in stop and not word.isdigit() and not "ぁ" <= word[-1] <= "ゟ"
    )
