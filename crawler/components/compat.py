"""Every use of a private part of Scrapy or scrapy-playwright, each with its reason.

tests/network/test_compat.py fails when one of these parts changes.
"""

from __future__ import annotations

import asyncio
import importlib
import logging
import os
from collections.abc import Awaitable, Callable
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Downloader, Slot
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.http import Response
from tldextract import TLDExtract

if TYPE_CHECKING:
    from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler


def wake_engine(crawler: Crawler) -> None:
    """Make the engine ask the scheduler, and see whether it is idle, without waiting five seconds.

    The public way, `engine.crawl`, needs a request to send.
    """
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    """Whether the engine has begun to close. It sends no signal until every request is done."""
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def is_in_progress(crawler: Crawler, request: Request) -> bool:
    """Whether the engine still has the request. No signal says that a callback has returned."""
    slot = crawler.engine._slot
    return slot is not None and request in slot.inprogress


def is_being_scraped(crawler: Crawler, request: Request) -> bool:
    """Whether the request's callback, or the output of it, is being run. No signal says so."""
    slot = crawler.engine.scraper.slot
    return slot is not None and request in slot.active


class QueuelessDownloader(Downloader):
    """Scrapy's downloader without its slots' queues: `send` decides when a request goes.

    Those queues overrun their concurrency, cannot pause, and delay a shutdown. The public way, a
    middleware that waits, would count each waiting request against CONCURRENT_REQUESTS.
    """

    async def send(
        self, request: Request, slot: Slot, download: Callable[[], Awaitable[Response]]
    ) -> Response | Request:
        """Await `download` when the time has come, or return a request to schedule instead."""
        raise NotImplementedError

    async def _enqueue_request(self, request: Request) -> Any:
        request.meta[self.DOWNLOAD_SLOT], slot = self._get_slot(request)
        slot.active.add(request)
        self.signals.send_catch_log(
            signals.request_reached_downloader, request=request, spider=self.crawler.spider
        )
        try:
            return await self.send(request, slot, partial(self._download, slot, request))
        finally:
            slot.active.remove(request)

    def _process_queue(self, slot: Slot) -> None:
        """Do nothing, as the slot's queue stays empty."""


class GatedFeedExporter(FeedExporter):
    """Scrapy's feed exporter, in which `close_feed` decides whether a feed is stored.

    A storage of our own could hold back only local files, and `feed_slot_closed` is not sent for a
    feed whose exporter fails as it finishes.
    """

    async def close_feed(self, slot: FeedSlot, store: Callable[[], Awaitable[None]]) -> None:
        """Await `store` to finish the feed and store it."""
        raise NotImplementedError

    async def _close_slot(self, slot: FeedSlot, spider: Spider) -> None:
        await self.close_feed(slot, partial(super()._close_slot, slot, spider))


class OfflineCookiesMiddleware(cookies.CookiesMiddleware):
    """Scrapy's cookies, with tldextract's own copy of the public suffix list and no download.

    The public way, an environment variable, is too late once tldextract is imported, and would
    bind the user's own spiders too. A user who has set it gets what it names.
    """

    def _process_cookies(self, *args: Any, **kwargs: Any) -> None:
        stock = cookies._split_domain
        if "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS" not in os.environ:
            cookies._split_domain = _bundled_suffixes()
        try:
            super()._process_cookies(*args, **kwargs)
        finally:
            cookies._split_domain = stock


@cache
def _bundled_suffixes() -> TLDExtract:
    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def replace_command_help(
    program: str,
    list_commands: Callable[[dict[str, Any]], None],
    refuse_command: Callable[[str, dict[str, Any]], None],
) -> None:
    """Make Scrapy's command line use another program's name and list of commands.

    It has "scrapy" as fixed text in each usage line, in its list and in its error.
    """
    cmdline: Any = importlib.import_module("scrapy.cmdline")
    stock_parser, commands = cmdline.ScrapyArgumentParser, cmdline._get_commands_dict

    def parser(*, usage: str, **options: Any) -> Any:
        return stock_parser(prog=program, usage=usage.replace("scrapy", program, 1), **options)

    def refuse(settings: Any, name: str, in_project: bool) -> None:
        refuse_command(name, commands(settings, in_project))

    cmdline.ScrapyArgumentParser = parser
    cmdline._print_commands = lambda *place: list_commands(commands(*place))
    cmdline._print_unknown_command = refuse


