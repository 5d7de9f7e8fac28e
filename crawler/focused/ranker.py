"""The rules by which `PriorityMiddleware` ranks links.

A link's priority comes from its own words (its promise), from the pages that hold it (what it
inherits), and from what links like it have led to (the link model).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from crawler.documents.page import Element
from crawler.documents.urls import ENDLESS, shape_of
from crawler.focused.link_model import Adjustment, FollowedLinks, LinkModel
from crawler.focused.meaning import Meaning, link_name
from crawler.navigation.link_text import anchor_text, name_score, surroundings_score
from crawler.text.topic import Phrase, Topic, stems, url_text

# Every link has some promise, or the link model would have nothing to multiply.
_LEAST_PROMISE = 0.02
_OWN_WORDS = 0.4
_MEANING = 1.5
# Any two texts are about this close in meaning, so it earns a link nothing.
_CHANCE_CLOSENESS = 0.1
# What a name with a keyword in it is taken to measure, where links are too many to be measured.
_CLOSENESS_OF_A_KEYWORD = 0.4
_MAX_CLUE_WORDS = 8
# The mean of the parents' rewards starts as if this many worthless ones had been seen.
_PARENT_SMOOTHING = 0.5
# A poor page hands on this share of what it inherited, so that a few of them can be crossed.
_PASSED_ON = 0.3
# What a start page inherits. It fades with depth, so that of equal links the nearer goes first.
_START_CREDIT = 0.0001
# A page that lists new links of a rewarding shape is worth this share of one of them.
_HUB = 0.6
# A calendar's or filter's page with nothing new keeps this share of its reward, and after this
# many such pages in a row, links to more of them are dropped.
_NOTHING_NEW = 0.05
_MAX_WITH_NOTHING_NEW = 30
_MAX_REMEMBERED = 300_000

# A usual article, which hands on just its own reward.
_USUAL_LINKS, _USUAL_CHARACTERS = 22, 14_000
_MANY_LINKS = 150
_PADDING_CHARACTERS = 1800
# Mentions are looked for in this much of the text, and for this many different words.
_READ_CHARACTERS = 30_000
_MAX_WORDS = 300
_LEAST_SHARE, _MOST_SHARE = 0.7, 1.3

# A link's canonical URL, its URL, and its anchor. A sitemap's entry has no anchor.
FoundLink = tuple[str, str, Element | None]


@dataclass(frozen=True)
class LinkRanking:
    """What a spider of ours tells `PriorityMiddleware` at the start, as its `ranking`."""

    topic: Topic | None
    meaning: Meaning | None = None
    seeks_hubs: bool = False  # whether a page earns a reward by listing good ones
    rewards: Iterable[tuple[str, float]] = ()  # of the links that an earlier start has followed


class ScoredLink(NamedTuple):
    """A link, and what its own words say."""

    key: str
    url: str
    clues: str
    promise: float
    words: Phrase = ()  # the stems of its anchor
    name: str = ""  # its words as they are written


class RankedLink(NamedTuple):
    """A link, with all the parts of its priority."""

    key: str
    url: str
    clues: str
    promise: float
    inherited: float
    adjustment: Adjustment

    @property
    def priority(self) -> float:
        """Its priority for as long as no other page links to it."""
        return float(priority(self.promise, self.inherited, 1, *self.adjustment))


class Origin(NamedTuple):
    """How the crawl came to a page."""

    clues: str = ""
    inherited: float = 0  # the mean of what its parents handed on


class ParentPage(NamedTuple):
    """The page that holds some links."""

    origin: Origin
    reward: float
    text: str = ""  # its own content
    link_count: int = 0  # with the links that the crawl does not follow
    keywords: Sequence[str] = ()


class RankedPage(NamedTuple):
    """A page's ranked links, and what the page was worth in the end."""

    links: Sequence[RankedLink]
    reward: float = 0
    handed_on: float = 0  # to an average link
    passed_on: float = 0  # what it would hand on with no reward of its own

    def as_duplicate(self) -> RankedPage:
        """The same links from a page that repeats another, and so earns nothing."""
        links = [link._replace(inherited=self.passed_on) for link in self.links]
        return RankedPage(links, 0, self.passed_on, self.passed_on)


@dataclass
class PageLinks:
    """What a spider yields in place of a request for each link. The middleware sets `ranked`."""

    links: Sequence[FoundLink]
    parent: ParentPage | None = None  # None for a sitemap
    ranked: RankedPage = field(init=False)


def parents_mean(inherited: Any, parents: Any) -> Any:
    """The smoothed mean of what the parents handed on, for numbers or SQL columns."""
    return inherited / (parents + _PARENT_SMOOTHING)


def priority(promise: Any, inherited: Any, parents: Any, bonus: Any, weight: Any) -> Any:
    """A link's priority, for numbers or SQL columns.

    `inherited` is the sum of what the `parents` handed on. The last two are an `Adjustment`.
    """
    return weight * (promise + bonus + parents_mean(inherited, parents))


