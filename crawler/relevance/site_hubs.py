"""Reads the pages of a reverse search: an engine's results, and the hubs that they name."""

from __future__ import annotations

from crawler.navigation.pagination import next_link
from crawler.navigation.results import result_links
from crawler.page import Page
from crawler.relevance.site_links import Step, outer_links
from crawler.relevance.site_tour import Rules, Tour
from crawler.sites import site_of

_MOST_RESULTS = 10


def hub_links(page: Page) -> list[str]:
    """The results. An engine leads to them directly, or through redirects of its own."""
    results, outer = result_links(page), outer_links(page)
    direct = [link for link in results if link in outer]
    # A shop's results stay on its site, so a list of other sites may not be taken for results.
    links = direct or [*(link for link in results if "http" in link.url[4:]), *outer] or results
    return list(dict.fromkeys(link.url.partition("#")[0] for link in links))[:_MOST_RESULTS]


def next_hub_step(page: Page, score: float, tour: Tour, rules: Rules) -> list[Step]:
    """The rest of a hub's list, if the list is on the topic."""
    if not rules.fits(score) or tour.pages >= rules.pages:
        return []
    link = next_link(page)
    return (
        [Step(link.url, is_front=True)] if link and site_of(link.url) == site_of(page.url) else []
    )
