"""A look-up on all its sites, side by side."""

from __future__ import annotations

from collections.abc import Sequence

from crawler.engine.concurrency import for_each
from crawler.engine.fetcher import Fetcher
from crawler.engine.run import Run
from crawler.errors import InputError
from crawler.extraction.subject import Seed
from crawler.lookup.crawl.site_lookup import SiteLookup
from crawler.lookup.crawl.spec import LookupSpec
from crawler.outcomes import OPEN, Outcome
from crawler.store.ledger import Ledger
from crawler.store.runs import RunItems, last_finished_run

NOTES_TO_SHOW = 10


class LookupJob:
    """Fills the ledger, and owns one SiteLookup for each site."""

    def __init__(self, run: Run, spec: LookupSpec, fetcher: Fetcher) -> None:
        self._run = run
        self._spec = spec
        self._fetcher = fetcher
        self._ledger = Ledger(run.store, run.id)
        self.sites = {site: SiteLookup(run, spec, site, fetcher) for site in spec.homes}
        self._settled_before = self._total = 0

    def open_ledger(self, seeds: Sequence[Seed]) -> None:
        run, ledger = self._run, self._ledger
        earlier = last_finished_run(run.store, run.job) if self._spec.retry else None
        if self._spec.retry and earlier is None and not run.continued:
            raise InputError(
                "needs a finished run with the same inputs and sites.", argument="-a retry"
            )
        ledger.fill(seeds, list(self._spec.searched_sites))
        if earlier is not None:
            RunItems(run.store, run.id).copy_from(earlier)
            ledger.carry_over(earlier)
        self._total = sum(ledger.task_count(site, list(Outcome)) for site in self.sites)
        self._settled_before = self._total - sum(ledger.task_count(s, OPEN) for s in self.sites)
        self._tell_notes("Line", [seed for seed in seeds if seed.note])
        self._tell_notes("Sample on line", self._spec.unusable_samples)

    @property
    def lost_stored_records(self) -> bool:
        return any(site.lost_stored_records for site in self.sites.values())

    def progress(self) -> tuple[int, int]:
        fetched = sum(site.fetched for site in self.sites.values())
        return min(self._settled_before + fetched, self._total), self._total

    async def run(self) -> None:
        await for_each(self.sites.values(), SiteLookup.run, len(self.sites))

    def _tell_notes(self, label: str, seeds: Sequence[Seed]) -> None:
        for seed in seeds[:NOTES_TO_SHOW]:
            verdict = "" if seed.key else " is invalid"
            self._run.tell(f"{label} {seed.line} ({seed.query[:60]}){verdict}: {seed.note}.")
        if len(seeds) > NOTES_TO_SHOW:
            self._run.tell(f"{len(seeds) - NOTES_TO_SHOW} more lines were invalid or repaired.")
