"""The spider middleware that ranks links: those of `focused`, of `deepweb`, and of any spider."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from crawler.deepweb.links import SitePage, rank_site_page
from crawler.documents.own_content import own_text
from crawler.documents.page import Page
from crawler.documents.urls import canonical_url
from crawler.focused.link_model import FollowedLinks, WaitingLinks
from crawler.focused.ranker import (
    LinkRanking,
    Origin,
    PageLinks,
    ParentPage,
    RankedLink,
    RankedPage,
    Ranker,
    parents_mean,
)
from crawler.focused.score import page_score
from crawler.text.topic import Topic

_ORIGIN = "priority_origin"
# Scrapy's priorities are whole numbers, and its scheduler keeps a queue for each.
_STEPS = 100


class PriorityMiddleware:
    """The one place where a link gets its rank. Owns the ranker, and so what a crawl has learned.

    A plain spider yields requests, and each gains 0 to about 100 in priority. The keywords are the
    spider's `keywords` attribute, or else the PRIORITY_KEYWORDS setting.

    Our spiders have a `ranking`, and yield all of a page's links as one object, since a request
    for each would cost more than reading the page. The ranks are set on that object before the
    callback goes on, so it can store them in one transaction with the page's done mark.
    """

    def __init__(self, ranking: LinkRanking, *, is_plain_spider: bool) -> None:
        self._ranker = Ranker(ranking)
        self._is_plain_spider = is_plain_spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if isinstance(ranking := getattr(crawler.spider, "ranking", None), LinkRanking):
            return cls(ranking, is_plain_spider=False)
        own = getattr(crawler.spider, "keywords", None)
        if not (keywords := own or crawler.settings["PRIORITY_KEYWORDS"]):
            raise NotConfigured("it needs PRIORITY_KEYWORDS, or `keywords` on the spider")
        return cls(LinkRanking(Topic(keywords)), is_plain_spider=True)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        page = await self._read(response) if self._is_plain_spider else RankedPage([])
        links = {link.key: link for link in page.links}
        async for output in result:
            match output:
                case PageLinks():
                    output.ranked = await self._ranker.rank(output)
                case SitePage():
                    output.ranked = await rank_site_page(self._ranker, output)
                case WaitingLinks():
                    output.adjustments = list(map(self._ranker.link_model.adjustment, output.clues))
                case FollowedLinks():
                    self._ranker.learn(output)
                case Request():
                    self._rank_request(output, links, page.handed_on)
                    yield output
                case _:
                    yield output

    async def _read(self, response: Response) -> RankedPage:
        """Score a plain spider's page and rank its links, as `focused` does."""
        if not isinstance(response, HtmlResponse) or not (topic := self._ranker.topic):
            return RankedPage([])
        page = Page(response.url, response.text)
        text, origin = own_text(page), Origin(*response.meta.get(_ORIGIN, ()))
        parent = ParentPage(origin, page_score(topic, page, text), text, len(page.links))
        links = [(canonical_url(url), url, anchor) for url, anchor in page.links]
        return await self._ranker.rank(PageLinks(links, parent))

    def _rank_request(
        self, request: Request, links: Mapping[str, RankedLink], handed_on: float
    ) -> None:
        """Add the rank of the request's link, or of its URL alone if the page has no such link."""
        key = canonical_url(request.url)
        if (link := links.get(key)) is None:
            link = self._ranker.rank_link(self._ranker.score(key, request.url), handed_on)
        request.priority += round(_STEPS * link.priority)
        request.meta[_ORIGIN] = (link.clues, parents_mean(link.inherited, 1))
