"""`scrapy crawl refresh`: revisit the stored records and pages that are due. Items are changes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import Field

from crawler.crawls.arguments import Arguments, Count, Flag

from .base import RunSpider

if TYPE_CHECKING:
    from crawler.crawls.run import Report


class RefreshArguments(Arguments):
    all: Flag = Field(False, description="Visit every page, due or not")
    max_pages: Count = Field(None, description="Visit only this many, the most urgent first")


class RefreshSpider(RunSpider):
    name = "refresh"
    argument_model = RefreshArguments
    exported_as = "changes"
    item_fields = ("url", "field", "old", "new", "seen_at")
    preview_fields = ("url", "field", "old", "new")

    def read_arguments(self, arguments: RefreshArguments) -> Iterable[str]:
        self._everything, self._budget = arguments.all, arguments.max_pages
        return repr(self._everything), repr(self._budget)

    def open_run(self) -> None:
        from crawler.crawls.refresh.job import RefreshJob

        self._refresh = RefreshJob(self.run, everything=self._everything, budget=self._budget)
        self.named_urls = self._refresh.one_url_a_site

    async def work(self) -> None:
        await self._refresh.run()

    def progress(self) -> tuple[int, int | None]:
        return self._refresh.progress()

    def report(self) -> Report:
        from crawler.crawls.refresh.report import refresh_report

        return refresh_report(self.run)
