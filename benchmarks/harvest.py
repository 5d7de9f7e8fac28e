"""The relevant share of the first pages that a live crawl fetches, from off-topic starts."""

import gzip
import json
import random
import sys
import tempfile
from argparse import Namespace
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean, pvariance
from typing import Any
from urllib.request import urlopen

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import crawl_command, measured, served
from benchmarks.speed_focused import follower_command

PAGES = 100
METHODS = {"default": "Default", "paper": "The paper's formula", "breadth": "Breadth-first"}
BREADTH_FIRST = (
    "DEPTH_PRIORITY=1",
    "SCHEDULER_MEMORY_QUEUE=scrapy.squeues.FifoMemoryQueue",
    f"CLOSESPIDER_PAGECOUNT={PAGES}",
)

Curves = dict[str, list[list[float]]]  # by method, one for each start


def fetched(wiki: str, method: str, start: str, keywords: list[str]) -> list[str]:
    """The articles in the order in which the server was asked for them."""
    url = f"{wiki}/wiki/{start}"
    if method == "breadth":
        command = follower_command(url, *BREADTH_FIRST)
    else:
        scorer = ("-s", f"PAGE_SCORER={method}")
        words = ",".join(keywords)
        command = crawl_command("focused", *scorer, keywords=words, urls=url, max_pages=PAGES)
    with tempfile.TemporaryDirectory() as folder:
        measured(command, Path(folder))
    with urlopen(f"{wiki}/_visited") as answer:
        return list(json.load(answer))[:PAGES]


def harvest_curve(visited: list[str], relevant: set[str]) -> list[float]:
    return [len(relevant.intersection(visited[:count])) / count for count in range(1, PAGES + 1)]


def plot(curves: Curves, target: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for method, runs in curves.items():
        means = [fmean(rates) for rates in zip(*runs, strict=True)]
        axes.plot(range(1, PAGES + 1), means, label=METHODS[method])
    axes.set(xlabel="Pages fetched", ylabel="Relevant share so far", xlim=(0, PAGES))
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(target, dpi=120)


def topic_curves(options: Namespace, name: str, topic: Mapping[str, Any]) -> Curves:
    with gzip.open(options.data / "data/wiki-pages.jsonl.gz", "rt", encoding="utf-8") as lines:
        categories = {article["id"]: article["categories"] for article in map(json.loads, lines)}
    relevant = {page for page, own in categories.items() if topic["category"] in own}
    others = sorted(categories.keys() - relevant)
    starts = random.Random(f"{options.seed} {name}").sample(others, options.starts)
    with served(sys.executable, options.data / "sites/wiki.py") as wiki:
        return {
            method: [
                harvest_curve(fetched(wiki, method, start, topic["keywords"]), relevant)
                for start in starts[: None if method == "default" else options.baseline_starts]
            ]
            for method in METHODS
        }


def table_row(method: str, topics: list[Curves]) -> list[object]:
    rates = [[curve[-1] for curve in curves[method]] for curves in topics]
    crawls = sum(map(len, rates))
    error = (fmean(map(pvariance, rates)) / max(crawls - len(rates), 1)) ** 0.5
    return [METHODS[method], crawls, *map(fmean, rates), fmean(map(fmean, rates)), error]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--starts", type=int, default=20, help="for each topic")
    parser.add_argument("--baseline-starts", type=int, help="how many of them the baselines get")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2, help="topics at once")
    parser.add_argument("--plot", type=Path, help="a picture to draw; needs matplotlib")
    options = parser.parse_args()
    topics = json.loads((options.data / "data/wiki-topics.json").read_text())
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(partial(topic_curves, options), topics, topics.values()))
    header = ["Order", "Crawls", *topics, "Mean", "Standard error"]
    print_table(header, (table_row(method, results) for method in METHODS))
    if options.plot:
        runs = {method: [run for each in results for run in each[method]] for method in METHODS}
        plot(runs, options.plot)


if __name__ == "__main__":
    main()
