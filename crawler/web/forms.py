"""The fields of the forms that start a crawl or set up a watch: shops and settings."""

from __future__ import annotations

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from flask import current_app, request

from crawler.demo.server import demo_sites
from crawler.documents.urls import shop_of
from crawler.errors import InputError
from crawler.exports import LOOKUP_SPIDERS
from crawler.io.inputs.addresses import BETWEEN_SHOPS, read_url, split_shops
from crawler.watches.editing import WatchEdit, edit_watch
from crawler.watches.events import PRICE_EVENTS, Event, Threshold
from crawler.watches.queries.watches import all_watches, find_watch
from crawler.watches.receivers import receiver_id, service_name
from crawler.watches.watch import ListKind, Watch, WatchedShop
from crawler.web.queries.runs import latest_arguments
from crawler.web.uploads import Upload
from crawler.web.visit import folder, store, typed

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
    Event.CHANGED: "A field changes in a list, such as jobs",
}
_CONDITIONS = {
    "": "New, or what the list says",
    "new": "New items only",
    "used": "The cheapest used copy",
    "any": "The cheapest copy, new or used",
}
_THRESHOLD = re.compile(r"\d{1,9}(?:[.,]\d{1,4})? ?%?")
_BEFORE_ADDRESS = re.compile(r"=(?=https?://)")
_TEXTS = ("name", "mine", "cost", "every", "currency", "rates", "shops", "condition", "render")
_MOST_SHOPS = 100
_MOST_OFFERED = 20
_LONGEST_NAME = 60
_LONGEST_LINE = 2000


@dataclass(frozen=True, kw_only=True)
class WatchForm:
    """What the fields show. A receiver is not among them, as its address holds a password."""

    name: str = ""
    mine: str = ""
    cost: str = ""
    every: str = "24h"
    currency: str = ""
    rates: str = ""
    condition: str = ""
    with_shipping: bool = False
    render: str = "auto"
    own_shops: Sequence[tuple[str, str]] = ()  # the name and address of each that the watch has
    ticked: Sequence[str] = ()  # the addresses of other known shops
    shops: str = ""  # further ones, as typed
    dropped: Sequence[str] = ()  # the ids of the receivers that are to go
    # The receivers that were typed in a refused form: for each, its ticket and its service.
    held: Sequence[tuple[str, str]] = ()
    events: Sequence[str] = tuple(_WHEN)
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
            condition=watch.condition,
            with_shipping=watch.with_shipping,
            render=watch.render,
            own_shops=[
                ("" if shop.name == shop.site else shop.name, shop.url)
                for shop in watch.shops
                if shop.is_searched
            ],
            events=[*triggers, *([] if watch.mine else [Event.BELOW_MINE])],
            thresholds={event: _spelled(size) for event, size in triggers.items()},
        )

    @classmethod
    def as_sent(cls, tickets: Sequence[str] = ()) -> WatchForm:
        """Return what the request's form holds, and the receivers that have these tickets."""
        held = _held_receivers()
        return cls(
            **{name: typed(name) for name in _TEXTS},
            with_shipping=bool(typed("with_shipping")),
            ticked=[address for _, address in _ticked_shops()],
            own_shops=_own_shops(),
            held=[(one, service_name(held[one])) for one in tickets if one in held],
            dropped=request.form.getlist("drop"),
            events=request.form.getlist("event"),
            thresholds={event: typed(f"least-{event}") for event in PRICE_EVENTS},
        )

    @classmethod
    def as_refused(cls) -> WatchForm:
        """Return the form as it was sent. Its new receivers wait on the server, in memory."""
        tickets = request.form.getlist("held")
        if _is_receiver(url := typed("notify")):
            tickets.append(secrets.token_hex())
            _held_receivers()[tickets[-1]] = url
        return cls.as_sent(tickets)

    def periods(self) -> dict[str, str]:
        """Return the usual periods, and the watch's own if the command line gave it another."""
        return _PERIODS | {self.every: _PERIODS.get(self.every, f"Every {self.every}")}

    def receivers_of(self, watch: Watch) -> list[tuple[str, str, bool]]:
        """Return the id and the service of each receiver, and whether it is to go."""
        services = {receiver_id(url): service_name(url) for url in watch.receivers}
        return [(one, service, one in self.dropped) for one, service in services.items()]

    @staticmethod
    def conditions() -> dict[str, str]:
        return _CONDITIONS

    @staticmethod
    def choices(has_list: bool) -> list[tuple[str, str, bool]]:
        """Return each event, its words and whether it takes a threshold."""
        return [(one.value, _WHEN[one], one in PRICE_EVENTS) for one in _offered(has_list)]


def save_typed_watch(
    old: Watch | None, kind: ListKind, upload: Upload | None = None, *, names_shops: bool = False
) -> Watch:
    """Make or change a watch as the form says. A list that `names_shops` needs no others."""
    form = WatchForm.as_sent()
    receivers = _receivers(old, form)  # First, since a refused address is not kept.
    if not old and (taken := find_watch(store(), form.name)):
        raise InputError(f"There is a watch called {taken.name} already. Choose another name.")
    edit = WatchEdit(
        items=str(upload.path) if upload else None,
        sites=None if kind == "urls" else typed_shops(required=not names_shops),
        mine=form.mine,
        cost=form.cost,
        currency=form.currency,
        rates=form.rates,
        condition=form.condition,
        with_shipping=form.with_shipping,
        when=_when(form, has_list=kind != "catalogue"),
        every=form.every or None,
        render=typed_render().get("render", "auto"),
        receivers=receivers,
    )
    return edit_watch(store(), old.name if old else form.name, edit)[0]


