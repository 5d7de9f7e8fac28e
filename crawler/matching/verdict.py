"""What the matcher answers for one line of a list."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from crawler.matching.description import Description


class MatchStatus(StrEnum):
    MATCHED = "matched"
    REVIEW = "review"
    NONE = "none"


class Candidate(NamedTuple):
    """A product that may be the line's item."""

    position: int  # among the products that were given, or else in the order of adding
    description: Description
    confidence: float
    is_ruled_out: bool  # by a fact that differs, so its page is not worth opening


class Verdict(NamedTuple):
    """The status, confidence and reason are those of the first candidate."""

    status: MatchStatus
    confidence: float
    reason: str
    candidates: tuple[Candidate, ...] = ()  # up to three, the best first
