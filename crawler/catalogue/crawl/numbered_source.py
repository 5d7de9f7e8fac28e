"""A shop's numbered products as the source of its catalogue, where no list of them goes on."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from crawler.catalogue.api import SLOT
from crawler.catalogue.crawl.shop import Opened, Shop, product_address
from crawler.catalogue.queries import AddressKind
from crawler.documents.json_data import UnreadableJsonError
from crawler.documents.urls import product_identity
from crawler.engine.concurrency import for_each
from crawler.network.errors import FetchError
from crawler.outcomes import Outcome
from crawler.products.identity import ReadFrom

# The walk in each direction ends after a step that finds no product.
_STEP = 20
_KNOWN = 200


class NumberedSource:
    """Asks the shop's JSON for the numbers above and below those of the products that it listed."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop

    async def begin(self, start: Opened) -> Sequence[Opened]:
        shop, api = self._shop, self._shop.api
        states = (Outcome.FOUND, Outcome.PENDING)
        known = [
            one for state in states for one in shop.queue.first(AddressKind.PRODUCT, _KNOWN, state)
        ]
        names = (
            [api.name_in(one.url) or "" for one in known]
            if api and shop.extent.is_whole_shop
            else []
        )
        numbers = [int(name) for name in names if name.isdecimal() and len(name) < 10]
        # Numbers that lie far apart would mostly miss.
        if len(numbers) > len(names) / 2 and max(numbers) - min(numbers) < _STEP * len(numbers):
            shop.state.notes = {
                "walks": [[min(numbers), 1], [min(numbers) - 1, -1]],
                "highest": max(numbers),
            }
        return ()

    async def advance(self) -> Sequence[Opened] | None:
        shop, notes = self._shop, self._shop.state.notes
        if not notes.get("walks") or not (api := shop.api):
            return None
        (first, direction), *others = notes["walks"]
        numbers = [n for n in range(first, first + direction * _STEP, direction) if n > 0]
        urls = [api.page_url.replace(SLOT, str(number)) for number in numbers]
        known = shop.queue.listed([product_identity(url) for url in urls])
        found = {}

        async def ask(url: str) -> None:
            with suppress(FetchError, UnreadableJsonError):
                listed, info = await shop.item(url)
                if listed:
                    found[url] = product_address(listed, info, ReadFrom.JSON)

        await for_each(
            (url for url in urls if product_identity(url) not in known), ask, shop.at_once
        )
        shop.list_products((found[url] for url in urls if url in found), api.name)
        goes_on = found or known or (direction > 0 and first < notes["highest"])
        notes["walks"] = [[first + direction * _STEP, direction], *others] if goes_on else others
        shop.state.gap = (
            f"its products were asked for by number, until {_STEP} in a row were missing"
        )
        return ()

    def has_listed_all(self) -> bool:
        return False
