"""What a site's pages show: whether it is about the topic, and which search forms it has."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import zip_longest
from math import sqrt
from urllib.parse import urlsplit

from crawler.documents.page import Page
from crawler.documents.urls import canonical_url, site_of
from crawler.focused.score import mean_match
from crawler.navigation.forms.search_forms import SearchForm, search_forms
from crawler.text.topic import Topic
from crawler.text.words import tokens

# A keyword counts half at this multiple of the root of the words: once in 100, 10 times in 10,000.
# A plain share would ask too much of long pages, which are mostly menus and names.
_HALF, _PADDING_WORDS = 0.1, 20
# One keyword is thin evidence, so it has to be more frequent than each of several.
_LEAST_TOTAL_WEIGHT = 1.25
# A journal also has authors, publishers and novel results. It lacks the subject, the first keyword.
_SUBJECT = 0.3
# The share left to a site whose home page has no keyword in its title or description.
_UNANNOUNCED = 0.85
# For each page read: the multiples of the least score below and from which the verdict is sure.
_SURE_BOUNDS = ((0.4, 1.4), (0.65, 1.3), (0.85, 1.2), (1, 1))
_SPLASH_CHARACTERS = 120

_MOST_FORMS_PER_PAGE = 8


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
        subject = 1 - _SUBJECT + _SUBJECT * matches[0] / max(matches)
        announced = 1 if self.is_announced else _UNANNOUNCED
        return announced * subject * mean_match(matches, _LEAST_TOTAL_WEIGHT)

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


@dataclass(frozen=True)
class SiteForm:
    """A search form of a site."""

    url: str  # of the page that has it
    action: str
    method: str
    field: str
    marks: list[str]  # Two forms that share one of these are the same search.


def own_forms(page: Page) -> list[SiteForm]:
    """The site's search forms, best first, less any that ask an engine or another shop."""
    here = site_of(page.url)
    return [
        SiteForm(
            page.url, form.action.partition("#")[0], form.method, form.field, _marks(page, form)
        )
        for form in search_forms(page)[:_MOST_FORMS_PER_PAGE]
        if form.action and _are_related(site_of(form.action), here)
    ]


def _are_related(site: str, other: str) -> bool:
    return site == other or site.endswith(f".{other}") or other.endswith(f".{site}")


def _marks(page: Page, form: SearchForm) -> list[str]:
    marks = [f"{_place(form.action)} {form.field}"]
    if _place(form.action) == _place(page.url):
        # A box in a site's template that submits to the page at hand has a new action on each page.
        marks.append(f"here {form.field}")
    return marks


def _place(url: str) -> str:
    """The site and path without numbers: `/books/12/search` and `/books/31/search` are one."""
    path = urlsplit(canonical_url(url)).path.rstrip("/")
    return site_of(url) + re.sub(r"\d+", "0", path)
