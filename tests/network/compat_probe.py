"""A plain Scrapy crawl that prints what each part of compat.py does in it.

Run as a script with a site's URL. The environment must name that site as the http proxy.
"""

import asyncio
import json
import sys

from scrapy import Request, Spider, signals
from scrapy.crawler import AsyncCrawlerProcess

from crawler.components import compat

seen = {}


class NotingDownloader(compat.QueuelessDownloader):
    async def send(self, request, slot, download):
        seen["the slot has the request"] = request in slot.active
        response = await download()
        seen["the slot's queue stays empty"] = not slot.queue
        return response


class WithholdingExporter(compat.GatedFeedExporter):
    async def close_feed(self, slot, store):
        if slot.uri.endswith("stored.jsonl"):
            await store()


class ProbeSpider(Spider):
    name = "probe"

    async def start(self):
        crawler = self.crawler
        crawler.signals.connect(self.closing, signals.spider_closed)
        await asyncio.sleep(0.1)  # The engine has now found nothing to do, and sleeps.
        asked = asyncio.ensure_future(crawler.signals.wait_for(signals.scheduler_empty))
        await asyncio.sleep(0.05)
        seen["the engine sleeps"] = not asked.done()
        compat.wake_engine(crawler)
        await asyncio.sleep(0.05)
        seen["the engine wakes"] = asked.done()
        self.first = Request(self.url)
        seen["a new request is not in progress"] = not compat.is_in_progress(crawler, self.first)
        yield self.first

    def parse(self, response):
        crawler, request = self.crawler, response.request
        seen["a request is in progress in its callback"] = compat.is_in_progress(crawler, request)
        seen["a request is being scraped in its callback"] = compat.is_being_scraped(
            crawler, request
        )
        seen["a running engine is not closing"] = not compat.is_closing(crawler)
        seen["the environment's proxy is not the request's own"] = (
            "proxy" in request.meta and not compat.has_own_proxy(request)
        )
        yield Request(f"{self.url}/own", self.parse_own, meta={"proxy": self.url})

    def parse_own(self, response):
        seen["a chosen proxy is the request's own"] = compat.has_own_proxy(response.request)

    def closing(self):
        seen["a closing engine is closing"] = compat.is_closing(self.crawler)
        seen["a finished request is let go"] = not (
            compat.is_in_progress(self.crawler, self.first)
            or compat.is_being_scraped(self.crawler, self.first)
        )


if __name__ == "__main__":
    url, folder = sys.argv[1:]
    settings = {
        "LOG_LEVEL": "WARNING",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "DOWNLOADER": NotingDownloader,
        "EXTENSIONS": {"scrapy.extensions.feedexport.FeedExporter": None, WithholdingExporter: 0},
        "FEEDS": {f"{folder}/{name}.jsonl": {"format": "jsonl"} for name in ("stored", "held")},
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(ProbeSpider, url=url)
    process.start()
    print(json.dumps(seen))
