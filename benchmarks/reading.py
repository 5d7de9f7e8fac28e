"""Accuracy and cost of reading real pages with no samples. Fails if a figure is below its floor."""

import re
import sys
import time
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from crawler.documents.page import Page
from crawler.extraction.teacher import Example
from crawler.products.read import read_record
from crawler.products.subject import Books

FLOORS = {
    "2021: availability": 0.88,
    "2021: price": 0.88,
    "2021: sku": 0.89,
    "2026: availability": 0.90,
    "2026: price": 0.94,
    "2026: title": 0.97,
    "Book pages": 0.97,
    "One shop, self-taught": 0.99,
}
MOST_WRONG = {"Prices": 0.04, "Books' values": 0.02}
SHOP = "book-booksamillion"
LEARNING_PAGES = 25
SAME_STOCK = {
    "limitedavailability": "instock",
    "soldout": "outofstock",
    "discontinued": "outofstock",
}


class Answer(NamedTuple):
    figure: str
    page: str
    field: str
    given: Any
    accepted: Sequence[str]
    is_held_out: bool = False

    @property
    def is_right(self) -> bool:
        return self.given is not None and _normal(self.given) in map(_normal, self.accepted)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--errors", action="store_true", help="list each wrong or missing value")
    options = parser.parse_args()
    costs: list[tuple[float, float]] = []
    with unpacked(options.data, "products") as products:
        answers = list(_read(products, "product", costs))
        rows = read_json_lines(products / "truth.jsonl")
    with unpacked(options.data, "bookpages") as books:
        answers += _read(books, "book", [])
    with unpacked(options.data, "extraction") as sites:
        answers += _taught_by_pages(sites / SHOP)
    for one in answers if options.errors else ():
        if not one.is_right and (one.given is not None or one.accepted):
            print(f"{one.page}: {one.field} is {one.given!r}, not {one.accepted}")
    misses = [*_print_scores(answers, list(_peers(rows))), *_print_wrong(answers)]
    parsing, reading = (1000 * mean(column) for column in zip(*costs, strict=True))
    print_table(
        ["CPU for a product page", "ms"],
        [["Parsing", round(parsing)], ["Parsing and reading", round(parsing + reading)]],
    )
    if misses:
        sys.exit(f"Past its limit: {', '.join(misses)}.")


def is_held_out(host: str) -> bool:
    """About a third of the sites, by their name without its country."""
    parts = host.split(".")
    name = parts[-3] if len(parts) > 2 and parts[-2] in ("co", "com", "org", "net") else parts[-2]
    return zlib.crc32(name.encode()) % 3 == 0


def _read(folder: Path, kind: str, costs: list[tuple[float, float]]) -> Iterator[Answer]:
    for row in read_json_lines(folder / "truth.jsonl"):
        if "values" not in row:
            continue
        url = row.get("url") or f"https://{row['site']}/page"
        body = (folder / "pages" / row["page"]).read_bytes()
        if not costs:  # The first reading loads the word lists.
            read_record(Page.from_bytes(url, body), kind)
        start = time.process_time()
        page = Page.from_bytes(url, body)
        assert page.root is not None
        parsed = time.process_time()
        record = read_record(page, kind)
        costs.append((parsed - start, time.process_time() - parsed))
        del page  # Freeing its tree is no part of the next page's parse.
        held_out = is_held_out(urlsplit(url).hostname or "")
        for name, accepted in row["values"].items():
            figure = f"{row['year']}: {name}" if kind == "product" else "Book pages"
            yield Answer(figure, row["page"], name, record[name], accepted, held_out)


def _taught_by_pages(folder: Path) -> Iterator[Answer]:
    """As a look-up does with bare ISBNs: the first pages teach a wrapper, which reads the rest."""
    rows, books = read_json_lines(folder / "truth.jsonl")[:150], Books()
    pages = [
        Page.from_bytes(row["url"], (folder / "pages" / row["page"]).read_bytes()) for row in rows
    ]
    examples = [
        Example(page, row["values"]["isbn13"][0]) for page, row in zip(pages, rows, strict=True)
    ]
    wrapper = books.learn(examples[:LEARNING_PAGES]).wrapper
    for page, row in list(zip(pages, rows, strict=True))[LEARNING_PAGES:]:
        record = books.columns(books.record(page, wrapper.read(page), None)[0])
        for name, accepted in row["values"].items():
            yield Answer("One shop, self-taught", row["page"], name, record[name], accepted)


def _peers(rows: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, Answer]]:
    for row in rows:
        for peer, values in row.get("peers", {}).items():
            for name, accepted in row["values"].items():
                yield (
                    peer,
                    Answer(f"{row['year']}: {name}", row["page"], name, values[name], accepted),
                )


def _print_scores(answers: Sequence[Answer], peers: Sequence[tuple[str, Answer]]) -> list[str]:
    groups: defaultdict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        groups[answer.figure].append(answer)
    names = list(dict.fromkeys(peer for peer, _ in peers))
    rows = (
        [
            figure,
            _f1(group),
            _f1([one for one in group if one.is_held_out]),
            *(
                _f1([one for peer, one in peers if (peer, one.figure) == (name, figure)])
                for name in names
            ),
        ]
        for figure, group in sorted(groups.items())
    )
    print_table(["F1", "All sites", "Held-out sites", *names], rows)
    return [figure for figure, floor in FLOORS.items() if float(_f1(groups[figure]) or 0) < floor]


def _print_wrong(answers: Sequence[Answer]) -> list[str]:
    groups = {
        "Prices": [one for one in answers if one.field == "price" and one.figure[0].isdigit()],
        "Books' values": [one for one in answers if one.figure == "Book pages"],
    }
    counts = {
        name: Counter(one.is_right for one in group if one.given is not None)
        for name, group in groups.items()
    }
    shares = {name: count[False] / count.total() for name, count in counts.items()}
    print_table(
        ["Given", "Count", "Wrong", "Share"],
        ([name, count.total(), count[False], shares[name]] for name, count in counts.items()),
    )
    return [f"wrong {name.lower()}" for name, share in shares.items() if share > MOST_WRONG[name]]


def _f1(answers: Sequence[Answer]) -> float | str:
    total = sum((one.given is not None) + bool(one.accepted) for one in answers)
    return 2 * sum(one.is_right for one in answers) / total if total else ""


def _normal(value: object) -> str | float:
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return float(text) if re.fullmatch(r"\d{1,11}(\.\d+)?", text) else SAME_STOCK.get(text, text)


if __name__ == "__main__":
    main()
