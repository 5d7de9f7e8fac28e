"""The shops of a form: those that it offers, and those that the user ticks or types."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from flask import request

from crawler.demo.server import demo_sites
from crawler.documents.urls import site_of
from crawler.errors import InputError
from crawler.exports import LOOKUP_SPIDERS
from crawler.io.inputs.addresses import read_url
from crawler.watches.queries.watches import all_watches
from crawler.watches.watch import Shop
from crawler.web.queries.runs import latest_arguments
from crawler.web.visit import folder, store, typed

_MOST_SHOPS = 100
_MOST_OFFERED = 20
_LONGEST_NAME = 60
_LONGEST_LINE = 2000
_NAMED = re.compile(r"([^=/]+?)(?:=|\s(?=https?://))\s*(\S+)")
_BETWEEN_SHOPS = re.compile(r"[\r\n]|[,;]\s|[,;](?=https?://)")


def known_shops(own: Sequence[Shop] = ()) -> list[Shop]:
    """These shops, then others that were watched or searched. The demo's are not for real lists."""
    watched = [shop for one in all_watches(store()) for shop in one.shops if shop.is_searched]
    arguments = latest_arguments(store(), LOOKUP_SPIDERS)
    urls = (url for one in arguments for url in one.get("site", "").split(",") if "://" in url)
    searched = (Shop(site_of(url), url, site_of(url)) for url in urls)
    shops, left_out = (
        {shop.site: shop for shop in own if shop.is_searched},
        {"", *demo_sites(folder())},
    )
    for shop in (*watched, *searched):
        if shop.site not in left_out and len(shops) < _MOST_OFFERED:
            shops.setdefault(shop.site, shop)
    return list(shops.values())


def typed_shops() -> list[tuple[str, str]]:
    """The name, often empty, and the address of each shop that the form ticks or lists.

    Each is checked here, since the commands would take some texts for the name of a file.
    """
    names = {}
    for line in (*request.form.getlist("shop"), *_typed_lines()):
        if len(line) > _LONGEST_LINE:
            raise InputError(f"A shop's address can have at most {_LONGEST_LINE:,} characters.")
        name, address = named.groups() if (named := _NAMED.fullmatch(line)) else ("", line)
        names[read_url(address)] = " ".join(name.replace(",", " ").split())[:_LONGEST_NAME]
        if len(names) > _MOST_SHOPS:
            raise InputError(f"That is more than the limit of {_MOST_SHOPS} shops.")
    if not names:
        raise InputError("Add a shop's address, such as https://shop.example.")
    return [(name, url) for url, name in names.items()]


def _typed_lines() -> Iterator[str]:
    for line in map(str.strip, _BETWEEN_SHOPS.split(typed("shops"))):
        words = line.split()
        yield from words if all("://" in word for word in words) else [line.rstrip(",;")]
