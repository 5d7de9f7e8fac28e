"""The closing summary of a look-up."""

from crawler.crawls.run import Report, Run
from crawler.lookup.outcomes import FAILURES, Outcome
from crawler.output.terminal import program_name
from crawler.store.ledger import Ledger

_REJECTED = "wrapper/rejected/"


def ledger_report(run: Run) -> Report:
    ledger = Ledger(run.store, run.id)
    lines = []
    troubled = missed = False
    for site, counts in sorted(ledger.counts().items()):
        parts = [f"{counts[one]} {one.replace('_', ' ')}" for one in Outcome if counts[one]]
        line = f"{site}: {', '.join(parts)}"
        if any(counts[outcome] for outcome in FAILURES):
            troubled = True
            line += f" ({ledger.commonest_failure(site)})"
        missed |= counts.total() > counts[Outcome.FOUND]
        lines.append(f"{line}.")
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
    return Report(lines, troubled)
