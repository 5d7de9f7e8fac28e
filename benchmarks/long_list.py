"""Time per ISBN and peak memory as the list grows."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import argument_parser, print_table
from benchmarks.sites import crawl_command, made_up_isbn, measured, served


def rows(site: str, sizes: list[int]) -> Iterator[list[object]]:
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "isbns.txt").write_text("\n".join(map(made_up_isbn, range(size))))
            command = crawl_command("bookstore", "-O", "feed.csv", isbns="isbns.txt", site=site)
            cost = measured(command, folder)
            with (folder / "feed.csv").open("rb") as feed:
                records = sum(1 for _ in feed) - 1
        yield [size, records, f"{cost.cpu_seconds / size * 1000:.2f}", round(cost.peak_megabytes)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--isbns", type=int, nargs="+", default=[10_000, 100_000])
    sizes = parser.parse_args().isbns
    with served(sys.executable, Path(__file__).with_name("endless_shop.py")) as site:
        print_table(["ISBNs", "Records", "CPU per ISBN, ms", "Peak, MB"], rows(site, sizes))


if __name__ == "__main__":
    main()
