"""Look-ups with no samples, and the recorded engines' catalogues: right values and false claims."""

import csv
import json
import lzma
import os
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.books import OSCAR_PRICE, Book, catalogue, f1
from benchmarks.common import argument_parser, print_table, read_json_lines
from benchmarks.sites import crawl, measured, served
from crawler.text.titles import main_title

ABSENT = 20
# A page in the browser costs a hundred plain ones.
RENDERED_BOOKS = 30
TITLES = 100
ENGINES = (
    *("abantecart", "cubecart", "evershop", "opencart", "openmage"),
    *("phoenix", "slims", "woocommerce", "zencart"),
)
SEARCH_ADDRESS = re.compile(r"[?&](?:s|q|keywords?|search[^=&]*)=")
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


def shown_rows(data: Path, name: str) -> list[Book]:
    """The engine's true rows whose code is on a recorded page with their title. Searches echo."""
    with lzma.open(data / f"data/engines/{name}.json.xz", "rt", encoding="utf-8") as file:
        answers = json.load(file)
    pages = (one for address, one in answers.items() if not SEARCH_ADDRESS.search(address))
    bodies = [page.get("body", "") for page in pages]
    rows = read_csv(data / f"data/engines/{name}.csv")

    def is_shown(row: Book) -> bool:
        word = max(re.findall(r"[A-Za-z\d]+", row["title"]), key=len, default="")
        return any(row["code"] in body and word in body for body in bodies)

    return [row for row in rows if row["code"] and is_shown(row)]


def right_codes(rows: Sequence[Book], records: Sequence[Any]) -> set[str]:
    """The codes whose record has the code, the price and the stock. Two goods may share a code."""
    offers = defaultdict(list)
    for row in rows:
        price = float(row["price"]) if row["price"] else None
        offers[row["code"].casefold()].append((price, row["availability"]))
    return {
        code
        for record in records
        for name in ("gtin", "sku", "mpn")
        if (code := (record[name] or "").casefold())
        and (record["price"], record["availability"]) in offers[code]
    }


def books_f1(rows: Sequence[Book], records: Sequence[Any]) -> float:
    """F1 over the fields that any record has, since few engines show an author or a publisher."""
    books = comparable_books([row for row in rows if row["kind"] == "book"], "code")
    given = [name for name in books[0] if any(one.get(name) for one in records)]
    books = [{name: book[name] for name in given} for book in books]
    return f1(books, [one for one in records if one.get("isbn13")])


def engine(data: Path, name: str, absent: Sequence[str]) -> tuple[list[object], bool]:
    """One engine's row, and whether all is right. An exit status other than 0 ends the script."""
    rows = shown_rows(data, name)
    codes = list({row["code"].casefold(): row["code"] for row in rows}.values())
    keys = [*codes, *absent]
    random.Random(0).shuffle(keys)
    with served(sys.executable, data / "sites/recorded.py", name) as site:
        with tempfile.TemporaryDirectory() as scratch:
            listed, listing_cost = crawl(Path(scratch), "catalogue", site=site, render="never")
            is_complete = " is complete." in Path(scratch, "log.txt").read_text()
        lines = [{"code": key} for key in keys]
        found, outcomes, cost = look_up("products", lines, site, render="never")
    in_catalogue = len(right_codes(rows, listed))
    looked_up = sum(one["query"].casefold() in right_codes(rows, [one]) for one in found)
    counts = Counter((key in absent, outcome) for key, outcome in zip(keys, outcomes, strict=True))
    row = [
        *(name, len(codes), in_catalogue, listing_cost, "yes" if is_complete else "not known"),
        *(looked_up, counts[True, "found"], f"{cost / len(keys):.2f}"),
        books_f1(rows, found),
    ]
    return row, in_catalogue == looked_up == len(codes) and not counts[True, "found"]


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
    parser.add_argument(
        "--only", default="", help="run the sites whose name holds this, or `engines`"
    )
    options = parser.parse_args()
    data, stocked = options.data, catalogue(options.data)
    everything = comparable_books(read_csv(data / "data/books.csv"), "isbn13")
    engines, rows, titles = {}, [], []

    def absent_from(books: Sequence[Book]) -> list[str]:
        had = {book["isbn13"] for book in books}
        return [one["isbn13"] for one in everything[-200:] if one["isbn13"] not in had][:ABSENT]

    for name in ENGINES:
        if options.only in f"{name} engines":
            truth = read_csv(data / f"data/engines/{name}.csv")
            absent = absent_from([{"isbn13": row["code"]} for row in truth])
            engines[name] = engine(data, name, absent)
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
    of_catalogue = ["Right in `catalogue`", "Requests", "Complete"]
    of_look_up = ["Right in `products`", "False `found`", "Requests a key", "Books' F1"]
    print_table(
        ["Engine", "Codes", *of_catalogue, *of_look_up], (row for row, _ in engines.values())
    )
    print_table(["Site", "Found", "F1", "False `found`", "False miss", "Requests a key"], rows)
    print_table(["By title and author", "Found", "Wrong", "Requests a line"], titles)
    if wrong := [name for name, (_, is_right) in engines.items() if not is_right]:
        sys.exit(f"Not all is right on: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
