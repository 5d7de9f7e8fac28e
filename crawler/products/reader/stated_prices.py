"""Which of the amounts in a stated offer any buyer pays today, and which it is compared with."""

import re
from datetime import UTC, datetime
from typing import Any

from crawler.documents.structured import Item, items_in, texts_in
from crawler.text.phrases import Phrases

_OTHER = Phrases("prices", "other", "in_bulk", "condition_of_sale")
_COMPARED = Phrases("prices", "list", "former")
_BEFORE_TAX = Phrases("prices", "before_tax")
_PIECE = Phrases("prices", "piece")
_FOR_SOME = ("validForMemberTier", "billingDuration", "billingIncrement")
_NOT_A_SALE = re.compile(r"Installment|Subscription|Downpayment|LeaseOut|Reseller|Business\b")
_CHARGE = re.compile(r"Charge|Fee\b|Invoice|appliesToDeliveryMethod|Shipping|Delivery")
_REGULAR = re.compile(r"list|regular", re.I)
_NOT_ASKED = re.compile(r"Strikethrough|SRP|MinimumAdvertised", re.I)
# UN/CEFACT's codes for one, a piece, each, a pair, a set and a pack.
_PIECE_CODES = ("C62", "H87", "EA", "PR", "SET", "PK")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_SPECIFICATIONS = 50


def is_for_anyone(offer: Item) -> bool:
    """Return False for a price for members, in bulk, in instalments or for rent."""
    quantities = items_in(offer.get("eligibleQuantity"))
    least = {text for one in quantities for text in texts_in(one.get("minValue"))}
    kinds = ("priceType", "priceComponentType", "businessFunction", "eligibleCustomerType")
    return not (
        any(name in offer for name in _FOR_SOME)
        or least - {"0", "1", "1.0"}
        or _NOT_A_SALE.search(" ".join(str(offer.get(name)) for name in kinds))
    )


def specifications(offer: Item) -> list[Item]:
    return items_in(offer.get("priceSpecification"))[:_MOST_SPECIFICATIONS]


def stated_prices(offer: Item) -> tuple[list[Any], list[Any]]:
    """Return what may be the offer's price and what its list price, each the likeliest first."""
    every = specifications(offer)
    today = f"{datetime.now(UTC):%Y-%m-%d}" if every else ""
    own = [one for one in every if _is_the_items(one) and _day(one, "validFrom") <= today]
    own.sort(key=lambda one: _doubts(one, today))
    # A list price that stands alone may be all that a shop tells of a price that it hides.
    asked = [
        one
        for one in own
        if not _NOT_ASKED.search(_kind(one)) and (every[1:] or "List" not in _kind(one))
    ]
    prices = [offer.get("price") or offer.get("Price"), *(one.get("price") for one in asked)]
    listed = [offer.get("listPrice"), *(one.get("price") for one in own if _is_compared(one))]
    return [*prices, _only_end(offer)], listed


def _only_end(offer: Item) -> list[str]:
    """Return the low end of a range that has no other."""
    low, high, count = (
        texts_in(offer.get(name)) for name in ("lowPrice", "highPrice", "offerCount")
    )
    return low if low == high or (count == ["1"] and not high) else []


def _is_the_items(specification: Item) -> bool:
    """Return False for a charge, a price by weight, and one that has a condition."""
    is_charge = _CHARGE.search(f"{_kind(specification)} {list(specification)}")
    is_other = _OTHER.search(_name(specification)) or _is_by_measure(specification)
    return is_for_anyone(specification) and not (is_charge or is_other)


def _is_by_measure(specification: Item) -> bool:
    """Return whether the price is by weight or the like. A `valueReference` is the item's size."""
    holders = (specification, *items_in(specification.get("referenceQuantity")))
    return any(
        unit.upper() not in _PIECE_CODES and not _PIECE.opens(unit)
        for one in holders
        if "valueReference" not in one
        for unit in texts_in(one.get("unitCode") or one.get("unitText"))
    )


def _doubts(specification: Item, today: str) -> tuple[bool, ...]:
    """Return what speaks against a price, the gravest first. A saved page's have all run out."""
    is_taxed = "".join(texts_in(specification.get("valueAddedTaxIncluded"))).lower()
    until = _day(specification, "validThrough")
    return (
        "" < until < today,
        is_taxed.endswith("false") or bool(_BEFORE_TAX.search(_name(specification))),
        _is_compared(specification),
        "referenceQuantity" in specification,
        not ("Sale" in _kind(specification) or until or is_taxed.endswith("true")),
    )


def _is_compared(specification: Item) -> bool:
    kind = _kind(specification)
    return bool(
        _REGULAR.search(kind) or _NOT_ASKED.search(kind) or _COMPARED.search(_name(specification))
    )


def _kind(specification: Item) -> str:
    names = ("@type", "priceType", "priceComponentType")
    return " ".join(str(specification.get(name, "")) for name in names)


def _name(specification: Item) -> str:
    return " ".join(texts_in(specification.get("name")))


def _day(specification: Item, name: str) -> str:
    day = _DATE.match("".join(texts_in(specification.get(name))))
    return day[0] if day else ""
