"""The columns of a sheet that hold the addresses of rivals' pages."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from crawler.documents.urls import shop_of
from crawler.io.inputs.addresses import read_address, starts_as_address
from crawler.io.inputs.columns import PAGE_NAMES
from crawler.io.inputs.table import Row, Table, snake_case
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

_NO_RIVAL = Phrases("columns", "no_rival")
_ADDRESS = Phrases("columns", "address")
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg|pdf|mp4|zip)(?:[?#,]|$)", re.I)
_BETWEEN = re.compile(r"\s*[\s,;|]\s*(?=https?://)")
_CELLS_SAMPLED = 50
_LONGEST_REMARK = 20  # such as "not stocked"


def rival_columns(table: Table, header: Row) -> list[int]:
    """Return the positions of the columns of rivals' pages.

    A column that is called just "URL" and stays on one site is taken for the user's own shop.
    """
    rows, names = table.rows(below=header), table.names(header)
    found = []
    for position, name in enumerate(names):
        if _NO_RIVAL.search(name.replace("_", " ")) or (table.system and name == "link"):
            continue
        shops = _shops_in(
            islice(filter(None, (row.cell(position) for row in rows)), _CELLS_SAMPLED)
        )
        is_own = len(shops) == 1 and PAGE_NAMES.fullmatch(name) and f"{name}_2" not in names
        if shops and not is_own:
            found.append(position)
    return found


def pages_in(row: Row, positions: Sequence[int]) -> list[str]:
    return [page for position in positions for page in _addresses_in(row.cell(position))]


def _addresses_in(cell: str) -> list[str]:
    """Return the addresses of pages in a cell. A remark such as "n/a" has none."""
    parts = (part for part in _BETWEEN.split(cell) if "/" in part and starts_as_address(part))
    keys = (read_address(part.split()[0]).key for part in parts if not _FILE.search(part))
    return list(filter(None, keys))


def rival_names(header: Row, positions: Sequence[int], rows: Sequence[Row]) -> dict[str, str]:
    """Return each shop's name, by `shop_of` its addresses, where a column has one shop alone."""
    names: dict[str, str] = {}
    for position in positions:
        words = re.split(r"[\s_]+", header.cell(position))
        name = " ".join(word for word in words if not _ADDRESS.is_all_of(words_in(word)))
        name = name.strip(" -–:")
        cells = islice(filter(None, (row.cell(position) for row in rows)), _CELLS_SAMPLED)
        shops = _shops_in(cells)
        if len(shops) == 1 and snake_case(name).strip("0123456789") and name not in names.values():
            names.setdefault(shops.pop(), name)
    return names


def _shops_in(cells: Iterable[str]) -> set[str]:
    """Return the shops of the cells' addresses, unless most cells hold other text."""
    shops, others = [], 0
    for cell in cells:
        if addresses := _addresses_in(cell):
            shops.append(shop_of(addresses[0]))
        elif len(cell) > _LONGEST_REMARK:
            others += 1
    return set(shops) if len(shops) > others else set()
