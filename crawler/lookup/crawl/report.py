"""The closing summary of a look-up."""

from collections import Counter

from crawler.engine.run import Report, Run
from crawler.io.outputs.terminal import program_name
from crawler.outcomes import FAILURES, Outcome
from crawler.store.ledger import Ledger

_REJECTED = "wrapper/rejected/"
# These follow from another field, or are blank whenever there is no sale.
_MAY_BE_BLANK = frozenset({"authors", "isbn10", "list_price"})


def ledger_report(run: Run, *, is_partial: bool = False) -> Report:
    ledger = Ledger(run.store, run.id)
    lines = []
    troubled = missed = False
    for site, counts in sorted(ledger.counts().items()):
        troubled |= has_failures(counts)
        missed |= counts.total() > counts[Outcome.FOUND]
        lines += [outcome_line(ledger, site, counts), *blank_fields_lines(run, site)]
    rejected = [
        f"{name.removeprefix(_REJECTED)} ({count})"
        for name, count in run.crawler.stats.get_stats().items()
        if name.startswith(_REJECTED)
    ]
    if rejected:
        lines.append(f"Values that failed their check and are blank: {', '.join(rejected)}.")
    if missed and run.complete:
        retry = ", and -a retry=yes runs only the blocked and failed ones again" * troubled
        lines.append(f"`{program_name()} export outcomes` has each input's outcome{retry}.")
    return Report(lines, troubled, is_partial=is_partial)


def has_failures(counts: Counter[str]) -> bool:
    return any(counts[outcome] for outcome in FAILURES)


def outcome_line(ledger: Ledger, site: str, counts: Counter[str]) -> str:
    parts = [f"{counts[one]} {one.replace('_', ' ')}" for one in Outcome if counts[one]]
    cause = f" ({ledger.commonest_failure(site)})" if has_failures(counts) else ""
    return f"{site}: {', '.join(parts)}{cause}."


def blank_fields_lines(run: Run, site: str) -> list[str]:
    """A line on the fields that were blank on every page of the site, if there are any."""
    blank = run.crawler.stats.get_value(f"wrapper/blank/{site}", ())
    follow = {"currency"} if "price" in blank else set()
    names = [name for name in blank if name not in _MAY_BE_BLANK | follow]
    if not names:
        return []
    them, columns = ("them", "those columns") if len(names) > 1 else ("it", "that column")
    advice = f"If its pages show {them}, give -a samples=FILE with {columns} for a few items."
    return [f"{site}: blank on every page: {', '.join(names)}. {advice}"]
