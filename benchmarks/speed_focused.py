"""CPU and memory of `focused`, beside a stock CrawlSpider that extracts only the title."""

import sys

from benchmarks.common import PROJECT, argument_parser, print_table
from benchmarks.race import COLUMNS, race
from benchmarks.sites import crawl_command, served


def follower_command(url: str, *settings: str) -> list[str]:
    spider = str(PROJECT / "benchmarks/rivals/link_follower.py")
    settings += ("LOG_LEVEL=WARNING",)  # as ours
    flags = [part for setting in settings for part in ("-s", setting)]
    return [sys.executable, "-m", "scrapy", "runspider", spider, "-a", f"url={url}", *flags]


def contestants(url: str, keywords: str, pages: int) -> dict[str, list[str]]:
    follower = follower_command(url, f"CLOSESPIDER_PAGECOUNT={pages}")
    ours = crawl_command("focused", keywords=keywords, urls=url, max_pages=pages, meaning="no")
    feed = ["-O", "feed.jsonl"]
    return {"CrawlSpider": follower + feed, "`focused`": ours + feed}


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
            ["Site", *COLUMNS],
            (
                [name, *row]
                for name, start in starts.items()
                for row in race(contestants(*start), options.rounds)
            ),
        )


if __name__ == "__main__":
    main()
