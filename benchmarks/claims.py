"""Look-ups on seven shops and catalogues, with no samples: F1, and false claims."""

import csv
import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.common import argument_parser, print_table, read_json_lines
from benchmarks.shops import OSCAR_PRICE, Book, catalogue, f1
from benchmarks.sites import crawl, measured, served
from crawler.text.titles import main_title

ABSENT = 20
# A page in the browser costs a hundred plain ones.
RENDERED_BOOKS = 30
TITLES = 100
CONFINED = 'CHROMIUM_ARGUMENTS="--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"'


def read_csv(path: Path) -> list[Book]:
    with path.open(encoding="utf-8") as table:
        return list(csv.DictReader(table))


def look_up(
    spider: str, rows: Sequence[Book], site: str, *flags: str, **arguments: str
) -> tuple[list[Any], list[str], int]:
    """The records, each row's outcome, and the number of requests."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with (folder / "list.csv").open("w", encoding="utf-8", newline="") as table:
            writer = csv.DictWriter(table, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        arguments["isbns" if spider == "bookstore" else "codes"] = "list.csv"
        records, requests = crawl(folder, spider, *flags, site=site, **arguments)
        measured([sys.executable, "-m", "crawler", "export", "outcomes", "-O", "o.jsonl"], folder)
        return records, [row["outcome"] for row in read_json_lines(folder / "o.jsonl")], requests


def claims(
    name: str, site: str, books: Sequence[Book], absent: Sequence[str], *flags: str, **more: str
) -> list[object]:
    keys = [*(book["isbn13"] for book in books), *absent]
    random.Random(0).shuffle(keys)
    records, outcomes, requests = look_up(
        "bookstore", [{"isbn": key} for key in keys], site, *flags, **more
    )
    counts = Counter((key in absent, outcome) for key, outcome in zip(keys, outcomes, strict=True))
    return [
        name,
        f"{counts[False, 'found']} of {len(books)}",
        f1(books, records),
        counts[True, "found"],
        counts[False, "not_found"] + counts[False, "mismatch"],
        f"{requests / len(keys):.2f}",
    ]


def comparable_books(rows: Sequence[Book], key: str) -> list[Book]:
    """The fields that the site has, under a record's names."""
    names = ("title", "author", "publisher", "price", "availability")
    fields = [name for name in names if any(row.get(name) for row in rows)]
    books = [{"isbn13": row[key], **{name: row[name] for name in fields}} for row in rows]
    return [book | {"author": book["author"].partition(";")[0]} for book in books]


@contextmanager
def vue_shop(data: Path, router: str) -> Iterator[tuple[str, list[Book]]]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(ROUTER=router, TRUTH=f"{scratch}/truth.csv")
        with served(data / "sites/vueshop.sh") as site:
            yield site, comparable_books(read_csv(Path(scratch, "truth.csv")), "isbn13")


def as_people_type(book: Book, chance: random.Random) -> Book:
    """A title without its series or subtitle, in another case, or an author turned round."""
    title, (*given, surname) = book["title"], book["author"].split()
    titles = (title, title.partition(" (")[0], main_title(title), title.partition(" (")[0].lower())
    authors = (book["author"], f"{surname}, {' '.join(given)}".strip(", "))
    return {"title": chance.choice(titles), "author": chance.choice(authors)}


def by_title(name: str, site: str, books: Sequence[Book], others: Sequence[Book]) -> list[object]:
    """Stocked books, those first whose title another has too, and then other authors' namesakes."""
    chance = random.Random(0)
    shared = Counter(main_title(book["title"]).casefold() for book in books)
    order = sorted(
        books, key=lambda b: (shared[main_title(b["title"]).casefold()] < 2, chance.random())
    )
    wanted = order[:TITLES]
    stocked = {book["author"] for book in books}
    strangers = [one["author"] for one in others if one["author"] not in stocked][:ABSENT]
    # The answer passes through as a column of the user's, written so that it is no ISBN.
    rows = [as_people_type(book, chance) | {"answer": book["isbn13"][6:]} for book in wanted]
    rows += [
        {"title": book["title"], "author": author, "answer": ""}
        for book, author in zip(wanted, strangers, strict=False)
    ]
    records, _, requests = look_up("bookstore", rows, site)
    right = sum(one["input_answer"] == one["isbn13"][6:] for one in records)
    return [name, f"{right} of {len(wanted)}", len(records) - right, f"{requests / len(rows):.2f}"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", default="", help="run the sites whose name holds this")
    options = parser.parse_args()
    data, stocked = options.data, catalogue(options.data)
    everything = comparable_books(read_csv(data / "data/books.csv"), "isbn13")
    rows, goods, titles = [], [], []

    def absent_from(books: Sequence[Book]) -> list[str]:
        had = {book["isbn13"] for book in books}
        return [one["isbn13"] for one in everything[-200:] if one["isbn13"] not in had][:ABSENT]

    for name in ("woocommerce", "zencart", "slims"):
        if options.only in name:
            truth = read_csv(data / f"data/engines/{name}.csv")
            books = comparable_books([row for row in truth if row["kind"] != "gift"], "code")
            with served(sys.executable, data / "sites/recorded.py", name) as site:
                rows.append(claims(name, site, books, absent_from(books), render="never"))
                if others := [row for row in truth if row["kind"] != "book"]:
                    codes = [{"gtin": row["code"]} for row in others]
                    records = look_up("products", codes, site, render="never")[0]
                    read = {one["query"]: (one["price"], one["availability"]) for one in records}
                    right = sum(
                        read.get(row["code"]) == (float(row["price"]), row["availability"])
                        for row in others
                    )
                    goods.append([name, len(others), len(records), right])
    for name, extra in (("oscar", {"price": OSCAR_PRICE}), ("datasette", {})):
        if options.only in name:
            with served(data / f"sites/{name}.sh") as site:
                books = [book | extra for book in stocked[:150]]
                rows.append(claims(name, site, books, absent_from(stocked)))
                titles.append(by_title(name, site, stocked, everything[-200:]))
    for router in ("history", "hash"):
        if options.only in (name := f"vue, {router} router"):
            with vue_shop(data, router) as (site, books):
                absent = absent_from(books)[: ABSENT // 4]
                rows.append(claims(name, site, books[:RENDERED_BOOKS], absent, "-s", CONFINED))
    print_table(["Site", "Found", "F1", "False `found`", "False miss", "Requests a key"], rows)
    print_table(["`products`", "Codes", "Found", "At its own price and stock"], goods)
    print_table(["By title and author", "Found", "Wrong", "Requests a line"], titles)


if __name__ == "__main__":
    main()
