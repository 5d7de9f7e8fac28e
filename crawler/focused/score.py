"""How well a page fits what a focused crawl looks for: its keywords, its wrapper or both."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.documents.page import Page
from crawler.text.topic import Topic, stems, url_text

if TYPE_CHECKING:
    from crawler.extraction.wrapper import Value, Wrapper

# A keyword's frequency counts half once it is this share of the words.
_HALF_DENSITY = 0.0015
# Added to a page's length, so that one mention does not make a near-empty page a perfect one.
_PADDING_WORDS = 300
_LEAD_CHARACTERS = 500
_BODY, _TITLE, _LEAD, _URL = 0.53, 0.13, 0.3, 0.04
# Each keyword counts this much of the better matched one before it: a long list dilutes nothing.
_NEXT_KEYWORD = 0.75

# The paper's score has no upper end. A page with this score counts as half good.
_PAPER_MIDDLE = 50
# With a wrapper, a page that it does not fit is worth at most this.
_WITHOUT_RECORD = 0.25


class PaperWeights(NamedTuple):
    """The weights of `paper_score`."""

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
    return mean_match(matches)


def mean_match(matches: Sequence[float], least_weight: float = 0) -> float:
    """Average how well each keyword matches, with more weight for the better ones.

    The weights count as at least `least_weight` together, which asks more of a short list.
    """
    weights = [_NEXT_KEYWORD**rank for rank in range(len(matches))]
    ranked = zip(weights, sorted(matches, reverse=True), strict=True)
    return sum(weight * match for weight, match in ranked) / max(sum(weights), least_weight)


def paper_score(topic: Topic, page: Page, weights: PaperWeights) -> float:
    """Mor, Kumar and Rai's d·Kc + K·tl + m·(ac/wc).

    They define no symbol. We read keyword count, total links, characters and words.
    """
    counts, length = topic.count(page.text)
    word_length = len(page.text) / length if length else 0
    return weights.d * sum(counts) + weights.k * len(page.links) + weights.m * word_length


class Assessment(NamedTuple):
    """What a page is worth to a crawl."""

    score: float
    record: dict[str, Value] | None  # if the page fits the wrapper
    reward: float  # from 0 to 1: how much the crawl should want more of the kind


@dataclass(frozen=True)
class Rubric:
    """Scores pages by a crawl's keywords, its wrapper or both."""

    topic: Topic | None
    wrapper: Wrapper | None = None
    paper_weights: PaperWeights | None = None  # given, they select the paper's formula

    def assess(self, page: Page, text: str) -> Assessment:
        """Score a page whose own content is `text`. With no keywords, it scores 1 if it fits."""
        record = self.wrapper.extract(page) if self.wrapper and self.wrapper.fits(page) else None
        if self.topic is None:
            score = reward = float(record is not None)
        elif self.paper_weights:
            score = paper_score(self.topic, page, self.paper_weights)
            reward = max(score, 0) / (abs(score) + _PAPER_MIDDLE)
        else:
            score = reward = page_score(self.topic, page, text)
        if self.wrapper:
            reward = (1 + reward) / 2 if record else _WITHOUT_RECORD * reward
        return Assessment(round(score, 4), record, reward)

    def to_json(self) -> dict[str, Any]:
        return {
            "keywords": self.topic and self.topic.keywords,
            "wrapper": self.wrapper and self.wrapper.to_json(),
            "paper_weights": self.paper_weights,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Rubric:
        from crawler.extraction.wrapper import Wrapper

        return cls(
            data["keywords"] and Topic(data["keywords"]),
            data["wrapper"] and Wrapper.from_json(data["wrapper"]),
            data["paper_weights"] and PaperWeights(*data["paper_weights"]),
        )
