"""What a focused crawl is after: pages that fit its keywords, its wrapper or both."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.documents.page import Page
from crawler.focused.score import PaperWeights, page_score, paper_score
from crawler.text.topic import Topic

if TYPE_CHECKING:
    from crawler.extraction.wrapper import Value, Wrapper

# The paper's score has no upper end. A page with this score counts as half good.
_PAPER_MIDDLE = 50
# With a wrapper, a page that it does not fit is worth at most this.
_WITHOUT_RECORD = 0.25


class Assessment(NamedTuple):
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
