"""Reads a category or result page as rows: each item's address, title, price and currency."""

from __future__ import annotations

from decimal import Decimal
from typing import NamedTuple

from crawler.documents.lines import Line, Piece, joined, visible_lines
from crawler.documents.page import Element, Page
from crawler.documents.visible import Styles
from crawler.navigation.page_types.kinds import A_GRID, PageKind, kind_of
from crawler.navigation.results.cards import card_titles, cards_of
from crawler.navigation.results.main_list import ResultList, result_list
from crawler.navigation.results.regions import Region
from crawler.navigation.results.targets import address_of, with_address
from crawler.products.reader.amount_evidence import evidence_on
from crawler.products.reader.amounts import ShownAmount, amounts_in, rejoined
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.reader import read_product
from crawler.products.reader.view import TextView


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
        amount = _card_price(_card_view(card, styles, title or ""))
        price = amount.value if amount else None
        currency = currency_of_sign(amount.sign, page) if amount else None
        items.append(ListedItem(address_of(link), title, price, currency))
    return items


def _card_view(card: Element, styles: Styles, title: str) -> TextView:
    """Return the card's lines without its title, which may name an amount as a gift card's does."""
    part = Page("", "")
    part.root = card
    lines = []
    for line in visible_lines(part):
        pieces = _without_title(line, title)
        if text := joined(pieces):
            lines.append(Line(pieces, line.block, text))
    return TextView(lines, styles, {card}, title)


def _without_title(line: Line, title: str) -> list[Piece]:
    if len(title) <= 3 or title not in line.text:
        return line.pieces
    for at, piece in enumerate(line.pieces):
        _, found, rest = joined(line.pieces[: at + 1]).partition(title)
        if found:
            return [piece._replace(text=rest), *line.pieces[at + 1 :]]
    return line.pieces


def _card_price(view: TextView) -> ShownAmount | None:
    """Return the price that the card asks. Of a range, or a sale's two prices, it is the lower."""
    found = _possible_prices(view)
    for doubt in ("hidden", "a list price", "before tax"):
        found = [one for one in found if doubt not in one.evidence] or found
    if not found:
        return None
    first = found[0]
    # Only a style sheet may strike out the higher of two neighbours.
    rivals = [
        one
        for one in found[1:]
        if one.position <= first.position + 1
        and (len(one.before.split()) < 3 or "today's" in one.evidence)
        and one.sign == first.sign
        and 5 * one.value > first.value
    ]
    return min([first, *rivals], key=lambda one: one.value)


def _possible_prices(view: TextView) -> list[ShownAmount]:
    """Return the amounts that nothing rules out. A bare number must be called a price."""
    found = []
    for position, line in rejoined(list(enumerate(view.lines))):
        for amount in amounts_in(view, position, line):
            amount.evidence |= evidence_on(amount, view)
            is_named = "named in markup" in amount.evidence and amount.text[-3:-2] in (".", ",")
            if amount.sign or is_named:
                found.append(amount)
    return [one for one in found if not one.is_ruled_out]


def _is_main_list(found: ResultList, page: Page) -> bool:
    """Return False for the best list of a page that is about something else, such as one item."""
    kind, size = kind_of(page), len(found.links)
    if kind is PageKind.DETAIL and found.is_priced and found.region > Region.MARGIN:
        # Filters look like labelled facts, and some categories declare themselves a product.
        return size >= 2 * A_GRID or not read_product(page).is_product
    is_plain = found.is_priced and (found.region > Region.MARGIN or size >= A_GRID)
    return kind is PageKind.RESULTS or (kind is PageKind.OTHER and is_plain)
