"""`scrapy crawl catalogue`: a record for each product of a shop or a category."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pydantic import Field

from crawler.catalogue.arguments import CatalogueArguments

from .base import RunSpider

if TYPE_CHECKING:
    from crawler.catalogue.crawl.job import CatalogueJob
    from crawler.engine.run import Report


class ListingSpider(RunSpider):
    """A crawl of all that some addresses list."""

    _listing: CatalogueJob

    async def work(self) -> None:
        await self._listing.run()
        self._listing.raise_if_interrupted()

    def progress(self) -> tuple[int, int | None]:
        return self._listing.progress()

    def outcomes(self) -> Iterable[dict[str, Any]]:
        return self._listing.outcomes()

    def report(self) -> Report:
        return self._listing.report()


class CatalogueOrDemoArguments(CatalogueArguments):
    site: str = Field(
        "", description="URLs of shops or categories, or a file of them (default: a demo shop)"
    )


class CatalogueSpider(ListingSpider):
    name = "catalogue"
    purpose = "Get every product of a shop or a category"
    argument_model = CatalogueOrDemoArguments

    def read_arguments(self, arguments: CatalogueArguments) -> Iterable[str]:
        from crawler.catalogue.crawl.job import read_spec

        if not arguments.site:
            arguments = arguments.model_copy(update={"site": self.open_demo()})
        self._spec = read_spec(arguments, self.settings)
        self.named_urls = self._spec.urls
        return self._spec.identity(self._spec.samples.digest)

    def open_run(self) -> None:
        from crawler.catalogue.crawl.job import catalogue_job
        from crawler.products.fields import PRODUCT_FIELDS

        self._listing = catalogue_job(self.run, self._spec)
        self.item_fields = ("query", "site", "url", *PRODUCT_FIELDS, "fetched_at")
        shops = ("site",) if len(self._listing.sites) > 1 else ()
        self.preview_fields = (*shops, "title", "sku", "price", "currency", "availability")
