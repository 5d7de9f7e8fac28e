"""The ten words that say best what a page is about."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import islice
from math import log2
from urllib.parse import SplitResult, unquote, urlsplit

from ada_url import check_url, normalize_url

from crawler.documents.own_content import own_text
from crawler.documents.page import Page
from crawler.errors import InputError, missing_extra
from crawler.text.language import is_candidate, language_of, stop_words
from crawler.text.words import chunk_tokens, chunks, stem, tokens

METHODS = ("default", "drank", "tf")
_COUNT = 10

_TITLE_SEPARATOR = re.compile(r"\s[-–—»·:/]+\s|[|｜]")
# Far beyond any honest title or description.
_LONGEST = 500

# The default method's weights. One of 1.0 counts as much as occurring twice as often.
_TITLE, _DESCRIPTION, _PATH, _SITE_NAME = 1.75, 2.75, 1.4, -2.5
_CAPITALISED, _PICTURE, _OWN, _EARLY = 5.0, 0.7, 1.0, 1.5

# In characters. Reading no further keeps the cost of a long page that of an ordinary one.
_READ, _OPENING = 14_000, 2500
_HALF_AS_EARLY = 700  # the character at which half of _EARLY is left
_SHORTLIST = 25
_FIRST_CJK = "\u3000"

# The English stop list holds these, but a page can well be about them.
_SUBJECTS = frozenset(
    {"computer", "fire", "home", "index", "invention", "microsoft", "novel", "research"}
    | {"ring", "system", "test", "web", "world", "ai", "eu", "tv", "uk"}
)

# Table I of the D-rank paper.
_TAG_SCORES = {("h1",): 6, ("h2",): 5, ("h3",): 4, ("h4", "h5", "h6"): 2, ("a",): 2}
_TITLE_SCORE, _HOST_SCORE, _PATH_SCORE = 5, 5, 4
_SHORT_PAGE = 50


def keywords(page: Page, *, method: str = "default", text: str | None = None) -> list[str]:
    """Up to ten words, best first. `text` is the page's own content, if already extracted."""
    check_method(method)
    if method == "drank":
        return _drank(page, _COUNT)
    if method == "tf":
        return _most_frequent(page.text)
    content = own_text(page) if text is None else text
    # Of a long page, only its own content is read, so the rest need not be extracted.
    whole = content if len(content) > _READ else page.text
    return _prominent_words(whole, content, _metadata_of(page), _COUNT)


def check_method(method: str) -> None:
    """Raise InputError unless the method exists and has what it needs."""
    if method not in METHODS:
        raise InputError(f"Unknown keyword method {method!r}: use one of {', '.join(METHODS)}.")
    if method == "drank" and find_spec("wordfreq") is None:
        raise missing_extra("The drank method", "drank")


def _most_frequent(text: str) -> list[str]:
    words = tokens(text)
    stop = stop_words(language_of(words))
    counts = Counter(word for word in words if is_candidate(word, stop))
    return [word for word, _ in counts.most_common(_COUNT)]


@dataclass(frozen=True, slots=True)
class _Metadata:
    """What a page says about itself outside its text."""

    title: str
    description: str
    path: str
    site_name: str
    pictures: str
    language: str  # as declared, which may be wrong


def _metadata_of(page: Page) -> _Metadata:
    meta = {
        (tag.get("property") or tag.get("name", "")).lower(): tag.get("content", "")[:_LONGEST]
        for tag in page.root.iter("meta")
    }
    title, site_name = (page.title or page.heading)[:_LONGEST], meta.get("og:site_name", "")
    if not site_name:
        # It usually stands beside the title proper, and is the shorter of the two.
        title = max(_TITLE_SEPARATOR.split(title), key=len)
    return _Metadata(
        title=f"{title} {meta.get('og:title', '')}",
        description=f"{meta.get('description', '')} {meta.get('og:description', '')}",
        path=unquote(_web_address(page).path[:_LONGEST]),
        site_name=site_name,
        pictures=" ".join(picture.get("alt", "") for picture in page.root.iter("img")),
        language=page.root.get("lang", "")[:2].lower(),
    )


