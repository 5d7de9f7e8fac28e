"""The rules by which `PriorityMiddleware` ranks the links of a deep-web crawl.

Links within a site go by their chance of a form, and links to other sites by their topic.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl

from crawler.deepweb.score import Evidence
from crawler.documents.page import Link, Page
from crawler.documents.urls import ENDLESS, canonical_url, site_of
from crawler.focused.meaning import link_name
from crawler.focused.ranker import Ranker
from crawler.navigation.forms.search_forms import form_leads
from crawler.navigation.link_text import anchor_text, forbids_following, link_score
from crawler.navigation.links import SEARCH, is_query_name
from crawler.navigation.results.main_list import result_list
from crawler.navigation.results.regions import Region
from crawler.navigation.side_effects import is_worth_a_request
from crawler.text.keys import words_in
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
# A link to another site gains this share of its page's score.
_PAGE_WEIGHT = 0.4
_MOST_RESULTS = 10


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
    learned: float = 0  # the bonus for what its words have led to on any site

    def worth(self, *, wants_forms: bool, wants_sites: bool) -> float:
        """Its rank for an exploration that looks for forms, for lists of sites, or for both."""
        promise = self.to_sites
        if wants_sites:
            promise = max(promise, _PLAIN_PROMISE) + _FIT_FOR_SITES * self.fit
        if wants_forms:
            promise = max(promise, self.to_form)
        return (promise + _LEARNED * self.learned) * (_ITEM_SHARE if self.is_item else 1)


class OuterLink(NamedTuple):
    """A link to another site."""

    url: str
    promise: float  # by its own words: 0 if they are off the topic
    rank: float  # with the score of its page

    @classmethod
    def of(cls, url: str, promise: float, page_score: float) -> OuterLink:
        return cls(url, promise, promise + _PAGE_WEIGHT * page_score)


class RankedSitePage(NamedTuple):
    """A page's ranked links."""

    inner: list[SiteLink]  # none that signs in, buys or downloads
    outer: dict[str, OuterLink]  # the best to each site


@dataclass
class SitePage:
    """What a deep-web crawl yields for each page. `PriorityMiddleware` sets `ranked`."""

    page: Page
    evidence: Evidence  # of this page alone
    trail: list[str] = field(default_factory=list)  # the clues of the links that led to it
    obeys_nofollow: bool = True
    ranked: RankedSitePage = field(init=False)


async def rank_site_page(ranker: Ranker, found: SitePage) -> RankedSitePage:
    """Rank a page's links within its site and out of it."""
    page = found.page
    if found.obeys_nofollow and forbids_following(page):
        return RankedSitePage([], {})
    outer, closeness = outer_links(page), {}
    if ranker.meaning:
        names = map(_name, [*outer, *page.links[:_MOST_LINKS]])
        closeness = await ranker.meaning.measure(names, page.text)
    assert ranker.topic
    return RankedSitePage(
        list(_rank_inner(ranker, found, closeness)),
        _rank_outer(ranker.topic, outer, found.evidence.score, closeness),
    )


def _rank_inner(
    ranker: Ranker, found: SitePage, closeness: Mapping[str, float]
) -> Iterator[SiteLink]:
    page, here = found.page, site_of(found.page.url)
    anchors = {link.url.partition("#")[0]: link.element for link in reversed(page.links)}
    for to_form, url in form_leads(page)[:_MOST_LINKS]:
        # Without a browser, a route such as `#/search` is this page again.
        if "#" in url or site_of(url) != here or not is_worth_a_request(url, page):
            continue
        anchor = anchors.get(url)
        link = ranker.score(canonical_url(url), url, anchor)
        words = words_in("" if anchor is None else anchor_text(anchor), _last_step(url))
        yield SiteLink(
            url,
            link.clues,
            to_form,
            to_sites=_LIST_PROMISE if _LISTS_SITES.search(words) else 0,
            fit=link.promise + _by_meaning(closeness, link.name),
            trail=found.trail,
            is_item=_is_item(url, link.clues),
            learned=ranker.link_model.adjustment(link.clues).bonus,
        )


def _rank_outer(
    topic: Topic, links: Iterable[Link], page_score: float, closeness: Mapping[str, float]
) -> dict[str, OuterLink]:
    host_words = [stem for stem in topic.stems if len(stem) >= _SHORTEST_IN_HOST]
    best: dict[str, OuterLink] = {}
    for link in links:
        site, promise = site_of(link.url), link_score(link, topic)
        if any(word in site for word in host_words):
            promise += _KEYWORD_IN_HOST
        if closeness:
            promise += _by_meaning(closeness, _name(link))
        if site not in best or promise > best[site].promise:
            best[site] = OuterLink.of(link.url, promise, page_score)
    return best


def _by_meaning(closeness: Mapping[str, float], name: str) -> float:
    return _MEANING * max(closeness.get(name, 0) - _CLOSE, 0)


def hub_links(page: Page) -> list[str]:
    """The URLs of an engine's results, given directly or through redirects of its own."""
    found, outer = result_list(page), outer_links(page)
    results = found.links if found else []
    if found and found.region is Region.RESULTS:
        links = results
    else:  # The reader of results favours a site's own links, and may have taken a menu for them.
        listed = [link for link in results if link in outer or "http" in link.url[len("http") :]]
        links = listed or outer or results
    return list(dict.fromkeys(link.url.partition("#")[0] for link in links))[:_MOST_RESULTS]


def outer_links(page: Page) -> list[Link]:
    """The links to other sites."""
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
    section = folder if slash else f"{folder}?{query.partition('&')[0]}"
    return re.sub(r"\d+", "", section).rstrip("?")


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
