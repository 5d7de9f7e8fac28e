"""Which of a search's results to open."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from enum import IntEnum

from crawler.documents.page import Link, Page
from crawler.documents.urls import site_of
from crawler.documents.visible import node_text
from crawler.extraction.rules import compiled
from crawler.extraction.subject import TITLE, Task
from crawler.lookup.choice import SeenProduct
from crawler.matching.description import Description
from crawler.navigation.link_text import link_score
from crawler.navigation.results.cards import card_titles, cards_of
from crawler.navigation.results.targets import LinkTarget, Targets
from crawler.navigation.side_effects import has_side_effects
from crawler.text.keys import as_key, fold, mentions
from crawler.text.titles import main_title, name_parts, title_match
from crawler.text.topic import MAX_KEYWORDS, Topic, stems
from crawler.text.words import tokens

# The scores of a result that has the title only as a part of its own, or only beside its link.
_PART_OF_ANOTHER, _ON_THE_CARD = 0.1, 0.5
_FIRST_SUPPORT = 3  # hits that a ResultRule needs
_MOST_SUPPORT = 10_000
_HITS_KEPT = 2  # times the hits needed: a place counts if half of the latest hits stood there


def is_book_line(task: Task) -> bool:
    """Return whether the task is for a book by its title and author."""
    return task.by_title and "author" in task.item


def result_cards(links: Sequence[Link]) -> list[SeenProduct]:
    """Return what each of these results says of its product."""
    titles = card_titles(links, cards_of(links)) if links else []
    return [
        SeenProduct(link.url, Description.of({TITLE: title or link.text}), is_card=True)
        for link, title in zip(links, titles, strict=True)
    ]


def worth_opening(task: Task, links: Sequence[Link]) -> list[Link]:
    """Return the results that may have the title, best first. Prefer those with the author."""
    title, (surname, _) = str(task.item[TITLE]), name_parts(str(task.item["author"]))
    scored, by_author = [], []
    for link, card in zip(links, cards_of(links), strict=True):
        shown = f" {fold(node_text(card))} "
        if (score := _title_score(title, link.text, shown)) or len(links) == 1:
            scored.append((score, link))
            if f" {surname} " in shown:
                by_author.append((score, link))
    ranked = sorted(by_author or scored, key=lambda pair: -pair[0])
    likely = [link for score, link in ranked if score > _PART_OF_ANOTHER]
    return likely or [link for _, link in ranked]


def _title_score(title: str, link_text: str, card_text: str) -> float:
    if score := title_match(title, link_text):
        return score
    # The link may be a cover, a code, or the title cut short.
    wanted, shown = fold(main_title(title)), fold(link_text)
    is_cut = link_text.endswith(("...", "…")) and fold(title).startswith(shown[: len(wanted)])
    if is_cut or f" {wanted} " in card_text:
        return _PART_OF_ANOTHER if wanted in shown else _ON_THE_CARD
    return 0


def links_titled(task: Task, page: Page, query: str) -> list[Link]:
    """Return the links with that title, in case another list was taken for the results."""
    title, targets = str(task.item[TITLE]), Targets(page, query)
    wanted = fold(main_title(title))
    named = (link for link in page.links if wanted in fold(link.text))
    return [
        link
        for link in named
        if title_match(title, link.text) and targets.of(link) is LinkTarget.PAGE
    ]


class Closeness(IntEnum):
    """How near a result's link comes to the query."""

    EQUAL = 0
    NAMES_IT = 1
    CONTAINS_IT = 2
    UNRELATED = 3


def closest_first(links: Sequence[Link], query: str, worst: Closeness) -> list[Link]:
    """Return the links that are no further from the query than `worst`, the closest first."""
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


class ResultRule:
    """Remembers where result pages have the link to the hit, to skip the slow list reader.

    A site may have a few such places: a sold-out item's card stands in no form.
    """

    def __init__(self) -> None:
        self._latest: deque[str] = deque(maxlen=_HITS_KEPT * _FIRST_SUPPORT)  # the hits' XPaths
        self._paths: set[str] = set()
        self._needed = _FIRST_SUPPORT

    def note_hit(self, link: Link) -> None:
        path = link.element.getroottree().getpath(link.element)
        self._latest.append(path)
        is_plain = link.element.tag == "a" and ":" not in path
        if is_plain and self._latest.count(path) >= self._needed:
            self._paths.add(path)

    def note_failure(self) -> None:
        """Ask for more hits, since the rule has led to another item, perhaps a suggestion."""
        self._needed = min(4 * self._needed, _MOST_SUPPORT)
        self._latest = deque(maxlen=_HITS_KEPT * self._needed)
        self._paths.clear()

    def address_on(self, page: Page) -> str | None:
        anchors = {anchor for path in self._paths for anchor in compiled(path)(page.root)}
        url = page.absolute(anchors.pop().get("href", "")) if len(anchors) == 1 else None
        is_safe = url and site_of(url) == site_of(page.url) and not has_side_effects(url, page)
        return url if is_safe and url != page.url else None
