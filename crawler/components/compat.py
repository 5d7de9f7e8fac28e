"""Every use of a private part of Scrapy or scrapy-playwright, each with its reason."""

from __future__ import annotations

from scrapy.crawler import Crawler


def wake_engine(crawler: Crawler) -> None:
    """Make the engine ask the scheduler, and see whether it is idle, without waiting five seconds.

    The public way, `engine.crawl`, needs a request to send.
    """
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()
