"""The default keyword method: D-rank's places, with damped frequency and signs of a name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from functools import lru_cache
from itertools import islice
from math import log2

from crawler.focused.metadata import Metadata
from crawler.text.language import is_candidate, language_of, stop_words
from crawler.text.words import chunks, stem, tokens, words_in

# Each weight is in doublings of frequency: 1.0 counts as much as occurring twice as often.
_TITLE, _DESCRIPTION, _PATH, _SITE_NAME = 1.75, 2.75, 1.4, -2.5
_CAPITALISED, _PICTURE, _OWN, _EARLY = 5.0, 0.7, 1.0, 1.5

# In characters. Reading no further keeps the cost of a long page that of an ordinary one.
READ, _OPENING = 14_000, 2500
_HALF_AS_EARLY = 700  # the character at which half of _EARLY is left
_SHORTLIST = 25
_FIRST_CJK = "\u3000"

# The English stop list holds these, but a page can well be about them.
_SUBJECTS = frozenset(
    {"computer", "fire", "home", "index", "invention", "microsoft", "novel", "research"}
    | {"ring", "system", "test", "web", "world", "ai", "eu", "tv", "uk"}
)


def prominent_words(text: str, content: str, metadata: Metadata, count: int) -> list[str]:
    """The best words of a page, given its whole `text` and the `content` that is its own."""
    content = content[:READ]
    if len(text) > READ:
        text = f"{content} {text}"[:READ]  # Else a long menu could be all that is read.
    times, capitalised = _repeated_words(text, content[:_OPENING])
    bonuses = _bonuses(metadata, times)
    frequent = sorted(times, key=times.__getitem__, reverse=True)
    stop = _stop_words(language_of([*frequent[:_SHORTLIST], *bonuses]), metadata.language)
    shortlist = list(islice((word for word in frequent if is_candidate(word, stop)), _SHORTLIST))
    shortlist += (word for word in bonuses if is_candidate(word, stop))
    own, pictures = content.lower(), metadata.pictures[:READ].lower()
    # "Comets" in the title speaks for "comet" in the text.
    by_stem = {stem(word): bonus for word, bonus in bonuses.items() if word not in stop}

    def score(word: str) -> float:
        place = own.find(word)
        return (
            log2(1 + times.get(word, 0))
            + bonuses.get(word, by_stem.get(stem(word), 0))
            + _CAPITALISED * capitalised.get(word, 0) / (times.get(word, 0) + 3)
            + (0 if place < 0 else _OWN + _EARLY / (1 + place / _HALF_AS_EARLY))
            + _PICTURE * (word in pictures)
        )

    return _one_form_each(sorted(dict.fromkeys(shortlist), key=score, reverse=True), count)


def _repeated_words(text: str, opening: str) -> tuple[dict[str, int], dict[str, int]]:
    """How often each word occurs, and how often with a capital.

    Most spellings occur once, and past the opening those cannot reach the top, so are not read.
    Chinese and Japanese always are, since what stands between their spaces is a whole passage.
    """
    times: dict[str, int] = {}
    capitalised: dict[str, int] = {}
    early = set(chunks(opening))
    for chunk, number in Counter(chunks(text)).items():
        if number > 1 or chunk in early or chunk[-1] >= _FIRST_CJK:
            for word in words_in(chunk):
                times[word] = times.get(word, 0) + number
                if chunk.lower() != chunk and chunk[-1] < _FIRST_CJK:
                    capitalised[word] = capitalised.get(word, 0) + number
    return times, capitalised


def _bonuses(metadata: Metadata, in_text: Container[str]) -> dict[str, float]:
    bonuses = dict.fromkeys(tokens(metadata.title), _TITLE)
    for word in dict.fromkeys(tokens(metadata.description)):
        bonuses[word] = bonuses.get(word, 0) + _DESCRIPTION
    for text, weight in ((metadata.path, _PATH), (metadata.site_name, _SITE_NAME)):
        for word in dict.fromkeys(tokens(text)):
            # An address is full of words like "html", which stand nowhere else.
            if word in bonuses or word in in_text:
                bonuses[word] = bonuses.get(word, 0) + weight
    return bonuses


@lru_cache(maxsize=64)
def _stop_words(detected: str, declared: str) -> frozenset[str]:
    """The stop words of both languages, as detection fails on short pages and many mix two."""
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
