"""The subject behind each name that the store knows."""

from crawler.subjects.books.subject import Books
from crawler.subjects.sampled import SampledItems
from crawler.subjects.subject import BOOKS, Subject


def subject_named(name: str) -> Subject:
    return Books() if name == BOOKS else SampledItems(name.removeprefix("by-"))
