"""Books by title and author, and their editions by publisher, year and format."""

from __future__ import annotations

import re

from crawler.matching.by_codes import IN_DOUBT, Ruling, barcode_of
from crawler.matching.conflicts.conflict import Conflict
from crawler.matching.description import Description
from crawler.matching.vocabulary import entries
from crawler.text.keys import fold
from crawler.text.phrases import word_lists
from crawler.text.titles import author_match, name_parts, title_match

# The author is named in the product's text, but no field gives the author.
_MENTIONED = 0.8
_YEAR = re.compile(r"(?<!\d)(?:1[4-9]|20)\d\d(?!\d)")


def is_book(item: Description) -> bool:
    return bool(item.title and item.authors)


def by_title_and_author(item: Description, product: Description) -> Ruling:
    """Return how well the two agree. The confidence is 1 for the same words."""
    if not (score := title_match(item.title, _without_author(product.title, item.authors[0]))):
        return Ruling(0, "the title differs")
    if product.authors:
        score *= max(author_match(item.authors[0], author) for author in product.authors)
    elif names_author(f"{product.title} {product.description}", item.authors[0]):
        score *= _MENTIONED
    elif not product.description:  # A card may leave the author to its page.
        return Ruling(round(score * IN_DOUBT, 2), "the same title, but no author is named", True)
    else:
        score = 0
    if not score:
        return Ruling(0, "the author differs")
    if conflicts := edition_conflicts(item, product):
        return Ruling(round(score * IN_DOUBT, 2), f"the same book, but {conflicts[0]}", True)
    if barcode_of(item) and not agreements(item, product):
        return Ruling(round(score * IN_DOUBT, 2), "the same book, but no ISBN is shown", True)
    return Ruling(round(score, 2), "the same title and author")


def edition_conflicts(one: Description, other: Description) -> list[Conflict]:
    return [
        Conflict(name, getattr(one, name), getattr(other, name))
        for name, is_same in _compared(one, other).items()
        if not is_same and name != "pages"  # Shops count pages in different ways.
    ]


def agreements(one: Description, other: Description) -> int:
    """Return how many facts of the edition both give alike."""
    return sum(_compared(one, other).values())


def _compared(one: Description, other: Description) -> dict[str, bool]:
    """Return whether each fact of the edition agrees, if both sides give it."""
    values = {
        "publisher": [_publisher_words(side.publisher) for side in (one, other)],
        "year": [set(_YEAR.findall(side.year)) for side in (one, other)],
        "format": [_bindings(side.format) for side in (one, other)],
        "pages": [set(re.findall(r"\d+", side.pages)) for side in (one, other)],
    }
    return {name: bool(mine & theirs) for name, (mine, theirs) in values.items() if mine and theirs}


def _publisher_words(name: str) -> set[str]:
    """Return what tells a publisher: "Harper Collins Ltd" is "HarperCollins", and also "HC"."""
    common = entries(word_lists("matching")["publishers"]["any"]) if name else []
    words = [word for word in fold(name).split() if word not in common]
    initials = "".join(word[0] for word in fold(name).split())
    return {word for word in (*words, "".join(words), initials) if len(word) > 1}


def _bindings(text: str) -> set[str]:
    padded, bindings = f" {fold(text)} ", word_lists("matching")["bindings"] if text else {}
    return {
        key for key, line in bindings.items() if any(f" {one} " in padded for one in entries(line))
    }


def _without_author(title: str, author: str) -> str:
    """Return "Emma" for "Emma by Jane Austen"."""
    head, by, tail = title.rpartition(" by ")
    return head if by and author_match(author, tail) else title


def names_author(text: str, author: str) -> bool:
    surname, given = name_parts(author)
    return bool(given) and f" {' '.join(given)} {surname} " in f" {fold(text)} "
