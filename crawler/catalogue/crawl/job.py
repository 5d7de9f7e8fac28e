"""A catalogue crawl of all its shops, side by side, and its closing summary."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from scrapy.settings import BaseSettings

from crawler.catalogue.arguments import CatalogueArguments
from crawler.catalogue.crawl.inventory import source_names
from crawler.catalogue.crawl.shop import Shop
from crawler.catalogue.crawl.site_catalogue import CatalogueSpec, SiteCatalogue
from crawler.catalogue.queries import AddressKind, records_by_start
from crawler.catalogue.samples import ProductSamples
from crawler.catalogue.state import SourceName
from crawler.documents.urls import shop_of
from crawler.engine.concurrency import for_each
from crawler.engine.record_writer import writer_for
from crawler.engine.run import Report, Run
from crawler.errors import InputError, WrapsmithError
from crawler.extraction.subject import PRODUCTS
from crawler.io.inputs.lists import read_urls
from crawler.io.inputs.samples import read_samples
from crawler.outcomes import Outcome
from crawler.products.subject import Products
from crawler.wording import counted

_FAILURES_TO_SHOW = 3


def read_spec(arguments: CatalogueArguments, settings: BaseSettings) -> CatalogueSpec:
    if arguments.samples and not arguments.details:
        raise InputError(
            "teach how to read products' pages, which a crawl without details leaves out.",
            argument="-a samples",
        )
    rows = [row.facts for row in read_samples(arguments.samples).rows] if arguments.samples else []
    return CatalogueSpec(
        urls=list(dict.fromkeys(read_urls(arguments.site))),
        details=arguments.details,
        budget=arguments.max_pages,
        samples=ProductSamples(rows),
        render=arguments.render,
        relearn=arguments.relearn,
        sources=source_names(settings) if arguments.details else [SourceName.LISTS],
    )


class CatalogueJob:
    """Owns one SiteCatalogue for each address. The categories of one shop share its writer."""

    def __init__(self, run: Run, spec: CatalogueSpec) -> None:
        self._run = run
        options = {"render": spec.render, "samples": spec.samples.digest}
        self.parts = [
            SiteCatalogue(spec, url, writer_for(run, shop_of(url), Products(), **options))
            for url in spec.urls
        ]
        self.sites = list(dict.fromkeys(part.shop.site for part in self.parts))

    def progress(self) -> tuple[int, int | None]:
        settled = sum(part.settled for part in self.parts)
        listed = sum(part.shop.state.products for part in self.parts)
        return settled, max(settled, listed) or None

    async def run(self) -> None:
        await for_each(self.sites, self._crawl, len(self.sites))

    def raise_if_interrupted(self) -> None:
        """Keep the run open if a shop stopped answering, so that its place is not lost."""
        for part in self.parts:
            if part.is_interrupted:
                shop = part.shop
                raise WrapsmithError(f"{shop.site} stopped answering: {shop.state.failure}.")

    def report(self) -> Report:
        records = records_by_start(self._run.store, self._run.id)
        reports = [self._report_on(part.shop, records[part.shop.url]) for part in self.parts]
        lines = [line for report in reports for line in report.lines]
        for site in self.sites if self._run.complete else ():
            listings = self._run.writers[site, PRODUCTS].listings
            new, gone = listings.count_new_and_gone(self._run.started_at)
            if new or gone:
                lines.append(f"{site}: {new:,} new and {gone:,} gone since it was last crawled.")
        return Report(lines, any(report.has_failures for report in reports))

    def outcomes(self) -> Iterator[dict[str, Any]]:
        """Yield how far the catalogue of each address that the user gave was read."""
        records = records_by_start(self._run.store, self._run.id)
        for shop in (part.shop for part in self.parts):
            report = self._report_on(shop, records[shop.url])
            if self._run.complete and shop.state.is_complete and not report.has_failures:
                outcome = "complete"
            else:
                outcome = (
                    "failed" if report.has_failures and not records[shop.url] else "incomplete"
                )
            yield {
                "query": shop.url,
                "site": shop.site,
                "outcome": outcome,
                "records": records[shop.url],
                "detail": " ".join(report.lines),
            }

    async def _crawl(self, site: str) -> None:
        for part in self.parts:
            if part.shop.site == site:
                await part.run()

    def _report_on(self, shop: Shop, records: int) -> Report:
        is_alone = sum(part.shop.site == shop.site for part in self.parts) == 1
        name = shop.site if shop.state.is_whole_shop and is_alone else shop.url
        failures, lines = shop.queue.failures(_FAILURES_TO_SHOW), []
        has_read = bool(records or shop.queue.counts(AddressKind.PRODUCT)[Outcome.FOUND])
        if has_read:
            source = " and ".join(shop.state.used) or "its pages"
            coverage = _coverage(shop, bool(failures))
            lines.append(f"{name}: {counted(records, 'record')}, by way of {source}. {coverage}")
        elif self._run.complete or shop.state.failure:
            lines.append(f"{name}: {why_nothing(shop)}.")
        for failure in failures:
            unread = f"{counted(failure.pages, 'page')} could not be read ({failure.detail})"
            lines.append(
                f"{name}: {unread}{', such as' if failure.pages > 1 else ':'} {failure.url}"
            )
        return Report(lines, bool(failures or shop.state.failure or not has_read))


def _coverage(shop: Shop, has_failures: bool) -> str:
    state = shop.state
    whole = "catalogue" if state.is_whole_shop else "category"
    if not shop.run.complete:
        return f"The {whole} is not yet complete."
    if state.is_complete and not has_failures:
        return f"The {whole} is complete."
    if state.is_complete:
        return f"The {whole} is complete but for these:"
    why = state.failure or state.last_gap or "no source was read to its end"
    return f"The {whole} is not known to be complete: {why}."


def why_nothing(shop: Shop) -> str:
    """Return why the crawl of a shop gave no product."""
    state = shop.state
    if state.failure:
        return f"no products could be read ({state.failure})"
    if state.is_over_budget:
        return f"no products were found: {state.last_gap}"
    advice = "" if shop.loader.uses_browser else "; if a script draws them, try -a render=always"
    return f"no products were found on {counted(state.pages_fetched, 'page')}{advice}"