def typed_page_limit() -> dict[str, str]:
    """Return the form's `max_pages` as a crawl's argument, or no argument if it is blank."""
    if not (most := typed("max_pages")):
        return {}
    if not (most.isascii() and most.isdigit() and 0 < float(most) < 10**9):
        raise InputError("The number of pages must be a whole number above 0, or empty.")
    return {"max_pages": most}


def typed_render() -> dict[str, str]:
    """Return the form's `render` as a crawl's argument, or no argument for the default."""
    if (render := typed("render")) not in ("", "auto", "always", "never"):
        raise InputError("Choose from the list when to use a browser.")
    return {"render": render} if render in ("always", "never") else {}


def period_in_words(hours: float) -> str:
    return _PERIODS.get(period := _period(hours), f"Every {period}")


def _period(hours: float) -> str:
    return f"{hours * 60:g}m" if hours < 1 else f"{hours:g}h"


def _spelled(threshold: Threshold) -> str:
    if not threshold.size:
        return ""
    return f"{threshold.size}%" if threshold.is_percentage else str(threshold.size)


def _offered(has_list: bool) -> list[Event]:
    left_out = Event.CHANGED if has_list else Event.BELOW_MINE
    return [event for event in _WHEN if event is not left_out]


def _when(form: WatchForm, *, has_list: bool) -> str:
    """Return the ticked events as `--when` takes them, or "" for every one."""
    offered = _offered(has_list)
    if set(offered) <= set(form.events) and not any(form.thresholds.values()):
        return ""
    triggers = []
    for event in (event for event in offered if event in form.events):
        least = form.thresholds.get(event, "")
        if least and not _THRESHOLD.fullmatch(least):
            raise InputError(
                f"{least!r} is not a percentage such as 10%, or an amount such as 0.50."
            )
        if form.mine or event is not Event.BELOW_MINE:
            triggers.append(f"{event}:{least}" if least else event)
    if not triggers:
        raise InputError('Select at least one alert. "Below my price" needs your price column.')
    return ";".join(triggers)


def _receivers(old: Watch | None, form: WatchForm) -> list[str]:
    """Return the receivers that stay, those of an earlier try of this form, and the new one."""
    urls = [url for url in (old.receivers if old else ()) if receiver_id(url) not in form.dropped]
    for ticket in request.form.getlist("held"):
        if ticket not in _held_receivers():
            raise InputError("The server was restarted. Type the address for alerts again.")
        urls.append(_held_receivers()[ticket])
    if (added := typed("notify")) and not _is_receiver(added):
        raise InputError(
            "Alerts cannot be sent to that address. Type it again, as in the examples below it."
        )
    return [*urls, added]


def _is_receiver(url: str) -> bool:
    try:
        return bool(url and service_name(url))
    except InputError:
        return False


def _held_receivers() -> dict[str, str]:
    """Return the receivers of refused forms, each by a random ticket that the browser gets."""
    held: dict[str, str] = current_app.extensions.setdefault("held_receivers", {})
    return held


def _own_shops() -> list[tuple[str, str]]:
    """Return the name and the address in each row of the form's own shops, as typed."""
    names, addresses = (
        [text.replace("\0", " ").strip() for text in request.form.getlist(name)]
        for name in ("shop_name", "shop_url")
    )
    return list(zip(names, addresses, strict=False))


def _ticked_shops() -> list[tuple[str, str]]:
    """Return the name and the address of each known shop that is ticked. A name may be any text."""
    parts = (_BEFORE_ADDRESS.split(text, 1) for text in request.form.getlist("shop"))
    return [("".join(name).replace("\0", " "), address) for *name, address in parts]


def known_shops(own: Sequence[WatchedShop] = ()) -> list[WatchedShop]:
    """Return the shops that were watched or searched, except the `own` ones and the demo's."""
    watched = [shop for one in all_watches(store()) for shop in one.shops if shop.is_searched]
    arguments = latest_arguments(store(), LOOKUP_SPIDERS)
    urls = (url for one in arguments for url in one.get("site", "").split(",") if "://" in url)
    searched = (WatchedShop(shop_of(url), url, shop_of(url)) for url in urls)
    left_out = {"", *demo_sites(folder()), *(shop.site for shop in own if shop.is_searched)}
    shops: dict[str, WatchedShop] = {}
    for shop in (*watched, *searched):
        if shop.site not in left_out and len(shops) < _MOST_OFFERED:
            shops.setdefault(shop.site, shop)
    return list(shops.values())


def typed_shops(*, required: bool = True) -> list[tuple[str, str]]:
    """Return the name, often empty, and the address of each shop that the form ticks or lists.

    Each is checked here, since the commands would take some texts for the name of a file.
    """
    text = typed("shops")
    chosen = [(name, address) for name, address in (*_own_shops(), *_ticked_shops()) if address]
    lines = (*(address for _, address in chosen), *BETWEEN_SHOPS.split(text))
    if any(len(line) > _LONGEST_LINE for line in lines):
        raise InputError(f"A shop's address can have at most {_LONGEST_LINE:,} characters.")
    shops = [(name, read_url(address)) for name, address in chosen]
    names: dict[str, str] = {}
    for name, url in (*shops, *split_shops(text)):
        names[url] = " ".join(name.split())[:_LONGEST_NAME] or names.get(url, "")
    if len(names) > _MOST_SHOPS:
        raise InputError(f"That is more than the limit of {_MOST_SHOPS} shops.")
    if required and not names:
        raise InputError("Add a shop's address, such as https://shop.example.")
    return [(name, url) for url, name in names.items()]
