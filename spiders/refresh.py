"""`scrapy crawl refresh`: visit the watches, records and pages that are due. Items are changes."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import Field

from crawler.engine.arguments import Arguments, Count, Flag
from crawler.errors import InputError
from crawler.io.outputs.terminal import command_hint

from .base import RunSpider

if TYPE_CHECKING:
    from crawler.engine.run import Report


class RefreshArguments(Arguments):
    all: Flag = Field(False, description="Visit every page, even if it is not due yet")
    max_pages: Count = Field(
        None, description="Visit at most this many pages, the most urgent first"
    )
    watch: str | None = Field(None, description="Check only the watch with this name")


class RefreshSpider(RunSpider):
    name = "refresh"
    purpose = "Visit watched and stored pages again, and report changes"
    argument_model = RefreshArguments
    exported_as = "changes"
    item_fields = ("url", "field", "old", "new", "seen_at", "key", "title", "site", "currency")
    preview_fields = ("title", "url", "field", "old", "new")

    def read_arguments(self, arguments: RefreshArguments) -> Iterable[str]:
        self._everything, self._budget = arguments.all, arguments.max_pages
        self._watch = arguments.watch
        return repr(self._everything), repr(self._budget), *filter(None, [self._watch])

    def open_run(self) -> None:
        from crawler.refresh.crawl.job import RefreshJob
        from crawler.watches.queries.watches import watch_named

        watch = watch_named(self.run.store, self._watch) if self._watch else None
        if watch and watch.paused:
            resume = command_hint(f"watch {shlex.quote(watch.name)} --resume")
            raise InputError(f"{watch.name} is paused. To start it again, run {resume}.")
        self._refresh = RefreshJob(
            self.run, everything=self._everything, budget=self._budget, watch=watch
        )
        self.named_urls = self._refresh.one_url_a_site

    async def work(self) -> None:
        await self._refresh.run()

    def progress(self) -> tuple[int, int | None]:
        return self._refresh.progress()

    def report(self) -> Report:
        from crawler.refresh.crawl.report import refresh_report

        return refresh_report(self.run, self._refresh)
