"""Whether a chain of rules has earned its place, and the reason when none has."""

from __future__ import annotations

from crawler.extraction.induction.candidates import Finder
from crawler.extraction.induction.chains import Chain
from crawler.extraction.kinds import RELATED, RESPELLED, Kind
from crawler.extraction.target import Target
from crawler.text.folding import fold

_PAGES_EXAMINED = 8


def is_convincing(chain: Chain, target: Target) -> bool:
    """Chance matches are few, or all one value. Samples from elsewhere match seldom, but vary."""
    total, named = len(chain.scores), bool(chain.trials[0].candidate.named)
    answered = [score for score, found in zip(chain.scores, chain.values, strict=False) if found]
    close = [target.wanted[at] for at, score in enumerate(chain.scores) if score >= RESPELLED]
    is_distinctive = target.value_type.kind not in (Kind.NUMBER, Kind.YEAR)
    if len(close) > total / 2:
        # The year of the copyright line matches every sample from that year.
        return named or is_distinctive or chain.trust > 0 or len(set(close)) > 1
    if named and sum(score >= RELATED for score in answered) >= 0.2 * len(answered):
        return bool(close) or chain.trust > 0.7
    if total > 2 and len(set(target.wanted)) > 2 and chain.matched == total and close:
        return True
    if is_distinctive and len(set(close)) > 1:
        return len(close) >= 0.15 * len(answered) and chain.matched >= 0.3 * len(answered)
    # A field that few pages show: right wherever it appears.
    return len(close) > 0.7 * len(answered) and chain.trust > 0.5


def confidence(chain: Chain) -> float:
    """From 0 to 1. It grows with the samples matched, their number and the trust in the rules."""
    doubt = 1 - min(max(chain.trust, 0.0), 1.0) * 0.6
    return round(sum(chain.scores) / (len(chain.scores) + doubt), 2)


def why_not(target: Target, finder: Finder) -> str:
    """Tell a value that the site does not show from one that has no node of its own."""
    examined = range(min(len(target.wanted), _PAGES_EXAMINED))
    key = target.value_type.key
    alone = inside = 0
    for at in examined:
        value = target.wanted[at][0]
        shown = [node for node in finder.hits(target, at) if not node.step.startswith("@")]
        if any(key(node.text) == key(value) and len(node.text) < len(value) + 15 for node in shown):
            alone += 1
        elif _is_in_text(value, target.pages[at].text):
            inside += 1
    if alone + inside <= len(examined) / 2:
        return "the site does not show it: the sample values are not on most of their pages"
    if inside >= alone:
        return (
            "the node is too coarse: the values stand inside longer text, "
            "with nothing regular around them to cut at"
        )
    return "the values are on the pages, but in a different place on each"


def _is_in_text(value: str, text: str) -> bool:
    needle = fold(value)
    return (f" {needle} " if needle.isascii() else needle) in f" {fold(text)} "
