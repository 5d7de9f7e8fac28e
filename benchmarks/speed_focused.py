"""CPU and memory of `focused`, beside a stock CrawlSpider that extracts only the title."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.common import PROJECT, argument_parser, print_table, read_json_lines
from benchmarks.sites import Cost, crawl_command, measured, served


def follower_command(url: str, *settings: str) -> list[str]:
    spider = str(PROJECT / "benchmarks/rivals/link_follower.py")
    flags = [part for setting in settings for part in ("-s", setting)]
    return [sys.executable, "-m", "scrapy", "runspider", spider, "-a", f"url={url}", *flags]


def race(url: str, keywords: str, pages: int, rounds: int) -> list[list[object]]:
    commands = {
        "CrawlSpider": follower_command(url, f"CLOSESPIDER_PAGECOUNT={pages}", "LOG_LEVEL=WARNING"),
        "focused": crawl_command("focused", keywords=keywords, urls=url, max_pages=pages),
    }
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    items = {}
    for _ in range(rounds):
        for name, command in commands.items():
            with tempfile.TemporaryDirectory() as scratch:
                costs[name].append(measured([*command, "-O", "feed.jsonl"], Path(scratch)))
                items[name] = len(read_json_lines(Path(scratch) / "feed.jsonl"))
    cpu = {name: median(cost.cpu_seconds for cost in each) for name, each in costs.items()}
    return [
        [
            name,
            items[name],
            f"{cpu[name]:.1f}",
            f"{cpu[name] / cpu['CrawlSpider']:.2f}",
            round(each[0].peak_megabytes),
        ]
        for name, each in costs.items()
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sites = options.data / "sites"
    with served(sys.executable, sites / "wiki.py") as wiki, served(sites / "oscar.sh") as oscar:
        starts = {
            "Wiki": (f"{wiki}/wiki/Bird", "bird, nest, plumage, eggs", options.pages),
            # Oscar has 500 books, and answers slowly.
            "Oscar": (oscar, "potter, wizard", options.pages // 2),
        }
        print_table(
            ["Site", "Spider", "Items", "CPU, s", "Ratio", "Peak, MB"],
            (
                [name, *row]
                for name, start in starts.items()
                for row in race(*start, options.rounds)
            ),
        )


if __name__ == "__main__":
    main()
