"""The closing summary of a refresh."""

from __future__ import annotations

import time
from collections import Counter

from rich.filesize import decimal

from crawler.clock import iso_time
from crawler.crawls.run import Report, Run
from crawler.freshness.verdict import Ending
from crawler.store.revisits import Plan
from crawler.store.visits import stored_targets
from crawler.wording import counted

TROUBLES_TO_SHOW = 10

Totals = dict[Ending, tuple[int, int]]


def refresh_report(run: Run) -> Report:
    plan = Plan(run.store, run.id)
    totals, troubles = plan.totals(), plan.troubles(TROUBLES_TO_SHOW)
    unplanned = plan.left_out()
    if not unplanned[0] and not any(count for count, _ in totals.values()):
        return Report(["The store has nothing to refresh: crawl or bookmark something first."])
    lines = [_visited(totals)]
    for one in troubles:
        example = f"{'such as ' * (one.pages > 1)}{one.url}"
        lines.append(f"{one.site}: {one.pages} {one.outcome} ({one.detail}), {example}")
    if run.complete:
        lines += [_saved(totals, unplanned), *_outlook(run)]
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


def _outlook(run: Run) -> list[str]:
    paces: Counter[str] = Counter(hourly=0, daily=0, static=0)
    next_due = float("inf")
    for _, history in stored_targets(run.store):
        paces[history.pace] += 1
        next_due = min(next_due, history.due_at)
    if not paces.total():
        return []
    classes = ", ".join(f"{count} {pace}" for pace, count in paces.items())
    when = "now" if next_due <= time.time() else f"at {iso_time(next_due)}"
    return [f"Classes: {classes}. The next visit is due {when}."]
