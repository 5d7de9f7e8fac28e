"""CPU and memory of whole crawls, beside hand-written spiders with the same requests and fields."""

import csv
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from benchmarks.rivals.shops import SHOPS
from benchmarks.sites import Cost, crawl_command, made_up_isbn, measured, served
from crawler.text.codes import to_isbn10

JOBS = ("lookup", "catalogue", "collect")
# Oscar is a live shop, which takes minutes to set up and to ask for its pages once.
QUICK_SITES = ("replayed", "zencart", "woocommerce")
SECOND_RUN = "`bookstore`, second run"
TARGETS = {"`bookstore`": 1.1, SECOND_RUN: 0.9, "`catalogue`": 1.2, "`collect`": 1.2}

# Commands that run in one folder, one after the other, each under its name.
Turn = dict[str, Sequence[object]]


class Site(NamedTuple):
    name: str
    with_search: str
    with_lists: str
    isbns: list[str]


class Result(NamedTuple):
    site: str
    spider: str
    items: int
    requests: int
    cpu_seconds: float
    ratio: float
    peak_megabytes: float

    def cells(self) -> list[object]:
        figures = f"{self.cpu_seconds:.1f}", f"{self.ratio:.2f}", round(self.peak_megabytes)
        return [self.site, self.spider, self.items, self.requests, *figures]


def enlarge(shop: Path, count: int, target: Path) -> list[str]:
    """A shop of `count` books: the real ones, then copies of their pages under new ISBNs."""
    (target / "pages").mkdir(parents=True)
    real = read_json_lines(shop / "truth.jsonl")
    isbns = []
    with (target / "truth.jsonl").open("w", encoding="utf-8") as truth:
        for number in range(count):
            row = real[number % len(real)]
            old = row["values"]["isbn13"][0]
            new = old if number < len(real) else made_up_isbn(number)
            html = (shop / "pages" / row["page"]).read_text(encoding="utf-8-sig")
            html = html.replace(old, new).replace(to_isbn10(old) or old, to_isbn10(new) or new)
            (target / "pages" / f"{number}.html").write_text(html, encoding="utf-8")
            print(json.dumps(row | {"page": f"{number}.html"}).replace(old, new), file=truth)
            isbns.append(new)
    return list(dict.fromkeys(isbns))


def requests_served(site: str) -> int:
    with build_opener(ProxyHandler({})).open(f"{site}/_requests") as answer:
        return int(answer.read())


@contextmanager
def open_site(name: str, data: Path, most: int) -> Iterator[Site]:
    """Serve the site, and yield it with at most so many of its ISBNs."""
    with ExitStack() as stack:

        def serve(*command: object) -> str:
            return stack.enter_context(served(*command))

        if name == "replayed":
            saved = stack.enter_context(unpacked(data, "extraction")) / "book-booksamillion"
            isbns = enlarge(saved, most, enlarged := saved.with_name("enlarged"))
            with_search = serve(sys.executable, data / "sites/replay.py", enlarged)
            with_lists = serve(sys.executable, data / "sites/listed.py", saved)
        elif name == "oscar":
            books, state = data / "data/books.csv", Path(tempfile.gettempdir(), f"oscar-{most}")
            isbns = [row["isbn13"] for row in _table(books)]
            # `served` puts the port last, and this script wants it first.
            script = ("bash", "-c", 'exec "$0" "$3" "$1" "$2"', data / "sites/oscar.sh")
            port = serve("env", f"STATE={state}", *script, books, most).rpartition(":")[2]
            cache = Path(__file__).with_name("speed_cache.py")
            with_search = with_lists = serve(sys.executable, cache, port)
        else:
            goods = _table(data / f"data/engines/{name}.csv")
            isbns = [row["code"] for row in goods if row["kind"] == "book"]
            with_search = with_lists = serve(sys.executable, data / "sites/recorded.py", name)
        yield Site(name, with_search, with_lists, isbns[:most])


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def turns_of(job: str, site: Site, peers: str | None) -> list[Turn]:
    """Return the job's spiders, the hand-written Scrapy one first."""

    def rival(python: str, name: str, *more: str) -> list[object]:
        return [python, "-m", f"benchmarks.rivals.{name}", site.name, address, "feed.jsonl", *more]

    address = site.with_search if job == "lookup" else site.with_lists
    flags = ("-O", "feed.jsonl", "-a", "render=never")
    if job != "lookup":
        start = address + SHOPS[site.name].first_list
        ours = crawl_command(job, *flags, "-s", "CATALOGUE_SOURCES=lists", site=start)
        return [{"Scrapy, hand-written": rival(sys.executable, "with_scrapy")}, {f"`{job}`": ours}]
    ours = crawl_command("bookstore", *flags, isbns="isbns.txt", site=address)
    searching = [*ours, "-s", "SKIP_SEARCHES=0"]
    turns: list[Turn] = [
        {"Scrapy, hand-written": rival(sys.executable, "with_scrapy", "isbns.txt")},
        {"`bookstore`": searching, SECOND_RUN: searching, "The same, skipping searches": ours},
    ]
    if peers:
        turns.append({"Scrapling, hand-written": rival(peers, "with_scrapling", "isbns.txt")})
    return turns


def race(job: str, site: Site, repeats: int, peers: str | None) -> Iterator[Result]:
    """Run the job's spiders in turn. Ratios are to the first one's median."""
    address = site.with_search if job == "lookup" else site.with_lists
    costs: dict[str, list[Cost]] = defaultdict(list)
    counts = {}
    for turn in turns_of(job, site, peers) * repeats:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch)).joinpath("isbns.txt").write_text("\n".join(site.isbns))
            for name, command in turn.items():
                before = requests_served(address)
                costs[name].append(measured(command, folder))
                records = read_json_lines(folder / "feed.jsonl")
                counts[name] = len(records), requests_served(address) - before
                if job == "lookup" and {one["isbn13"] for one in records} != set(site.isbns):
                    sys.exit(f"{name} did not find every book on {site.name}.")
    cpu = {name: median(cost.cpu_seconds for cost in each) for name, each in costs.items()}
    first = next(iter(cpu.values()))
    for name, each in costs.items():
        peak = max(cost.peak_megabytes for cost in each)
        yield Result(site.name, name, *counts[name], cpu[name], cpu[name] / first, peak)


def worst(results: Sequence[Result]) -> Iterator[list[object]]:
    for spider, target in TARGETS.items():
        if own := [result for result in results if result.spider == spider]:
            result = max(own, key=lambda one: one.ratio)
            yield [spider, f"{result.ratio:.2f}", result.site, result.items, f"{target:.1f}"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--sites", nargs="+", choices=SHOPS, default=QUICK_SITES)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--items", type=int, default=1000, help="to look up, if a site has so many")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--peers", help="a Python that has benchmarks/requirements.txt installed")
    options = parser.parse_args()
    results: list[Result] = []

    def rows() -> Iterator[list[object]]:
        for name in options.sites:
            with open_site(name, options.data, options.items) as site:
                for job in options.jobs:
                    for result in race(job, site, options.repeats, options.peers):
                        results.append(result)
                        yield result.cells()

    print_table(["Site", "Spider", "Items", "Requests", "CPU, s", "Ratio", "Peak, MB"], rows())
    print_table(["Spider", "Worst ratio", "On", "Items", "Target"], worst(results))


if __name__ == "__main__":
    main()
