"""usage: python -m benchmarks.rivals.with_scrapling SHOP SITE FEED ISBN_FILE"""

import logging
import sys
from pathlib import Path

from scrapling.spiders import Spider

from benchmarks.rivals.shops import SHOPS

SHOP = SHOPS[sys.argv[1]]


class ShopSpider(Spider):
    name = "shop"
    logging_level = logging.WARNING
    concurrent_requests = 4
    start_urls = [
        sys.argv[2] + SHOP.search.format(isbn=isbn)
        for isbn in Path(sys.argv[4]).read_text().split()
    ]

    async def parse(self, response):
        if not SHOP.result:
            yield self.record(response)
        elif href := response.xpath(SHOP.result).get():
            yield response.follow(str(href), callback=self.parse_book)

    async def parse_book(self, response):
        yield self.record(response)

    def record(self, response):
        return SHOP.record(response.url, lambda xpath: response.xpath(xpath).get())


if __name__ == "__main__":
    ShopSpider().start().items.to_jsonl(sys.argv[3])
