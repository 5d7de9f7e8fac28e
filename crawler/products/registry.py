"""The subject behind each name that the store knows."""

from crawler.extraction.sampled import SampledItems
from crawler.extraction.subject import BOOKS, PRODUCTS, Subject
from crawler.products.book_subject import Books
from crawler.products.subject import Products


def subject_named(name: str) -> Subject:
    if name == PRODUCTS:
        return Products()
    return Books() if name == BOOKS else SampledItems(name.removeprefix("by-"))
