"""The ten words that say best what a page is about."""

from __future__ import annotations

from collections import Counter
from importlib.util import find_spec

from crawler.documents.own_content import own_text
from crawler.documents.page import Page
from crawler.errors import InputError
from crawler.focused.drank import drank
from crawler.focused.metadata import metadata_of
from crawler.focused.prominence import READ, prominent_words
from crawler.text.language import is_candidate, language_of, stop_words
from crawler.text.words import tokens

METHODS = ("default", "drank", "tf")
_COUNT = 10


def keywords(page: Page, *, method: str = "default", text: str | None = None) -> list[str]:
    """Up to ten words, best first. `text` is the page's own content, if already extracted."""
    check_method(method)
    if method == "drank":
        return drank(page, _COUNT)
    if method == "tf":
        return _most_frequent(page.text)
    content = own_text(page) if text is None else text
    # Of a long page, only its own content is read, so the rest need not be extracted.
    whole = content if len(content) > READ else page.text
    return prominent_words(whole, content, metadata_of(page), _COUNT)


def check_method(method: str) -> None:
    """Raise InputError unless the method exists and has what it needs."""
    if method not in METHODS:
        raise InputError(f"Unknown keyword method {method!r}: use one of {', '.join(METHODS)}.")
    if method == "drank" and find_spec("wordfreq") is None:
        raise InputError('The drank method needs a word frequency list: pip install ".[drank]".')


def _most_frequent(text: str) -> list[str]:
    words = tokens(text)
    stop = stop_words(language_of(words))
    counts = Counter(word for word in words if is_candidate(word, stop))
    return [word for word, _ in counts.most_common(_COUNT)]
