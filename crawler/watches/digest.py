"""Alerts as one message that a person can read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from crawler.watches.events import Event
from crawler.watches.watch import Watch
from crawler.wording import counted

_HEADINGS = {
    Event.BELOW_MINE: "Below your price",
    Event.DROP: "Price drops",
    Event.RISE: "Price rises",
    Event.RESTOCK: "Back in stock",
    Event.SOLD_OUT: "Sold out",
    Event.LISTED: "Newly listed",
    Event.DELISTED: "No longer listed",
}
_LONGEST_TITLE = 100
_ROOM_FOR_THE_REST = 50


class Alert(NamedTuple):
    id: int
    watch: str
    event: Event
    key: str
    title: str | None
    site: str
    url: str
    old: Decimal | str | None  # a price, or for stock the availability
    new: Decimal | str | None
    currency: str | None
    mine: Decimal | None
    seen_at: float
    waiting: bool  # in the outbox


def summary(alerts: Sequence[Alert]) -> str:
    counts = Counter(alert.event for alert in alerts)
    kinds = ", ".join(f"{counts[event]:,} {event}" for event in Event if counts[event])
    return f"{counted(len(alerts), 'alert')}: {kinds}"


def describe(alert: Alert, watch: Watch) -> str:
    """The alert in one line, without its event's name."""
    shop = next((shop.name for shop in watch.shops if shop.site == alert.site), alert.site)
    title = " ".join((alert.title or "").split())[:_LONGEST_TITLE]
    item = f"{title} ({alert.key})" if title and _is_code(alert.key) else title or alert.key
    return f"{item} at {shop}{_amounts(alert, watch.rules.exchange.currency)}"


def digest(alerts: Sequence[Alert], watches: Mapping[str, Watch], longest: int) -> str:
    """The alerts by watch and event, the most pressing first. What does not fit is counted."""
    order = list(Event)
    text, heading = "", ""
    ranked = sorted(alerts, key=lambda alert: (alert.watch, order.index(alert.event), alert.id))
    has_several = ranked[0].watch != ranked[-1].watch
    for shown, alert in enumerate(ranked):
        entry = f"- {describe(alert, watches[alert.watch])}\n  {alert.url}\n"
        if heading != (own := f"{alert.watch}: " * has_several + _HEADINGS[alert.event]):
            heading, entry = own, f"\n{own}\n{entry}"
        if len(text) + len(entry) > longest - _ROOM_FOR_THE_REST:
            text += f"\n{len(alerts) - shown:,} more are in `export alerts`."
            break
        text += entry
    return text.strip()


def _is_code(key: str) -> bool:
    """A key may also be an address, or be made of a title."""
    return ":" not in key


def _amounts(alert: Alert, own_currency: str | None) -> str:
    old, new = alert.old, alert.new
    if not isinstance(new, Decimal):
        return f": was {_money(old, alert.currency)}" if isinstance(old, Decimal) else ""
    price = _money(new, alert.currency)
    if alert.event is Event.BELOW_MINE:
        return f": {price}, yours is {_money(alert.mine, own_currency)}"
    if isinstance(old, Decimal):
        return f": {old} to {price} ({(new - old) / old:+.1%})"
    return f": {price}"


def _money(amount: Decimal | None, currency: str | None) -> str:
    return f"{amount} {currency or ''}".strip()
