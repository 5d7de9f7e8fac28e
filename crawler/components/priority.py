"""A spider middleware that puts the most promising links of any spider first."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from crawler.documents.own_content import own_text
from crawler.documents.page import Page
from crawler.documents.urls import canonical_url
from crawler.focused.ranker import Lead, Origin, Ranker, parents_mean, priority
from crawler.focused.score import page_score
from crawler.text.topic import Topic

_ORIGIN = "priority_origin"
# Scrapy's priorities are whole numbers, and its scheduler keeps a queue for each.
_STEPS = 100


class PriorityMiddleware:
    """Adds 0 to about 100 to each request's priority, and drops nothing.

    The keywords are the spider's `keywords` attribute, or else the PRIORITY_KEYWORDS setting.
    Scrapy's scheduler keeps a URL's first priority, so only the first page to link to it counts.
    """

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._ranker = Ranker(topic)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        own = getattr(crawler.spider, "keywords", None)
        if not (keywords := own or crawler.settings["PRIORITY_KEYWORDS"]):
            raise NotConfigured("it needs PRIORITY_KEYWORDS, or `keywords` on the spider")
        return cls(Topic(keywords))

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        leads, handed_on = self._judge(response)
        async for output in result:
            if isinstance(output, Request):
                key = canonical_url(output.url)
                lead = leads.get(key) or self._ranker.lead(key, output.url)
                inherited = handed_on * lead.share
                opinion = self._ranker.link_model.opinion(lead.clues)
                output.priority += round(_STEPS * priority(lead.promise, inherited, 1, *opinion))
                output.meta[_ORIGIN] = (lead.clues, parents_mean(inherited, 1))
            yield output

    def _judge(self, response: Response) -> tuple[dict[str, Lead], float]:
        """The page's links by key, and what it hands on to them."""
        if not isinstance(response, HtmlResponse):
            return {}, 0
        page = Page(response.url, response.text)
        text = own_text(page)
        vote = self._ranker.vote(
            Origin(*response.meta.get(_ORIGIN, ())),
            page_score(self._topic, page, text),
            (self._ranker.lead(canonical_url(url), url, anchor) for url, anchor in page.links),
            text=text,
            links=len(page.links),
        )
        return {lead.key: lead for lead in vote.leads}, vote.handed_on
