"""What each column of a list was taken for, as the user is shown before a crawl starts."""

from __future__ import annotations

import re
from contextlib import suppress

from crawler.io.inputs.table import snake_case
from crawler.watches.exchange import typed_amount
from crawler.watches.watch import PriceList

_LINES_SAMPLED = 200
_KEYS = {"isbns": "ISBN to look up", "codes": "Code to look up", "urls": "Page to read"}
_NAMES = {
    "mine": re.compile(
        r"(?:(?:my|our|own|sale|selling|retail|shop|variant|regular)_)?"
        r"(?:price|preis|prix|precio|prezzo|preço|prijs|pris|cena)(?:_[a-z]{3})?|mine|vk"
    ),
    "cost": re.compile(
        r"(?:(?:my|our|unit)_)?cost(?:_price|_per_item|_[a-z]{3})?|(?:purchase|buying)_price"
        r"|einkaufspreis|ek|prix_d_achat|coste?o?|inkoopprijs"
    ),
}


def column_roles(price_list: PriceList) -> list[str]:
    """For each column what it serves for, or nothing if it is only kept.

    It is told from the values that the list's reader took, so that it cannot differ from them.
    """
    lines = price_list.lines[:_LINES_SAMPLED]
    roles = []
    for column in range(len(price_list.columns)):
        filled = [(line, line.cells[column]) for line in lines if line.cells[column]]
        if any(cell == line.query for line, cell in filled):
            roles.append(_KEYS[price_list.kind])
            continue
        fields = dict.fromkeys(name for line in lines for name in line.facts)
        fitting = (
            name
            for name in fields
            if 2 * sum(line.facts.get(name) == cell for line, cell in filled) > len(filled)
        )
        roles.append(next(fitting, "").capitalize())
    return roles


def likely_column(price_list: PriceList, role: str) -> str:
    """The column whose name and cells say that it is the user's price (`mine`) or `cost`."""
    for name in price_list.columns:
        if _NAMES[role].fullmatch(snake_case(name)):
            for cell in price_list.cells_of(name)[:_LINES_SAMPLED]:
                with suppress(ValueError):
                    if typed_amount(cell):
                        return name
    return ""
