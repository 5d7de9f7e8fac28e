"""Runs spiders in turn on one job, and compares what each costs."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.common import read_json_lines
from benchmarks.sites import Cost, measured

COLUMNS = ["Spider", "Items", "CPU, s", "Ratio", "Peak, MB"]


def race(
    commands: Mapping[str, Sequence[object]],
    rounds: int,
    count: Callable[[list[dict[str, Any]]], int] = len,
) -> list[list[object]]:
    """Each command writes feed.jsonl. Ratios are to the first one's median."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    items = {}
    for _ in range(rounds):
        for name, command in commands.items():
            with tempfile.TemporaryDirectory() as folder:
                costs[name].append(measured(command, Path(folder)))
                items[name] = count(read_json_lines(Path(folder, "feed.jsonl")))
    cpu = {name: median(cost.cpu_seconds for cost in each) for name, each in costs.items()}
    first = next(iter(cpu.values()))
    peak = {name: max(cost.peak_megabytes for cost in each) for name, each in costs.items()}
    return [
        [name, items[name], f"{cpu[name]:.1f}", f"{cpu[name] / first:.2f}", round(peak[name])]
        for name in commands
    ]
