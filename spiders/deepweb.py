"""`scrapy crawl deepweb`: finds the sites on a topic that have a search form."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from crawler.crawls.arguments import Arguments

from .base import RunSpider

if TYPE_CHECKING:
    from scrapy.http import Response

    from crawler.crawls.run import Report


class DeepWebSpider(RunSpider):
    name = "deepweb"
    argument_names = ("keywords", "urls", "max_pages", "reverse_search")
    exported_as = "forms"
    item_fields = ("site", "url", "action", "method", "field", "score")
    preview_fields = ("site", "url", "field", "score")
    custom_settings = {"SCHEDULER": "crawler.components.scheduler.FrontierScheduler"}

    def read_arguments(self, arguments: Arguments) -> Iterable[object]:
        from crawler.inputs.addresses import read_urls
        from crawler.navigation.recipes.recipe import Recipe
        from crawler.text.topic import Topic

        self._topic = Topic(arguments.required("keywords", '"books, author, isbn"'))
        self._starts = read_urls(arguments.required("urls", "https://example.org"))
        self._budget = arguments.count("max_pages") or self.settings.getint("DEEPWEB_MAX_PAGES")
        template = arguments.get("reverse_search")
        self._engine = Recipe.from_template(template) if template else None
        self.named_urls = [*self._starts, *([self._engine.url] if self._engine else [])]
        return self._topic.keywords, self.named_urls, self._budget

    def open_run(self) -> None:
        from crawler.crawls.deepweb.explorer import Explorer

        self._explorer = Explorer(self.run, self._topic, self._engine, self._budget)
        self.frontier = self._explorer.frontier

    async def work(self) -> AsyncIterator[Any]:
        self._explorer.begin(self._starts)
        requests: tuple[Any, ...] = ()  # The frontier makes them all.
        for request in requests:
            yield request

    def parse(self, response: Response, **_: Any) -> Iterator[Any]:
        return self._explorer.read(response)

    def failed(self, failure: Any) -> None:
        self._explorer.fail(failure.request, failure.value)

    def progress(self) -> tuple[int, int | None]:
        return self.frontier.spent, self._budget

    def report(self) -> Report:
        return self._explorer.report()
