"""Whole catalogues: records and requests on real engines, and memory on a large made shop."""

import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.common import argument_parser, print_table, read_json_lines
from benchmarks.sites import ENVIRONMENT, crawl, crawl_command, measured, served
from tests.catalogue.shops import SitemapShop, offers, truth
from tests.serving import Site, serving

OSCAR_PRICE = "9.99"
KILL_HEADER = ("Requests", "Peak at the kill, MB", "Peak after it, MB", "CPU a record, ms")

Row = dict[str, str]


def table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def scored(name: str, site: str, wanted: list[Row], **arguments: str) -> list[object]:
    """A record is right if its code, price and stock are. Without details it has only a price."""
    with tempfile.TemporaryDirectory() as scratch:
        records, requests = crawl(Path(scratch), "catalogue", site=site, **arguments)
        log = (Path(scratch) / "log.txt").read_text()
    drawn = re.search(r"'playwright/page_count': (\d+)", log)
    if arguments.get("details") == "no":
        right = len({one["url"] for one in records if one["price"] == float(OSCAR_PRICE)})
    else:
        by_code = {one["gtin"]: one for one in records}
        right = sum(
            (one := by_code.get(row.get("code") or row["isbn13"])) is not None
            and one["price"] == float(row["price"])
            and row.get("availability") in (None, one["availability"])
            for row in wanted
        )
    complete = "yes" if " is complete." in log else "not known"
    return [name, len(wanted), len(records), right, requests, drawn[1] if drawn else 0, complete]


def engines(data: Path, oscar: str | None) -> Iterator[list[object]]:
    with served(sys.executable, data / "sites/recorded.py", "woocommerce") as site:
        wanted = table(data / "data/engines/woocommerce.csv")
        gifts = [row for row in wanted if row["kind"] == "gift"]
        yield scored("One category", f"{site}/product-category/gifts/", gifts, render="never")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "truth.csv"
        with served("env", f"TRUTH={path}", f"TMPDIR={scratch}", data / "sites/vueshop.sh") as site:
            yield scored("Vue shop", site, table(path))
    books = [row | {"price": OSCAR_PRICE} for row in table(data / "data/books.csv")[:500]]
    with ExitStack() as stack:
        site = oscar or stack.enter_context(served(data / "sites/oscar.sh"))
        yield scored("Oscar, `details=no`", site, books, details="no", render="never")
        yield scored("Oscar", site, books, render="never")


def killed_and_continued(
    spider: str, site: Site, path: str, size: int
) -> tuple[list[dict[str, Any]], list[object]]:
    """Kill the crawl after a tenth of the site and run it again. Return its records and costs."""
    with tempfile.TemporaryDirectory() as scratch:
        command = crawl_command(spider, "-O", "feed.jsonl", site=site.url + path)
        first = subprocess.Popen(command, cwd=scratch, env=ENVIRONMENT, stderr=subprocess.DEVNULL)
        while len(site.asked) < size / 10 and first.poll() is None:
            time.sleep(0.05)
        first.kill()
        early_peak = os.wait4(first.pid, 0)[2].ru_maxrss / 1024
        cost = measured(command, Path(scratch))
        records = read_json_lines(Path(scratch) / "feed.jsonl")
    peaks = [round(early_peak), round(cost.peak_megabytes)]
    return records, [len(site.asked), *peaks, f"{cost.cpu_seconds / size / 0.9 * 1000:.1f}"]


def large_shop(size: int) -> list[object]:
    with serving(SitemapShop(size=size, per_sitemap=49_000)) as site:
        records, costs = killed_and_continued("catalogue", site, "", size)
    return [size, len(records), len(set(offers(records)) & set(truth(range(size)))), *costs]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--oscar", help="the address of an Oscar that is running already")
    parser.add_argument("--products", type=int, default=100_000, help="0 leaves the made shop out")
    parser.add_argument("--no-engines", action="store_true")
    arguments = parser.parse_args()
    if not arguments.no_engines:
        header = ["Site", "Products", "Records", "Right", "Requests", "Pages drawn", "Complete"]
        print_table(header, engines(arguments.data, arguments.oscar))
    if arguments.products:
        header = ["Products", "Records", "Right", *KILL_HEADER]
        print_table(header, [large_shop(arguments.products)])


if __name__ == "__main__":
    main()