class Ranker:
    """Ranks a crawl's links. Owns the link model, and what the crawl has seen before."""

    def __init__(self, ranking: LinkRanking) -> None:
        self.link_model = LinkModel()
        self.topic = ranking.topic
        self.meaning = ranking.meaning
        self._seeks_hubs = ranking.seeks_hubs
        self._seen: set[int] = set()
        self._with_nothing_new: Counter[str] = Counter()  # pages in a row, by URL shape
        self._read = lru_cache(maxsize=20_000)(self._read_link)  # Menus repeat on every page.
        self.learn(FollowedLinks(list(ranking.rewards)))

    def learn(self, followed: FollowedLinks) -> None:
        for clues, reward in followed.rewards:
            self.link_model.learn(clues, reward)
        for clues, reward in followed.withdrawn:
            self.link_model.withdraw(clues, reward)

    def score(self, key: str, url: str, anchor: Element | None = None) -> ScoredLink:
        """Score a link by the keywords in its anchor, its URL and the text around it."""
        if anchor is None:
            return ScoredLink(key, url, *self._read(key, ""))
        clues, promise, words, name = self._read(key, anchor_text(anchor))
        if self.topic:
            promise += _OWN_WORDS * surroundings_score(self.topic, anchor)
        return ScoredLink(key, url, clues, promise, words, name)

    async def rank(self, found: PageLinks) -> RankedPage:
        """Rank the links of a sitemap, or those of a page after learning from it."""
        links = [self.score(*link) for link in found.links]
        if found.parent is None:
            if self.meaning:
                links = list(map(_with_assumed_meaning, links))
            return RankedPage([self.rank_link(link, 0) for link in _best_of_each(links)])
        if self.meaning:
            names = [link.name for link in sorted(links, key=lambda link: -link.promise)]
            links = with_meaning(links, await self.meaning.measure(names, found.parent.text))
        return self.rank_scored(links, found.parent)

    def rank_scored(self, scored: Iterable[ScoredLink], parent: ParentPage) -> RankedPage:
        """Learn from the page, and give each of its links a share of what it hands on."""
        links, reward = self._judge_page(_best_of_each(scored), parent)
        origin = parent.origin
        self.link_model.learn(origin.clues, reward)
        passed_on = _PASSED_ON * (origin.inherited if origin.clues else _START_CREDIT)
        handed_on = max(reward * list_likeness(parent.link_count, parent.text), passed_on)
        shares: Iterable[float] = [1] * len(links)
        if reward >= _LEAST_PROMISE:
            shares = mention_shares([link.words for link in links], parent.text)
        ranked = [
            self.rank_link(link, handed_on * share)
            for link, share in zip(links, shares, strict=True)
        ]
        return RankedPage(ranked, reward, handed_on, passed_on)

    def rank_link(self, link: ScoredLink, inherited: float) -> RankedLink:
        adjustment = self.link_model.adjustment(link.clues)
        return RankedLink(link.key, link.url, link.clues, link.promise, inherited, adjustment)

    def _judge_page(
        self, links: list[ScoredLink], parent: ParentPage
    ) -> tuple[list[ScoredLink], float]:
        """Return the links to keep, and the page's reward in the light of what is new on it."""
        new = [link for link in links if self._is_new(link.key)]
        shape = parent.origin.clues.partition(" ")[0]
        if shape.startswith(ENDLESS) and self._has_nothing_new(shape, new, parent.keywords):
            if self._with_nothing_new[shape] >= _MAX_WITH_NOTHING_NEW:
                links = [link for link in links if not link.clues.startswith(ENDLESS)]
            return links, _NOTHING_NEW * parent.reward
        if self._seeks_hubs:
            expected = sum(self.link_model.usual_reward(link.clues) for link in new)
            return links, max(parent.reward, _HUB * expected / (expected + 2))
        return links, parent.reward

    def _read_link(self, key: str, text: str) -> tuple[str, float, Phrase, str]:
        anchor, url = stems(text), stems(url_text(key))
        named = name_score(self.topic, anchor, url) if self.topic else 0
        # The folders of the path are in the shape already.
        last_step = stems(url_text(key).rstrip("/").rpartition("/")[2])
        words = [word for word in dict.fromkeys(anchor + last_step) if word.isalpha()]
        clues = " ".join([shape_of(key), *words[:_MAX_CLUE_WORDS]])
        promise = _LEAST_PROMISE + _OWN_WORDS * named
        return clues, promise, anchor[:_MAX_CLUE_WORDS], link_name(text, key)

    def _has_nothing_new(
        self, shape: str, new: Sequence[ScoredLink], keywords: Iterable[str]
    ) -> bool:
        new_words = [word for word in keywords if self._is_new((shape, word))]
        if new_words or not all(link.clues.startswith(ENDLESS) for link in new):
            self._with_nothing_new[shape] = 0
            return False
        self._with_nothing_new[shape] += 1
        return True

    def _is_new(self, thing: object) -> bool:
        if (mark := hash(thing)) in self._seen:
            return False
        if len(self._seen) >= _MAX_REMEMBERED:
            self._seen.clear()
        self._seen.add(mark)
        return True


def with_meaning(links: Iterable[ScoredLink], closeness: Mapping[str, float]) -> list[ScoredLink]:
    """The links, each raised by how close its name is to the topic."""
    return [_raised(link, closeness.get(link.name, 0)) for link in links]


def _with_assumed_meaning(link: ScoredLink) -> ScoredLink:
    """A sitemap's entry, raised if it has a keyword, so that it keeps up with measured links."""
    return _raised(link, _CLOSENESS_OF_A_KEYWORD) if link.promise > _LEAST_PROMISE else link


def _raised(link: ScoredLink, closeness: float) -> ScoredLink:
    return link._replace(promise=link.promise + _MEANING * max(closeness - _CHANCE_CLOSENESS, 0))


def _best_of_each(links: Iterable[ScoredLink]) -> list[ScoredLink]:
    """The most promising link to each page."""
    best: dict[str, ScoredLink] = {}
    for link in links:
        if link.key not in best or link.promise > best[link.key].promise:
            best[link.key] = link
    return list(best.values())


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
