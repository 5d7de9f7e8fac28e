"""A stock CrawlSpider that follows every link of one site and extracts only the title."""

from collections.abc import Iterator
from typing import Any

from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class LinkFollower(CrawlSpider):
    name = "link_follower"
    allowed_domains = ("127.0.0.1",)
    rules = (Rule(LinkExtractor(), "parse_title", follow=True),)

    def __init__(self, url: str, **arguments: Any) -> None:
        super().__init__(start_urls=[url], **arguments)

    def parse_title(self, response: Response) -> Iterator[dict[str, Any]]:
        yield {"url": response.url, "title": response.css("title::text").get()}
