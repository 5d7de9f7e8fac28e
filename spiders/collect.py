"""`scrapy crawl collect`: a record for each item of a list, of whatever kind."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pydantic import Field

from crawler.catalogue.arguments import CollectArguments

from .catalogue import ListingSpider

_PREVIEW_COLUMNS = 5


class CollectOrDemoArguments(CollectArguments):
    site: str = Field(
        "", description="URLs of list pages, or a file of them (default: a demo list)"
    )


class CollectSpider(ListingSpider):
    name = "collect"
    purpose = "Get every record of a list page, such as jobs or events"
    argument_model = CollectOrDemoArguments

    def read_arguments(self, arguments: CollectArguments) -> Iterable[str]:
        from crawler.catalogue.crawl.job import read_collect_spec
        from crawler.demo.events import EVENTS_PATH

        if not arguments.site:
            url = self.open_demo(EVENTS_PATH, "list", "https://jobs.example/all")
            arguments = arguments.model_copy(update={"site": url})
        self._spec = spec = read_collect_spec(arguments)
        self.named_urls = spec.urls
        return [*spec.identity(spec.samples.digest), repr(spec.columns.sources)]

    def open_run(self) -> None:
        from crawler.catalogue.columns import ORIGIN
        from crawler.catalogue.crawl.job import collect_job

        self._listing = collect_job(self.run, self._spec)
        self.item_fields = (*ORIGIN, *(self._spec.columns.sources or self._spec.samples.columns))

    @property
    def preview_fields(self) -> Sequence[str]:  # type: ignore[override]
        """The first columns, which are known only once the wrapper is."""
        spec, parts = self._spec, self._listing.parts
        found = (name for part in parts for name in part.writer.wrappers.field_names)
        return list(dict.fromkeys(spec.columns.sources or found))[:_PREVIEW_COLUMNS]
