"""`scrapy crawl lookup`: search sites for keys, and export each item's verified record."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from crawler.crawls.arguments import Arguments
from crawler.errors import InputError

from .base import RunSpider

if TYPE_CHECKING:
    from scrapy.http import Response
    from twisted.python.failure import Failure

    from crawler.crawls.run import Report
    from crawler.inputs.seed import Seed
    from crawler.subjects.subject import Subject

SHARED_ARGUMENTS = ("site", "samples", "search_url", "render", "retry", "relearn")


class LookupSpider(RunSpider):
    name = "lookup"
    shares_its_work = True
    argument_names: Sequence[str] = ("queries", *SHARED_ARGUMENTS, "key", "match")
    item_fields: Sequence[str] = ("query", "site", "url", "fetched_at")

    def read_arguments(self, arguments: Arguments) -> Iterable[object]:
        from crawler.crawls.lookup.spec import read_order

        subject, self._seeds, samples = self.read_inputs(arguments)
        self._order = read_order(arguments, subject, samples, self.default_sites)
        self.named_urls = self._order.named_urls
        return chain(self._order.identity(), self._seeds)

    def read_inputs(self, arguments: Arguments) -> tuple[Subject, list[Seed], list[Seed]]:
        """What is looked for, the seeds, and the samples."""
        from crawler.inputs.queries import read_queries
        from crawler.inputs.samples import read_keyed_samples
        from crawler.subjects.sampled import SampledItems
        from crawler.text.keys import as_key

        def keyed(seed: Seed) -> Seed:
            key = as_key(seed.key or "")
            note = seed.note or ("" if key else "it has no letter or digit")
            return replace(seed, key=key or None, note=note)

        queries = arguments.required("queries", "models.txt")
        table = arguments.required("samples", "samples.csv")
        key_field, samples = read_keyed_samples(table, arguments.get("key"))
        columns = list(dict.fromkeys(name for sample in samples for name in sample.facts))
        seeds = [keyed(seed) for seed in read_queries(queries, key_field)]
        return SampledItems(key_field, columns), seeds, [keyed(sample) for sample in samples]

    def default_sites(self) -> list[str]:
        from crawler.inputs.addresses import read_urls

        if sites := self.settings.getlist("SITES"):
            return [url for site in sites for url in read_urls(site)]
        return self.last_resort()

    def last_resort(self) -> list[str]:
        raise InputError("-a site is missing: add, for example, -a site=https://shop.example.")

    def open_run(self) -> None:
        from crawler.crawls.lookup.job import LookupJob

        dispatcher: type[LookupJob] = LookupJob
        if self.run.team:
            from crawler.cluster.lookup import SharedLookupJob

            dispatcher = SharedLookupJob
            scheduler = "crawler.cluster.scheduler.SharedScheduler"
            self.settings.set("SCHEDULER", scheduler, "spider")
        self._dispatcher = dispatcher(self.run, self._order, (self.answered, self.unanswered))
        self._dispatcher.open_ledger(self._seeds)
        self._seeds = []  # From here on the ledger has them.

    def work(self) -> AsyncIterator[Any]:
        return self._dispatcher.outputs()

    def answered(self, response: Response) -> Iterator[Any]:
        return self._dispatcher.answered(response.meta["hunt"], response)

    def unanswered(self, failure: Failure) -> Iterator[Any]:
        hunt = failure.request.meta["hunt"]  # type: ignore[attr-defined]
        return self._dispatcher.answered(hunt, failure.value)  # type: ignore[arg-type]

    def progress(self) -> tuple[int, int | None]:
        return self._dispatcher.progress()

    def report(self) -> Report:
        from crawler.crawls.lookup.report import ledger_report

        return ledger_report(self.run)
