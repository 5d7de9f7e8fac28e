"""The books that the live test shops stock, and the F1 of their records."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

FIELDS = ("isbn13", "title", "author", "publisher", "year", "pages", "price")
OSCAR_PRICE = "9.99"

Book = dict[str, str]


def catalogue(data: Path) -> list[Book]:
    with (data / "data/books.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))[:500]
    # The catalogue lists all of a book's authors, and a record's `author` is the first.
    rows = [row | {"author": row["author"].partition(";")[0]} for row in rows]
    return [{name: row[name] for name in FIELDS if name in row} for row in rows]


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
