"""A catalogue crawl of all its shops, side by side."""

from __future__ import annotations

from crawler.catalogue.crawl.site_catalogue import SiteCatalogue
from crawler.catalogue.crawl.spec import CatalogueSpec
from crawler.documents.urls import site_of
from crawler.engine.concurrency import for_each
from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.engine.wrapper_keeper import WrapperKeeper
from crawler.errors import WrapsmithError
from crawler.products.subject import Products


class CatalogueJob:
    """Owns one SiteCatalogue for each address. The categories of one shop share its wrapper."""

    def __init__(self, run: Run, spec: CatalogueSpec) -> None:
        fetcher = Fetcher(run)
        self.wrappers = {
            site: WrapperKeeper(run, site, Products(), samples=spec.samples.digest)
            for site in map(site_of, spec.urls)
        }
        self.parts = [
            SiteCatalogue(run, spec, url, fetcher, self.wrappers[site_of(url)]) for url in spec.urls
        ]

    def progress(self) -> tuple[int, int | None]:
        settled = sum(part.settled for part in self.parts)
        listed = sum(part.shop.survey.products for part in self.parts)
        return settled, max(settled, listed) or None

    async def run(self) -> None:
        await for_each(self.wrappers, self._crawl, len(self.wrappers))
        for part in self.parts:
            if part.is_interrupted:  # The run stays open, so that its place is not lost.
                raise WrapsmithError(
                    f"{part.shop.site} stopped answering: {part.shop.survey.failure}."
                )

    async def _crawl(self, site: str) -> None:
        for part in self.parts:
            if part.shop.site == site:
                await part.run()