def _web_address(page: Page) -> SplitResult:
    """The parts of the page's URL. All are empty for a file, whose folders say nothing about it."""
    is_web = page.url.lower().startswith("http") and check_url(page.url)
    return urlsplit(normalize_url(page.url) if is_web else "")


def _prominent_words(text: str, content: str, metadata: _Metadata, count: int) -> list[str]:
    """The default method: D-rank's places, with damped frequency and signs of a name.

    `text` is the whole page's, and `content` is the part that is its own.
    """
    content = content[:_READ]
    if len(text) > _READ:
        text = f"{content} {text}"[:_READ]  # Else a long menu could be all that is read.
    times, capitalised = _repeated_words(text, content[:_OPENING])
    bonuses = _bonuses(metadata, times)
    frequent = sorted(times, key=times.__getitem__, reverse=True)
    stop = _stop_words(language_of([*frequent[:_SHORTLIST], *bonuses]), metadata.language)
    shortlist = list(islice((word for word in frequent if is_candidate(word, stop)), _SHORTLIST))
    shortlist += (word for word in bonuses if is_candidate(word, stop))
    own, pictures = content.lower(), metadata.pictures[:_READ].lower()
    # "Comets" in the title speaks for "comet" in the text.
    by_stem = {stem(word): bonus for word, bonus in bonuses.items() if word not in stop}

    def score(word: str) -> float:
        place = own.find(word)
        return (
            log2(1 + times.get(word, 0))
            + bonuses.get(word, by_stem.get(stem(word), 0))
            + _CAPITALISED * capitalised.get(word, 0) / (times.get(word, 0) + 3)
            + (0 if place < 0 else _OWN + _EARLY / (1 + place / _HALF_AS_EARLY))
            + (_PICTURE if word in pictures else 0)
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
            for word in chunk_tokens(chunk):
                times[word] = times.get(word, 0) + number
                if chunk.lower() != chunk and chunk[-1] < _FIRST_CJK:
                    capitalised[word] = capitalised.get(word, 0) + number
    return times, capitalised


def _bonuses(metadata: _Metadata, in_text: Container[str]) -> dict[str, float]:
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


def _drank(page: Page, count: int) -> list[str]:
    """D-rank as published: Shah, Rezaei and Fränti, "DOM-based Keyword Extraction from Web Pages".

    Of the 2k words that score highest, it takes the k rarest in the language at large.
    """
    language = language_of(tokens(page.text))
    frequency = _frequency_in(language)
    scores = word_scores(page, language)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[: 2 * count]
    rarest = sorted(best, key=frequency)[:count]
    return [word for word in best if word in rarest]


def word_scores(page: Page, language: str) -> dict[str, float]:
    """Each word's weighted frequency, plus one score for each kind of place that it stands in."""
    words = tokens(page.text)
    weight = 0.2 if len(words) > _SHORT_PAGE else 0.5
    scores = {word: weight * times for word, times in Counter(words).items()}
    for text, score in _places(page):
        for word in dict.fromkeys(tokens(text)):
            scores[word] = scores.get(word, 0) + score
    stop = stop_words(language)
    return {word: score for word, score in scores.items() if is_candidate(word, stop)}


def _places(page: Page) -> list[tuple[str, int]]:
    url = _web_address(page)
    titles = [meta.get("content", "") for meta in page.root.iterfind(".//meta[@name='title']")]
    return [
        (" ".join([page.title, *titles]), _TITLE_SCORE),
        (url.hostname or "", _HOST_SCORE),
        (unquote(f"{url.path} {url.query}"), _PATH_SCORE),
        *(
            (" ".join(text for tag in page.root.iter(*tags) for text in tag.itertext()), score)
            for tags, score in _TAG_SCORES.items()
        ),
    ]


def _frequency_in(language: str) -> Callable[[str], float]:
    """Look words up in an offline list, where the paper searches Wikipedia."""
    import wordfreq

    # The list is read directly, because wordfreq's own lookup wants more segmenters.
    known = {"no": "nb", "hr": "sh", "tl": "fil"}.get(language, language)
    listed = wordfreq.get_frequency_dict(known) if known in wordfreq.available_languages() else {}
    return lambda word: listed.get(word.casefold(), 0.0)
