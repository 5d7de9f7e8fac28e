"""`scrapy crawl refresh`: revisit the stored records and pages that are due. Items are changes."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from crawler.crawls.arguments import Arguments

from .base import RunSpider

if TYPE_CHECKING:
    from crawler.crawls.run import Report


class RefreshSpider(RunSpider):
    name = "refresh"
    argument_names: Sequence[str] = ("all", "max_pages")
    exported_as = "changes"
    item_fields = ("url", "field", "old", "new", "seen_at")
    preview_fields = ("url", "field", "old", "new")

    def read_arguments(self, arguments: Arguments) -> Iterable[object]:
        self._everything = arguments.flag("all")
        self._budget = arguments.count("max_pages")
        return self._everything, self._budget

    def open_run(self) -> None:
        from crawler.crawls.refresh.job import RefreshJob

        self._tour = RefreshJob(self.run, everything=self._everything, budget=self._budget)
        self.named_urls = self._tour.one_url_a_site

    def work(self) -> AsyncIterator[Any]:
        return self._tour.outputs()

    def progress(self) -> tuple[int, int | None]:
        return self._tour.progress()

    def report(self) -> Report:
        from crawler.crawls.refresh.report import refresh_report

        return refresh_report(self.run)
