"""The shops that a user names, each with or without a name of the user's own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crawler.documents.urls import site_of
from crawler.errors import InputError
from crawler.files import names_file
from crawler.io.inputs.addresses import read_urls
from crawler.io.inputs.table import read_table, snake_case
from crawler.watches.watch import Shop

_NAME = re.compile(r"(?:^|,)\s*([^,=/]+?)\s*=\s*")
_NAME_COLUMNS = ("name", "shop", "shop_name", "store", "store_name", "competitor")


def read_shops(arguments: Iterable[str]) -> list[Shop]:
    """The shops in files and in lists such as `Quill=https://quill.example,tern.example`."""
    shops: dict[str, Shop] = {}
    for argument in arguments:
        is_file = names_file(argument) and Path(argument).expanduser().is_file()
        for name, url in _from_file(argument) if is_file else _from_list(argument):
            site = site_of(url)
            shops.setdefault(site, Shop(site, url, " ".join(name.split()) or site))
    names = [shop.name for shop in shops.values()]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two shops are called {repeated[0]}: give each a name of its own.")
    return list(shops.values())


def _from_list(text: str) -> Iterator[tuple[str, str]]:
    unnamed, *named = _NAME.split(text)
    if unnamed.strip() or not named:
        yield from (("", url) for url in read_urls(unnamed))
    for name, urls in zip(named[::2], named[1::2], strict=True):
        first, *others = read_urls(urls)
        yield from [(name, first), *(("", url) for url in others)]


def _from_file(path: str) -> Iterator[tuple[str, str]]:
    urls = read_urls(path)
    names: dict[str, str] = {}
    if not Path(path).suffix.lower().startswith((".j", ".ndj")):
        table = read_table(path, _NAME_COLUMNS.__contains__)
        if (header := table.header_naming(_NAME_COLUMNS.__contains__)) and len(header.cells) > 1:
            column = next(n for n, c in enumerate(header.cells) if snake_case(c) in _NAME_COLUMNS)
            for row in table.rows(below=header):
                for cell in row.cells[:column] + row.cells[column + 1 :]:
                    names.setdefault(site_of(cell) or site_of(f"http://{cell}"), row.cell(column))
    return ((names.get(site_of(url), ""), url) for url in urls)
