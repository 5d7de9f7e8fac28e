"""Whether a site is about the topic, judged from its home page."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from crawler.page import Page
from crawler.relevance.score import page_score
from crawler.relevance.topic import Topic
from crawler.relevance.words import tokens

# Hotels say "book" and publishers of law say "author". Of three keywords or more, one alone keeps
# this share of its score, or the second share if no title has it in the form that the user typed.
_LONE, _LONE_IN_ANOTHER_FORM = 0.75, 0.45
# Between these multiples of the least score, the home page leaves a doubt.
_SURELY_OFF, _SURELY_ON = 0.5, 1.6
_PAGES_IN_DOUBT = 3
_SPLASH_CHARACTERS = 120


def site_score(topic: Topic, page: Page) -> float:
    """From 0 to 1. Menus count here, since they say what the whole site offers."""
    text = f"{_description(page)} {page.text}"
    score = page_score(topic, page, text)
    if len(topic.keywords) < 3 or sum(map(bool, topic.count(f"{page.title} {text}")[0])) > 1:
        return score
    titles = set(tokens(f"{page.title} {page.heading}"))
    is_as_typed = any(titles.issuperset(tokens(keyword)) for keyword in topic.keywords)
    return score * (_LONE if is_as_typed else _LONE_IN_ANOTHER_FORM)


def is_splash(page: Page) -> bool:
    """A frameset, an "Enter" page or a bare form: too few words to rule a site out."""
    return len(page.text) < _SPLASH_CHARACTERS


def verdict(scores: Sequence[float], least: float) -> bool | None:
    """By the scores of a site's first pages, its home page first. None asks for another page."""
    if not scores:
        return None
    if len(scores) >= _PAGES_IN_DOUBT:
        return fmean(scores) >= least
    if fmean(scores) >= least * _SURELY_ON:
        return True
    return False if max(scores) < least * _SURELY_OFF else None


def _description(page: Page) -> str:
    return " ".join(
        meta.get("content", "")
        for meta in page.root.iter("meta")
        if meta.get("name", "").lower() in ("description", "keywords")
    )
