"""How well a page fits the user's keywords."""

from __future__ import annotations

from typing import NamedTuple

from crawler.documents.page import Page
from crawler.text.topic import Topic, stems, url_text

# A keyword's frequency counts half once it is this share of the words.
_HALF_DENSITY = 0.0015
# Added to a page's length, so that one mention does not make a near-empty page a perfect one.
_PADDING_WORDS = 300
_LEAD_CHARACTERS = 500
_BODY, _TITLE, _LEAD, _URL = 0.53, 0.13, 0.3, 0.04
# Each keyword counts this much of the better matched one before it: a long list dilutes nothing.
_NEXT_KEYWORD = 0.75


class PaperWeights(NamedTuple):
    d: float
    k: float
    m: float


def page_score(topic: Topic, page: Page, text: str) -> float:
    """A score from 0 to 1, by how often the keywords occur in the own `text`, and where."""
    counts, length = topic.count(text)
    half = _HALF_DENSITY * (length + _PADDING_WORDS)
    places = (f"{page.title} | {page.heading}", text[:_LEAD_CHARACTERS], url_text(page.url))
    in_places = [topic.found_in(stems(place)) for place in places]
    matches = [
        _BODY * count / (count + half) + _TITLE * in_title + _LEAD * in_lead + _URL * in_url
        for count, in_title, in_lead, in_url in zip(counts, *in_places, strict=True)
    ]
    weights = [_NEXT_KEYWORD**rank for rank in range(len(matches))]
    ranked = zip(weights, sorted(matches, reverse=True), strict=True)
    return float(sum(weight * match for weight, match in ranked) / sum(weights))


def paper_score(topic: Topic, page: Page, weights: PaperWeights) -> float:
    """Mor, Kumar and Rai's d·Kc + K·tl + m·(ac/wc).

    They define no symbol. We read keyword count, total links, characters and words.
    """
    counts, length = topic.count(page.text)
    word_length = len(page.text) / length if length else 0
    return weights.d * sum(counts) + weights.k * len(page.links) + weights.m * word_length
