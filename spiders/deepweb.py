"""`scrapy crawl deepweb`: finds the sites on a topic that have a search form."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any

from pydantic import Field

from crawler.engine.arguments import Arguments, Count

from .focused import FrontierSpider, MeaningArgument, StartUrls

if TYPE_CHECKING:
    from scrapy.http import Response

    from crawler.engine.run import Report


class DeepWebArguments(Arguments):
    keywords: str = Field(
        description="Words that describe the topic", examples=['"books, author, isbn"']
    )
    urls: StartUrls
    max_pages: Count = Field(None, description="Fetch at most this many pages")
    reverse_search: str | None = Field(
        None, description="A search engine's URL with {query}, to find pages that link to a site"
    )
    meaning: MeaningArgument = "auto"


class DeepWebSpider(FrontierSpider):
    name = "deepweb"
    purpose = "Find sites on a topic that have a search form"
    argument_model = DeepWebArguments
    exported_as = "forms"
    item_fields = ("site", "url", "action", "method", "field", "score")
    preview_fields = ("site", "url", "field", "score")

    def read_arguments(self, arguments: DeepWebArguments) -> Iterable[str]:
        from crawler.focused.meaning import load_meaning
        from crawler.io.inputs.lists import read_urls
        from crawler.navigation.forms.recipe import Recipe
        from crawler.text.topic import Topic

        self._topic = Topic(arguments.keywords)
        self._starts = read_urls(arguments.urls)
        self._budget = arguments.max_pages or self.settings.getint("DEEPWEB_MAX_PAGES")
        template = arguments.reverse_search
        self._engine = Recipe.from_template(template) if template else None
        self.named_urls = [*self._starts, *([self._engine.url] if self._engine else [])]
        folder = self.settings["MEANING_MODEL_DIR"]
        self._meaning = load_meaning(arguments.meaning, self._topic, folder)
        return map(repr, (self._topic.keywords, self.named_urls, self._budget))

    def open_run(self) -> None:
        from crawler.deepweb.crawl.explorer import Explorer

        self._explorer = Explorer(self.run, self._topic, self._engine, self._budget, self._meaning)
        self.frontier, self.ranking = self._explorer.frontier, self._explorer.ranking

    async def work(self) -> None:
        self._explorer.begin(self._starts)  # The frontier makes all requests.

    def parse(self, response: Response, **_: Any) -> AsyncIterator[object]:
        return self._explorer.read(response)

    def failed(self, failure: Any) -> None:
        self._explorer.failed(failure.request, failure.value)

    def report(self) -> Report:
        return self._explorer.report()
