"""What is to be learned: the samples, and one field's view of them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from crawler.documents.page import Page
from crawler.documents.visible import clean
from crawler.extraction.kinds import Kind, ValueType
from crawler.text.numbers import amounts

# Other words that pages use for a field, in markup and in labels.
_SYNONYMS = [
    "title name headline h1 titel titre titolo titulo",
    "author byline creator contributor autor auteur autore",
    "publisher verlag editeur editorial editore uitgever",
    "year date published publication released",
    "price preis prix precio prezzo prijs",
    "brand manufacturer marke marque marca byline",
    "sku asin",
    "gtin ean upc barcode",
    "phone tel telephone",
    "image img photo cover",
]


@dataclass(frozen=True)
class Sample:
    """A page, and some of the values that it shows."""

    page: Page
    values: Mapping[str, str | Sequence[str]]

    def given(self, name: str) -> tuple[str, ...]:
        """Return the field's values, cleaned. An empty cell says nothing about the page."""
        value = self.values.get(name) or ()
        return tuple(filter(None, map(clean, [value] if isinstance(value, str) else value)))


@dataclass(frozen=True)
class Target:
    """One field as the samples give it."""

    name: str
    value_type: ValueType
    many: bool
    # The pages with a sample value come first, one for each entry of `wanted`.
    pages: Sequence[Page]
    wanted: Sequence[tuple[str, ...]]
    # The samples' values for other fields only.
    foreign: frozenset[str] = frozenset()
    # Whether each sample has all of its page's values, and not only the first of a list.
    exact: bool = False

    def score(self, wanted: Sequence[str], found: Sequence[str]) -> float:
        """Return how well the values found on a sample's page answer its own, from 0 to 1."""
        extras = found[len(wanted) :]
        if extras and (self.exact or self._are_of_another_sort(extras)):
            return 0.0
        return agreement(self.value_type, wanted, found)

    def _are_of_another_sort(self, extras: Sequence[str]) -> bool:
        """Return whether the extra values have a price, where the samples have none."""
        if self.value_type.kind is not Kind.TEXT or not any(map(_has_price, extras)):
            return False
        return not any(_has_price(value) for values in self.wanted for value in values)

    @cached_property
    def words(self) -> frozenset[str]:
        own = name_words(self.name) - {"of", "the", "number"}
        related = [group.split() for group in _SYNONYMS if own.intersection(group.split())]
        return own.union(*related)

    def naming(self, text: str) -> float:
        """How plainly the text says the field's name: 0 not at all, 1 with every word of it."""
        said = name_words(text)
        if not any(
            word == other or (len(word) > 4 and word in other)
            for other in said
            for word in self.words
        ):
            return 0.0
        own = name_words(self.name)
        return 0.8 + 0.2 * (1.0 if len(own) == 1 else len(own & said) / len(own))


@lru_cache(maxsize=4096)
def name_words(text: str) -> frozenset[str]:
    """Return the words of a name such as `productAuthors` or `product_authors`, in the singular."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return frozenset(word.removesuffix("s") for word in re.findall(r"h1|[^\W\d_]{2,}", spaced))


def _has_price(text: str) -> bool:
    return any(amount.currency for amount in amounts(text, dot_groups=True))


def several(cell: str) -> tuple[str, ...]:
    """Split a cell that lists values, such as `A; B`."""
    return tuple(filter(None, map(str.strip, re.split(r"[;|]", cell))))


def agreement(value_type: ValueType, wanted: Sequence[str], found: Sequence[str]) -> float:
    """Return how well the values found answer the values wanted, from 0 to 1."""
    if not found:
        return 0.0
    if len(wanted) == len(found) == 1:
        return value_type.similarity(wanted[0], found[0])
    if len(found) > 3 * len(wanted) + 8:
        return 0.0
    best = [
        1.0 if one in found else max(value_type.similarity(one, other) for other in found)
        for one in wanted
    ]
    recall = sum(best) / len(best)
    # A sample may name only the first of the authors, so more values after its own cost little.
    if len(found) <= len(wanted) or value_type.similarity(wanted[0], found[0]):
        return recall * (1.0 if len(found) <= len(wanted) or len(wanted) == 1 else 0.9)
    return recall * 0.7 * len(wanted) / len(found)
