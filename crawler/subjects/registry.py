"""The subject behind each name that the store knows."""

from crawler.subjects.books.subject import Books
from crawler.subjects.products.subject import Products
from crawler.subjects.sampled import SampledItems
from crawler.subjects.subject import BOOKS, PRODUCTS, Subject


def subject_named(name: str) -> Subject:
    if name == PRODUCTS:
        return Products()
    return Books() if name == BOOKS else SampledItems(name.removeprefix("by-"))
