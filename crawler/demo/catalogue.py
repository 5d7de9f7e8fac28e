"""The two bundled shops and their stock. Every book, author and publisher is invented."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from importlib.resources import files

from crawler.text.codes import to_isbn10, to_isbn13


@dataclass(frozen=True, slots=True)
class Book:
    number: int
    isbn13: str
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

    @property
    def path(self) -> str:
        return f"/books/{slug(self.title)}-{self.number}"


@cache
def books() -> tuple[Book, ...]:
    text = files("crawler.demo").joinpath("catalogue.csv").read_text(encoding="utf-8")
    return tuple(map(_book, csv.DictReader(text.splitlines())))


def search(query: str) -> list[Book]:
    """The book with this ISBN, or those whose title, authors and publisher have every word."""
    if isbn13 := to_isbn13(query):
        return [book for book in books() if book.isbn13 == isbn13]
    wanted = set(_words(query))
    return [
        book
        for book in books()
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
    """A bundled shop. The rival sells most of the first one's books, at its own prices."""

    name: str
    usual_port: int
    ports_file: str
    is_rival: bool = False

    def stocked(self, books: Iterable[Book]) -> list[Book]:
        """Those of the books that this shop lists, as it offers them."""
        return [_at_the_rival(b) for b in books if b.number % 11] if self.is_rival else list(books)


THIMBLE_LANE = Brand("Thimble Lane Books", 8642, "demo-ports.txt")
BRANDS = (THIMBLE_LANE, Brand("Quayside Books", 8643, "demo-rival-ports.txt", is_rival=True))


def _at_the_rival(book: Book) -> Book:
    discount = Decimal(book.number % 7) / 20
    price = round(book.list_price * (1 - discount), 2)
    return replace(book, price=price, stock=book.number % 9)
