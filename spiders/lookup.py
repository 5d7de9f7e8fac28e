"""`scrapy crawl lookup`: search sites for keys, and export each item's verified record."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from crawler.engine.arguments import ANY_CASE
from crawler.lookup.arguments import SearchArguments

from .base import RunSpider

if TYPE_CHECKING:
    from crawler.engine.run import Report
    from crawler.extraction.subject import Seed, Subject
    from crawler.io.inputs.key_kinds import KeyKinds


class LookupArguments(SearchArguments):
    queries: str = Field(
        description="What to search for: a list, or a file", examples=["models.txt"]
    )
    key: str | None = Field(
        None, description="The column of the samples that holds the search text"
    )
    match: Annotated[Literal["exact", "all"], ANY_CASE] = Field(
        "exact", description="Export only the exact match, or all results"
    )


class LookupSpider(RunSpider):
    name = "lookup"
    purpose = "Look up records of any kind, with a few samples"
    shares_its_work = True
    argument_model: type[SearchArguments] = LookupArguments
    item_fields: Sequence[str] = ("query", "site", "url", "fetched_at")
    _column_notes: Sequence[str] = ()

    def read_arguments(self, arguments: SearchArguments) -> Iterable[str]:
        from crawler.lookup.crawl.spec import read_spec
        from crawler.store.runs import lookup_identity

        subject, self._seeds, samples = self.read_inputs(arguments)
        collects_all = isinstance(arguments, LookupArguments) and arguments.match == "all"
        self._spec = read_spec(
            arguments, subject, self._seeds, samples, self.default_sites, collects_all=collects_all
        )
        self.named_urls = self._spec.named_urls
        self.samples_digest = self._spec.samples_digest()
        given = {name: str(value) for name, value in arguments if value is not None}
        lines = ((seed.line, seed.query, seed.columns) for seed in self._seeds)
        return lookup_identity(given, self._spec.sites_asked(self._seeds), lines)

    def read_inputs(self, arguments: Any) -> tuple[Subject, list[Seed], list[Seed]]:
        """Return what is looked for, the rows of the list, and the samples."""
        from crawler.extraction.sampled import SampledItems
        from crawler.io.inputs.key_kinds import query_keys
        from crawler.io.inputs.lists import read_list
        from crawler.io.inputs.samples import read_keyed_samples

        if not arguments.samples:
            raise arguments.missing("samples")
        key_field, samples = read_keyed_samples(arguments.samples, arguments.key)
        columns = list(dict.fromkeys(name for sample in samples.rows for name in sample.facts))
        queries = read_list(arguments.queries, query_keys(key_field))
        return SampledItems(key_field, columns), queries.rows, samples.rows

    def read_items(self, source: str, key_kinds: KeyKinds) -> list[Seed]:
        """Read a list of products or books, and keep what to tell the user of its columns."""
        from crawler.io.inputs.lists import read_list
        from crawler.io.inputs.roles import describe_columns

        found = read_list(source, key_kinds)
        self._column_notes = (*self._column_notes, *describe_columns(found))
        return found.rows

    def default_sites(self) -> list[str]:
        from crawler.io.inputs.lists import read_urls

        if sites := self.settings.getlist("SITES"):
            return [url for site in sites for url in read_urls(site)]
        return self.last_resort()

    def last_resort(self) -> list[str]:
        raise SearchArguments.missing("site")

    def open_run(self) -> None:
        from crawler.lookup.crawl.job import LookupJob

        for note in self._column_notes:
            self.run.tell(note)
        if self.cluster:
            from crawler.cluster.lookup import SharedLookupJob

            self._lookup: LookupJob = SharedLookupJob(self.run, self._spec, self.cluster)
        else:
            self._lookup = LookupJob(self.run, self._spec)
        self._lookup.open_ledger(self._seeds)
        self._seeds = []  # From here on the ledger has them.

    async def work(self) -> None:
        await self._lookup.run()

    def progress(self) -> tuple[int, int | None]:
        return self._lookup.progress()

    def outcomes(self) -> Iterable[dict[str, Any]]:
        from crawler.store.ledger import Ledger

        return Ledger(self.run.store, self.run.id).outcomes()

    def report(self) -> Report:
        return self._lookup.report()
