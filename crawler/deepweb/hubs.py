"""Reads the pages of a reverse search: an engine's results, and the hubs that they name."""

from __future__ import annotations

from crawler.deepweb.exploration import ExplorationRules, SiteExploration
from crawler.deepweb.links import SiteLink, outer_links
from crawler.documents.page import Page
from crawler.documents.urls import site_of
from crawler.navigation.pagination import next_link
from crawler.navigation.results.main_list import result_list
from crawler.navigation.results.regions import Region

_MOST_RESULTS = 10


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


def next_hub_step(
    page: Page, score: float, exploration: SiteExploration, rules: ExplorationRules
) -> list[SiteLink]:
    """The rest of a hub's list, if the list is on the topic."""
    if not rules.fits(score) or exploration.pages >= rules.pages:
        return []
    link = next_link(page)
    return (
        [SiteLink(link.url, is_front=True)]
        if link and site_of(link.url) == site_of(page.url)
        else []
    )
