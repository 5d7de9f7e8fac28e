"""Guesses for several pages of one shop, without those that the pages together refute."""

import re
from collections import Counter
from collections.abc import Sequence

from crawler.documents.page import Page
from crawler.subjects.books.guess import Value, guess_fields
from crawler.subjects.books.people import split_authors
from crawler.subjects.books.structured import statements
from crawler.subjects.books.values import clean

# A shop may have one price, one format and everything in stock. It may even sell one author, but
# then it shows the name, while a hidden constant is the webmaster's.
_SHOWN_IF_CONSTANT = ("authors", "publisher", "year", "pages")
_ENOUGH_PAGES = 3
_MOST = 0.7
_CREDITED = re.compile(r"(.+) by (\S+ .+)")


def agreed_guesses(pages: Sequence[Page]) -> list[dict[str, Value]]:
    guesses = [guess_fields(page) for page in pages]
    not_titles: set[str] = set()
    while (constant := _constant(guesses, "title")) and constant not in not_titles:
        not_titles.add(constant)
        guesses = [guess_fields(page, not_titles=not_titles) for page in pages]
    for field in _misstated(guesses, pages):
        shown = [guess_fields(page, not_titles=not_titles, misstated=[field]) for page in pages]
        values = [clean(field, guess[field]) for guess in shown if field in guess]
        if len(values) > _MOST * len(pages) and len(set(map(str, values))) > 1:
            _drop(guesses, field)
            for guess, other in zip(guesses, shown, strict=True):
                guess.update({field: other[field]} if field in other else {})
    _split_credited_titles(guesses)
    for field in _SHOWN_IF_CONSTANT:
        constant = _constant(guesses, field)
        if constant and constant not in pages[0].text:
            _drop(guesses, field)
    for field, count in Counter(field for guess in guesses for field in guess).items():
        if count < min(_ENOUGH_PAGES, len(pages) / 3):
            _drop(guesses, field)
    return guesses


def _misstated(guesses: list[dict[str, Value]], pages: Sequence[Page]) -> list[str]:
    """The fields for which the markup says the same of every book, as a theme's default does."""
    stated = {field for page in pages[:1] for said in statements(page) for field in said}
    return [
        field
        for field in (*_SHOWN_IF_CONSTANT, "availability")
        if field in stated
        and len(guesses) >= _ENOUGH_PAGES
        and len({str(guess.get(field)) for guess in guesses}) == 1
    ]


def _split_credited_titles(guesses: list[dict[str, Value]]) -> None:
    """One "Stand by Me" is a title. If nearly all titles end "by" a name, it is their author's."""
    credited = [
        (guess, match)
        for guess in guesses
        if (match := _CREDITED.fullmatch(str(guess.get("title", ""))))
    ]
    if len(credited) > max(1, _MOST * len(guesses)):
        for guess, match in credited:
            guess["title"] = match[1]
            if authors := split_authors(match[2]):
                guess.setdefault("authors", authors)


def _constant(guesses: list[dict[str, Value]], field: str) -> str | None:
    """The value that most pages of different books share, if there is one."""
    values = (guess[field] for guess in guesses if field in guess)
    firsts = Counter(value if isinstance(value, str) else value[0] for value in values)
    for value, count in firsts.most_common(1):
        if count > max(1, _MOST * len(guesses)):
            return value
    return None


def _drop(guesses: list[dict[str, Value]], field: str) -> None:
    for guess in guesses:
        guess.pop(field, None)
