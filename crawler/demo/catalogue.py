"""The bundled shops and their stock. Every book, author and publisher is invented."""

import csv
import filecmp
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from importlib.resources import files
from pathlib import Path

from crawler.text.codes import to_isbn10, to_isbn13


@dataclass(frozen=True, slots=True)
class Book:
    number: int
    path: str
    isbn13: str  # empty at a shop that shows none
    title: str
    authors: tuple[str, ...]
    publisher: str
    year: int
    pages: int | None
    format: str
    price: Decimal  # in pounds sterling
    list_price: Decimal
    stock: int
    category: str
    description: str

    @property
    def isbn10(self) -> str | None:
        return to_isbn10(self.isbn13)


@cache
def books() -> tuple[Book, ...]:
    text = files("crawler.demo").joinpath("catalogue.csv").read_text(encoding="utf-8")
    return tuple(map(_book, csv.DictReader(text.splitlines())))


def search(query: str, stock: Iterable[Book]) -> list[Book]:
    """The book with this ISBN, or those whose title, authors and publisher have every word."""
    if isbn13 := to_isbn13(query):
        return [book for book in stock if book.isbn13 == isbn13]
    wanted = set(_words(query))
    return [
        book
        for book in stock
        if wanted and wanted.issubset(_words(" ".join((book.title, *book.authors, book.publisher))))
    ]


def related(book: Book) -> list[Book]:
    """The four books that follow this one in its category."""
    category = [other for other in books() if other.category == book.category]
    place = category.index(book)
    return (category[place + 1 :] + category[:place])[:4]


def slug(text: str) -> str:
    return "-".join(_words(text))


def _words(text: str) -> list[str]:
    unaccented = re.sub(r"['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.findall(r"\w+", unaccented.lower())


def _book(row: dict[str, str]) -> Book:
    return Book(
        number=int(row["number"]),
        path=f"/books/{slug(row['title'])}-{row['number']}",
        isbn13=row["isbn13"],
        title=row["title"],
        authors=tuple(row["authors"].split("; ")),
        publisher=row["publisher"],
        year=int(row["year"]),
        pages=int(row["pages"]) if row["pages"] else None,
        format=row["format"],
        price=Decimal(row["price"]),
        list_price=Decimal(row["list_price"]),
        stock=int(row["stock"]),
        category=row["category"],
        description=row["description"],
    )


@dataclass(frozen=True)
class Brand:
    """A bundled shop. The others sell most of the first one's books, at their own prices."""

    name: str
    usual_port: int
    ports_file: str
    offer: Callable[[Book], Book | None] = lambda book: book  # None for a book that it lacks
    shows_isbns: bool = True

    def stocked(self, books: Iterable[Book]) -> list[Book]:
        """Those of the books that this shop lists, as it offers them."""
        return list(filter(None, map(self.offer, books)))


def _at_quayside(book: Book) -> Book | None:
    discount = Decimal(book.number % 7) / 20
    price = round(book.list_price * (1 - discount), 2)
    return replace(book, price=price, stock=book.number % 9) if book.number % 11 else None


def _at_marram(book: Book) -> Book | None:
    """Return the book in this shop's words. Of a few hardbacks it has only the paperback."""
    price = round(book.list_price * (1 - Decimal(book.number % 4) / 10), 2)
    if book.format == "Hardback" and book.year < 2010:
        book, price = replace(book, format="Paperback", year=book.year + 1), round(price / 2, 2)
    title = re.sub(r"^(The|An?) (.*)", r"\2, \1", book.title.partition(":")[0])
    title = f"{title.replace('&', 'and')} ({book.format})"
    own = replace(book, isbn13="", title=title, price=price, list_price=price, stock=5)
    return own if book.number % 17 else None


THIMBLE_LANE = Brand("Thimble Lane Books", 8642, "demo-ports.txt")
BRANDS = (
    THIMBLE_LANE,
    Brand("Quayside Books", 8643, "demo-rival-ports.txt", _at_quayside),
    Brand("Marram Books", 8644, "demo-third-ports.txt", _at_marram, shows_isbns=False),
)


def is_demo_list(argument: str) -> bool:
    """Return whether the FILE is the list of the demo's watch, or an unchanged copy of it."""
    stock = Path(__file__).with_name("stock.csv")
    return os.path.isfile(argument) and filecmp.cmp(argument, stock, shallow=False)  # noqa: PTH113
