"""Look-ups from end to end on three shops: books found, F1, and requests per book."""

import csv
import re
import sys
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.common import argument_parser, print_table, read_json_lines, unpacked
from benchmarks.sites import crawl, served

SAMPLES = 25
BOOKS = 200
FIELDS = ("isbn13", "title", "author", "publisher", "year", "pages", "price")
OSCAR_PRICE = "9.99"

Book = dict[str, str]


def catalogue(data: Path) -> list[Book]:
    with (data / "data/books.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))[:500]
    # The catalogue lists all of a book's authors, and a record's `author` is the first.
    rows = [row | {"author": row["author"].partition(";")[0]} for row in rows]
    return [{name: row[name] for name in FIELDS if name in row} for row in rows]


def replayed_books(folder: Path) -> list[Book]:
    """The labels, and the online price and page count as regular expressions find them."""
    books = []
    for row in read_json_lines(folder / "truth.jsonl"):
        html = (folder / "pages" / row["page"]).read_text(encoding="utf-8-sig")
        text = re.sub(r"(<[^>]*>|&nbsp;|\s)+", " ", html)
        book = {name: values[0] if values else "" for name, values in row["values"].items()}
        for name, pattern in (
            ("price", r"Online Price:? \$([\d.]+)"),
            ("pages", r"Page Count ?: (\d+)"),
        ):
            found = re.search(pattern, text)
            book[name] = found[1] if found else ""
        books.append(book)
    return books


def comparable(value: object) -> object:
    text = " ".join(unicodedata.normalize("NFKC", str(value or "")).casefold().split())
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else text


def f1(books: Sequence[Book], records: Sequence[dict[str, Any]]) -> float:
    by_isbn = {record["isbn13"]: record for record in records}
    scores = []
    for name in books[0]:
        pairs = [
            (comparable(book[name]), comparable(by_isbn.get(book["isbn13"], {}).get(name)))
            for book in books
        ]
        right = sum(wanted == given != "" for wanted, given in pairs)
        scores.append(2 * right / sum((wanted != "") + (given != "") for wanted, given in pairs))
    return mean(scores)


def write_inputs(folder: Path, samples: Sequence[Book], books: Sequence[Book]) -> None:
    (folder / "isbns.txt").write_text("\n".join(book["isbn13"] for book in books))
    with (folder / "samples.csv").open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(samples[0]))
        writer.writeheader()
        writer.writerows(samples)


def look_up(name: str, site: str, books: Sequence[Book]) -> Iterator[list[object]]:
    wanted = books[SAMPLES : SAMPLES + BOOKS]
    for samples in ({"samples": "samples.csv"}, {}):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_inputs(folder, books[:SAMPLES], wanted)
            records, first = crawl(folder, "bookstore", isbns="isbns.txt", site=site, **samples)
            again, second = crawl(folder, "bookstore", isbns="isbns.txt", site=site, **samples)
        # A sample is a found book too, though it is not exported.
        found = len(records) + SAMPLES * bool(samples)
        requests = [f"{first / found:.2f}", f"{second / len(again):.2f}"]
        yield [name, SAMPLES * bool(samples), len(records), f1(wanted, records), *requests]


def collect_all(site: str, books: Sequence[Book], query: str) -> set[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, books[:SAMPLES], [])
        arguments = {"queries": query, "site": site, "samples": "samples.csv", "match": "all"}
        return {record["isbn13"] for record in crawl(folder, "lookup", **arguments)[0]}


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    books = catalogue(data)
    with ExitStack() as stack:
        replayed = stack.enter_context(unpacked(data, "extraction")) / "book-booksamillion"
        oscar = stack.enter_context(served(data / "sites/oscar.sh"))
        datasette = stack.enter_context(served(data / "sites/datasette.sh"))
        replay = stack.enter_context(served(sys.executable, data / "sites/replay.py", replayed))
        shops = [
            ("Oscar", oscar, [book | {"price": OSCAR_PRICE} for book in books]),
            ("Datasette", datasette, books),
            ("Replayed shop", replay, replayed_books(replayed)),
        ]
        print_table(
            ["Site", "Samples", f"Found of {BOOKS}", "F1", "Requests a book", "On a second run"],
            (row for shop in shops for row in look_up(*shop)),
        )
        with_the = [book for book in books if re.search(r"(?i)\bthe\b", " ".join(book.values()))]
        rows = []
        # Oscar takes "the" for a stop word, and answers with every book.
        for name, site, listed in (("Oscar", oscar, books), ("Datasette", datasette, with_the)):
            expected = {book["isbn13"] for book in listed}
            found = collect_all(site, books, "the")
            rows.append([name, len(expected), len(found & expected), len(found - expected)])
        print_table(["`match=all` for “the”", "Results", "Exported", "Others"], rows)


if __name__ == "__main__":
    main()
