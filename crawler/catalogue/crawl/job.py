"""A crawl of all its shops or lists, side by side, and its closing summary."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from scrapy.settings import BaseSettings

from crawler.catalogue.arguments import CatalogueArguments, CollectArguments
from crawler.catalogue.columns import ColumnChoice
from crawler.catalogue.crawl.inventory import source_names
from crawler.catalogue.crawl.site_catalogue import CatalogueSpec, SiteCatalogue
from crawler.catalogue.crawl.site_collection import CollectSpec, SiteCollection
from crawler.catalogue.crawl.site_crawl import SiteCrawl
from crawler.catalogue.queries import AddressKind, records_by_start
from crawler.catalogue.record_samples import RecordSamples
from crawler.catalogue.samples import ProductSamples
from crawler.catalogue.state import SourceName
from crawler.documents.urls import product_identity, shop_of
from crawler.engine.arguments import wrong_argument
from crawler.engine.concurrency import for_each
from crawler.engine.record_writer import writer_for
from crawler.engine.run import Report, Run
from crawler.errors import WrapsmithError
from crawler.extraction.subject import is_listed
from crawler.io.inputs.lists import read_urls
from crawler.io.inputs.samples import read_record_samples, read_samples
from crawler.outcomes import Outcome
from crawler.products.subject import Products
from crawler.store.database import AnyRow
from crawler.wording import counted

_FAILURES_TO_SHOW = 3


def read_spec(arguments: CatalogueArguments, settings: BaseSettings) -> CatalogueSpec:
    if arguments.samples and not arguments.details:
        raise wrong_argument("samples", "needs the products' pages: remove -a details=no.")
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


def read_collect_spec(arguments: CollectArguments) -> CollectSpec:
    samples = RecordSamples(read_record_samples(arguments.samples) if arguments.samples else [])
    return CollectSpec(
        urls=list({product_identity(url): url for url in read_urls(arguments.site)}.values()),
        details=arguments.details,
        budget=arguments.max_pages,
        samples=samples,
        columns=ColumnChoice(arguments.fields or ""),
        render=arguments.render,
        relearn=arguments.relearn,
    )


def catalogue_job(run: Run, spec: CatalogueSpec) -> CatalogueJob:
    """Return the job for shops and categories. The categories of one shop share its writer."""
    options = {"render": spec.render, "samples": spec.samples.digest}
    writers = {url: writer_for(run, shop_of(url), Products(), **options) for url in spec.urls}
    return CatalogueJob(run, [SiteCatalogue(spec, url, one) for url, one in writers.items()])


def collect_job(run: Run, spec: CollectSpec) -> CatalogueJob:
    """Return the job for lists of other records. Each list has a writer of its own."""
    parts = [
        SiteCollection(
            spec, url, writer_for(run, shop_of(url), spec.subject(url), render=spec.render)
        )
        for url in spec.urls
    ]
    known = [part.known_fields() for part in parts]
    if all(known):
        spec.columns.check({name: None for names in known for name in names})
    is_unchecked = len(parts) == 1 and not known[0]
    run.items.as_exported = partial(spec.columns.apply, checks=is_unchecked)
    return CatalogueJob(run, parts)


class CatalogueJob:
    """Owns the crawl of each address."""

    def __init__(self, run: Run, parts: Sequence[SiteCrawl]) -> None:
        self._run = run
        self.parts = parts
        self.sites = list(dict.fromkeys(part.shop.site for part in self.parts))

    def progress(self) -> tuple[int, int | None]:
        settled = sum(part.settled for part in self.parts)
        listed = sum(part.expected for part in self.parts)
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
        reports = [self._report_on(part, records[part.shop.url]) for part in self.parts]
        lines = [line for report in reports for line in report.lines]
        by_writer = {part.writer: part for part in self.parts}
        for part in by_writer.values() if self._run.complete else ():
            if news := part.news():
                name = part.shop.url if is_listed(part.writer.subject.name) else part.shop.site
                lines.append(f"{name}: {news} since it was last crawled.")
        return Report(lines, any(report.has_failures for report in reports))

    def outcomes(self) -> Iterator[dict[str, Any]]:
        """Yield how far the catalogue of each address that the user gave was read."""
        records = records_by_start(self._run.store, self._run.id)
        for part in self.parts:
            shop = part.shop
            report = self._report_on(part, records[shop.url])
            is_whole = shop.state.is_complete and not (report.has_failures or part.left_out)
            outcome = "complete" if self._run.complete and is_whole else "incomplete"
            if report.has_failures and not records[shop.url]:
                outcome = "failed"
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

    def _report_on(self, part: SiteCrawl, records: int) -> Report:
        shop = part.shop
        is_alone = sum(one.shop.site == shop.site for one in self.parts) == 1
        name = shop.site if shop.state.is_whole_shop and is_alone else shop.url
        failures, lines = shop.queue.failures(_FAILURES_TO_SHOW), []
        has_read = bool(records or shop.queue.counts(AddressKind.PRODUCT)[Outcome.FOUND])
        if has_read or (shop.state.is_complete and not part.has_failed):
            source = " and ".join(shop.state.used) or "its pages"
            coverage = _coverage(part, bool(failures))
            lines.append(f"{name}: {counted(records, 'record')}, from {source}. {coverage}")
        elif self._run.complete or shop.state.failure:
            lines.append(f"{name}: {part.why_nothing()}.")
        lines += [f"{name}: {remark}." for remark in part.remarks()]
        lines += [f"{name}: {_unread(failure)}" for failure in failures]
        return Report(lines, bool(failures) or part.has_failed)


def _unread(failure: AnyRow) -> str:
    unread = f"{counted(failure.pages, 'page')} could not be read ({failure.detail})"
    return f"{unread}{', such as' if failure.pages > 1 else ':'} {failure.url}"


def _coverage(part: SiteCrawl, has_failures: bool) -> str:
    state, whole = part.shop.state, part.extent_name
    if not part.shop.run.complete:
        return f"The {whole} is not yet complete."
    if state.is_complete and has_failures:
        return f"The {whole} is not complete: some pages could not be read."
    if state.is_complete and part.left_out:
        items = counted(part.left_out, "item")
        return f"The {whole} was read to its end, but {items} gave no record."
    if state.is_complete:
        return f"The {whole} is complete."
    return f"The {whole} is not known to be complete: {state.failure or state.why_incomplete}."
