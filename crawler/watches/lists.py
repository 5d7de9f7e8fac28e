"""The user's list and shops, as a watch keeps them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import cast

from crawler.documents.urls import product_identity, shop_of
from crawler.errors import InputError
from crawler.files import names_file, no_such_file
from crawler.io.inputs.addresses import split_shops
from crawler.io.inputs.key_kinds import SITE_KEYS
from crawler.io.inputs.lists import InputList, read_list
from crawler.io.inputs.readings import list_readings
from crawler.io.inputs.table import snake_case
from crawler.watches.watch import ListKind, PriceList, WatchedShop

ShopArgument = str | tuple[str, str]  # a FILE or LIST, or one shop's name and URL


def readings_of_list(argument: str) -> Iterator[InputList]:
    """Yield the ways to read a FILE or LIST. One word alone is a mistyped file name."""
    if not names_file(argument) and argument.isalpha():
        raise no_such_file(argument)
    return list_readings(argument)


def as_price_list(found: InputList) -> PriceList:
    kind = "urls" if found.has_only_addresses else cast(ListKind, found.key_kinds.name)
    return PriceList(kind, found.columns, found.rows, found.rivals)


def column_named(name: str, columns: Sequence[str], option: str) -> str:
    """Return the list's own spelling of a column. The empty name stands for none."""
    if not name or name in columns:
        return name
    for column in columns:
        if snake_case(column) == snake_case(name) != "":
            return column
    raise InputError(f"{option}: the list has no column {name!r}. It has {', '.join(columns)}.")


def read_shops(arguments: Iterable[ShopArgument]) -> list[WatchedShop]:
    """Read the shops in files and in lists such as `Quill=https://quill.example,tern.example`."""
    shops: dict[str, WatchedShop] = {}
    for argument in arguments:
        for name, url in _named_addresses(argument):
            site = shop_of(url)
            shop = shops.setdefault(site, WatchedShop(site, url, " ".join(name.split()) or site))
            if product_identity(shop.url) != product_identity(url):
                raise InputError(
                    f"{shop.url} and {url} are of one shop, and a watch has one address for each "
                    "shop. Give one of them, or make a watch for each."
                )
    names = [shop.name for shop in shops.values()]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two shops are called {repeated[0]}. Give each its own name.")
    return list(shops.values())


def _named_addresses(argument: ShopArgument) -> list[tuple[str, str]]:
    if isinstance(argument, tuple):
        return [argument]
    is_file = names_file(argument) and Path(argument).expanduser().is_file()
    # A missing file is for `read_list` to report.
    if not is_file and ("=" in argument or "://" in argument):
        return split_shops(argument)
    found = read_list(argument, SITE_KEYS)
    if "shop" not in found.roles:
        return [("", row.query) for row in found.rows]
    return [(row.cells[found.roles.index("shop")], row.query) for row in found.rows]
