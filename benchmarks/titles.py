"""Look-ups by title at a shop that shows no barcodes: right matches, and requests a line."""

import csv
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from benchmarks.sites import crawl, served

COLUMNS = ("id", "title", "brand", "mpn", "price", "currency", "description")
# The name of each way, what the shop's robots.txt says of its search, and the crawl's settings.
WAYS = (
    ("By search alone", "allowed", ("-s", "CATALOGUE_SOURCES=")),
    ("Default", "allowed", ()),
    ("Search forbidden", "forbidden", ()),
)


def runs(
    site: str, lines: Sequence[Mapping[str, str]], partners: Mapping[str, list[str]], *flags: str
) -> Iterator[object]:
    """Precision, recall, and the requests a line of a first and a second run."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with (folder / "list.csv").open("w", encoding="utf-8", newline="") as table:
            writer = csv.DictWriter(table, COLUMNS)
            writer.writeheader()
            writer.writerows(lines)
        records, requests = crawl(folder, "products", *flags, codes="list.csv", site=site)
        _, requests_again = crawl(folder, "products", *flags, codes="list.csv", site=site)
    verdicts = Counter(
        record["url"].rpartition("/")[2] in partners[record["input_id"]] for record in records
    )
    yield verdicts[True] / len(records)
    yield verdicts[True] / sum(bool(partners[line["id"]]) for line in lines)
    yield f"{requests / len(lines):.2f}"
    yield f"{requests_again / len(lines):.2f}"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--set", default="abt-buy")
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with unpacked(options.data, "matching") as data:
        folder = data / options.set
        partners = {row["id"]: row["partners"] for row in read_json_lines(folder / "truth.jsonl")}
        with (folder / "list.csv").open(encoding="utf-8", newline="") as table:
            lines = random.Random(options.seed).sample(list(csv.DictReader(table)), options.lines)

        def rows() -> Iterator[list[object]]:
            for name, search, flags in WAYS:
                os.environ["SEARCH"] = search
                with served("python3", options.data / "sites" / "titles.py", folder) as site:
                    yield [name, *runs(site, lines, partners, *flags)]

        print_table(("Way", "Precision", "Recall", "Requests a line", "Second run"), rows())


if __name__ == "__main__":
    main()
