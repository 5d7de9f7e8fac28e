"""Ranks links by their own words, by the pages that hold them, and by the link model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from crawler.documents.page import Element
from crawler.focused.link_model import LinkModel
from crawler.focused.meaning import link_name
from crawler.navigation.link_text import anchor_text, name_score, surroundings_score
from crawler.navigation.url_shapes import ENDLESS, shape_of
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
_TUNNEL = 0.3
# What a start page inherits. It fades with depth, so that of equal links the nearer goes first.
_START_CREDIT = 0.0001
# A page that lists new links of a rewarding shape is worth this share of one of them.
_HUB = 0.6
# A calendar's or filter's page with nothing new keeps this share of its reward, and after this
# many such pages in a row, links to more of them are dropped.
_BARREN = 0.05
_MAX_BARREN = 30
_MAX_REMEMBERED = 300_000


class Lead(NamedTuple):
    """A link to a page that the crawl has not fetched."""

    key: str
    url: str
    clues: str
    promise: float
    words: Phrase = ()  # the stems of its anchor
    name: str = ""  # its words as they are written
    share: float = 1  # of what its page hands on


class Origin(NamedTuple):
    """How the crawl came to a page."""

    clues: str = ""
    inherited: float = 0  # the mean of what its parents handed on


class Vote(NamedTuple):
    """A page's links, and how much of its worth it hands on to them."""

    leads: Sequence[Lead]
    handed_on: float
    reward: float  # what the page was worth in the end


def parents_mean(inherited: Any, parents: Any) -> Any:
    """The smoothed mean of what the parents handed on, for numbers or SQL columns."""
    return inherited / (parents + _PARENT_SMOOTHING)


def priority(promise: Any, inherited: Any, parents: Any, bonus: Any, weight: Any) -> Any:
    """A link's priority, for numbers or SQL columns.

    `inherited` is the sum of what the `parents` handed on. The last two are an `opinion`.
    """
    return weight * (promise + bonus + parents_mean(inherited, parents))


def with_meaning(leads: Iterable[Lead], closeness: Mapping[str, float]) -> list[Lead]:
    """The leads, each raised by how close its name is to the topic."""
    return [_raised(lead, closeness.get(lead.name, 0)) for lead in leads]


def with_assumed_meaning(lead: Lead) -> Lead:
    """A sitemap's lead, raised if it has a keyword, so that it keeps up with measured ones."""
    return _raised(lead, _CLOSENESS_OF_A_KEYWORD) if lead.promise > _LEAST_PROMISE else lead


def _raised(lead: Lead, closeness: float) -> Lead:
    return lead._replace(promise=lead.promise + _MEANING * max(closeness - _CHANCE_CLOSENESS, 0))


class Ranker:
    """Judges a crawl's links, and learns from each page. Owns the link model."""

    def __init__(self, topic: Topic | None, *, seek_hubs: bool = False) -> None:
        self.link_model = LinkModel()
        self._topic = topic
        self._seek_hubs = seek_hubs
        self._seen: set[int] = set()
        self._barren: Counter[str] = Counter()
        self._read = lru_cache(maxsize=20_000)(self._read_link)  # Menus repeat on every page.

    def lead(self, key: str, url: str, anchor: Element | None = None) -> Lead:
        if anchor is None:
            return Lead(key, url, *self._read(key, ""))
        clues, promise, words, name = self._read(key, anchor_text(anchor))
        if self._topic:
            promise += _OWN_WORDS * surroundings_score(self._topic, anchor)
        return Lead(key, url, clues, promise, words, name)

    def vote(
        self,
        origin: Origin,
        reward: float,
        leads: Iterable[Lead],
        keywords: Sequence[str] = (),
        text: str = "",
        links: int = 0,
    ) -> Vote:
        """Learn from a fetched page, and judge its links.

        `keywords` and `text` are the page's own, and `links` is how many it has in all.
        """
        best: dict[str, Lead] = {}
        for lead in leads:
            if lead.key not in best or lead.promise > best[lead.key].promise:
                best[lead.key] = lead
        kept = list(best.values())
        new = [lead for lead in kept if self._is_new(lead.key)]
        shape = origin.clues.partition(" ")[0]
        if shape.startswith(ENDLESS) and self._is_barren(shape, new, keywords):
            reward *= _BARREN
            if self._barren[shape] >= _MAX_BARREN:
                kept = [lead for lead in kept if not lead.clues.startswith(ENDLESS)]
        elif self._seek_hubs:
            expected = sum(self.link_model.usual_reward(lead.clues) for lead in new)
            reward = max(reward, _HUB * expected / (expected + 2))
        self.link_model.learn(origin.clues, reward)
        inherited = origin.inherited if origin.clues else _START_CREDIT
        handed_on = max(reward * list_likeness(links, text), _TUNNEL * inherited)
        if reward >= _LEAST_PROMISE:
            shares = mention_shares([lead.words for lead in kept], text)
            kept = [Lead(*lead[:-1], share) for lead, share in zip(kept, shares, strict=True)]
        return Vote(kept, handed_on, reward)

    def _read_link(self, key: str, text: str) -> tuple[str, float, Phrase, str]:
        anchor, url = stems(text), stems(url_text(key))
        named = name_score(self._topic, anchor, url) if self._topic else 0
        # The folders of the path are in the shape already.
        last_step = stems(url_text(key).rstrip("/").rpartition("/")[2])
        words = [word for word in dict.fromkeys(anchor + last_step) if word.isalpha()]
        clues = " ".join([shape_of(key), *words[:_MAX_CLUE_WORDS]])
        promise = _LEAST_PROMISE + _OWN_WORDS * named
        return clues, promise, anchor[:_MAX_CLUE_WORDS], link_name(text, key)

    def _is_barren(self, shape: str, new: Sequence[Lead], keywords: Iterable[str]) -> bool:
        new_words = [word for word in keywords if self._is_new((shape, word))]
        barren = not new_words and all(lead.clues.startswith(ENDLESS) for lead in new)
        self._barren[shape] = self._barren[shape] + 1 if barren else 0
        return barren

    def _is_new(self, thing: object) -> bool:
        if (mark := hash(thing)) in self._seen:
            return False
        if len(self._seen) >= _MAX_REMEMBERED:
            self._seen.clear()
        self._seen.add(mark)
        return True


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
