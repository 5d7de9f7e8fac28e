"""The address by which a list's record is known: its link's, or one made of its row's cells."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from urllib.parse import quote

from crawler.catalogue.paging import without_parameter
from crawler.documents.page import Link, Page, squeeze, text_of
from crawler.documents.urls import parameters_of, product_identity, site_of, steps_of
from crawler.products.identity import has_own_number
from crawler.text.dates import dates
from crawler.text.keys import words_in
from crawler.text.phrases import Phrases

Cells = Mapping[str, str]

_ORIGIN_OF_LINK = Phrases("links", "origin_of_link")
_CODE_LABEL = Phrases("catalogue", "code_column")
_ROW_MARK = "#/row/"
_MOSTLY = 0.8
_LEADING_COLUMNS = 3
_LONGEST_NAME = 150


def plain_addresses(links: Sequence[Link]) -> list[str]:
    """Return the links' addresses without what only says where they stood, as `?pos=3` does.

    Such a parameter stays where nothing else tells two rows apart.
    """
    urls = [link.url for link in links]
    for name in dict.fromkeys(name for url in urls for name in parameters_of(url)):
        if _ORIGIN_OF_LINK.is_all_of(words_in(name)):
            shorter = [without_parameter(url, name) for url in urls]
            is_named = all(map(has_own_number, shorter)) or (
                len(set(shorter)) > max(1, _MOSTLY * len(set(urls)))
            )
            texts = {(url, link.text) for url, link in zip(shorter, links, strict=True)}
            if is_named and len(texts) <= len(set(shorter)) + 1:  # A sticky row may add a word.
                urls = shorter
    return urls


def own_address(page: Page) -> str:
    """Return the page's canonical address, unless a careless site may give it to other pages."""
    canonical = page.canonical_link
    if not canonical or site_of(canonical) != site_of(page.url):
        return page.url
    is_own = has_own_number(page.url) and steps_of(canonical)[-1:] == steps_of(page.url)[-1:]
    is_other = product_identity(canonical) != product_identity(page.url)
    return canonical if is_own and is_other else page.url


def cells_of(row: Page) -> dict[str, str]:
    """Return the texts of one of `row_pages`, by their column's heading or by their markup."""
    if lines := row.root.findall("body/main/table/tr[th][td]"):
        return {text_of(line[0]): text_of(line[1]) for line in lines}
    cells: dict[str, str] = {}
    before: Counter[str] = Counter()
    for element in row.root.iter("*"):
        texts = (element.text, *(child.tail for child in element))
        for text in filter(None, (squeeze(text or "") for text in texts)):
            name = " ".join([str(element.tag), *element.get("class", "").split()[:1]])
            before[name] += 1
            cells[f"{name} {before[name]}"] = text
    return cells


def key_columns(rows: Sequence[Cells]) -> list[str]:
    """Return the columns that name a row: a code's, a name's, or else the first few."""
    columns = {
        name: [row.get(name, "") for row in rows]
        for name, count in Counter(name for row in rows for name in row if row[name]).items()
        if count >= _MOSTLY * len(rows)
    }
    names = [name for name, cells in columns.items() if name.lower() == "id" or not _is_rank(cells)]

    def tell_apart(chosen: Sequence[str]) -> bool:
        return len({tuple(row.get(name) for name in chosen) for row in rows}) >= _MOSTLY * len(rows)

    choices = [[name] for name in names if _CODE_LABEL.search(words_in(name))]
    choices += [[name] for name in names[:_LEADING_COLUMNS] if _are_words(columns[name])]
    choices += [names[:count] for count in range(1, len(names))]
    return next(filter(tell_apart, choices), names)


def _is_rank(cells: Sequence[str]) -> bool:
    """Return whether the cells count the rows, and so change with their order."""
    numbers = [int(found[1]) for one in cells if (found := re.fullmatch(r"\W?(\d{1,6})\W?", one))]
    steps = [after - before for before, after in pairwise(numbers)]
    return len(cells) > 1 and steps.count(1) >= (len(cells) - 1) / 2 and numbers[0] < 1000


def _are_words(cells: Sequence[str]) -> bool:
    """Return False for amounts and dates, which are likelier to change than a name is."""
    worded = [cell for cell in cells if sum(map(str.isalpha, cell)) > sum(map(str.isdigit, cell))]
    return sum(not any(dates(cell[:40])) for cell in worded) > len(cells) / 2


def row_address(list_url: str, name: str, number: int = 1) -> str:
    """Return the address of a row that has no link. `number` counts the rows of one name."""
    own = quote(name[:_LONGEST_NAME], safe="", errors="replace")
    own += f"/{number}" if number > 1 else ""
    base = list_url.partition("#")[0]
    if product_identity(base + _ROW_MARK + "a") == product_identity(base):
        base = base.partition("?")[0]  # Its query would hide the row's name.
    return base + _ROW_MARK + own


def is_row_address(url: str) -> bool:
    return _ROW_MARK in url
