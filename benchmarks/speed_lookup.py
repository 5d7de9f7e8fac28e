"""CPU and memory of a whole look-up, beside hand-written spiders that make the same requests."""

import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from benchmarks.sites import Cost, crawl_command, made_up_isbn, measured, served
from crawler.text.codes import to_isbn10

COLUMNS = ["Pages", "Books", "Spider", "Requests", "CPU, s", "Ratio", "Peak, MB"]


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


def race(
    site: str, shop: str, isbns: list[str], rounds: int, peers: str | None
) -> list[list[object]]:
    """Run the spiders in turn. A second run starts in the folder that the first one left."""

    def rival(python: str, name: str) -> list[object]:
        return [python, "-m", f"benchmarks.rivals.{name}", site, "isbns.txt", "feed.jsonl", shop]

    ours = crawl_command("bookstore", "-O", "feed.jsonl", isbns="isbns.txt", site=site)
    searching = [*ours, "-s", "SKIP_SEARCHES=0"]
    turns: list[dict[str, Sequence[object]]] = [
        {"Scrapy, hand-written": rival(sys.executable, "with_scrapy")},
        {"`bookstore`, the same requests": searching, "Its second run": searching},
        {"`bookstore`, skipping searches": ours},
        *([{"Scrapling, hand-written": rival(peers, "with_scrapling")}] if peers else []),
    ]
    costs: dict[str, list[Cost]] = defaultdict(list)
    requests = {}
    for turn in turns * rounds:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch)).joinpath("isbns.txt").write_text("\n".join(isbns))
            for name, command in turn.items():
                before = requests_served(site)
                costs[name].append(measured(command, folder))
                requests[name] = requests_served(site) - before
                if {one["isbn13"] for one in read_json_lines(folder / "feed.jsonl")} != set(isbns):
                    sys.exit(f"{name} did not find every book.")
    cpu = {name: median(cost.cpu_seconds for cost in each) for name, each in costs.items()}
    first = next(iter(cpu.values()))
    return [
        [
            shop,
            len(isbns),
            name,
            requests[name],
            f"{cpu[name]:.1f}",
            f"{cpu[name] / first:.2f}",
            round(max(cost.peak_megabytes for cost in costs[name])),
        ]
        for name in costs
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--books", type=int, nargs="+", default=[300, 1000, 3000])
    parser.add_argument("--shops", nargs="+", choices=["real", "made"], default=["real", "made"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", help="a Python that has benchmarks/requirements.txt installed")
    options = parser.parse_args()
    most = max(options.books)
    with unpacked(options.data, "extraction") as sites:
        for shop in options.shops:
            if shop == "real":
                isbns = enlarge(sites / "book-booksamillion", most, sites / "enlarged")
                server = [options.data / "sites/replay.py", sites / "enlarged"]
            else:
                isbns = [made_up_isbn(number) for number in range(most)]
                server = [Path(__file__).with_name("endless_shop.py")]
            with served(sys.executable, *server) as site:
                races = (
                    race(site, shop, isbns[:n], options.rounds, options.peers)
                    for n in options.books
                )
                print_table(COLUMNS, chain.from_iterable(races))


if __name__ == "__main__":
    main()
