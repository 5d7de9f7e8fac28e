"""Which listing a watch's item is at each shop, and which lines a shop is asked for."""

from __future__ import annotations

from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select

from crawler.products.quotes import Quote
from crawler.store.database import AnyRow
from crawler.store.history import offer_columns
from crawler.store.pairings import DECIDED
from crawler.store.tables.listings import pins
from crawler.store.tables.watches import watch_lines
from crawler.watches.events import Baseline
from crawler.watches.watch import Watch, WatchedShop


class MatchState(StrEnum):
    UNREAD = "unread"  # The watch has yet to see the listing's offer.
    SETTLED = "settled"
    DOUBTED = "doubted"  # Its last reading must be confirmed by a second one.


class Match(NamedTuple):
    """Which listing an item is at one shop, and the offer that its alerts start from."""

    listing: str | None  # None if the shop lacks the item
    baseline: Baseline | None
    state: MatchState = MatchState.SETTLED
    is_checked: bool = False  # The listing's title fits the line's.

    @classmethod
    def of(cls, row: AnyRow) -> Match:
        if row.state == MatchState.UNREAD:
            return cls(row.listing, None, MatchState.UNREAD)
        amounts = (row.price, row.highest, row.lowest, row.former_price)
        price, highest, lowest, former = (one and Decimal(one) for one in amounts)
        baseline = Baseline(
            Quote(price, row.currency, row.availability),
            row.below_mine,
            highest,
            lowest,
            Quote(former, row.former_currency, None) if former else None,
        )
        return cls(
            row.listing, baseline, MatchState(row.state), bool(getattr(row, "is_checked", None))
        )

    def with_price(self, offer: Quote) -> Quote:
        """Return the offer or, if it shows no price, the last one."""
        return offer if offer.price or not self.baseline else self.baseline.offer

    def as_row(self, watch: str, site: str, key: str) -> dict[str, Any]:
        unknown = Quote(None, None, None)
        offer, is_below_mine, highest, lowest, former = self.baseline or Baseline(unknown)
        former = former or unknown
        return {
            "watch": watch,
            "site": site,
            "key": key,
            "listing": self.listing,
            **offer_columns(offer),
            "state": self.state.value,
            "highest": highest and f"{highest:f}",
            "lowest": lowest and f"{lowest:f}",
            "former_price": former.price and f"{former.price:f}",
            "former_currency": former.currency,
            "below_mine": is_below_mine,
            "is_checked": self.is_checked,
        }


def pinned_keys(watch: Watch, shop: WatchedShop) -> Select[str]:
    """Return the query for the items whose address at the shop the list or the user has given."""
    return select(pins.c.key).where(
        pins.c.watch.in_((watch.name, DECIDED)), pins.c.site == shop.site
    )


def is_for_shop(watch: Watch, shop: WatchedShop) -> ColumnElement[bool]:
    """Return the condition on `watch_lines` that the watch follows a line at the shop."""
    is_named = watch_lines.c.site.in_(("", shop.site) if shop.is_searched else (shop.site,))
    return is_named | watch_lines.c.key.in_(pinned_keys(watch, shop))
