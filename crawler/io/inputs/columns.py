"""Finding a table's columns by name. Names are in snake case, and listed in `columns.toml`."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from crawler.text.currencies import CODES
from crawler.text.phrases import listed, word_lists

_BOOKKEEPING = frozenset({"query", "site", "url", "fetched_at"})
_AMOUNTS = frozenset({"price", "sale_price", "cost"})


@cache
def names_of(field: str) -> re.Pattern[str]:
    """Return the pattern of a field's column names. It has a group for each, best first."""
    phrases = listed(word_lists("columns")[field])
    return re.compile("|".join(f"({phrase.replace(' ', '_')})" for phrase in phrases))


ISBN_NAMES = re.compile(
    r"(?:(?:book|item|print|primary|product|code)_)?(?:e?_?isbn|ean|gtin)(?:_?1[03])?s?"
    r"(?:_(?:code|ean|isbn|issn|list|no|nr|numbers?|nummer|uid))?"
)
BARCODE_NAMES = re.compile(f"{names_of('barcode').pattern}|{ISBN_NAMES.pattern}")
PART_NUMBER_NAMES = names_of("mpn")
SKU_NAMES = names_of("sku")
PAGE_NAMES = names_of("page")


def columns_named(names: Sequence[str], field: str) -> list[int]:
    """Return the positions of the columns that are named as this field, best first."""
    if field in _AMOUNTS:
        names = list(map(_without_currency_and_tax, names))
    matches = enumerate(map(names_of(field).fullmatch, names))
    ranks = {position: match.lastindex or 0 for position, match in matches if match}
    return sorted(ranks, key=ranks.__getitem__)


def field_columns(names: Sequence[str], fields: Iterable[str]) -> dict[str, int]:
    """Return the position of the column of each of these fields that the table has.

    The field `name` is a product's title, where no column is called title.
    """
    found: dict[str, int] = {}
    for field in fields:
        if positions := columns_named(names, field):
            found.setdefault("title" if field == "name" else field, positions[0])
    return found


def bookkeeping_columns(names: Collection[str]) -> set[str]:
    """If the table is one of our own feeds, return the columns that describe the crawl."""
    if not _BOOKKEEPING.issubset(names):
        return set()
    return {name for name in names if name in _BOOKKEEPING or name.startswith("input_")}


def _without_currency_and_tax(name: str) -> str:
    words = names_of("tax").sub("", name).split("_")
    return "_".join(word for word in words if word and word != "in" and word.upper() not in CODES)
