"""What a watch believes of an offer, and the events between one belief and the next."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from crawler.errors import InputError
from crawler.watches.exchange import Exchange
from crawler.watches.offers import DELISTED, Quote

_THRESHOLD = re.compile(r"(\d{1,9}(?:[.,]\d{1,4})?) ?(%?)")


class Event(StrEnum):
    """The most pressing first."""

    BELOW_MINE = "below-mine"
    DROP = "drop"
    RISE = "rise"
    RESTOCK = "restock"
    SOLD_OUT = "sold-out"
    LISTED = "listed"
    DELISTED = "delisted"


PRICE_EVENTS = (Event.BELOW_MINE, Event.DROP, Event.RISE)


class Threshold(NamedTuple):
    """The least gap that counts: a percentage, or an amount in the user's currency."""

    size: Decimal = Decimal(0)
    is_percentage: bool = False

    def is_met(self, gap: Decimal, base: Decimal) -> bool:
        return gap > 0 and gap >= (self.size * base / 100 if self.is_percentage else self.size)


Triggers = Mapping[Event, Threshold]


class Standing(NamedTuple):
    """What a watch believes of one item at one shop."""

    offer: Quote  # Its price is the last that was known, and does not move while it is sold out.
    is_below_mine: bool = False


class Occurrence(NamedTuple):
    event: Event
    old: Decimal | str | None  # a price, or for stock the availability
    new: Decimal | str | None


def read_triggers(text: str) -> dict[Event, Threshold]:
    """The events in a text such as `below-mine,drop:10%,rise:0.50`."""
    triggers = {}
    for part in filter(None, map(str.strip, re.split(r";|,(?!\d)", text))):
        name, colon, size = map(str.strip, part.partition(":"))
        name = re.sub(r"[ _]", "-", name.lower())
        if name not in list(Event):
            close = difflib.get_close_matches(name, list(Event), n=1)
            advice = f"did you mean {close[0]}?" if close else f"use {', '.join(Event)}."
            raise InputError(f"There is no event {name!r}: {advice}")
        if colon and name not in PRICE_EVENTS:
            raise InputError(f"{name} takes no threshold: only {', '.join(PRICE_EVENTS)} do.")
        if not (given := _THRESHOLD.fullmatch(size if colon else "0")):
            raise InputError(f"{part!r} has no threshold such as {name}:10% or {name}:0.50.")
        triggers[Event(name)] = Threshold(Decimal(given[1].replace(",", ".")), bool(given[2]))
    if not triggers:
        raise InputError(f"Name at least one event of {', '.join(Event)}.")
    return triggers


class AlertRules(NamedTuple):
    triggers: Triggers
    exchange: Exchange

    def judge(
        self, before: Standing | None, offer: Quote, mine: Decimal | None
    ) -> tuple[Standing, list[Occurrence]]:
        """The standing after this reading, and the events to alert. `before` is None at first."""
        old = before.offer if before else None
        if old and DELISTED not in (old, offer) and (offer.is_sold_out or offer.price is None):
            if offer.price is None and offer.availability is None:
                offer = old  # Nothing could be read, which is no news.
            elif old.price:
                offer = old._replace(availability=offer.availability)
        after = Standing(offer, self._is_below(offer, mine))
        events = list(self._between(old, offer)) if old else []
        if after.is_below_mine and not (before and before.is_below_mine):
            was = old.price if old and old.currency == offer.currency else None
            events.insert(0, Occurrence(Event.BELOW_MINE, was, offer.price))
        return after, [one for one in events if one.event in self.triggers]

    def _is_below(self, offer: Quote, mine: Decimal | None) -> bool:
        price = self.exchange.convert(offer.price, offer.currency)
        threshold = self.triggers.get(Event.BELOW_MINE)
        if price is None or mine is None or threshold is None or offer.is_sold_out:
            return False
        return threshold.is_met(mine - price, mine)

    def _between(self, old: Quote, new: Quote) -> Iterator[Occurrence]:
        if DELISTED in (old, new):
            if old != new:
                event = Event.LISTED if old == DELISTED else Event.DELISTED
                yield Occurrence(event, old.price, new.price)
            return
        if old.is_sold_out != new.is_sold_out:
            event = Event.SOLD_OUT if new.is_sold_out else Event.RESTOCK
            yield Occurrence(event, old.availability, new.availability)
        if old.price and new.price and old.currency == new.currency:
            event = Event.DROP if new.price < old.price else Event.RISE
            threshold, gap = self.triggers.get(event, Threshold()), abs(new.price - old.price)
            if not threshold.is_percentage:
                gap = self.exchange.convert(gap, new.currency) or gap
            if threshold.is_met(gap, old.price):
                yield Occurrence(event, old.price, new.price)
