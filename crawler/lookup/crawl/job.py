"""A look-up on all its sites, side by side, and its closing summary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crawler.engine.concurrency import for_each
from crawler.engine.run import Report, Run
from crawler.errors import InputError
from crawler.extraction.subject import Seed
from crawler.io.outputs.terminal import command_hint
from crawler.lookup.crawl.site_lookup import SiteLookup
from crawler.lookup.crawl.spec import LookupSpec
from crawler.outcomes import FAILURES, OPEN, Outcome
from crawler.store.ledger import Ledger
from crawler.store.runs import RunItems, last_finished_run
from crawler.store.work import in_words

NOTES_TO_SHOW = 10
_REJECTED = "wrapper/rejected/"
# These follow from another field, or are blank unless there is a sale or a choice.
_MAY_BE_BLANK = frozenset({"authors", "isbn10", "list_price", "variant", "pack_size", "condition"})


class LookupJob:
    """Fills the ledger, and owns one SiteLookup for each site."""

    def __init__(self, run: Run, spec: LookupSpec) -> None:
        self._run = run
        self._spec = spec
        self._ledger = Ledger(run.store, run.id)
        self.sites = {site: SiteLookup(run, spec, site) for site in spec.homes}
        self._settled_before = self._total = 0

    def open_ledger(self, seeds: Sequence[Seed]) -> None:
        run, ledger = self._run, self._ledger
        earlier = last_finished_run(run.store, run.job) if self._spec.retry else None
        if self._spec.retry and earlier is None and not run.continued:
            raise InputError(
                "needs a finished run with the same inputs and sites.", argument="-a retry"
            )
        if not self._spec.searched_sites:
            seeds = [_if_it_has_an_address(seed) for seed in seeds]
        ledger.fill(seeds, list(self._spec.searched_sites))
        if earlier is not None:
            RunItems(run.store, run.id).copy_from(earlier)
            ledger.carry_over(earlier)
        counts = sum((ledger.queue(site).counts() for site in self.sites), Counter[Outcome]())
        self._total = counts.total()
        self._settled_before = self._total - sum(counts[outcome] for outcome in OPEN)
        self._tell_notes("Line", [seed for seed in seeds if seed.note])
        self._tell_notes("Sample on line", self._spec.unusable_samples)

    def progress(self) -> tuple[int, int]:
        fetched = sum(site.fetched for site in self.sites.values())
        return min(self._settled_before + fetched, self._total), self._total

    async def run(self) -> None:
        await for_each(self.sites.values(), SiteLookup.run, len(self.sites))

    def report(self) -> Report:
        run, lines = self._run, []
        totals: Counter[Outcome] = Counter()
        for site, counts in sorted(self._ledger.counts().items()):
            totals += counts
            lines += [outcome_line(self._ledger, site, counts), *_blank_fields_lines(run, site)]
        rejected = [
            f"{name.removeprefix(_REJECTED)} ({count})"
            for name, count in run.crawler.stats.get_stats().items()
            if name.startswith(_REJECTED)
        ]
        if rejected:
            lines.append(f"Values that failed their check and are blank: {', '.join(rejected)}.")
        if totals.total() > totals[Outcome.FOUND] and run.complete:
            advice = f"{command_hint('export outcomes')} has each input's outcome"
            if has_failures(totals):
                advice += ", and -a retry=yes runs only the blocked and failed ones again"
            lines.append(f"{advice}.")
        is_partial = any(site.lost_stored_records for site in self.sites.values())
        return Report(lines, has_failures(totals), is_partial=is_partial)

    def _tell_notes(self, label: str, seeds: Sequence[Seed]) -> None:
        for seed in seeds[:NOTES_TO_SHOW]:
            verdict = "" if seed.key else " is invalid"
            self._run.tell(f"{label} {seed.line} ({seed.query[:60]}){verdict}: {seed.note}.")
        if len(seeds) > NOTES_TO_SHOW:
            self._run.tell(f"{len(seeds) - NOTES_TO_SHOW} more lines were invalid or repaired.")


def _if_it_has_an_address(seed: Seed) -> Seed:
    if seed.addresses or not seed.key:
        return seed
    return replace(seed, key=None, note="it has no address, and -a site names no shop to search")


def has_failures(counts: Counter[Outcome]) -> bool:
    return any(counts[outcome] for outcome in FAILURES)


def outcome_line(ledger: Ledger, site: str, counts: Counter[Outcome]) -> str:
    """Return a site's outcomes in words, with the commonest cause of its failures."""
    causes = [f" ({failure.detail})" for failure in ledger.queue(site).failures(1)]
    return f"{site}: {in_words(counts)}{''.join(causes)}."


def _blank_fields_lines(run: Run, site: str) -> list[str]:
    """Return a line on the fields that were blank on every page of the site, if there are any."""
    blank = run.crawler.stats.get_value(f"wrapper/blank/{site}", ())
    follow = {"currency"} if "price" in blank else set()
    names = [name for name in blank if name not in _MAY_BE_BLANK | follow]
    if not names:
        return []
    them, columns = ("them", "those columns") if len(names) > 1 else ("it", "that column")
    advice = f"If its pages show {them}, give -a samples=FILE with {columns} for a few items."
    return [f"{site}: blank on every page: {', '.join(names)}. {advice}"]
