"""CPU and memory of a whole look-up on the replayed shop, beside hand-written spiders."""

import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from benchmarks.sites import Cost, crawl_command, made_up_isbn, measured, served
from crawler.books.isbn import to_isbn10

BASELINE = "Scrapy, hand-written"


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


def contestants(site: str, peers: str | None) -> dict[str, list[object]]:
    def rival(python: str, name: str) -> list[object]:
        return [python, "-m", f"benchmarks.rivals.{name}", site, "isbns.txt", "feed.jsonl"]

    def ours(*flags: str) -> list[object]:
        return [
            *crawl_command("bookstore", "-O", "feed.jsonl", *flags, isbns="isbns.txt", site=site)
        ]

    return {
        BASELINE: rival(sys.executable, "with_scrapy"),
        "wrapsmith, searching for every book": ours("-s", "SKIP_SEARCHES=0"),
        "wrapsmith": ours(),
        **({"Scrapling, hand-written": rival(peers, "with_scrapling")} if peers else {}),
    }


def race(commands: Mapping[str, list[object]], isbns: list[str], rounds: int) -> list[list[object]]:
    costs: dict[str, list[Cost]] = defaultdict(list)
    for _ in range(rounds):
        for name, command in commands.items():
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                (folder / "isbns.txt").write_text("\n".join(isbns))
                costs[name].append(measured(command, folder))
                found = {record["isbn13"] for record in read_json_lines(folder / "feed.jsonl")}
            if found != set(isbns):
                sys.exit(f"{name} found {len(found)} of {len(isbns)} books.")
    cpu = {name: median(cost.cpu_seconds for cost in each) for name, each in costs.items()}
    return [
        [
            len(isbns),
            name,
            f"{cpu[name]:.1f}",
            f"{cpu[name] / cpu[BASELINE]:.2f}",
            round(each[0].peak_megabytes),
        ]
        for name, each in costs.items()
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--books", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", help="a Python that has benchmarks/requirements.txt installed")
    options = parser.parse_args()
    with unpacked(options.data, "extraction") as sites:
        isbns = enlarge(sites / "book-booksamillion", max(options.books), sites / "enlarged")
        with served(sys.executable, options.data / "sites/replay.py", sites / "enlarged") as site:
            commands = contestants(site, options.peers)
            print_table(
                ["Books", "Spider", "CPU, s", "Ratio", "Peak, MB"],
                (
                    row
                    for count in options.books
                    for row in race(commands, isbns[:count], options.rounds)
                ),
            )


if __name__ == "__main__":
    main()
