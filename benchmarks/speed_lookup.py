"""CPU and memory of a whole look-up on the replayed shop, beside hand-written spiders."""

import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from benchmarks.race import COLUMNS, race
from benchmarks.sites import crawl_command, made_up_isbn, served
from crawler.text.isbn import to_isbn10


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


def contestants(site: str, isbns: Path, peers: str | None) -> dict[str, list[object]]:
    def rival(python: str, name: str) -> list[object]:
        return [python, "-m", f"benchmarks.rivals.{name}", site, isbns, "feed.jsonl"]

    def ours(*flags: str) -> list[object]:
        return [*crawl_command("bookstore", "-O", "feed.jsonl", *flags, isbns=isbns, site=site)]

    return {
        "Scrapy, hand-written": rival(sys.executable, "with_scrapy"),
        "`bookstore`, searching for every book": ours("-s", "SKIP_SEARCHES=0"),
        "`bookstore`": ours(),
        **({"Scrapling, hand-written": rival(peers, "with_scrapling")} if peers else {}),
    }


def books_in(feed: list[dict[str, Any]]) -> int:
    return len({record["isbn13"] for record in feed} - {None})


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--books", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", help="a Python that has benchmarks/requirements.txt installed")
    options = parser.parse_args()
    with unpacked(options.data, "extraction") as sites:
        isbns = enlarge(sites / "book-booksamillion", max(options.books), sites / "enlarged")
        with served(sys.executable, options.data / "sites/replay.py", sites / "enlarged") as site:
            for count in options.books:
                (listed := sites / "isbns.txt").write_text("\n".join(isbns[:count]))
                commands = contestants(site, listed, options.peers)
                print_table(COLUMNS, race(commands, options.rounds, books_in))


if __name__ == "__main__":
    main()
