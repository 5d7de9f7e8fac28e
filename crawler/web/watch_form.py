"""A watch's settings as the fields of a form, and back."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from flask import request

from crawler.errors import InputError
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.events import ITEM_EVENTS, PRICE_EVENTS, Event, Threshold
from crawler.watches.receivers import service_name
from crawler.watches.watch import ListKind, Watch
from crawler.web.shop_fields import typed_shops
from crawler.web.uploads import Upload
from crawler.web.visit import store, typed

_PERIODS = {
    "15m": "Every 15 minutes",
    "1h": "Every hour",
    "6h": "Every 6 hours",
    "12h": "Twice a day",
    "24h": "Once a day",
    "168h": "Once a week",
}
_WHEN = {
    Event.BELOW_MINE: "A shop goes below my price",
    Event.DROP: "A price drops",
    Event.RISE: "A price rises",
    Event.RESTOCK: "It is back in stock",
    Event.SOLD_OUT: "It sells out",
    Event.LISTED: "A shop starts to list it",
    Event.DELISTED: "A shop stops listing it",
}
_THRESHOLD = re.compile(r"\d{1,9}(?:[.,]\d{1,4})? ?%?")
_TEXTS = ("name", "mine", "cost", "every", "currency", "rates", "shops")


@dataclass(frozen=True, kw_only=True)
class WatchForm:
    """What the fields show. A receiver is not among them, as its address holds a password."""

    name: str = ""
    mine: str = ""
    cost: str = ""
    every: str = "24h"
    currency: str = ""
    rates: str = ""
    shops: str = ""  # as typed
    ticked: Sequence[str] = ()  # the addresses of known shops
    events: Sequence[str] = ITEM_EVENTS
    thresholds: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, watch: Watch) -> WatchForm:
        triggers = watch.rules.triggers
        return cls(
            name=watch.name,
            mine=watch.mine,
            cost=watch.cost,
            every=_period(watch.every),
            currency=watch.currency,
            rates=watch.rates,
            ticked=[shop.url for shop in watch.shops],
            events=[*triggers, *([] if watch.mine else [Event.BELOW_MINE])],
            thresholds={event: _spelled(size) for event, size in triggers.items()},
        )

    @classmethod
    def as_sent(cls) -> WatchForm:
        return cls(
            **{name: typed(name) for name in _TEXTS},
            ticked=[shop.partition("=")[2] for shop in request.form.getlist("shop")],
            events=request.form.getlist("event"),
            thresholds={event: typed(f"least-{event}") for event in PRICE_EVENTS},
        )

    def periods(self) -> dict[str, str]:
        """The usual periods, and the watch's own if the command line gave it another."""
        return _PERIODS | {self.every: _PERIODS.get(self.every, f"Every {self.every}")}

    def choices(self) -> list[tuple[str, str, bool]]:
        """Each event, its words and whether it takes a threshold."""
        return [(event.value, words, event in PRICE_EVENTS) for event, words in _WHEN.items()]


def save_typed_watch(old: Watch | None, kind: ListKind, upload: Upload | None = None) -> Watch:
    """Make or change a watch as the form that was sent says."""
    form = WatchForm.as_sent()
    shops = [] if kind == "urls" else typed_shops()
    edit = WatchEdit(
        items=str(upload.path) if upload else None,
        sites=[f"{name}={url}" if name else url for name, url in shops] or None,
        mine=form.mine,
        cost=form.cost,
        currency=form.currency,
        rates=form.rates,
        when=_when(form),
        every=form.every or None,
        receivers=_receivers(old),
    )
    return edit_watch(store(), old.name if old else form.name, edit)[0]


def period_in_words(hours: float) -> str:
    return _PERIODS.get(period := _period(hours), f"Every {period}")


def _period(hours: float) -> str:
    return f"{hours * 60:g}m" if hours < 1 else f"{hours:g}h"


def _spelled(threshold: Threshold) -> str:
    return f"{threshold.size}{'%' * threshold.is_percentage}" if threshold.size else ""


def _when(form: WatchForm) -> str:
    events = [event for event in ITEM_EVENTS if event in form.events]
    if events == list(ITEM_EVENTS) and not any(form.thresholds.values()):
        return ""
    triggers = []
    for event in events:
        least = form.thresholds.get(event, "")
        if least and not _THRESHOLD.fullmatch(least):
            raise InputError(
                f"{least!r} is neither a share such as 10% nor an amount such as 0.50."
            )
        if form.mine or event is not Event.BELOW_MINE:
            triggers.append(f"{event}:{least}" if least else event)
    if not triggers:
        raise InputError("Tick something to be told of. To hear of lower prices, choose your own.")
    return ";".join(triggers)


def _receivers(old: Watch | None) -> list[str]:
    dropped = request.form.getlist("drop")
    kept = [url for at, url in enumerate(old.receivers if old else ()) if str(at) not in dropped]
    if added := typed("notify"):
        try:
            service_name(added)
        except InputError:
            raise InputError(
                "Alerts cannot be sent to that address. Write it as in the examples below its box."
            ) from None
    return [*kept, added] if added else kept
