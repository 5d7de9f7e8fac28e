"""D-rank as published: Shah, Rezaei and Fränti, "DOM-based Keyword Extraction from Web Pages"."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from urllib.parse import unquote

from crawler.documents.page import Page
from crawler.focused.metadata import web_address
from crawler.text.language import is_candidate, language_of, stop_words
from crawler.text.words import tokens

# The paper's Table I.
_TAG_SCORES = {("h1",): 6, ("h2",): 5, ("h3",): 4, ("h4", "h5", "h6"): 2, ("a",): 2}
_TITLE_SCORE, _HOST_SCORE, _PATH_SCORE = 5, 5, 4
_SHORT_PAGE = 50


def drank(page: Page, count: int) -> list[str]:
    """The keywords: of the 2k words that score highest, the k rarest in the language at large."""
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
    url = web_address(page)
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
