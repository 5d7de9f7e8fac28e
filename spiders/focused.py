"""`scrapy crawl focused`: follow the most promising links first, and score every page."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field

from crawler.engine.arguments import ANY_CASE, Arguments, Count

from .base import RunSpider

if TYPE_CHECKING:
    from scrapy.crawler import Crawler
    from scrapy.http import Response

    from crawler.engine.run import Report
    from crawler.focused.crawl.frontier import Frontier
    from crawler.focused.ranker import LinkRanking

# Nearer to the spider than any other middleware, which would take a page's links for an item.
_PRIORITY_MIDDLEWARE_ORDER = 10_000

StartUrls = Annotated[
    str,
    Field(description="URLs to start from, or a file of them", examples=["https://example.org"]),
]
MeaningArgument = Annotated[
    Literal["auto", "yes", "no"],
    ANY_CASE,
    Field(description="Rank links with a language model (auto: if it is installed)"),
]


class FrontierSpider(RunSpider):
    """A spider whose links get their rank in `PriorityMiddleware`, and then wait in the store."""

    custom_settings = {"SCHEDULER": "crawler.components.scheduler.FrontierScheduler"}
    frontier: Frontier  # for the scheduler
    ranking: LinkRanking  # for the middleware

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        from crawler.components.priority import PriorityMiddleware

        # In `custom_settings` it would replace the user's middlewares.
        crawler.settings.set_in_component_priority_dict(
            "SPIDER_MIDDLEWARES", PriorityMiddleware, _PRIORITY_MIDDLEWARE_ORDER
        )
        return super().from_crawler(crawler, *args, **kwargs)

    def progress(self) -> tuple[int, int | None]:
        return self.frontier.spent, self.frontier.budget


class FocusedArguments(Arguments):
    keywords: str | None = Field(
        None, description="Words that describe the topic", examples=['"planet, orbit"']
    )
    urls: StartUrls
    max_pages: Count = Field(None, description="Fetch at most this many pages")
    scope: Annotated[Literal["site", "web"], ANY_CASE] = Field(
        "site", description="Stay on the start sites, or follow links anywhere"
    )
    wrapper: str | None = Field(
        None, description="A wrapper file: look for the pages that it can read"
    )
    meaning: MeaningArgument = "auto"


class FocusedSpider(FrontierSpider):
    name = "focused"
    purpose = "Crawl the pages that are about a topic"
    argument_model = FocusedArguments
    shares_its_work = True
    exported_as = "pages"
    item_fields = ("url", "title", "score", "keywords", "depth", "duplicate_of")
    preview_fields = ("url", "title", "score")

    def read_arguments(self, arguments: FocusedArguments) -> Iterable[str]:
        from crawler.focused.crawl.job import FocusedSpec, read_budget, read_rubric
        from crawler.focused.meaning import load_meaning
        from crawler.io.inputs.lists import read_urls

        if not (arguments.keywords or arguments.wrapper):
            raise arguments.missing("keywords")
        rubric = read_rubric(arguments.keywords, arguments.wrapper, self.settings)
        self.named_urls = urls = read_urls(arguments.urls)
        budget = arguments.max_pages or read_budget(self.settings)
        meaning = load_meaning(arguments.meaning, rubric.topic, self.settings["MEANING_MODEL_DIR"])
        self._spec = FocusedSpec(urls, budget, arguments.scope, rubric, meaning)
        # Not `meaning`: it changes only the order, so a run may continue with or without it.
        return map(repr, (urls, budget, arguments.scope, rubric.to_json()))

    def open_run(self) -> None:
        from crawler.focused.crawl.frontier import Frontier
        from crawler.focused.crawl.pages import FocusedCrawl, Sitemaps
        from crawler.refresh.queries.bookmarks import BookmarkLog

        make_frontier: Callable[..., Frontier] = Frontier
        if self.cluster:
            from crawler.cluster.frontier import SharedFrontier

            make_frontier = partial(SharedFrontier, self.cluster)
        bookmarks = BookmarkLog(self.run.store, self.run.id)
        self._crawl = FocusedCrawl(self.run, self._spec, make_frontier, bookmarks.note_fetch)
        self._sitemaps = Sitemaps(self._crawl, self.parse_sitemap, self.sitemap_failed)
        self.frontier, self.ranking = self._crawl.frontier, self._crawl.ranking

    async def work(self) -> None:
        # The frontier has the start URLs, and the scheduler takes them from there.
        await self.frontier.keep_in_step()
        if self.cluster:
            await self.run.items.send_stored()  # The other workers', so that each feed is whole.

    def parse(self, response: Response, **_: Any) -> AsyncIterator[object]:
        return self._sitemaps.read(response) or self._crawl.read(response)

    def failed(self, failure: Any) -> None:
        self._crawl.failed(failure.request, failure.value)

    def parse_sitemap(self, response: Response) -> AsyncIterator[object] | None:
        if (output := self._sitemaps.read(response)) is None:
            self._sitemaps.pass_over(response.request)  # type: ignore[arg-type]
        return output

    def sitemap_failed(self, failure: Any) -> None:
        self._sitemaps.pass_over(failure.request)

    def report(self) -> Report:
        from crawler.focused.crawl.job import focused_report

        return focused_report(
            self.frontier, self._crawl.start_sites, bool(self._spec.rubric.wrapper)
        )
