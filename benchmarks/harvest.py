"""The relevant share of the first pages that a live crawl fetches, from off-topic starts."""

import gzip
import json
import random
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean, stdev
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


def plot(curves: Mapping[str, list[list[float]]], target: Path) -> None:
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


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--starts", type=int, default=20, help="for each topic")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--plot", type=Path, help="a picture to draw; needs matplotlib")
    options = parser.parse_args()
    topics = json.loads((options.data / "data/wiki-topics.json").read_text())
    with gzip.open(options.data / "data/wiki-pages.jsonl.gz", "rt", encoding="utf-8") as lines:
        categories = {article["id"]: article["categories"] for article in map(json.loads, lines)}
    curves: dict[str, list[list[float]]] = {method: [] for method in options.methods}
    with served(sys.executable, options.data / "sites/wiki.py") as wiki:
        for name, topic in topics.items():
            relevant = {page for page, own in categories.items() if topic["category"] in own}
            others = sorted(categories.keys() - relevant)
            for start in random.Random(f"{options.seed} {name}").sample(others, options.starts):
                for method, runs in curves.items():
                    visited = fetched(wiki, method, start, topic["keywords"])
                    runs.append(harvest_curve(visited, relevant))
    rows = []
    for method, runs in curves.items():
        rates, starts = [curve[-1] for curve in runs], options.starts
        by_topic = [rates[at : at + starts] for at in range(0, len(rates), starts)]
        spread = fmean(stdev(each) ** 2 for each in by_topic) if starts > 1 else float("nan")
        error = (spread / len(rates)) ** 0.5
        rows.append([METHODS[method], *map(fmean, by_topic), fmean(rates), error])
    print_table(["Order", *topics, "Mean", "Standard error"], rows)
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
