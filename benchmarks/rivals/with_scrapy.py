"""usage: python -m benchmarks.rivals.with_scrapy SITE ISBN_FILE FEED real|made"""

import sys
from pathlib import Path

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from benchmarks.rivals.shops import SHOPS

SHOP = SHOPS[sys.argv[4]]


class ShopSpider(scrapy.Spider):
    name = "shop"

    async def start(self):
        for isbn in Path(sys.argv[2]).read_text().split():
            yield scrapy.Request(SHOP.search.format(site=sys.argv[1], isbn=isbn))

    def parse(self, response):
        if href := response.xpath(SHOP.result).get():
            yield response.follow(href, self.parse_book)

    def parse_book(self, response):
        yield SHOP.record(response.url, lambda xpath: response.xpath(xpath).get())


if __name__ == "__main__":
    # Ours has the same log level, feed and requests at once. The rest are Scrapy's defaults.
    settings = {
        "LOG_LEVEL": "WARNING",
        "FEEDS": {sys.argv[3]: {"format": "jsonl"}},
        "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(ShopSpider)
    process.start()
