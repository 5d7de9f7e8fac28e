"""Staleness and changes seen on a trace of real changes, against a uniform schedule."""

import heapq
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.common import argument_parser, print_table, read_json_lines
from crawler.refresh.history import DAY, HOUR, History

START, END = 1704067200, 1767225600  # 2024 and 2025
STEP = 12 * HOUR  # The trace was recorded twice a day, so it shows nothing finer.
STEPS = range(START + STEP, END + 1, STEP)

Trace = Sequence[Sequence[int]]
Schedule = list[list[int]]  # the times at which each document is fetched


class Figures(NamedTuple):
    fetches: int
    staleness: float  # the share of all time for which a copy is out of date
    seen: int


def has_changed(changes: Sequence[int], since: float, until: float) -> bool:
    return bisect_right(changes, since) < bisect_right(changes, until)


def measure(trace: Trace, schedule: Schedule) -> Figures:
    stale = seen = 0
    for changes, fetches in zip(trace, schedule, strict=True):
        for since, until in zip([START, *fetches], [*fetches, END], strict=True):
            if has_changed(changes, since, until):
                stale += until - changes[bisect_right(changes, since)]
        seen += sum(map(has_changed, [changes] * len(fetches), [START, *fetches], fetches))
    return Figures(sum(map(len, schedule)), stale / len(trace) / (END - START), seen)


def uniform(trace: Trace, fetches: int) -> Schedule:
    schedule: Schedule = [[] for _ in trace]
    for number in range(fetches):
        schedule[number % len(trace)].append(STEPS[number * len(STEPS) // fetches])
    return schedule


def by_change_rate(trace: Trace, max_pages: int | None = None) -> Schedule:
    """What `scrapy crawl refresh` does when it is run at every step."""
    schedule: Schedule = [[] for _ in trace]
    histories = [History(START, "")] * len(trace)
    due_at = [history.due_at for history in histories]
    for now in STEPS:
        due = [(histories[at].urgency(now), at) for at, time in enumerate(due_at) if time <= now]
        for _, at in heapq.nlargest(max_pages or len(due), due):
            changed = has_changed(trace[at], histories[at].visited_at, now)
            histories[at] = histories[at].after_visit(now, "", changed=changed)
            due_at[at] = histories[at].due_at
            schedule[at].append(now)
    return schedule


def three_tiers(trace: Trace, static: int) -> Schedule:
    """The paper gives no rule for moving: here a change is one tier up, and none is one down."""
    intervals = (HOUR, DAY, static)
    schedule: Schedule = []
    for changes in trace:
        fetches, tier = [START], 1
        while (now := fetches[-1] + max(intervals[tier], STEP)) <= END:
            changed = has_changed(changes, fetches[-1], now)
            tier = max(tier - 1, 0) if changed else min(tier + 1, 2)
            fetches.append(now)
        schedule.append(fetches[1:])
    return schedule


def compare(trace: Trace) -> None:
    schedules = {
        "refresh": by_change_rate(trace),
        **{f"refresh, max_pages={count}": by_change_rate(trace, count) for count in (30, 20, 10)},
        **{f"three tiers, static {days} days": three_tiers(trace, days * DAY) for days in (15, 30)},
    }
    rows = []
    for name, schedule in schedules.items():
        ours = measure(trace, schedule)
        even = measure(trace, uniform(trace, ours.fetches))
        stale = f"{ours.staleness:.2%} / {even.staleness:.2%}"
        gains = (f"{ours.staleness / even.staleness - 1:+.0%}", f"{ours.seen / even.seen - 1:+.0%}")
        rows.append((name, ours.fetches, stale, gains[0], f"{ours.seen} / {even.seen}", gains[1]))
    header = (
        "Schedule",
        "Fetches",
        "Stale / uniform",
        "Staleness",
        "Seen / uniform",
        "Changes seen",
    )
    print_table(header, rows)


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    documents = read_json_lines(data / "data" / "change-trace.jsonl")
    compare([sorted(document["changes"]) for document in documents])


if __name__ == "__main__":
    main()
