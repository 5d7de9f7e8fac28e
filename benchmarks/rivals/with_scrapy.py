"""usage: python -m benchmarks.rivals.with_scrapy SITE ISBN_FILE FEED"""

import sys
from pathlib import Path

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from benchmarks.rivals.replayed_shop import RESULT, SEARCH, record


class ShopSpider(scrapy.Spider):
    name = "shop"

    async def start(self):
        for isbn in Path(sys.argv[2]).read_text().split():
            yield scrapy.Request(SEARCH.format(site=sys.argv[1], isbn=isbn))

    def parse(self, response):
        if href := response.xpath(RESULT).get():
            yield response.follow(href, self.parse_book)

    def parse_book(self, response):
        yield record(response.url, lambda xpath: response.xpath(xpath).get())


if __name__ == "__main__":
    # Scrapy's defaults, apart from the two that open a port.
    closed = {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = AsyncCrawlerProcess({"FEEDS": {sys.argv[3]: {"format": "jsonl"}}, **closed})
    process.crawl(ShopSpider)
    process.start()
