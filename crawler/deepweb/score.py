"""Whether a site is about the topic: by its home page or, in doubt, by a few pages together."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import zip_longest
from math import sqrt

from crawler.documents.page import Page
from crawler.text.topic import Topic
from crawler.text.words import tokens

# A keyword counts half at this multiple of the root of the words: once in 100, 10 times in 10,000.
# A plain share would ask too much of long pages, which are mostly menus and names.
_HALF, _PADDING_WORDS = 0.1, 20
# Each keyword counts this much of the better matched one before it: a long list dilutes nothing.
_NEXT_KEYWORD = 0.75
# One keyword is thin evidence, so it has to be more frequent than each of several.
_LEAST_TOTAL_WEIGHT = 1.25
# A journal also has authors, publishers and novel results. It lacks the subject, the first keyword.
_SUBJECT = 0.3
# The share left to a site whose home page has no keyword in its title or description.
_UNANNOUNCED = 0.85
# For each page read: the multiples of the least score below and from which the verdict is sure.
_SURE_BOUNDS = ((0.4, 1.4), (0.65, 1.3), (0.85, 1.2), (1, 1))
_SPLASH_CHARACTERS = 120


@dataclass(frozen=True)
class Evidence:
    """How often each keyword occurs in some pages."""

    counts: list[int] = field(default_factory=list)
    words: int = 0
    pages: int = 0
    is_announced: bool = False  # in the first page's title or description

    @classmethod
    def of(cls, topic: Topic, page: Page) -> Evidence:
        """Count the keywords in a page. Menus count, since they say what the whole site offers."""
        head = f"{page.title} {_description(page)}"
        counts, words = topic.count(f"{head} {page.text}")
        # A list of every country or language says nothing against the topic.
        options = sum(len(tokens(option.text or "")) for option in page.root.iter("option"))
        return cls(counts, max(words - options, 0), 1, any(topic.count(head)[0]))

    def __add__(self, other: Evidence) -> Evidence:
        counts = [a + b for a, b in zip_longest(self.counts, other.counts, fillvalue=0)]
        is_announced = (self if self.pages else other).is_announced
        return Evidence(counts, self.words + other.words, self.pages + other.pages, is_announced)

    @property
    def score(self) -> float:
        """How well the pages fit the topic, from 0 to 1."""
        if not any(self.counts):
            return 0
        matches = [count / (count + self._half) for count in self.counts]
        weights = [_NEXT_KEYWORD**rank for rank in range(len(matches))]
        total = sum(w * m for w, m in zip(weights, sorted(matches, reverse=True), strict=True))
        subject = 1 - _SUBJECT + _SUBJECT * matches[0] / max(matches)
        announced = 1 if self.is_announced else _UNANNOUNCED
        return announced * subject * total / max(sum(weights), _LEAST_TOTAL_WEIGHT)

    def verdict(self, least: float) -> bool | None:
        """Whether the site is on the topic. None asks for another page."""
        off, on = _SURE_BOUNDS[min(self.pages, len(_SURE_BOUNDS)) - 1]
        if self.score >= on * least:
            return True
        if self.pages == 1 and self.counts[0] >= self._half:
            return None  # It names the subject, and may keep the other words for its items.
        return False if self.score < off * least else None

    @property
    def _half(self) -> float:
        return _HALF * sqrt(self.words + _PADDING_WORDS)


def is_splash(page: Page) -> bool:
    """Whether the page has too few words to rule a site out, as a frameset or bare form has."""
    return len(page.text) < _SPLASH_CHARACTERS


def _description(page: Page) -> str:
    return " ".join(
        meta.get("content", "")
        for meta in page.root.iter("meta")
        if meta.get("name", "").lower() in ("description", "keywords")
    )
