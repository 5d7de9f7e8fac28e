"""The default keyword method: D-rank's places, with damped frequency and signs of a name."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from itertools import islice
from math import log2
from typing import NamedTuple

from crawler.relevance.billing import Billing
from crawler.relevance.language import is_candidate, language_of, stop_words
from crawler.relevance.words import stem, tokens, words_in

# Each weight is in doublings of frequency: 1.0 counts as much as occurring twice as often.
_TITLE, _DESCRIPTION, _PATH, _SITE_NAME = 1.0, 2.0, 1.0, -1.0
_CAPITALISED, _EARLY = 2.0, 0.5

# A word that occurs once, and after this many others, cannot reach the top: it is not even read.
_OPENING = 400
_SHORTLIST = 40

# The English stop list holds these, but a page can well be about them.
_SUBJECTS = frozenset(
    {"computer", "fire", "home", "index", "invention", "microsoft", "novel", "research"}
    | {"ring", "system", "test", "web", "world", "ai", "eu", "tv", "uk"}
)


class _Usage(NamedTuple):
    """How the text uses its words. `times` is in order of first occurrence."""

    times: dict[str, int]
    capitalised: dict[str, int]


def prominent_words(text: str, billing: Billing, count: int) -> list[str]:
    usage = _usage_in(text)
    bonuses = _bonuses(billing)
    frequent = sorted(usage.times, key=usage.times.__getitem__, reverse=True)
    stop = _stop_words(language_of([*frequent[:_SHORTLIST], *bonuses]), billing.language)
    shortlist = list(islice((word for word in frequent if is_candidate(word, stop)), _SHORTLIST))
    shortlist += (word for word in bonuses if is_candidate(word, stop))
    places = dict(zip(usage.times, range(_OPENING), strict=False))
    scores = {}
    for word in shortlist:
        times = usage.times.get(word, 0)
        scores[word] = (
            log2(1 + times)
            + bonuses.get(word, 0)
            + _CAPITALISED * usage.capitalised.get(word, 0) / (times + 1)
            + _EARLY * (1 - places.get(word, _OPENING) / _OPENING)
        )
    return _one_form_each(sorted(scores, key=scores.__getitem__, reverse=True), count)


def _usage_in(text: str) -> _Usage:
    times: dict[str, int] = {}
    capitalised: dict[str, int] = {}
    for place, (chunk, number) in enumerate(Counter(text.split()).items()):
        if number > 1 or place < _OPENING:
            for word in words_in(chunk):
                times[word] = times.get(word, 0) + number
                if not chunk.islower():
                    capitalised[word] = capitalised.get(word, 0) + number
    return _Usage(times, capitalised)


def _bonuses(billing: Billing) -> dict[str, float]:
    bonuses = dict.fromkeys(tokens(billing.title), _TITLE)
    for word in dict.fromkeys(tokens(billing.description)):
        bonuses[word] = bonuses.get(word, 0) + _DESCRIPTION
    for text, weight in ((billing.path, _PATH), (billing.site_name, _SITE_NAME)):
        for word in bonuses.keys() & tokens(text):
            bonuses[word] += weight
    return bonuses


@lru_cache(maxsize=64)
def _stop_words(detected: str, declared: str) -> frozenset[str]:
    """Both languages count: detection fails on short pages, and many pages mix two."""
    lists = (
        stop_words(code) - (_SUBJECTS if code == "en" else set()) for code in (detected, declared)
    )
    return frozenset().union(*lists)


def _one_form_each(ranked: list[str], count: int) -> list[str]:
    """The first `count` different words, each in the shortest form that has come up by then."""
    forms: dict[str, str] = {}
    for word in ranked:
        forms[stem(word)] = min(forms.get(stem(word), word), word, key=len)
        if len(forms) == count:
            break
    return list(forms.values())
