"""`scrapy crawl focused`: follow the most promising links first, and score every page."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any

from crawler.crawls.arguments import Arguments

from .base import RunSpider

if TYPE_CHECKING:
    from scrapy.http import Response
    from twisted.python.failure import Failure

    from crawler.crawls.run import Report


class FocusedSpider(RunSpider):
    name = "focused"
    argument_names = ("keywords", "urls", "max_pages", "scope", "wrapper")
    shares_its_work = True
    exported_as = "pages"
    item_fields = ("url", "title", "score", "keywords", "depth", "duplicate_of")
    preview_fields = ("url", "title", "score")
    custom_settings = {"SCHEDULER": "crawler.components.scheduler.FrontierScheduler"}

    def read_arguments(self, arguments: Arguments) -> Iterable[object]:
        from crawler.crawls.focused.spec import read_order

        self._order = order = read_order(arguments, self.settings)
        self.named_urls = order.urls
        return order.urls, order.budget, order.scope, order.rubric.to_json()

    def open_run(self) -> None:
        from crawler.crawls.focused.crawl import FocusedCrawl
        from crawler.crawls.focused.sitemaps import Sitemaps

        self._flow = FocusedCrawl(self.run, self._order)
        self._sitemaps = Sitemaps(self._flow, self.parse_sitemap, self.sitemap_failed)
        self.frontier = self._flow.frontier

    async def work(self) -> AsyncIterator[Any]:
        # The frontier has the start URLs, and the scheduler takes them from there.
        await self.frontier.keep_in_step()
        for item in self.run.earlier_items() if self.run.team else ():
            yield item  # The other workers', so that each feed is whole.

    def parse(self, response: Response) -> Any:
        return None if self._sitemaps.read(response) else self._flow.read(response)

    def failed(self, failure: Failure) -> None:
        self._flow.failed(failure.request, failure.value)  # type: ignore[attr-defined, arg-type]

    def parse_sitemap(self, response: Response) -> None:
        if not self._sitemaps.read(response):
            self._sitemaps.pass_over(response.request)  # type: ignore[arg-type]

    def sitemap_failed(self, failure: Failure) -> None:
        self._sitemaps.pass_over(failure.request)  # type: ignore[attr-defined]

    def progress(self) -> tuple[int, int | None]:
        return self.frontier.spent, self.frontier.budget

    def report(self) -> Report:
        from crawler.crawls.focused.report import focused_report

        return focused_report(
            self.frontier, self._flow.start_sites, bool(self._order.rubric.wrapper)
        )
