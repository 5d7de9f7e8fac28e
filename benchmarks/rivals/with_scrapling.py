"""usage: python -m benchmarks.rivals.with_scrapling SITE ISBN_FILE FEED"""

import sys
from pathlib import Path

from scrapling.spiders import Spider

from benchmarks.rivals.replayed_shop import RESULT, SEARCH, record


class ShopSpider(Spider):
    name = "shop"
    start_urls = [
        SEARCH.format(site=sys.argv[1], isbn=isbn) for isbn in Path(sys.argv[2]).read_text().split()
    ]

    async def parse(self, response):
        if href := response.xpath(RESULT).get():
            yield response.follow(str(href), callback=self.parse_book)

    async def parse_book(self, response):
        yield record(response.url, lambda xpath: response.xpath(xpath).get())


if __name__ == "__main__":
    ShopSpider().start().items.to_jsonl(sys.argv[3])
