"""A dealer may have a page for each used copy of an item, so one hit does not end a look-up."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from crawler.documents.page import Page
from crawler.extraction.subject import Task
from crawler.extraction.teacher import Readings, is_sold_out
from crawler.matching.like_for_like import wanted_condition
from crawler.products.offer_source import BLANK, OfferSource
from crawler.products.reader.books import read_book
from crawler.store.held_pages import ItemPage
from crawler.text.packs import NEW, condition_in, is_second_hand


def wants_copies(task: Task) -> bool:
    """Return whether the line asks for used copies."""
    return "condition" in task.item and wanted_condition(task.item) != NEW


def is_used_copy(page: Page, readings: Readings) -> bool:
    """Return whether the page sells nothing new. Without a sign of that, skip the reader."""
    if readings.get("price", BLANK).value:
        has_sign = condition_in(str(readings.get("title", BLANK).value or ""))
        if not (has_sign or OfferSource.of(page, readings).has_copies()):
            return False
    return is_second_hand(read_book(page).fields["condition"])


def best_copy_first(pages: Sequence[ItemPage], *, is_used_wanted: bool) -> list[ItemPage]:
    """Sort an item's pages: in the wanted condition, then on sale, then by price."""

    def rank(entry: ItemPage) -> tuple[bool, bool, Decimal]:
        return min(
            (
                (
                    (offer.condition != NEW) != is_used_wanted,
                    is_sold_out({"availability": offer.availability}),
                    offer.price,
                )
                for offer in read_book(entry.page).offers
                if offer.price
            ),
            default=(True, True, Decimal("Infinity")),
        )

    return sorted(pages, key=rank) if len(pages) > 1 else list(pages)
