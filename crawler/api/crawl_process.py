"""The child process of a `CrawlCall`: a call in, events out. Any input, or its end, stops it."""

from __future__ import annotations

import asyncio
import os
import pickle
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from crawler.addon import our_settings
from crawler.api.crawl_call import unimportable
from crawler.commands.crawl import check_setting, run_to_end
from crawler.engine.run import run_of
from crawler.errors import InputError, WrapsmithError
from crawler.io.inputs.book_lists import read_isbns
from crawler.io.inputs.product_lists import read_codes
from crawler.io.inputs.typed_keys import read_isbn

_SECONDS_PER_COUNT = 0.25


class Relay:
    """Owns the pipe to the caller, which was standard output."""

    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # A pipeline of the user's may print.

    def send(self, kind: str, value: Any) -> None:
        with suppress(BrokenPipeError):  # The caller has died, and the crawl is about to stop.
            self._pipe.write(pickle.dumps((kind, value)))
            if kind in ("progress", "end"):
                self._pipe.flush()

    def follow(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._scraped, signals.item_scraped)
        crawler.signals.connect(self._opened, signals.spider_opened)

    def _opened(self, spider: Any) -> None:
        # Only now, so that the run hears of the close first.
        self._crawler.signals.connect(self._closed, signals.spider_closed)
        self._count(spider)

    def _closed(self, spider: Any) -> None:
        try:
            for outcome in spider.outcomes():
                self.send("outcome", outcome)
        except WrapsmithError as error:
            spider.run.abort(error)

    def _scraped(self, item: Any) -> None:
        try:
            self.send("record", ItemAdapter(item).asdict())
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            reason = f"A pipeline gave an item that cannot be returned: {error}."
            run_of(self._crawler).abort(WrapsmithError(reason))

    def _count(self, spider: Any) -> None:
        self.send("progress", spider.progress())
        asyncio.get_running_loop().call_later(_SECONDS_PER_COUNT, self._count, spider)


def _crawl(relay: Relay, name: str, arguments: dict[str, str], given: dict[str, bytes]) -> None:
    if name == "products" and _are_books(arguments.get("codes", "")):
        name, arguments["isbns"] = "bookstore", arguments.pop("codes")
    process = AsyncCrawlerProcess(_settings(given))
    crawler = process.create_crawler(name)
    relay.follow(crawler)
    run_to_end(process, crawler, arguments)
    run = getattr(crawler.spider, "run", None)
    if run and run.error:
        raise run.error
    if not (run and (run.complete or run.stopped_by_limit)):
        raise WrapsmithError("The crawl was stopped. The same call continues it.")


def _are_books(keys: str) -> bool:
    """Whether the keys that can be used are all ISBNs, or the list is one of titles and authors."""
    try:
        usable = [seed.key for seed in read_codes(keys) if seed.key]
    except InputError:
        with suppress(InputError):
            return bool(read_isbns(keys))
        return False
    return bool(usable) and all(read_isbn(key).key == key for key in usable)


def _settings(given: Mapping[str, bytes]) -> Settings:
    ours = our_settings()
    settings = Settings(ours)
    for name, pickled in given.items():
        try:
            value = pickle.loads(pickled)
        except (AttributeError, ImportError):
            raise unimportable(name) from None
        try:
            if value is not None:
                check_setting(name, str(value), default=settings[name])
            settings.set(name, str(value) if isinstance(value, Path) else value, "cmdline")
        except UsageError as error:
            raise InputError(f"{error}.") from None
    settings.set("SPIDER_MODULES", ours["SPIDER_MODULES"], "cmdline")
    no_preview = settings.getdict("EXTENSIONS") | {"crawler.components.progress.Preview": None}
    settings.set("EXTENSIONS", no_preview, "cmdline")
    return settings


def _stop_when_asked() -> None:
    os.read(0, 1)
    signal.raise_signal(signal.SIGTERM)


def main() -> None:
    relay = Relay()
    threading.Thread(target=_stop_when_asked, daemon=True).start()
    try:
        _crawl(relay, *pickle.loads(Path(sys.argv[1]).read_bytes()))
    except WrapsmithError as error:
        relay.send("end", (error.exit_status, str(error)))
    else:
        relay.send("end", (0, ""))


if __name__ == "__main__":
    main()
