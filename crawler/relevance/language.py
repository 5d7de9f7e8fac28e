"""The language of a text, and the words that say nothing in it."""

from __future__ import annotations

from functools import cache

import pycld2
import stopwordsiso

# Where the detector's codes are not those of the stop word lists.
_ISO_CODES = {"iw": "he", "nn": "no", "zh-Hant": "zh", "bs": "hr", "sr": "hr"}


def language_of(words: list[str]) -> str:
    """The ISO 639-1 code of the language that most of the words are in; English when unclear."""
    _, _, guesses = pycld2.detect(" ".join(words), isPlainText=True, bestEffort=True)
    code: str = guesses[0][1]
    return "en" if code == "un" else _ISO_CODES.get(code, code)


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords(language))
