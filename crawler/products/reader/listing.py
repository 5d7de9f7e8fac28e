"""Reads a category or result page as rows: each item's address, title, price and currency."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from crawler.documents.page import Page
from crawler.documents.visible import Styles
from crawler.navigation.page_types.kinds import A_GRID, PageKind, kind_of
from crawler.navigation.results.cards import card_titles, cards_of
from crawler.navigation.results.main_list import ResultList, result_list
from crawler.navigation.results.regions import Region
from crawler.navigation.results.targets import address_of, with_address
from crawler.products.reader.card_prices import card_price
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.reader import read_product


class ListedItem(NamedTuple):
    url: str
    title: str | None
    price: Decimal | None
    currency: str | None


def listed_items(page: Page, *, suggestions: bool = False) -> list[ListedItem]:
    """Return the items of the page's main list, in its order.

    With `suggestions`, a box of bestsellers will do where there is nothing better.
    """
    page = with_address(page)
    found = result_list(page, suggestions=suggestions)
    if found is None or not (suggestions or _is_main_list(found, page)):
        return []
    cards, styles = cards_of(found.links), Styles(page)
    items = []
    for link, card, title in zip(found.links, cards, card_titles(found.links, cards), strict=True):
        amount = card_price(card, styles, title or "")
        currency = amount and currency_of_sign(amount.currency, page)
        items.append(ListedItem(address_of(link), title, amount and amount.value, currency))
    return items


def _is_main_list(found: ResultList, page: Page) -> bool:
    """Return False for the best list of a page that is about something else, such as one item."""
    kind, size = kind_of(page), len(found.links)
    if kind is PageKind.DETAIL and found.is_priced and found.region > Region.MARGIN:
        # Filters look like labelled facts, and some categories declare themselves a product.
        return size >= 2 * A_GRID or not read_product(page).is_product
    is_plain = found.is_priced and (found.region > Region.MARGIN or size >= A_GRID)
    return kind is PageKind.RESULTS or (kind is PageKind.OTHER and is_plain)
