"""The comparison of a watch or a list, from what the store knows, and its rows as a sheet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from crawler.errors import InputError
from crawler.io.inputs.table import distinct
from crawler.io.outputs.cells import Cell
from crawler.store.database import Store
from crawler.text.money import format_money
from crawler.watches.comparison import Answers, ComparedLine, Comparison, ShopAnswer, Status
from crawler.watches.exchange import Exchange, likely_currency, read_currency, read_rates
from crawler.watches.lists import as_price_list, column_named, readings_of_list
from crawler.watches.queries.offers import shop_answers
from crawler.watches.queries.watches import all_watches, list_of
from crawler.watches.watch import PriceList, Watch, WatchedShop
from crawler.wording import iso_time

_RESULTS = ("cheapest_site", "cheapest_price", "difference", "margin")


@dataclass(frozen=True, kw_only=True)
class SheetOptions:
    """As the user typed them. For a watch, each takes the place of its own."""

    mine: str = ""
    cost: str = ""
    currency: str = ""
    rates: str = ""


def compare_watch(store: Store, watch: Watch, options: SheetOptions | None = None) -> Comparison:
    given = vars(options or SheetOptions())
    options = SheetOptions(**{name: value or getattr(watch, name) for name, value in given.items()})
    price_list = list_of(store, watch)
    answers = shop_answers(store, price_list.keys, watch)
    if not options.currency and watch.likely_currency:
        options = replace(options, currency=watch.likely_currency)
    return _comparison(price_list, watch.shops, answers, options)


def compare_list(store: Store, argument: str, options: SheetOptions) -> Comparison:
    """Compare every shop that any crawl has asked for an item of the FILE or LIST."""
    for price_list in map(as_price_list, readings_of_list(argument)):
        if (comparison := compare_asked(store, price_list, options)).shops:
            return comparison
    raise InputError(f"No shop has been asked for anything in {argument}: look it up, or watch it.")


def compare_asked(store: Store, price_list: PriceList, options: SheetOptions) -> Comparison:
    answers = shop_answers(store, price_list.keys)
    named = {shop.site: shop.name for watch in all_watches(store) for shop in watch.shops}
    sites = sorted({site for by_site in answers.values() for site in by_site})
    shops = [WatchedShop(site, "", named.get(site, site)) for site in sites]
    return _comparison(price_list, shops, answers, options)


def sheet_rows(
    comparison: Comparison, lines: Iterable[ComparedLine] | None = None
) -> Iterator[dict[str, Any]]:
    """Rows for an exporter: of all the lines, or of those that the caller has chosen."""
    chosen = list(comparison.lines() if lines is None else lines)
    has_notes = any(line.notes for line in chosen)
    shops, currency = comparison.shops, comparison.exchange.currency
    ours = distinct(["title", *_RESULTS, "note", *(shop.name for shop in shops)])
    own, names = comparison.price_list.columns, ours[len(ours) - len(shops) :]
    taken = ours if has_notes else [name for name in ours if name != "note"]
    own_names = distinct(f"input_{name}" if name in taken else name for name in own)
    for line in chosen:
        amounts = {comparison.mine: line.mine, comparison.cost: line.cost}
        row: dict[str, Any] = {
            name: Cell(cell, amounts[column], currency) if amounts.get(column) else cell
            for name, column, cell in zip(own_names, own, line.line.cells, strict=True)
        }
        row["title"] = line.title
        for name, shop in zip(names, shops, strict=True):
            answer = line.answers.get(shop.site)
            row[name] = answer and _shop_cell(answer, currency, is_cheapest=shop in line.cheapest)
        row["cheapest_site"] = line.cheapest[0].name if line.cheapest else None
        for name in _RESULTS[1:]:
            amount = getattr(line, name)
            row[name] = None if amount is None else Cell(amount, amount, currency)
        yield row | {"note": "; ".join(line.notes)} if has_notes else row


def _comparison(
    price_list: PriceList, shops: Sequence[WatchedShop], answers: Answers, options: SheetOptions
) -> Comparison:
    mine = column_named(options.mine, price_list.columns, "--mine")
    cost = column_named(options.cost, price_list.columns, "--cost")
    rates = read_rates(options.rates)
    offered = (
        by_site[shop.site].currency
        for shop in shops
        for by_site in answers.values()
        if shop.site in by_site
    )
    if options.currency:
        currency: str | None = read_currency(options.currency)
    else:
        currency = likely_currency(price_list.cells_of(mine or cost), offered, rates)
    return Comparison(price_list, shops, answers, Exchange(currency, rates), mine, cost)


def _shop_cell(answer: ShopAnswer, own_currency: str | None, *, is_cheapest: bool) -> Cell:
    status, price, currency, url, _, seen_at = answer
    spelled = format_money(price, currency) if price else ""
    if status is Status.FOR_SALE:
        return Cell(
            price if currency == own_currency else spelled, price, currency, url, is_cheapest
        )
    if status is Status.UNREACHABLE and price and seen_at:
        return Cell(f"{status} ({spelled} on {iso_time(seen_at)[:10]})", link=url)
    return Cell(status.value, link=None if status is Status.GONE else url)
