"""Alerts as one message that a person can read."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from crawler.io.outputs.terminal import command_hint
from crawler.text.money import format_money
from crawler.watches.events import SHOP_EVENTS, Event
from crawler.watches.watch import Watch
from crawler.wording import counted

_HEADINGS = {
    Event.SHOP_FAILING: "Shops whose prices cannot be seen",
    Event.SHOP_RECOVERED: "Shops that answer again",
    Event.BELOW_MINE: "Below your price",
    Event.DROP: "Price drops",
    Event.RISE: "Price rises",
    Event.RESTOCK: "Back in stock",
    Event.SOLD_OUT: "Sold out",
    Event.LISTED: "Newly listed",
    Event.DELISTED: "No longer listed",
    Event.CHANGED: "Changed",
}
_LONGEST_TITLE = 100


class Alert(NamedTuple):
    id: int
    watch: str
    event: Event
    key: str
    title: str | None
    variant: str | None
    site: str
    url: str
    # A price; for stock the availability, for a shop the cause, and for a record its fields.
    old: Decimal | str | dict[str, Any] | None
    new: Decimal | str | dict[str, Any] | None
    currency: str | None
    mine: Decimal | None
    seen_at: float
    waiting: bool  # in the outbox


class Message(NamedTuple):
    title: str
    body: str


# Whether a service can take the message.
Fits = Callable[[Message], bool]


def summary(alerts: Sequence[Alert]) -> str:
    counts = Counter(alert.event for alert in alerts)
    kinds = ", ".join(f"{counts[event]:,} {event}" for event in Event if counts[event])
    return f"{counted(len(alerts), 'alert')}: {kinds}"


def describe(alert: Alert, watch: Watch) -> str:
    """Return the alert in one line, without its event's name."""
    if alert.event in SHOP_EVENTS:
        return f"{watch.name_of(alert.site)}: {alert.new or 'its prices can be seen again'}"
    title = _title(alert)[:_LONGEST_TITLE]
    item = f"{title} ({alert.key})" if title and _is_code(alert.key) else title or alert.key
    return f"{item} at {watch.name_of(alert.site)}{_amounts(alert, watch.rules.exchange.currency)}"


def fold_undercuts(alerts: Sequence[Alert]) -> list[Alert]:
    """Leave out each `drop` that has a `below-mine` from the same reading. The order is kept.

    The `below-mine` then has the price before the drop as its `old`.
    """
    drops = {_reading(alert): alert for alert in alerts if alert.event is Event.DROP}
    undercuts = {_reading(alert) for alert in alerts if alert.event is Event.BELOW_MINE}
    folded = []
    for alert in alerts:
        if alert.event is Event.BELOW_MINE:
            folded.append(alert._replace(old=drops.get(_reading(alert), alert).old))
        elif alert.event is not Event.DROP or _reading(alert) not in undercuts:
            folded.append(alert)
    return folded


def digest(alerts: Sequence[Alert], watches: Mapping[str, Watch], fits: Fits) -> Message:
    """List the alerts by watch and event, the most urgent first. What does not fit is counted."""
    title = f"{', '.join(sorted({alert.watch for alert in alerts}))}: {summary(alerts)}"
    order = list(Event)
    ranked = sorted(
        fold_undercuts(alerts), key=lambda alert: (alert.watch, order.index(alert.event), alert.id)
    )
    entries = list(_entries(ranked, watches))

    def with_first(count: int) -> Message:
        body = "".join(entries[:count])
        if count < len(entries):
            body += f"\n{len(entries) - count:,} more are in {command_hint('export alerts')}."
        return Message(title, body.strip())

    if fits(whole := with_first(len(entries))):
        return whole
    shown = bisect_left(range(1, len(entries)), True, key=lambda count: not fits(with_first(count)))
    if shown:
        return with_first(shown)
    first = min(ranked, key=lambda alert: order.index(alert.event))
    return _short_digest(first, len(ranked) - 1, watches[first.watch], fits)


def _entries(ranked: Sequence[Alert], watches: Mapping[str, Watch]) -> Iterator[str]:
    """Yield the text of each alert. The first of a group starts with the group's heading."""
    has_several_watches = ranked[0].watch != ranked[-1].watch
    last_heading = ""
    for alert in ranked:
        heading = _HEADINGS[alert.event]
        if has_several_watches:
            heading = f"{alert.watch}: {heading}"
        entry = f"- {describe(alert, watches[alert.watch])}\n  {alert.url}\n"
        yield entry if heading == last_heading else f"\n{heading}\n{entry}"
        last_heading = heading


def _short_digest(alert: Alert, others: int, watch: Watch, fits: Fits) -> Message:
    """Give the most urgent alert in one line, for a text message. Its names are cut to fit."""
    if alert.event is Event.BELOW_MINE:
        alert = alert._replace(old=None)
    amounts = _amounts(alert, watch.rules.exchange.currency)
    more = f" (+{others:,} more)" if others else ""
    item, shop = _title(alert) or alert.key, watch.name_of(alert.site)
    for longest in range(_LONGEST_TITLE, 0, -2):
        about = f"{item[:longest]} at {shop[:longest]}{amounts}" if item else shop[:longest]
        message = Message("", f"{alert.event}: {about}{more}")
        if fits(message):
            return message
    return Message("", counted(others + 1, "alert"))


def _reading(alert: Alert) -> Alert:
    """Return what the alerts of one item at one shop at one time have in common."""
    return alert._replace(id=0, event=Event.DROP, old=None, mine=None, waiting=False)


def _title(alert: Alert) -> str:
    return " ".join(", ".join(filter(None, (alert.title, alert.variant))).split())


def _is_code(key: str) -> bool:
    """Return False for a key that is an address, or is made from a title."""
    return ":" not in key


def _amounts(alert: Alert, own_currency: str | None) -> str:
    old, new = alert.old, alert.new
    if isinstance(old, dict) and isinstance(new, dict):
        moves = (f"{name} from {_shown(old[name])} to {_shown(new[name])}" for name in new)
        return f": {'; '.join(moves)}"
    if not isinstance(new, Decimal):
        return f": was {_money(old, alert.currency)}" if isinstance(old, Decimal) else ""
    price = _money(new, alert.currency)
    if isinstance(old, Decimal) and old and old != new:
        price = f"{old} to {price} ({(new - old) / old:+.1%})"
    if alert.event is Event.BELOW_MINE:
        return f": {price}, yours is {_money(alert.mine, own_currency)}"
    return f": {price}"


def _shown(value: Any) -> str:
    text = "; ".join(map(str, value)) if isinstance(value, list) else str(value)
    return "nothing" if value is None else f'"{text[:_LONGEST_TITLE]}"'


def _money(amount: Decimal | None, currency: str | None) -> str:
    return "" if amount is None else format_money(amount, currency)
