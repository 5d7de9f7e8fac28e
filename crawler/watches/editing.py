"""Making and changing a watch from what the user typed."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from crawler.errors import InputError
from crawler.io.inputs.readings import choose_reading
from crawler.io.inputs.roles import describe_columns
from crawler.io.inputs.samples import read_record_samples
from crawler.matching.like_for_like import read_condition
from crawler.store.database import Store
from crawler.watches.events import Event, read_triggers
from crawler.watches.exchange import Exchange, likely_currency, read_currency, read_rates
from crawler.watches.lists import (
    ShopArgument,
    as_price_list,
    column_named,
    read_shops,
    readings_of_list,
)
from crawler.watches.queries.alerts import Outbox
from crawler.watches.queries.decisions import carry_decisions
from crawler.watches.queries.health import failing_shops
from crawler.watches.queries.watches import (
    all_watches,
    find_watch,
    likely_currency_of,
    line_counts,
    list_of,
    save_watch,
)
from crawler.watches.receivers import service_name
from crawler.watches.review import edited_keys
from crawler.watches.watch import ListKind, PriceList, Watch, WatchedShop
from crawler.wording import iso_time

LONGEST_NAME = 60
# A name is also the name of a download, and must not look like a file or an option in a command.
_UNUSABLE_IN_NAME = re.compile(r'[/\\:*?"<>|]|^[-.~ ]| $|\.[A-Za-z]+$')
_PERIOD = re.compile(r"(\d{1,5}(?:[.,]\d+)?) ?([mhd]?)(?:in(?:ute)?|our|ay)?s?")
_HOURS = {"m": 1 / 60, "h": 1, "": 1, "d": 24}
_NOTES_TO_SHOW = 10


@dataclass(frozen=True, kw_only=True)
class WatchEdit:
    """What the user typed. None leaves a setting as it is, and an empty one takes it away."""

    items: str | None = None  # a FILE or LIST
    sites: Sequence[ShopArgument] | None = None
    mine: str | None = None
    cost: str | None = None
    currency: str | None = None
    rates: str | None = None
    when: str | None = None
    every: str | None = None
    render: str | None = None
    samples: str | None = None  # a FILE
    condition: str | None = None
    with_shipping: bool | None = None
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
    if old is None and not is_usable_name(name):
        raise InputError(
            f"{name[:80]!r} cannot be the name of a watch. Use 1 to {LONGEST_NAME} characters, "
            'none of / \\ : * ? " < > |, and no file ending such as .csv. '
            "Start with a letter or a digit."
        )
    shops = _named_shops(old, edit)
    price_list, column_notes = _list_after(store, name, old, edit)
    watch = replace(
        old or Watch(name=name, kind=price_list.kind, columns=(), shops=()),
        kind=price_list.kind,
        columns=price_list.columns,
        **dict(_settings(edit)),
    )
    watch = _with_own_prices(watch, edit)
    watch = replace(watch, shops=_shops_for(price_list, shops, default_shops))
    if watch.samples and watch.kind != "catalogue":
        raise InputError("--samples is for a watch with no --list.")
    if old and old.kind == "catalogue":
        watch = _after_replaced_addresses(store, old, watch)
    watch = replace(watch, likely_currency=likely_currency_of(store, watch, price_list))
    lines = None if edit.items is None else price_list.lines
    if old and lines:
        carry_decisions(store, edited_keys(list_of(store, old).lines, lines))
    watch = _with_times(old, watch, has_new_list=lines is not None)
    save_watch(store, watch, lines)
    if (edit.items, edit.mine, edit.cost) == (None, None, None):
        return watch, []
    return watch, column_notes + _remarks(watch, price_list)


def is_usable_name(name: str) -> bool:
    fits = 0 < len(name) <= LONGEST_NAME and name.isprintable()
    return fits and not _UNUSABLE_IN_NAME.search(name)


def overview(store: Store) -> list[dict[str, Any]]:
    """Return a row for each watch. Of a receiver it names the service alone."""
    lines, waiting = line_counts(store), Outbox(store).counts()
    return [
        {
            "watch": watch.name,
            "state": _state(store, watch),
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


def failure_notes(store: Store, watch: Watch) -> list[str]:
    """Return a sentence for each shop whose prices the watch cannot see."""
    return [
        f"{watch.name}: {watch.name_of(shop.site)} has been failing since "
        f"{iso_time(shop.failing_since)}: {shop.failure.rstrip('.')}."
        for shop in failing_shops(store, watch.name)
    ]


def _state(store: Store, watch: Watch) -> str:
    if watch.paused:
        return "paused"
    return "with problems" if failing_shops(store, watch.name) else "active"


def _named_shops(old: Watch | None, edit: WatchEdit) -> list[WatchedShop]:
    """Return the shops that have a name already: the user's, and those of the list's columns."""
    earlier = list(old.shops) if old else []
    if edit.sites is None:
        return earlier
    given = read_shops(edit.sites)
    taken = {text for shop in given for text in (shop.site, shop.name)}
    listed = (shop for shop in earlier if not shop.is_searched)
    return given + [shop for shop in listed if taken.isdisjoint((shop.site, shop.name))]


def _with_times(old: Watch | None, new: Watch, *, has_new_list: bool) -> Watch:
    """Note the time of a change that needs a check, and of the start of a pause."""
    if has_new_list or _needs_check(old, new):
        new = replace(new, changed_at=time.time())
    if new.paused and not (old and old.paused):
        new = replace(new, paused_at=time.time())
    return new


def _needs_check(old: Watch | None, new: Watch) -> bool:
    """Return True if the new settings ask the shops for something that the old ones did not."""
    if old is None or {shop.url for shop in new.shops} - {shop.url for shop in old.shops}:
        return True
    is_same = (old.render, old.condition) == (new.render, new.condition)
    return not is_same or list(old.samples) != list(new.samples)


def _list_after(
    store: Store, name: str, old: Watch | None, edit: WatchEdit
) -> tuple[PriceList, list[str]]:
    """Return the list that the watch is to have, and how a new list's columns were read."""
    if edit.items is None:
        if old:
            return list_of(store, old), []
        if edit.sites:
            return PriceList("catalogue", ["url"], []), []
        raise InputError(
            f"There is no watch {name!r} yet: give it a --list FILE, a --site URL or both."
        )
    if old and old.kind == "catalogue":
        raise InputError(
            f"{old.name} watches all that its shops sell, so it takes no list. "
            "Watch the list under another name, or remove this watch first."
        )
    # Addresses are followed where no shop is named to search for the codes beside them.
    wants_addresses = old.kind == "urls" if old else not edit.sites
    readings = readings_of_list(edit.items)
    found = choose_reading(readings, wants_addresses=wants_addresses)
    return as_price_list(found), describe_columns(found)


