"""CPU time and memory of `scrapy match`, on long tables that are made from real titles."""

import csv
import os
import random
import re
import string
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import PROJECT, argument_parser, print_table, unpacked
from benchmarks.matching_sets import offers_by_product
from crawler.matching.description import Description


def write_tables(offers: list[list[Description]], lines: int, folder: Path) -> None:
    """Write a list, and a catalogue of ten times its length that has two in three of its lines.

    The real products are repeated. In each round their numbers change, but their words do not.
    """
    chance = random.Random(0)
    tables = {"list": [], "shop": []}
    for number in range(10 * lines + lines // 3):
        if number % len(offers) == 0:
            digits = str.maketrans(string.digits, "".join(chance.sample(string.digits, 10)))
        mine, theirs = chance.sample(offers[number % len(offers)], 2)
        place = number % 31
        for name, offer, is_in in (("list", mine, place < 3), ("shop", theirs, place > 0)):
            title = re.sub(r"\d+", lambda found, to=digits: found[0].translate(to), offer.title)
            if is_in:
                tables[name].append((title, offer.brand, offer.price, offer.description[:300]))
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("title", "brand", "price", "description"), *rows])


def measure(folder: Path) -> tuple[int, int]:
    """Return the command's seconds of CPU, and its megabytes at the peak."""
    files = [str(folder / name) for name in ("list.csv", "shop.csv")]
    call = [sys.executable, "-m", "crawler", "match", *files, "-O", str(folder / "out.jsonl")]
    _, status, usage = os.wait4(subprocess.Popen(call, cwd=PROJECT).pid, 0)
    assert status == 0
    return round(usage.ru_utime + usage.ru_stime), usage.ru_maxrss // 1024


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[2500, 10_000])
    arguments = parser.parse_args()
    with unpacked(arguments.data, "matching") as data:
        offers = offers_by_product(data / "pairs.jsonl")
    rows = []
    for lines in arguments.lines:
        with tempfile.TemporaryDirectory() as folder:
            write_tables(offers, lines, Path(folder))
            rows.append((lines, 10 * lines, *measure(Path(folder))))
    print_table(("Lines", "Products", "CPU seconds", "Peak MB"), rows)


if __name__ == "__main__":
    main()
