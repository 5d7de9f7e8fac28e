"""usage: python -m benchmarks.rivals.with_scrapy SHOP SITE FEED [ISBN_FILE]

With a file it looks each ISBN up. Without one it reads every item of the shop's list.
"""

import sys
from pathlib import Path

import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import default_settings

from benchmarks.rivals.shops import SHOPS

SHOP, SITE = SHOPS[sys.argv[1]], sys.argv[2]

# Those of wrapsmith's settings that bear on the cost, and that any Scrapy project can have.
SETTINGS = {
    "LOG_LEVEL": "WARNING",
    "FEEDS": {sys.argv[3]: {"format": "jsonl", "overwrite": True}},
    "FEED_EXPORT_ENCODING": "utf-8",
    "ROBOTSTXT_OBEY": True,
    "CONCURRENT_REQUESTS": 64,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    "CONCURRENT_ITEMS": 1,
    "EXTENSIONS_BASE": {
        path: order
        for path, order in default_settings.EXTENSIONS_BASE.items()
        if not path.endswith((".TelnetConsole", ".RemoteControl"))
    },
}


class ShopSpider(scrapy.Spider):
    name = "shop"

    async def start(self):
        if len(sys.argv) < 5:
            yield scrapy.Request(SITE + SHOP.first_list, self.parse_list)
            return
        callback = self.parse_results if SHOP.result else self.parse_book
        for isbn in Path(sys.argv[4]).read_text().split():
            yield scrapy.Request(SITE + SHOP.search.format(isbn=isbn), callback)

    def parse_results(self, response):
        if href := response.xpath(SHOP.result).get():
            yield response.follow(href, self.parse_book)

    def parse_list(self, response):
        yield from response.follow_all(xpath=SHOP.listed, callback=self.parse_book)
        if href := response.xpath(SHOP.next_list).get():
            yield response.follow(href, self.parse_list)

    def parse_book(self, response):
        yield SHOP.record(response.url, lambda xpath: response.xpath(xpath).get())


if __name__ == "__main__":
    process = AsyncCrawlerProcess(SETTINGS)
    process.crawl(ShopSpider)
    process.start()
