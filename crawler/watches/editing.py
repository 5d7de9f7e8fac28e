"""Making and changing a watch from what the user typed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from crawler.errors import InputError
from crawler.io.inputs.readings import choose_reading
from crawler.store.database import Store
from crawler.watches.events import Event, read_triggers
from crawler.watches.exchange import Exchange, likely_currency, read_currency, read_rates
from crawler.watches.lists import as_price_list, column_named, read_shops, readings_of_list
from crawler.watches.queries.alerts import Outbox
from crawler.watches.queries.watches import (
    all_watches,
    find_watch,
    likely_currency_of,
    line_counts,
    list_of,
    save_watch,
)
from crawler.watches.receivers import service_name
from crawler.watches.watch import ListKind, PriceList, Watch, WatchedShop

_NAME = re.compile(r"\w(?:[\w -]{0,58}\w)?")
_PERIOD = re.compile(r"(\d{1,5}(?:[.,]\d+)?) ?([mhd]?)(?:in(?:ute)?|our|ay)?s?")
_HOURS = {"m": 1 / 60, "h": 1, "": 1, "d": 24}
_NOTES_TO_SHOW = 10


@dataclass(frozen=True, kw_only=True)
class WatchEdit:
    """What the user typed. None leaves a setting as it is, and an empty one takes it away."""

    items: str | None = None  # a FILE or LIST
    sites: Sequence[str] | None = None
    mine: str | None = None
    cost: str | None = None
    currency: str | None = None
    rates: str | None = None
    when: str | None = None
    every: str | None = None
    render: str | None = None
    paused: bool | None = None
    receivers: Sequence[str] | None = None


def edit_watch(
    store: Store,
    name: str,
    edit: WatchEdit,
    default_shops: Callable[[ListKind], list[WatchedShop]] = lambda kind: [],
) -> tuple[Watch, list[str]]:
    """Make or change the watch. Return it, and what to tell the user about lines of its list."""
    old = find_watch(store, name)
    if old is None and not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a watch: use up to 60 letters, digits, - and _.")
    shops = read_shops(edit.sites) if edit.sites else list(old.shops) if old else []
    if edit.items is not None:
        price_list = _chosen_reading(edit.items, old, has_sites=bool(edit.sites))
    elif old:
        price_list = list_of(store, old)
    elif edit.sites:
        price_list = PriceList("catalogue", ["url"], [])
    else:
        raise InputError(
            f"There is no watch {name!r} yet: give it a --list FILE, a --site URL or both."
        )
    watch = replace(
        old or Watch(name=name, kind=price_list.kind, columns=(), shops=()),
        kind=price_list.kind,
        columns=price_list.columns,
        **dict(_settings(edit)),
    )
    watch = replace(
        watch,
        mine=column_named(watch.mine, watch.columns, "--mine"),
        cost=column_named(watch.cost, watch.columns, "--cost"),
    )
    if edit.when and Event.BELOW_MINE in watch.rules.triggers and not watch.mine:
        raise InputError("below-mine needs your own prices: name their column with --mine.")
    if watch.kind != "urls" and not any(shop.is_searched for shop in shops):
        shops = default_shops(watch.kind)
        if not shops:
            raise InputError("Name the shops to watch, as in --site https://shop.example.")
    watch = replace(watch, shops=price_list.shops(shops))
    watch = replace(watch, likely_currency=likely_currency_of(store, watch, price_list))
    save_watch(store, watch, price_list.lines if edit.items is not None else None)
    is_news = (edit.items, edit.mine, edit.cost) != (None, None, None)
    return watch, _remarks(watch, price_list) if is_news else []


def overview(store: Store) -> list[dict[str, Any]]:
    """A row for each watch. Of a receiver it names the service alone."""
    lines, waiting = line_counts(store), Outbox(store).counts()
    return [
        {
            "watch": watch.name,
            "state": "paused" if watch.paused else "active",
            "lines": lines.get(watch.name, 0),
            "shops": [shop.name for shop in watch.shops],
            "mine": watch.mine,
            "cost": watch.cost,
            "when": "any event" if watch.when == Watch.when else watch.when,
            "every": f"{watch.every:g}h",
            "notify": [service_name(url) for url in watch.receivers],
            "undelivered": waiting.get(watch.name, 0),
        }
        for watch in all_watches(store)
    ]


def _chosen_reading(argument: str, old: Watch | None, *, has_sites: bool) -> PriceList:
    """Addresses are followed where no shop is named to search for the codes beside them."""
    wants_addresses = old.kind == "urls" if old else not has_sites
    return as_price_list(
        choose_reading(readings_of_list(argument), wants_addresses=wants_addresses)
    )


def _settings(edit: WatchEdit) -> Iterator[tuple[str, Any]]:
    given = {name: value for name, value in asdict(edit).items() if value is not None}
    read_rates(edit.rates or "")
    read_triggers(edit.when or Watch.when)
    given |= {"when": Watch.when} if edit.when == "" else {}
    if edit.currency:
        given["currency"] = read_currency(edit.currency)
    if edit.every is not None:
        given["every"] = _hours(edit.every)
    if edit.render not in (None, "auto", "always", "never"):
        raise InputError(f"--render must be auto, always or never, not {edit.render!r}.")
    if edit.receivers is not None:
        given["receivers"] = list(dict.fromkeys(filter(None, map(str.strip, edit.receivers))))
        for url in given["receivers"]:
            service_name(url)  # It refuses what Apprise cannot use.
    return ((name, value) for name, value in given.items() if name not in ("items", "sites"))


def _hours(text: str) -> float:
    period = _PERIOD.fullmatch(text.strip().lower())
    if period and (hours := float(period[1].replace(",", ".")) * _HOURS[period[2]]):
        return hours
    raise InputError(f"--every must be a period such as 6h or 2d, not {text!r}.")


def _remarks(watch: Watch, price_list: PriceList) -> list[str]:
    rates = read_rates(watch.rates)
    cells = price_list.cells_of(watch.mine or watch.cost)
    exchange = Exchange(watch.rules.exchange.currency or likely_currency(cells, (), rates), rates)
    remarks = []
    for line in price_list.lines:
        if line.note:
            verdict = "" if line.key else " is invalid"
            remarks.append(f"Line {line.number} ({line.query[:60]}){verdict}: {line.note}.")
        for column in filter(None, (watch.mine, watch.cost)):
            try:
                exchange.own(cell := line.cells[watch.columns.index(column)])
            except ValueError as error:
                remarks.append(f"Line {line.number}: {column} ({cell[:60]}) is not used: {error}.")
    if (more := len(remarks) - _NOTES_TO_SHOW) > 0:
        remarks[_NOTES_TO_SHOW:] = [f"There are {more:,} more, in the `note` column of `compare`."]
    return remarks
