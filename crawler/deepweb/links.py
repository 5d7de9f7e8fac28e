"""Ranks a site's inner links by their chance of a form, and its outer links by their topic."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl

from crawler.documents.page import Link, Page
from crawler.documents.urls import canonical_url, site_of
from crawler.focused.meaning import Meaning, link_name
from crawler.focused.ranker import Ranker
from crawler.navigation.forms.leads import form_leads
from crawler.navigation.link_text import anchor_text, forbids_following, link_score
from crawler.navigation.url_shapes import ENDLESS, is_worth_a_request
from crawler.navigation.words import SEARCH, is_query_name, words_in
from crawler.text.phrases import Phrases
from crawler.text.topic import Topic

_LISTS_SITES = Phrases("links", "other_sites")
_LIST_PROMISE = 0.75
_PLAIN_PROMISE = 0.3
# Calendars, filters and single items come by the thousand, and seldom have a form of their own.
_ITEM_SHARE = 0.45
_ITEM = re.compile(r"\d|(?:[-_][^-_]+){4}")
# A link's topic shows the way through a directory, but in a shop it only leads to the goods.
_FIT_FOR_SITES = 4
_LEARNED = 2
_KEYWORD_IN_HOST = 0.2
_SHORTEST_IN_HOST = 4
_MOST_LINKS = 2000
# Any promise at all marks a link as on the topic, so meaning counts only from this closeness.
_CLOSE = 0.3
_MEANING = 0.8


@dataclass(frozen=True)
class SiteLink:
    """A link within a site."""

    url: str
    clues: str = ""
    to_form: float = 0  # the chance of a search form, by the link's words alone
    to_sites: float = 0  # and that of a list of other sites
    fit: float = 0  # how well its words fit the topic
    trail: list[str] = field(default_factory=list)  # the clues of the links before it
    is_item: bool = False
    is_front: bool = False  # a home page, or one that the user named


class Exit(NamedTuple):
    """A link to another site."""

    url: str
    promise: float


class LinkRanker:
    """Ranks links within a site and out of it. Owns what the crawl has learned of their words."""

    def __init__(
        self, topic: Topic, *, obeys_nofollow: bool = True, meaning: Meaning | None = None
    ) -> None:
        self._meaning = meaning
        self._closeness: dict[str, float] = {}  # by name, of the page that is being read
        self._obeys_nofollow = obeys_nofollow
        self._topic = topic
        self._ranker = Ranker(topic)
        self._host_words = [stem for stem in topic.stems if len(stem) >= _SHORTEST_IN_HOST]

    def learn(self, clues: str, reward: float) -> None:
        self._ranker.link_model.learn(clues, reward)

    async def measure(self, page: Page) -> None:
        """Find what the page's links mean, for the calls of `steps` and `exits` that follow."""
        if self._meaning:
            links = [*outer_links(page), *page.links[:_MOST_LINKS]]
            self._closeness = await self._meaning.measure(map(_name, links), page.text)

    def worth(self, step: SiteLink, *, wants_forms: bool, wants_sites: bool) -> float:
        """What the link's words promise, and what they have brought on any site so far."""
        as_directory = max(step.to_sites, _PLAIN_PROMISE) + _FIT_FOR_SITES * step.fit
        promise = max(wants_forms * step.to_form, as_directory if wants_sites else step.to_sites)
        learned, _ = self._ranker.link_model.opinion(step.clues)
        return (promise + _LEARNED * learned) * (_ITEM_SHARE if step.is_item else 1)

    def steps(self, page: Page, trail: list[str]) -> list[SiteLink]:
        """The site's own links, but none that signs in, buys or downloads."""
        if self._obeys_nofollow and forbids_following(page):
            return []
        here = site_of(page.url)
        anchors = {link.url.partition("#")[0]: link.element for link in reversed(page.links)}
        found = []
        for to_form, url in form_leads(page)[:_MOST_LINKS]:
            # Without a browser, a route such as `#/search` is this page again.
            if "#" not in url and site_of(url) == here and is_worth_a_request(url):
                anchor = anchors.get(url)
                lead = self._ranker.lead(canonical_url(url), url, anchor)
                words = words_in("" if anchor is None else anchor_text(anchor), _last_step(url))
                to_sites = _LIST_PROMISE * bool(_LISTS_SITES.search(words))
                is_item = _is_item(url, lead.clues)
                fit = lead.promise + self._by_meaning(lead.name)
                found.append(SiteLink(url, lead.clues, to_form, to_sites, fit, trail, is_item))
        return found

    def exits(self, page: Page) -> dict[str, Exit]:
        """The best link to each other site."""
        if self._obeys_nofollow and forbids_following(page):
            return {}
        best: dict[str, Exit] = {}
        for link in outer_links(page):
            site = site_of(link.url)
            in_host = any(word in site for word in self._host_words)
            promise = link_score(link, self._topic) + _KEYWORD_IN_HOST * in_host
            promise += self._by_meaning(_name(link)) if self._closeness else 0
            if site not in best or promise > best[site].promise:
                best[site] = Exit(link.url, promise)
        return best

    def _by_meaning(self, name: str) -> float:
        return _MEANING * max(self._closeness.get(name, 0) - _CLOSE, 0)


def outer_links(page: Page) -> list[Link]:
    here = site_of(page.url)
    links = (link for link in page.links if site_of(link.url) != here)
    return [link for link in links if is_worth_a_request(link.url)][:_MOST_LINKS]


def home_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3]) + "/"


def is_home(url: str) -> bool:
    return canonical_url(url) == canonical_url(home_of(url))


def section_of(url: str) -> str:
    """The first folder, with the first parameter where one script serves the whole site."""
    path, _, query = canonical_url(url).split("/", 3)[-1].partition("?")
    folder, slash, _ = path.partition("/")
    return re.sub(r"\d+", "", folder if slash else f"{folder}?{query.partition('&')[0]}").rstrip(
        "?"
    )


def _name(link: Link) -> str:
    return link_name(anchor_text(link.element), canonical_url(link.url))


def _is_item(url: str, clues: str) -> bool:
    """Whether the URL is an item's, by a number or long title at its end, or a ready search."""
    if any(is_query_name(name) for name, _ in parse_qsl(url.partition("?")[2])):
        return True
    if SEARCH.search(words := words_in(_last_step(url))) or _LISTS_SITES.search(words):
        return False
    return clues.startswith(ENDLESS) or bool(_ITEM.search(_last_step(url)))


def _last_step(url: str) -> str:
    return url.split("/", 3)[-1].rstrip("/").rpartition("/")[2]
