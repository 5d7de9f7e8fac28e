"""The events between two readings of one listing."""

from __future__ import annotations

import difflib
import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from crawler.errors import InputError
from crawler.extraction.changes import BACK, GONE, Change
from crawler.products.quotes import DELISTED, Quote
from crawler.watches.exchange import Exchange

_THRESHOLD = re.compile(r"(\d{1,9}(?:[.,]\d{1,4})?) ?(%?)")


class Event(StrEnum):
    """The kinds of alert, the most urgent first."""

    SHOP_FAILING = "shop-failing"
    BELOW_MINE = "below-mine"
    DROP = "drop"
    RISE = "rise"
    RESTOCK = "restock"
    SOLD_OUT = "sold-out"
    LISTED = "listed"
    DELISTED = "delisted"
    CHANGED = "changed"  # only for records that are not products
    SHOP_RECOVERED = "shop-recovered"


# Every watch raises these two. The user chooses among the others.
SHOP_EVENTS = (Event.SHOP_FAILING, Event.SHOP_RECOVERED)
ITEM_EVENTS = tuple(event for event in Event if event not in (*SHOP_EVENTS, Event.CHANGED))
LISTING_EVENTS = (Event.LISTED, Event.DELISTED)
PRICE_EVENTS = (Event.BELOW_MINE, Event.DROP, Event.RISE)


class Threshold(NamedTuple):
    """The least gap that counts: a percentage, or an amount in the user's currency."""

    size: Decimal = Decimal(0)
    is_percentage: bool = False

    def is_met(self, gap: Decimal, base: Decimal) -> bool:
        return gap > 0 and gap >= (self.size * base / 100 if self.is_percentage else self.size)


Triggers = Mapping[Event, Threshold]


class Baseline(NamedTuple):
    """What the next reading of a listing is compared with."""

    offer: Quote  # Its price is the last that was known, and does not move while it is sold out.
    is_below_mine: bool = False
    # A move is measured from these, so that small ones add up. None stands for the offer's price.
    highest: Decimal | None = None  # since the last drop
    lowest: Decimal | None = None  # since the last rise
    former: Quote | None = None  # the last in another currency, in case the shop returns to that


class Occurrence(NamedTuple):
    event: Event
    old: Decimal | str | None  # a price, or for stock the availability
    new: Decimal | str | None
    currency: str | None


def read_triggers(text: str) -> dict[Event, Threshold]:
    """Read the events in a text such as `below-mine,drop:10%,rise:0.50`."""
    triggers = {}
    for part in filter(None, map(str.strip, re.split(r";|,(?!\d)", text))):
        name, colon, size = map(str.strip, part.partition(":"))
        name = re.sub(r"[ _]", "-", name.lower())
        if name not in list(Event):
            close = difflib.get_close_matches(name, list(Event), n=1)
            advice = f"did you mean {close[0]}?" if close else f"use {', '.join(ITEM_EVENTS)}."
            raise InputError(f"There is no event {name!r}: {advice}")
        if colon and name not in PRICE_EVENTS:
            raise InputError(f"{name} takes no threshold: only {', '.join(PRICE_EVENTS)} do.")
        if not (given := _THRESHOLD.fullmatch(size if colon else "0")):
            raise InputError(f"{part!r} has no threshold such as {name}:10% or {name}:0.50.")
        triggers[Event(name)] = Threshold(Decimal(given[1].replace(",", ".")), bool(given[2]))
    if not triggers:
        raise InputError(f"Name at least one event of {', '.join(ITEM_EVENTS)}.")
    return triggers


class AlertRules(NamedTuple):
    triggers: Triggers
    exchange: Exchange

    def judge(
        self,
        before: Baseline | None,
        offer: Quote,
        mine: Decimal | None,
        like_mine: Decimal | None = None,
    ) -> tuple[Baseline, list[Occurrence]]:
        """Return the new baseline and the events to alert. `before` is None at first.

        `like_mine` is the offer's price for the user's pack and shipping, where that differs.
        """
        after, events = Baseline(offer), list[Occurrence]()
        if before:
            offer = _with_last_price(before.offer, offer)
            after, events = self._after_move(before, offer)
            events[:0] = _stock_events(before.offer, offer)
        was_below = bool(before and before.is_below_mine)
        compared = offer._replace(price=like_mine or offer.price)
        after = after._replace(is_below_mine=self._is_below(compared, mine, was_below))
        if after.is_below_mine and not was_below:
            is_comparable = before and before.offer.currency == offer.currency and compared == offer
            was = before.offer.price if before and is_comparable else None
            events.insert(0, Occurrence(Event.BELOW_MINE, was, compared.price, offer.currency))
        return after, [one for one in events if one.event in self.triggers]

    def _is_below(self, offer: Quote, mine: Decimal | None, was_below: bool) -> bool:
        threshold = self.triggers.get(Event.BELOW_MINE)
        if offer.price is None or mine is None or threshold is None or offer.is_sold_out:
            return False
        price = self.exchange.convert(offer.price, offer.currency)
        # A price that cannot be compared neither begins the condition nor ends it.
        return was_below if price is None else threshold.is_met(mine - price, mine)

    def _after_move(self, before: Baseline, offer: Quote) -> tuple[Baseline, list[Occurrence]]:
        """Return the baseline at the new price, and its drop or rise if that is large enough."""
        old, new = before.offer.price, offer.price
        if not (old and new):
            return Baseline(offer), []
        if before.offer.currency != offer.currency:
            has_returned = before.former and before.former.currency == offer.currency
            earlier = before.former if before.former and has_returned else offer
            return self._after_move(Baseline(earlier, former=before.offer), offer)
        if new == old:
            return before._replace(offer=offer), []
        highest, lowest = before.highest or old, before.lowest or old
        after = Baseline(offer, False, max(highest, new), min(lowest, new), before.former)
        event, start = (Event.DROP, highest) if new < old else (Event.RISE, lowest)
        threshold, gap = self.triggers.get(event, Threshold()), abs(new - start)
        if not threshold.is_percentage:
            gap = self.exchange.convert(gap, offer.currency) or gap
        if not threshold.is_met(gap, start):
            return after, []
        after = after._replace(highest=new) if event is Event.DROP else after._replace(lowest=new)
        return after, [Occurrence(event, start, new, offer.currency)]


def field_events(changes: Sequence[Change]) -> list[Occurrence]:
    """Return one `changed` for a record's changes. Its `old` and `new` are JSON objects."""
    fields = [change for change in changes if change not in (GONE, BACK)]
    old = json.dumps({one.field: one.old for one in fields}, default=float)
    new = json.dumps({one.field: one.new for one in fields}, default=float)
    return [Occurrence(Event.CHANGED, old, new, None)] if fields else []


def _with_last_price(old: Quote, offer: Quote) -> Quote:
    """Return the offer with the last known price, if it is sold out or shows none."""
    if DELISTED in (old, offer) or (offer.price and not offer.is_sold_out):
        return offer
    if offer.price is None and offer.availability is None:
        return old  # Nothing could be read, so there is no event.
    return old._replace(availability=offer.availability) if old.price else offer


def _stock_events(old: Quote, new: Quote) -> list[Occurrence]:
    if old == new:
        return []
    if DELISTED in (old, new):
        event = Event.LISTED if old == DELISTED else Event.DELISTED
        return [Occurrence(event, old.price, new.price, new.currency or old.currency)]
    if old.is_sold_out == new.is_sold_out:
        return []
    event = Event.SOLD_OUT if new.is_sold_out else Event.RESTOCK
    return [Occurrence(event, old.availability, new.availability, new.currency)]