def _shops_for(
    price_list: PriceList,
    named: list[WatchedShop],
    default_shops: Callable[[ListKind], list[WatchedShop]],
) -> list[WatchedShop]:
    names_shops = price_list.kind == "urls" or any(line.pinned for line in price_list.lines)
    if not (names_shops or any(shop.is_searched for shop in named)):
        named = default_shops(price_list.kind)
        if not named:
            raise InputError("Name the shops to watch, as in --site https://shop.example.")
    return price_list.shops(named)


def _with_own_prices(watch: Watch, edit: WatchEdit) -> Watch:
    """Return the watch with the list's own spelling of the user's price and cost columns."""
    wants_below_mine = bool(edit.when) and Event.BELOW_MINE in watch.rules.triggers
    if watch.kind == "catalogue" and (watch.mine or watch.cost or wants_below_mine):
        raise InputError("--mine, --cost and below-mine need a watch with a --list of your own.")
    if wants_below_mine and not watch.mine:
        raise InputError("below-mine needs your own prices: name their column with --mine.")
    mine = column_named(watch.mine, watch.columns, "--mine")
    return replace(watch, mine=mine, cost=column_named(watch.cost, watch.columns, "--cost"))


def _after_replaced_addresses(store: Store, old: Watch, new: Watch) -> Watch:
    """Forget what a shop listed if its address or the samples change, to avoid false alerts."""
    addresses = {shop.url for shop in new.shops}
    has_same_samples = list(old.samples) == list(new.samples)
    kept = [shop for shop in old.shops if shop.url in addresses and has_same_samples]
    if len(kept) < len(old.shops):
        save_watch(store, replace(old, shops=kept))
    subjects = {shop.url: shop.subject for shop in kept}
    return replace(
        new, shops=[one._replace(subject=subjects.get(one.url, "")) for one in new.shops]
    )


def _settings(edit: WatchEdit) -> Iterator[tuple[str, Any]]:
    """Check the settings that the edit gives, and return their names and values."""
    given = {name: value for name, value in asdict(edit).items() if value is not None}
    read_rates(edit.rates or "")
    read_triggers(edit.when or Watch.when)
    if edit.when == "":
        given["when"] = Watch.when
    for name, read in (("currency", read_currency), ("condition", read_condition)):
        if given.get(name):
            given[name] = read(given[name])
    if edit.samples is not None:
        given["samples"] = read_record_samples(edit.samples) if edit.samples else []
    if edit.every is not None:
        given["every"] = _hours(edit.every)
    if edit.render not in (None, "auto", "always", "never"):
        raise InputError(f"--render must be auto, always or never, not {edit.render!r}.")
    if edit.receivers is not None:
        given["receivers"] = _receivers(edit.receivers)
    return ((name, value) for name, value in given.items() if name not in ("items", "sites"))


def _receivers(typed: Sequence[str]) -> list[str]:
    urls = list(dict.fromkeys(filter(None, map(str.strip, typed))))
    for url in urls:
        service_name(url)  # It refuses what Apprise cannot use.
    return urls


def _hours(text: str) -> float:
    period = _PERIOD.fullmatch(text.strip().lower())
    if period and (hours := float(period[1].replace(",", ".")) * _HOURS[period[2]]):
        return hours
    raise InputError(f"--every must be a period such as 6h or 2d, not {text!r}.")


def _remarks(watch: Watch, price_list: PriceList) -> list[str]:
    """Return what is wrong with the list's lines, or was repaired in them."""
    rates = read_rates(watch.rates)
    cells = price_list.cells_of(watch.mine or watch.cost)
    exchange = Exchange(watch.rules.exchange.currency or likely_currency(cells, (), rates), rates)
    remarks = []
    for line in price_list.lines:
        if line.note:
            verdict = "" if line.key else " is invalid"
            remarks.append(f"Line {line.line} ({line.query[:60]}){verdict}: {line.note}.")
        for column in filter(None, (watch.mine, watch.cost)):
            try:
                exchange.own(cell := line.cells[watch.columns.index(column)])
            except ValueError as error:
                remarks.append(f"Line {line.line}: {column} ({cell[:60]}) is not used: {error}.")
    if (more := len(remarks) - _NOTES_TO_SHOW) > 0:
        remarks[_NOTES_TO_SHOW:] = [f"There are {more:,} more, in the `note` column of `compare`."]
    return remarks
