"""The relevant share of the first pages that a live crawl fetches, from off-topic starts."""

import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from statistics import fmean, pvariance
from typing import NamedTuple
from urllib.request import urlopen

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import Cost, crawl_command, measured, served
from benchmarks.speed_focused import follower_command
from benchmarks.wiki_topics import (
    HELD_OUT,
    Article,
    WikiTopic,
    off_topic_starts,
    own_topics,
    read_articles,
)

PAGES = 100
METHODS = {
    "meaning": "`meaning=yes`",
    "words": "`meaning=no`",
    "paper": "The paper's formula",
    "breadth": "Breadth-first",
}
BASELINES = ("paper", "breadth")
BREADTH_FIRST = (
    "DEPTH_PRIORITY=1",
    "SCHEDULER_MEMORY_QUEUE=scrapy.squeues.FifoMemoryQueue",
    f"CLOSESPIDER_PAGECOUNT={PAGES}",
)


class Trial(NamedTuple):
    curve: list[float]  # the harvest rate after each page
    cost: Cost


Trials = dict[str, list[Trial]]  # by method, one for each start


def command_of(method: str, url: str, keywords: list[str]) -> list[str]:
    if method == "breadth":
        return follower_command(url, *BREADTH_FIRST)
    scorer = ("-s", "PAGE_SCORER=paper") if method == "paper" else ()
    job = {"keywords": ",".join(keywords), "urls": url, "max_pages": PAGES}
    return crawl_command("focused", *scorer, **job, meaning="yes" if method == "meaning" else "no")


def trial(wiki: str, command: list[str], relevant: set[str]) -> Trial:
    """Crawl, and judge the articles in the order in which the server was asked for them."""
    with tempfile.TemporaryDirectory() as folder:
        cost = measured(command, Path(folder))
    with urlopen(f"{wiki}/_visited") as answer:
        visited = json.load(answer)
    return Trial([len(relevant.intersection(visited[:n])) / n for n in range(1, PAGES + 1)], cost)


def topic_trials(
    options: Namespace, wiki: str, articles: list[Article], name: str, topic: WikiTopic
) -> Trials:
    relevant = topic.relevant(articles)
    starts = off_topic_starts(articles, topic, f"{options.seed} {name}", options.starts)
    trials: Trials = {method: [] for method in METHODS}
    for number, start in enumerate(starts):
        for method in METHODS:
            if method not in BASELINES or number < options.baseline_starts:
                command = command_of(method, f"{wiki}/wiki/{start}", topic.keywords)
                trials[method].append(trial(wiki, command, relevant))
    return trials


def plot(topics: list[Trials], target: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for method, label in METHODS.items():
        curves = [one.curve for trials in topics for one in trials[method]]
        means = [fmean(rates) for rates in zip(*curves, strict=True)]
        axes.plot(range(1, PAGES + 1), means, label=label.strip("`"))
    axes.set(xlabel="Pages fetched", ylabel="Relevant share so far", xlim=(0, PAGES))
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(target, dpi=120)


def table_row(method: str, topics: list[Trials]) -> list[object]:
    rates = [[one.curve[-1] for one in trials[method]] for trials in topics]
    costs = [one.cost for trials in topics for one in trials[method]]
    error = (fmean(map(pvariance, rates)) / max(len(costs) - len(rates), 1)) ** 0.5
    harvest = [*map(fmean, rates), fmean(map(fmean, rates)), error]
    cpu, memory = fmean(c.cpu_seconds for c in costs), fmean(c.peak_megabytes for c in costs)
    return [METHODS[method], len(costs), *harvest, f"{cpu:.2f}", round(memory)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--starts", type=int, default=6, help="for each topic")
    parser.add_argument("--baseline-starts", type=int, default=2, help="how many the baselines get")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path, help="a picture to draw; needs matplotlib")
    options = parser.parse_args()
    # Without their texts, since a child's peak memory is at least that of this process.
    articles, everything = read_articles(options.data, "id", "categories"), []
    with served(sys.executable, options.data / "sites/wiki.py") as wiki:
        for topics in (own_topics(options.data), HELD_OUT):
            results = [topic_trials(options, wiki, articles, *named) for named in topics.items()]
            header = ["Order", "Crawls", *topics, "Mean", "Standard error", "CPU, s", "MB"]
            print_table(header, (table_row(method, results) for method in METHODS))
            everything += results
    if options.plot:
        plot(everything, options.plot)


if __name__ == "__main__":
    main()
