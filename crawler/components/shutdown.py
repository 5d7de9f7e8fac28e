"""Lets a crawl close while an item from `start()` is in the pipelines."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scrapy.core.scraper import Scraper


def close_after_start_items(scraper: Scraper) -> None:
    """Scrapy 2.19 waits for such an item, but asks again only when a response is done."""
    process = scraper._start_itemproc_nowait_async

    async def process_and_ask_again(item: Any) -> None:
        try:
            await process(item)
        finally:
            if scraper.slot and scraper.slot.closing and not scraper.slot.closing.called:
                scraper._check_if_closing()

    scraper._start_itemproc_nowait_async = process_and_ask_again  # type: ignore[method-assign]
