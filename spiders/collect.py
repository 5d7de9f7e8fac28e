"""`scrapy crawl collect`: a record for each item of a list, of whatever kind."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pydantic import Field

from crawler.catalogue.arguments import CollectArguments

from .catalogue import ListingSpider

_PREVIEW_COLUMNS = 5


class CollectOrDemoArguments(CollectArguments):
    site: str = Field("", description="A file or a list of lists' addresses; by default a demo")


class CollectSpider(ListingSpider):
    name = "collect"
    argument_model = CollectOrDemoArguments
    _demo_url: str | None = None

    def read_arguments(self, arguments: CollectArguments) -> Iterable[str]:
        from crawler.catalogue.crawl.job import read_collect_spec

        if not arguments.site:
            self._demo_url = self._open_demo_list()
            arguments = arguments.model_copy(update={"site": self._demo_url})
        self._spec = spec = read_collect_spec(arguments)
        self.named_urls = spec.urls
        return [*spec.identity(spec.samples.digest), repr(spec.columns.sources)]

    def _open_demo_list(self) -> str:
        from crawler.demo.events import EVENTS_PATH
        from crawler.demo.server import open_demo_shop
        from crawler.store.database import state_folder

        return open_demo_shop(state_folder(self.settings)) + EVENTS_PATH

    def open_run(self) -> None:
        from crawler.catalogue.columns import ORIGIN
        from crawler.catalogue.crawl.job import collect_job

        self._job = collect_job(self.run, self._spec)
        self.item_fields = (*ORIGIN, *(self._spec.columns.sources or self._spec.samples.columns))
        if self._demo_url:
            self.run.tell(
                f"No site was given, so this crawls the bundled demo list at {self._demo_url}."
            )
            self.run.tell("To crawl a real list, add -a site=https://jobs.example/all")

    @property
    def preview_fields(self) -> Sequence[str]:  # type: ignore[override]
        """The first columns, which are known only once the wrapper is."""
        spec, parts = self._spec, self._job.parts
        found = (name for part in parts for name in part.writer.wrappers.field_names)
        return list(dict.fromkeys(spec.columns.sources or found))[:_PREVIEW_COLUMNS]
