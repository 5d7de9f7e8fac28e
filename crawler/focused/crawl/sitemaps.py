"""Sitemaps: those that a start site's robots.txt names, and any that the crawl is given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from scrapy import Request, signals
from scrapy.http import Response

from crawler.catalogue.sitemaps import MAX_BYTES, absolute_urls, read_sitemap
from crawler.documents.urls import site_of
from crawler.focused.crawl.crawl import START_PRIORITY, FocusedCrawl
from crawler.focused.queries import State
from crawler.focused.ranker import Vote
from crawler.network.robots_rules import RobotsRules

# This many of a site's sitemaps are read at once, and the others when its links run out.
_EARLY_SITEMAPS = 4
_MAX_SITEMAPS = 1000


class Sitemaps:
    """Asks for a focused crawl's sitemaps, and queues what they list."""

    def __init__(
        self, crawl: FocusedCrawl, callback: Callable[..., Any], errback: Callable[..., Any]
    ):
        self._crawl = crawl
        self._callback, self._errback = callback, errback
        self._asked: Counter[str] = Counter()
        crawler = crawl.run.crawler
        if crawler.settings.getbool("FOCUSED_SITEMAPS"):
            crawler.signals.connect(self._robots_parsed, signals.robots_parsed)

    def read(self, response: Response) -> bool:
        """If the response is a sitemap, queue what it lists."""
        if (sitemap := read_sitemap(response.url, response.body)) is None:
            return False
        if sitemap.problem:
            self._crawl.run.tell(f"The sitemap {response.url} {sitemap.problem}.")
        urls, site = sitemap.urls, site_of(response.url)
        if sitemap.is_index:
            self._ask(
                site, (one for one in urls if site_of(one) in (site, *self._crawl.start_sites))
            )
        else:
            leads = {lead.key: lead for lead in self._crawl.leads((url, None) for url in urls)}
            vote = Vote(list(leads.values()), handed_on=0, reward=0)
            self._crawl.frontier.offer(vote, 1, self._crawl.ranker.link_model)
        assert response.request is not None
        self.pass_over(response.request)
        return True

    def pass_over(self, request: Request) -> None:
        self._crawl.frontier.finish(request, State.PASSED)

    def _robots_parsed(self, robotparser: RobotsRules, request: Request) -> None:
        if (site := site_of(request.url)) in self._crawl.start_sites:
            self._ask(site, absolute_urls(request.url, robotparser.sitemaps))

    def _ask(self, site: str, urls: Iterable[str]) -> None:
        for url in urls:
            if self._asked[site] < _MAX_SITEMAPS:
                self._asked[site] += 1
                rank = START_PRIORITY if self._asked[site] <= _EARLY_SITEMAPS else 0
                meta = {"depth": 1, "download_maxsize": MAX_BYTES}
                self._crawl.frontier.add_request(
                    Request(url, self._callback, errback=self._errback, priority=rank, meta=meta)
                )
