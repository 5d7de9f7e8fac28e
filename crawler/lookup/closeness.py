"""Which of a search's results to open first."""

from collections.abc import Sequence
from enum import IntEnum

from crawler.documents.page import Link
from crawler.navigation.link_text import link_score
from crawler.text.keys import as_key, mentions
from crawler.text.topic import MAX_KEYWORDS, Topic, stems
from crawler.text.words import tokens


class Closeness(IntEnum):
    """How near a result's link comes to the query."""

    EQUAL = 0
    NAMES_IT = 1
    CONTAINS_IT = 2
    UNRELATED = 3


def closest_first(links: Sequence[Link], query: str, worst: Closeness) -> list[Link]:
    if len(links) == 1 and worst is Closeness.UNRELATED:
        return list(links)
    key = as_key(query)
    near = [(closeness, link) for link in links if (closeness := _closeness(link, key)) <= worst]
    # Among links that are equally close, the words of the query decide, as in a focused crawl.
    keywords = [word for word in tokens(query) if stems(word)][:MAX_KEYWORDS]
    topic = Topic(keywords) if keywords and len(near) > 1 else None
    near.sort(key=lambda pair: (pair[0], -link_score(pair[1], topic) if topic else 0))
    return [link for _, link in near]


def _closeness(link: Link, key: str) -> Closeness:
    text = link.text
    if as_key(text) == key:
        return Closeness.EQUAL
    if mentions(text, key) or mentions(link.href.partition("?")[0], key):
        return Closeness.NAMES_IT
    return Closeness.CONTAINS_IT if key in as_key(text) else Closeness.UNRELATED
