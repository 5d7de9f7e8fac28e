"""Which of a search's results to open first."""

from collections.abc import Sequence
from enum import IntEnum

from crawler.lookup.keys import fold, mentions
from crawler.page import Link


class Closeness(IntEnum):
    """How near a result's link comes to the query."""

    EQUAL = 0
    NAMES_IT = 1
    CONTAINS_IT = 2
    UNRELATED = 3


def closest_first(links: Sequence[Link], query: str, worst: Closeness) -> list[Link]:
    if len(links) == 1 and worst is Closeness.UNRELATED:
        return list(links)
    key = fold(query)
    ranked = sorted(((_closeness(link, key), link) for link in links), key=lambda pair: pair[0])
    return [link for closeness, link in ranked if closeness <= worst]


def _closeness(link: Link, key: str) -> Closeness:
    text = link.text
    if fold(text) == key:
        return Closeness.EQUAL
    if mentions(text, key) or mentions(link.href.partition("?")[0], key):
        return Closeness.NAMES_IT
    return Closeness.CONTAINS_IT if key in fold(text) else Closeness.UNRELATED
