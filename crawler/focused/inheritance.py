"""How much of a page's worth goes to each of its links."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crawler.text.topic import Phrase

# A usual article, which hands on just its own worth.
_USUAL_LINKS, _USUAL_CHARACTERS = 22, 14_000
_MANY_LINKS = 150
_PADDING_CHARACTERS = 1800
# Mentions are looked for in this much of the text, and for this many different words.
_READ_CHARACTERS = 30_000
_MAX_WORDS = 300
_LEAST_SHARE, _MOST_SHARE = 0.7, 1.3


def list_likeness(links: int, text: str) -> float:
    """How much a page is a list: about 1 for an article, and more for one of mostly links.

    A list about a topic leads to more of it than an essay does, whose links wander.
    """
    breadth = (min(links, _MANY_LINKS) + 2) / _USUAL_LINKS
    brevity = _USUAL_CHARACTERS / (len(text) + _PADDING_CHARACTERS)
    return float(breadth**0.45 * brevity**0.25)


def mention_shares(anchors: Sequence[Phrase], text: str) -> Iterator[float]:
    """Each anchor's share, about 1: more if the text keeps naming it, less for a menu's."""
    lowered = text[:_READ_CHARACTERS].lower()
    counts: dict[str, int] = {}
    repeats = Counter(anchors)
    for anchor in anchors:
        for word in anchor:
            if word not in counts and len(counts) < _MAX_WORDS:
                # Stems begin their words, and only scripts with spaces show where that is.
                counts[word] = lowered.count(f" {word}" if word.isascii() else word)
        mentions = min((counts.get(word, 0) for word in anchor), default=0)
        mentions = max(mentions - (repeats[anchor] - 1), 0)  # "Read more" is no subject.
        yield _LEAST_SHARE + (_MOST_SHARE - _LEAST_SHARE) * mentions / (mentions + 2)
