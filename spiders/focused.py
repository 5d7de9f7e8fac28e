"""`scrapy crawl focused`: follow the most promising links first, and score every page."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from crawler.focused.crawl.arguments import FocusedArguments

from .base import RunSpider

if TYPE_CHECKING:
    from scrapy.http import Response
    from twisted.python.failure import Failure

    from crawler.engine.run import Report


class FocusedSpider(RunSpider):
    name = "focused"
    argument_model = FocusedArguments
    shares_its_work = True
    exported_as = "pages"
    item_fields = ("url", "title", "score", "keywords", "depth", "duplicate_of")
    preview_fields = ("url", "title", "score")
    custom_settings = {"SCHEDULER": "crawler.components.scheduler.FrontierScheduler"}

    def read_arguments(self, arguments: FocusedArguments) -> Iterable[str]:
        from crawler.focused.crawl.spec import read_spec

        self._spec = spec = read_spec(arguments, self.settings)
        self.named_urls = spec.urls
        # Not `meaning`: it changes only the order, so a run may continue with or without it.
        return map(repr, (spec.urls, spec.budget, spec.scope, spec.rubric.to_json()))

    def open_run(self) -> None:
        from crawler.focused.crawl.crawl import FocusedCrawl
        from crawler.focused.crawl.frontier import Frontier
        from crawler.focused.crawl.sitemaps import Sitemaps

        make_frontier: Callable[..., Frontier] = Frontier
        if self.cluster:
            from crawler.cluster.frontier import SharedFrontier

            make_frontier = partial(SharedFrontier, self.cluster)
        self._crawl = FocusedCrawl(self.run, self._spec, make_frontier)
        self._sitemaps = Sitemaps(self._crawl, self.parse_sitemap, self.sitemap_failed)
        self.frontier = self._crawl.frontier

    async def work(self) -> None:
        # The frontier has the start URLs, and the scheduler takes them from there.
        await self.frontier.keep_in_step()
        if self.cluster:
            await self.run.items.send_stored()  # The other workers', so that each feed is whole.

    async def parse(self, response: Response) -> None:
        if not self._sitemaps.read(response):
            await self._crawl.read(response)

    def failed(self, failure: Failure) -> None:
        self._crawl.failed(failure.request, failure.value)  # type: ignore[attr-defined, arg-type]

    def parse_sitemap(self, response: Response) -> None:
        if not self._sitemaps.read(response):
            self._sitemaps.pass_over(response.request)  # type: ignore[arg-type]

    def sitemap_failed(self, failure: Failure) -> None:
        self._sitemaps.pass_over(failure.request)  # type: ignore[attr-defined]

    def progress(self) -> tuple[int, int | None]:
        return self.frontier.spent, self.frontier.budget

    def report(self) -> Report:
        from crawler.focused.crawl.report import focused_report

        return focused_report(
            self.frontier, self._crawl.start_sites, bool(self._spec.rubric.wrapper)
        )
