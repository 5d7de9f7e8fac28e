"""The closing summary of a refresh."""

from __future__ import annotations

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator

from rich.filesize import decimal

from crawler.engine.run import Report, Run
from crawler.extraction.subject import VISITS
from crawler.io.outputs.terminal import command_hint
from crawler.lookup.crawl.job import has_failures, outcome_line
from crawler.outcomes import Outcome
from crawler.refresh.crawl.job import RefreshJob
from crawler.refresh.queries.plan import Plan, stored_targets
from crawler.store.database import AnyRow
from crawler.store.ledger import Ledger
from crawler.store.work import commonest_failures, in_words
from crawler.watches.digest import describe, fold_undercuts, summary
from crawler.watches.editing import failure_notes
from crawler.watches.queries.alerts import newest_alerts
from crawler.watches.queries.watches import all_watches
from crawler.watches.watch import Watch
from crawler.wording import counted, iso_time

logger = logging.getLogger(__name__)

FAILURES_TO_SHOW = 10
ALERTS_TO_SHOW = 5


def refresh_report(run: Run, job: RefreshJob) -> Report:
    ledger = Ledger(run.store, run.id)
    counts = ledger.counts()
    revisits = _revisit_report(run, job, has_looked_up=bool(counts))
    if not revisits.lines and not job.checks.watches:
        return Report(
            ["The store has nothing to refresh: crawl, bookmark or watch something first."]
        )
    visited = {watch.name for watch in job.checks.watches}
    watches = [one for one in all_watches(run.store) if one.name in visited]  # as they are now
    failing = [f"Watch {note}" for watch in watches for note in failure_notes(run.store, watch)]
    names = {shop.site: shop.name for watch in watches for shop in watch.shops}
    looked_up = [
        f"Looked up at {names.get(site, site)}{outcome_line(ledger, site, own).removeprefix(site)}"
        for site, own in sorted(counts.items())
    ]
    unread = [
        _failure_line(one)
        for start in sorted(job.checks.catalogue_starts)
        for one in commonest_failures(run.store, FAILURES_TO_SHOW, run=run.id, queue=start)
    ]
    lines = [*revisits.lines, *looked_up, *unread, *failing, *_alerts(run, job, watches)]
    problems = (
        revisits.has_failures,
        unread,
        failing,
        any(map(has_failures, counts.values())),
        not all(one.succeeded for one in job.deliveries),
    )
    return Report(lines, any(problems), empty_is_news=revisits.empty_is_news)


def _alerts(run: Run, job: RefreshJob, watches: Iterable[Watch]) -> Iterator[str]:
    for watch in watches:
        alerts = newest_alerts(run.store, watch=watch.name, after=job.last_earlier_alert)
        yield f"Watch {watch.name}: {summary(alerts) if alerts else 'no alerts'}."
        lines = fold_undercuts(alerts[::-1])
        for alert in lines[:ALERTS_TO_SHOW]:
            yield f"  {alert.event}: {describe(alert, watch)}"
        if len(lines) > ALERTS_TO_SHOW:
            yield f"  {command_hint('export alerts')} lists all of them."
    for service, count, succeeded in job.deliveries:
        alerts_sent = counted(count, "alert")
        if succeeded:
            yield f"Sent {alerts_sent} to the {service} receiver."
        else:
            yield (
                f"The {service} receiver could not be reached, or refused. "
                f"The next refresh will send it {alerts_sent}."
            )


def _failure_line(failure: AnyRow) -> str:
    example = f"such as {failure.url}" if failure.pages > 1 else failure.url
    return f"{failure.site}: {failure.pages} {failure.outcome} ({failure.detail}), {example}"


def _revisit_report(run: Run, job: RefreshJob, *, has_looked_up: bool) -> Report:
    plan, counts = job.plan, job.plan.counts()
    if not (plan.not_due or counts):
        return Report()
    failures = commonest_failures(run.store, FAILURES_TO_SHOW, run=run.id, queue=VISITS)
    visited = counts - Counter({Outcome.DEFERRED: counts[Outcome.DEFERRED]})
    visited[Outcome.UNCHANGED] += visited.pop(Outcome.NOT_MODIFIED, 0)
    lines = []
    if visited.total():
        lines.append(f"{counted(visited.total(), 'page')}: {in_words(visited)}.")
    elif not has_looked_up:
        lines.append("Nothing is due; -a all=yes visits every page anyway.")
    lines += map(_failure_line, failures)
    if run.complete:
        lines += [_saved(plan, counts), *_outlook(run, job)]
    # Write an empty feed too, or the last run's changes would be taken for new ones.
    is_news = bool(visited[Outcome.UNCHANGED] or plan.not_due)
    return Report(lines, bool(failures), empty_is_news=is_news)


def _saved(plan: Plan, counts: Counter[Outcome]) -> str:
    savings = {
        "not due": plan.not_due,
        "left for a later run by max_pages": counts[Outcome.DEFERRED],
        "answered with 304": counts[Outcome.NOT_MODIFIED],
    }
    skipped = plan.not_due + counts[Outcome.DEFERRED]
    requests = f"{counted(skipped, 'request')} and " if skipped else ""
    size = plan.not_due_bytes + plan.stored_bytes([Outcome.DEFERRED, Outcome.NOT_MODIFIED])
    reasons = ", ".join(f"{count} {reason}" for reason, count in savings.items() if count)
    return f"Saved {requests}{decimal(size)}{f' ({reasons})' if reasons else ''}."


def _outlook(run: Run, job: RefreshJob) -> list[str]:
    paces: Counter[str] = Counter(hourly=0, daily=0, static=0)
    now, next_due, deadlines = time.time(), math.inf, job.checks.deadlines()
    for target in stored_targets(run.store):
        if target.history:
            paces[target.history.pace] += 1
            next_due = min(next_due, target.due_at(deadlines, now))
    if not paces.total():
        return []
    classes = ", ".join(f"{count} {pace}" for pace, count in paces.items())
    logger.info("Pages by how often they change: %s.", classes)
    when = "now" if next_due <= now else f"at {iso_time(next_due)}"
    return [f"The next visit is due {when}."]