def preload_tls() -> None:
    """Import Scrapy's TLS module before ours, which saves 0.2 s of each crawl's start.

    It inspects every loaded module as it loads.
    """
    importlib.import_module("scrapy.core.downloader.contextfactory")


def keep_no_connections(handler: HTTP11DownloadHandler) -> None:
    """Give each request of the handler a new connection.

    `Connection: close` is not enough: Twisted keeps the connection unless the answer says so too.
    """
    handler._pool.persistent = False


def trust_also(handler: HTTP11DownloadHandler, bundle: Callable[[], str]) -> None:
    """Make the handler trust the authorities in a PEM file, besides the system's.

    Scrapy has no setting for it, and SSL_CERT_FILE would replace the system's in the whole process.
    """
    from scrapy.core.downloader.contextfactory import _get_creator_context

    factory: Any = handler._contextFactory
    stock = factory.creatorForNetloc

    @lru_cache(maxsize=32)  # Reading the authorities takes longer than a handshake.
    def creator_for(hostname: bytes, port: int) -> Any:
        creator = stock(hostname, port)
        _get_creator_context(creator).load_verify_locations(bundle())
        return creator

    factory.creatorForNetloc = creator_for


def has_own_proxy(request: Request) -> bool:
    """Whether the spider chose the request's proxy, not HttpProxyMiddleware.

    Comparing with `getproxies()` cannot tell, as the spider may choose the same one.
    """
    return "proxy" in request.meta and "_scheme_proxy" not in request.meta


def demote_warnings(logger_name: str) -> None:
    """Log a library's warnings as INFO, where the run reports the failure itself.

    LOG_FORMATTER does not reach what a download handler or a middleware logs.
    """
    logging.getLogger(logger_name).addFilter(_demote)


def _demote(record: logging.LogRecord) -> bool:
    if record.levelno == logging.WARNING:
        record.levelno, record.levelname = logging.INFO, "INFO"
    return True


async def launch_playwright(
    handler: Any, provider: Callable[[Any], object], headers: Callable[..., object]
) -> None:
    """Start a scrapy-playwright handler and its browser in the middle of a crawl.

    By itself it starts with the engine, which costs 1.5 s and 220 MB even if no page needs it. Its
    settings for the provider and the headers would bind a user's own handler too, and give the
    provider no way to the crawl. Its retries after a crash have no setting.
    """
    handler.browser_provider_cls = provider
    handler.process_request_headers = headers
    handler.config.target_closed_max_retries = 0
    await handler._launch()
    await handler._maybe_launch_browser()


async def close_playwright_context(handler: Any, name: str) -> None:
    """Close a context by its name. The public way needs its page, which may never have opened."""
    if wrapper := handler.context_wrappers.get(name):
        await wrapper.context.close()


def start_item(crawler: Crawler, item: Any, response: Response | None) -> asyncio.Task[None]:
    """Send an item through the pipelines to the feeds, in a task that ends when it has passed.

    A spider that yields an item cannot tell when a middleware or a pipeline has swallowed it, and
    would wait for ever. Also, Scrapy 2.19 waits for such an item before it closes, but looks again
    only when a response is done.
    """
    scraper = crawler.engine.scraper
    slot = scraper.slot
    assert slot is not None
    slot.itemproc_size += 1  # Now, so that the pipelines cannot close before the task starts.

    async def process() -> None:
        try:
            await scraper.start_itemproc_async(item, response=response)
        finally:
            slot.itemproc_size -= 1
            if slot.closing and not slot.closing.called:
                scraper._check_if_closing()
            elif slot.is_idle() and response:
                wake_engine(crawler)

    return asyncio.create_task(process())
