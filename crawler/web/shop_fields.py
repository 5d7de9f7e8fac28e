"""The shops of a form: those that it offers, and those that the user ticks or types."""

from __future__ import annotations

from collections.abc import Sequence

from flask import request

from crawler.demo.server import demo_sites
from crawler.documents.urls import shop_of
from crawler.errors import InputError
from crawler.exports import LOOKUP_SPIDERS
from crawler.io.inputs.addresses import BETWEEN_SHOPS, name_and_address, read_url, split_shops
from crawler.watches.queries.watches import all_watches
from crawler.watches.watch import WatchedShop
from crawler.web.queries.runs import latest_arguments
from crawler.web.visit import folder, store, typed

_MOST_SHOPS = 100
_MOST_OFFERED = 20
_LONGEST_NAME = 60
_LONGEST_LINE = 2000


def known_shops(own: Sequence[WatchedShop] = ()) -> list[WatchedShop]:
    """Return these shops, then others that were watched or searched, except the demo's."""
    watched = [shop for one in all_watches(store()) for shop in one.shops if shop.is_searched]
    arguments = latest_arguments(store(), LOOKUP_SPIDERS)
    urls = (url for one in arguments for url in one.get("site", "").split(",") if "://" in url)
    searched = (WatchedShop(shop_of(url), url, shop_of(url)) for url in urls)
    shops, left_out = (
        {shop.site: shop for shop in own if shop.is_searched},
        {"", *demo_sites(folder())},
    )
    for shop in (*watched, *searched):
        if shop.site not in left_out and len(shops) < _MOST_OFFERED:
            shops.setdefault(shop.site, shop)
    return list(shops.values())


def typed_shops() -> list[tuple[str, str]]:
    """Return the name, often empty, and the address of each shop that the form ticks or lists.

    Each is checked here, since the commands would take some texts for the name of a file.
    """
    ticked, text = request.form.getlist("shop"), typed("shops")
    if any(len(line) > _LONGEST_LINE for line in (*ticked, *BETWEEN_SHOPS.split(text))):
        raise InputError(f"A shop's address can have at most {_LONGEST_LINE:,} characters.")
    shops = [(name, read_url(address)) for name, address in map(name_and_address, ticked)]
    names = {
        url: " ".join(name.replace(",", " ").split())[:_LONGEST_NAME]
        for name, url in (*shops, *split_shops(text))
    }
    if len(names) > _MOST_SHOPS:
        raise InputError(f"That is more than the limit of {_MOST_SHOPS} shops.")
    if not names:
        raise InputError("Add a shop's address, such as https://shop.example.")
    return [(name, url) for url, name in names.items()]
