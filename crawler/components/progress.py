"""What shows of a crawl: its progress, its first items, and a quiet log."""

from __future__ import annotations

import asyncio
import logging
import sys
from contextlib import suppress
from typing import Any

from itemadapter import ItemAdapter
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

from crawler.engine.child_process import RESULT_SETTING
from crawler.engine.run import run_of
from crawler.errors import WrapsmithError
from crawler.io.outputs.terminal import print_table, program_name, standard_output
from crawler.store.runs import known_total, note_progress

PREVIEW_ITEMS = 5
SECONDS_PER_REDRAW = 0.2
SECONDS_PER_NOTE = 0.5


class ProgressBar:
    """Draws the spider's `progress()`: how much is done, and of how much if that is known."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        log_is_quiet = settings["LOG_FILE"] or settings["LOG_LEVEL"] not in ("DEBUG", "INFO")
        if not (sys.stderr.isatty() and log_is_quiet and settings.getbool("LOG_ENABLED")):
            raise NotConfigured
        run_of(crawler)
        from rich import console, progress

        self._spider: Any = crawler.spider
        self._bar = progress.Progress(
            progress.TextColumn(crawler.spidercls.name),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=None)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> ProgressBar:
        bar = cls(crawler)
        crawler.signals.connect(bar._start, signals.spider_opened)
        crawler.signals.connect(bar._stop, signals.spider_closed)
        return bar

    def _start(self) -> None:
        self._bar.start()
        self._redraw()

    def _redraw(self) -> None:
        done, total = self._spider.progress()
        # Not through `update`, where None would keep the earlier total.
        self._bar.tasks[0].total = known_total(self._spider.name, done, total)
        self._bar.update(self._task, completed=done, refresh=True)
        self._timer = asyncio.get_running_loop().call_later(SECONDS_PER_REDRAW, self._redraw)

    def _stop(self) -> None:
        self._timer.cancel()
        self._bar.stop()


class ProgressRecorder:
    """Keeps the spider's `progress()` with its run, and stops a run that the web page asks to."""

    def __init__(self, crawler: Crawler) -> None:
        self._run = run_of(crawler)
        self._spider: Any = crawler.spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> ProgressRecorder:
        recorder = cls(crawler)
        crawler.signals.connect(recorder._note_regularly, signals.engine_started)
        crawler.signals.connect(recorder._note, signals.spider_closed)
        return recorder

    def _note_regularly(self) -> None:
        if self._run.close_reason is None:
            self._note()
            asyncio.get_running_loop().call_later(SECONDS_PER_NOTE, self._note_regularly)

    def _note(self) -> None:
        run = self._run
        try:
            if note_progress(run.store, run.id, *self._spider.progress()):
                run.stop("stopped")
        except WrapsmithError as error:
            run.abort(error)


class Preview:
    """With no feed, shows the first items and the command that exports them all."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if settings["FEEDS"] or settings[RESULT_SETTING] or not settings.getbool("LOG_ENABLED"):
            raise NotConfigured
        self._run = run_of(crawler)
        self._spider: Any = crawler.spider
        self._first: list[dict[str, Any]] = []
        self._count = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Preview:
        preview = cls(crawler)
        crawler.signals.connect(preview._note, signals.item_scraped)
        crawler.signals.connect(preview._show, signals.engine_stopped)
        return preview

    def _note(self, item: Any) -> None:
        self._count += 1
        if len(self._first) < PREVIEW_ITEMS:
            fields = ItemAdapter(item)
            shown = self._spider.preview_fields or fields.keys()
            self._first.append({name: fields.get(name) for name in shown})

    def _show(self) -> None:
        if not self._first:
            return
        # The store has the items, so a preview that cannot be shown is no failure.
        with suppress(WrapsmithError), standard_output():
            print()
            print_table(self._first)
            kind = self._spider.exported_as
            command = f"{program_name()} export {kind} --run {self._run.id} -O {kind}.csv"
            print(f"\n{len(self._first)} of {self._count} shown. To export them all: {command}")


class QuietLogFormatter(LogFormatter):
    """Logs a WrapsmithError at DEBUG."""

    def spider_error(
        self, failure: Failure, request: Request, response: Response | Failure, spider: Spider
    ) -> LogFormatterResult:
        return _demoted(super().spider_error(failure, request, response, spider), failure.value)

    def item_error(
        self,
        item: Any,
        exception: BaseException,
        response: Response | Failure | None,
        spider: Spider,
    ) -> LogFormatterResult:
        return _demoted(super().item_error(item, exception, response, spider), exception)


def _demoted(entry: LogFormatterResult, error: BaseException | None) -> LogFormatterResult:
    if isinstance(error, WrapsmithError):
        entry["level"] = logging.DEBUG
    return entry
