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
from crawler.io.inputs.readings import choose_lookup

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
    process = AsyncCrawlerProcess(_settings(given))
    if "codes" in arguments:
        has_sites = "site" in arguments or bool(process.settings.getlist("SITES"))
        name, argument = choose_lookup(arguments["codes"], has_sites=has_sites)
        arguments[argument] = arguments.pop("codes")
    crawler = process.create_crawler(name)
    relay.follow(crawler)
    run_to_end(process, crawler, arguments)
    run = getattr(crawler.spider, "run", None)
    if run and run.error:
        raise run.error
    if not (run and (run.complete or run.stopped_by_limit)):
        raise WrapsmithError("The crawl was stopped. The same call continues it.")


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
