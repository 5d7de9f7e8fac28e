"""The ten words that say best what a page is about."""

from __future__ import annotations

from collections import Counter

from crawler.errors import InputError
from crawler.page import Page
from crawler.relevance.drank import drank, is_candidate
from crawler.relevance.language import language_of, stop_words
from crawler.relevance.words import tokens

METHODS = ("default", "drank", "tf")
_COUNT = 10


def keywords(page: Page, *, method: str = "default", text: str | None = None) -> list[str]:
    """Up to ten words, best first. `text` is the page's own content, if already extracted."""
    if method not in METHODS:
        raise InputError(f"Unknown keyword method {method!r}: use one of {', '.join(METHODS)}.")
    if method == "drank":
        return drank(page, _COUNT)
    return _most_frequent(page.text if text is None else text)


def _most_frequent(text: str) -> list[str]:
    words = tokens(text)
    stop = stop_words(language_of(words))
    counts = Counter(word for word in words if is_candidate(word, stop))
    return [word for word, _ in counts.most_common(_COUNT)]
