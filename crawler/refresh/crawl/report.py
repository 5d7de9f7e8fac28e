"""The closing summary of a refresh."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator

from rich.filesize import decimal

from crawler.engine.run import Report, Run
from crawler.io.outputs.terminal import program_name
from crawler.lookup.crawl.report import has_failures, outcome_line
from crawler.refresh.crawl.job import RefreshJob
from crawler.refresh.crawl.plan import deadlines_of, due_at
from crawler.refresh.queries.revisits import Plan
from crawler.refresh.queries.visits import stored_targets
from crawler.refresh.verdict import Ending
from crawler.store.ledger import Ledger
from crawler.watches.digest import describe, summary
from crawler.watches.queries.alerts import newest_alerts
from crawler.watches.queries.watches import all_watches
from crawler.wording import counted, iso_time

TROUBLES_TO_SHOW = 10
ALERTS_TO_SHOW = 5

Totals = dict[Ending, tuple[int, int]]


def refresh_report(run: Run, job: RefreshJob) -> Report:
    revisits, ledger = _revisit_report(run, job), Ledger(run.store, run.id)
    if not revisits.lines and not job.watches:
        return Report(
            ["The store has nothing to refresh: crawl, bookmark or watch something first."]
        )
    counts = ledger.counts()
    looked_up = [f"Looked up at {outcome_line(ledger, *one)}" for one in sorted(counts.items())]
    lines = [*revisits.lines, *looked_up, *_alerts(run, job)]
    is_undelivered = not all(one.succeeded for one in job.deliveries)
    troubled = revisits.troubled or is_undelivered or any(map(has_failures, counts.values()))
    return Report(lines, troubled, empty_is_news=revisits.empty_is_news)


def _alerts(run: Run, job: RefreshJob) -> Iterator[str]:
    visited = {watch.name for watch in job.watches}
    for watch in (one for one in all_watches(run.store) if one.name in visited):  # as reviewed
        alerts = newest_alerts(run.store, watch=watch.name, after=job.last_earlier_alert)
        yield f"Watch {watch.name}: {summary(alerts) if alerts else 'no alerts'}."
        for alert in alerts[::-1][:ALERTS_TO_SHOW]:
            yield f"  {alert.event}: {describe(alert, watch)}"
        if len(alerts) > ALERTS_TO_SHOW:
            yield f"  `{program_name()} export alerts` has them all."
    for service, count, succeeded in job.deliveries:
        alerts_sent = counted(count, "alert")
        if succeeded:
            yield f"Sent {alerts_sent} to the {service} receiver."
        else:
            yield (
                f"The {service} receiver could not be reached, or refused. "
                f"The next refresh will send it {alerts_sent}."
            )


def _revisit_report(run: Run, job: RefreshJob) -> Report:
    plan = Plan(run.store, run.id)
    totals, troubles = plan.totals(), plan.troubles(TROUBLES_TO_SHOW)
    unplanned = job.left_out
    if not unplanned[0] and not any(count for count, _ in totals.values()):
        return Report()
    lines = [_visited(totals)]
    for one in troubles:
        example = f"{'such as ' * (one.pages > 1)}{one.url}"
        lines.append(f"{one.site}: {one.pages} {one.outcome} ({one.detail}), {example}")
    if run.complete:
        lines += [_saved(totals, unplanned), *_outlook(run, job)]
    unchanged = totals[Ending.UNCHANGED][0] + totals[Ending.NOT_MODIFIED][0]
    # A reader would take the last run's changes, left in place, for new ones.
    return Report(lines, bool(troubles), empty_is_news=bool(unchanged or unplanned[0]))


def _visited(totals: Totals) -> str:
    counts = Counter({ending: count for ending, (count, _) in totals.items()})
    counts[Ending.UNCHANGED] += counts.pop(Ending.NOT_MODIFIED)
    del counts[Ending.DEFERRED]
    parts = ", ".join(f"{count} {ending}" for ending, count in counts.items() if count)
    if not parts:
        return "Nothing is due; -a all=yes visits every page anyway."
    return f"{counted(counts.total(), 'page')}: {parts}."


def _saved(totals: Totals, unplanned: tuple[int, int]) -> str:
    savings = {
        "not due": unplanned,
        "left for a later run by max_pages": totals[Ending.DEFERRED],
        "answered with 304": totals[Ending.NOT_MODIFIED],
    }
    requests = counted(unplanned[0] + totals[Ending.DEFERRED][0], "request")
    size = decimal(sum(size for _, size in savings.values()))
    reasons = ", ".join(f"{count} {reason}" for reason, (count, _) in savings.items() if count)
    return f"Saved {requests} and {size}{f' ({reasons})' if reasons else ''}."


def _outlook(run: Run, job: RefreshJob) -> list[str]:
    paces: Counter[str] = Counter(hourly=0, daily=0, static=0)
    next_due = float("inf")
    deadlines = deadlines_of(run.store, job.watches)
    for target, history in stored_targets(run.store):
        paces[history.pace] += 1
        next_due = min(next_due, due_at(target, history, deadlines))
    if not paces.total():
        return []
    classes = ", ".join(f"{count} {pace}" for pace, count in paces.items())
    when = "now" if next_due <= time.time() else f"at {iso_time(next_due)}"
    return [f"Classes: {classes}. The next visit is due {when}."]
