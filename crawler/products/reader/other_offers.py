"""The offers on a page that its record's one price does not tell."""

from __future__ import annotations

from typing import Any

from crawler.documents.page import Page
from crawler.extraction.subject import Subject
from crawler.products.reader.books import BookReader, read_book
from crawler.products.reader.offers import NEW
from crawler.products.subject import Products
from crawler.text.money import with_decimal_money

_FIELDS = ("condition", "seller", "price", "shipping", "currency", "availability")


def other_offers(
    subject: Subject, page: Page, key: str | None, *, at_any_cost: bool
) -> list[dict[str, Any]]:
    """The item's offers, if any is used, or names a seller or a cost of shipping.

    Only the reader can tell, and it is slow. A page whose markup has several offers, or that has
    no price, has been through it already.
    """
    if not isinstance(subject, Products):
        return []
    if not (at_any_cost or BookReader.has_read(page)):
        return []
    offers = [offer for offer in read_book(page, key).offers if offer.variant is None]
    if not any(one.condition != NEW or one.seller or one.shipping is not None for one in offers):
        return []
    return [
        with_decimal_money({name: getattr(offer, name) for name in _FIELDS}) for offer in offers
    ]
