"""The two bundled shops. The second sells most of the first one's books, at its own prices."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal

from crawler.demo.catalogue import Book


@dataclass(frozen=True)
class Brand:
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
