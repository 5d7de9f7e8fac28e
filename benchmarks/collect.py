"""The crawl `collect`: accuracy and requests on real pages, and memory on a large made site."""

import csv
import math
import re
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.catalogue import KILL_HEADER, killed_and_continued
from benchmarks.common import argument_parser, print_table, unpacked
from benchmarks.extraction_sites import LAST_PAGE, Labelled, read_site
from benchmarks.fields import SAMPLES, SET_ASIDE, field_scores
from benchmarks.sites import crawl, served
from tests.collect.board import Board, values
from tests.serving import serving

ROWS_A_PAGE = 6  # as sites/listed.py has them


class Measured(NamedTuple):
    scores: list[float]  # each labelled field's F1
    missing: int
    extra: int  # repeats, and rows of another kind
    requests: float  # a record, beyond the list's pages and robots.txt


def _as_served(page: Labelled, site: str) -> Labelled:
    """Return the labels with their addresses as sites/listed.py rewrites those on the pages."""
    moved = partial(re.sub, r"https?://([\w.-]+)", rf"{site}/_elsewhere/\1")
    truth = {name: list(map(moved, accepted)) for name, accepted in page.truth.items()}
    return Labelled(page.path, truth)


def measured_crawl(site: str, pages: list[Labelled], *, has_samples: bool) -> Measured:
    """The samples name their pages by address, and are not scored."""
    urls = [f"{site}/item/{number}" for number in range(len(pages))]
    pages = [_as_served(page, site) for page in pages]
    taught = SAMPLES if has_samples else 0
    fields = list(dict.fromkeys(name for page in pages[:taught] for name in page.sample))
    with tempfile.TemporaryDirectory() as scratch:
        arguments = {"samples": "samples.csv"} if has_samples else {}
        with Path(scratch, "samples.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["url", *fields])
            writer.writeheader()
            writer.writerows({"url": urls[at], **pages[at].sample} for at in range(taught))
        records, requests = crawl(
            Path(scratch), "collect", site=f"{site}/list", render="never", **arguments
        )
    by_url = {record["url"]: record for record in records}
    found = [by_url.get(url, {}) for url in urls[taught:]]
    truths = [{name: one.truth[name] for name in fields or one.truth} for one in pages[taught:]]
    scores = field_scores(found, truths, by_name=has_samples)
    extra = Counter(record["url"] for record in records) - Counter(urls)
    beyond = requests - 1 - math.ceil(len(pages) / ROWS_A_PAGE)
    missing = len(set(urls) - by_url.keys())
    return Measured(list(scores.values()), missing, extra.total(), beyond / len(pages))


def real_sites(data: Path, names: list[str] | None) -> None:
    results = {}
    with unpacked(data, "extraction") as folder:
        for name in names or sorted(path.parent.name for path in folder.glob("*/truth.jsonl")):
            pages = read_site(folder / name)[:LAST_PAGE]
            with served(sys.executable, data / "sites/listed.py", folder / name) as site:
                runs = [measured_crawl(site, pages, has_samples=one) for one in (False, True)]
            results[name] = len(pages), runs
    groups = {name: [name] for name in results} | {
        "Set aside": [name for name in results if name in SET_ASIDE],
        "Tuned on": [name for name in results if name not in SET_ASIDE],
        "All": list(results),
    }
    header = ["Site", "Items", "F1, no samples", "F1, three samples", "Missing", "Extra"]
    print_table(
        [*header, "Most requests a record"],
        ([group, *_row([results[one] for one in own])] for group, own in groups.items() if own),
    )


def _row(sites: list[tuple[int, list[Measured]]]) -> list[object]:
    runs = [run for _, both in sites for run in both]
    return [
        sum(size for size, _ in sites),
        *(mean(score for _, both in sites for score in both[at].scores) for at in (0, 1)),
        sum(run.missing for run in runs),
        sum(run.extra for run in runs),
        max(run.requests for run in runs),
    ]


def large_list(size: int) -> list[object]:
    board = Board(size=size, per_page=100)
    with serving(board) as site:
        records, costs = killed_and_continued("collect", site, "/jobs", size)
    return [size, len(records), len(set(values(records)) & set(board.truth())), *costs]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sites", nargs="*", help="only these folders; with no name, none")
    parser.add_argument("--records", type=int, default=100_000, help="0 leaves the made site out")
    arguments = parser.parse_args()
    if arguments.sites != []:
        real_sites(arguments.data, arguments.sites)
    if arguments.records:
        print_table(["Items", "Records", "Right", *KILL_HEADER], [large_list(arguments.records)])


if __name__ == "__main__":
    main()
