"""usage: python -m benchmarks.rivals.with_scrapling SITE ISBN_FILE FEED real|made"""

import logging
import sys
from pathlib import Path

from scrapling.spiders import Spider

from benchmarks.rivals.shops import SHOPS

SHOP = SHOPS[sys.argv[4]]


class ShopSpider(Spider):
    name = "shop"
    logging_level = logging.WARNING
    concurrent_requests = 4
    start_urls = [
        SHOP.search.format(site=sys.argv[1], isbn=isbn)
        for isbn in Path(sys.argv[2]).read_text().split()
    ]

    async def parse(self, response):
        if href := response.xpath(SHOP.result).get():
            yield response.follow(str(href), callback=self.parse_book)

    async def parse_book(self, response):
        yield SHOP.record(response.url, lambda xpath: response.xpath(xpath).get())


if __name__ == "__main__":
    ShopSpider().start().items.to_jsonl(sys.argv[3])
