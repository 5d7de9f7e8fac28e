"""Making a shop's price comparable with a line's: the same condition, pack and shipping."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from crawler.errors import InputError
from crawler.text.currencies import minor_units
from crawler.text.packs import NEW, USED, condition_in, pack_size_in

ANY = "any"


class Terms(NamedTuple):
    """What a line's price is for."""

    condition: str = NEW
    pack_size: int | None = None  # None if the line does not say
    with_shipping: bool = False

    @classmethod
    def of(cls, item: Mapping[str, str], condition: str = "", with_shipping: bool = False) -> Terms:
        """Return a line's terms. A `condition` that is given counts in place of the line's."""
        stated = item.get("pack_size", "")
        name = f"{item.get('title', '')} - {item.get('variant', '')}" if "title" in item else ""
        pack_size = int(stated) if stated.isdecimal() else pack_size_in(name)
        return cls(condition or wanted_condition(item), pack_size or None, with_shipping)

    def accepts(self, condition: str | None) -> bool:
        return self.condition == ANY or (condition in (None, NEW)) == (self.condition == NEW)


class LikePrice(NamedTuple):
    """A shop's price on a line's terms, in the shop's currency."""

    amount: Decimal
    remark: str = ""  # how it differs from the price on the page


def read_condition(text: str) -> str:
    if (condition := text.strip().lower()) not in (NEW, USED, ANY):
        raise InputError(f"--condition must be new, used or any, not {text!r}.")
    return condition


def wanted_condition(item: Mapping[str, str]) -> str:
    """Return new, used or any. A refurbished item is compared with the used ones."""
    if (stated := item.get("condition", "")) == ANY:
        return ANY
    named = condition_in(stated, is_labelled=True) if stated else None
    return NEW if named in (None, NEW) else USED


def like_price(
    terms: Terms,
    price: Decimal,
    currency: str | None,
    *,
    pack_size: int | None,
    shipping: Decimal | None,
    times_mine: Decimal | None,
) -> LikePrice:
    """Return what the line's quantity costs. The page's price is `times_mine` the user's."""
    remarks = []
    if terms.with_shipping:
        price += shipping or 0
        remarks.append("no shipping was read" if shipping is None else "with shipping")
    mine, theirs = _pack_sizes(terms.pack_size, pack_size, times_mine)
    if mine != theirs:
        price = round(price * mine / theirs, minor_units(currency))
        sold_as = f"a pack of {theirs}" if theirs > 1 else "single items"
        remarks.insert(0, f"price for {'one' if mine == 1 else mine}, from {sold_as}")
    return LikePrice(price, "; ".join(remarks))


def _pack_sizes(
    mine: int | None, theirs: int | None, times_mine: Decimal | None
) -> tuple[int, int]:
    """Return both sizes. A side that names none is a single, or else the same pack.

    The prices tell which: a box of 12 does not cost what one does.
    """
    if mine and theirs:
        return mine, theirs
    size = mine or theirs or 1
    if not times_mine:
        return (1, size) if theirs else (size, size)
    dearer = float(times_mine if theirs else 1 / times_mine)
    return (mine or 1, theirs or 1) if dearer > math.sqrt(size) else (size, size)
