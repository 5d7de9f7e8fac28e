"""The comparison of a watch or a list, from what the store knows, and its rows as a sheet."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from crawler.errors import InputError
from crawler.extraction.subject import Seed
from crawler.io.inputs.table import distinct
from crawler.io.outputs.cells import Cell
from crawler.store.database import Store
from crawler.text.money import format_money
from crawler.watches.comparison import (
    Answers,
    ComparedLine,
    ComparedOffers,
    Comparison,
    ShopAnswer,
    Status,
)
from crawler.watches.exchange import Exchange, likely_currency, read_currency, read_rates
from crawler.watches.lists import as_price_list, column_named, readings_of_list
from crawler.watches.queries.offers import (
    all_currencies,
    asked_sites,
    currencies_by_use,
    shop_answers,
)
from crawler.watches.queries.watches import all_watches, list_of
from crawler.watches.watch import PriceList, Watch, WatchedShop
from crawler.wording import iso_time

_AMOUNTS = ("cheapest_price", "difference", "margin")


@dataclass(frozen=True, kw_only=True)
class SheetOptions:
    """The options of `compare`, as typed. For a watch, each takes the place of its own."""

    mine: str = ""
    cost: str = ""
    currency: str = ""
    rates: str = ""
    condition: str = ""
    with_shipping: bool = False


def compare_watch(
    store: Store,
    watch: Watch,
    options: SheetOptions | None = None,
    keys: Collection[str] | None = None,
    *,
    joins_shops: bool = True,
) -> Comparison:
    """Compare the watch's shops for its whole list, or for the lines with these keys.

    With no list, it `joins_shops` where their listings have one GTIN.
    """
    given = vars(options or SheetOptions())
    options = SheetOptions(**{name: value or getattr(watch, name) for name, value in given.items()})
    options = replace(options, currency=options.currency or watch.likely_currency or "")
    price_list = list_of(store, watch, keys)
    answers = shop_answers(store, price_list.keys, watch, price_list.used_keys(options.condition))
    if watch.kind == "catalogue" and joins_shops:
        price_list, answers = _joined_by_gtin(price_list, answers)
    own_cells = []
    if keys is not None and not watch.knows_currency and (column := watch.mine or watch.cost):
        # Until the watch's currency is fixed, the signs in the whole list decide it.
        own_cells = list_of(store, watch).cells_of(column)
    return _comparison(store, price_list, watch.shops, answers, options, own_cells)


def compare_list(store: Store, argument: str, options: SheetOptions) -> Comparison:
    """Compare every shop that any crawl has asked for an item of the FILE or LIST."""
    for price_list in map(as_price_list, readings_of_list(argument)):
        if (comparison := compare_asked(store, price_list, options)).shops:
            return comparison
    raise InputError(f"No shop has been asked for anything in {argument}: look it up, or watch it.")


def compare_asked(
    store: Store, price_list: PriceList, options: SheetOptions, keys: Collection[str] | None = None
) -> Comparison:
    """Compare every shop that any crawl has asked for an item of the list.

    With `keys`, only the answers for those items are read.
    """
    wanted = price_list.keys if keys is None else keys
    answers = shop_answers(store, wanted, None, price_list.used_keys(options.condition))
    named = {shop.site: shop.name for watch in all_watches(store) for shop in watch.shops}
    sites = asked_sites(store, price_list.keys)
    shops = [WatchedShop(site, "", named.get(site, site)) for site in sites]
    return _comparison(store, price_list, shops, answers, options)


def is_currency_final(store: Store, comparison: Comparison, whole: PriceList) -> bool:
    """Return True if the `whole` list is sure to have the currency that a part of it has."""
    usual = usual_currencies(all_currencies(store), lambda: currencies_by_use(store))
    cells, exchange = whole.cells_of(comparison.mine or comparison.cost), comparison.exchange
    return likely_currency(cells, usual, exchange.rates) == exchange.currency


def usual_currencies(
    offered: Iterable[str | None], by_use: Callable[[], Sequence[str]]
) -> list[str]:
    """Return the offered currencies, with the one first that the store has most listings in.

    That does not depend on which items are compared, so a list and an item of it agree.
    """
    codes = list(dict.fromkeys(filter(None, offered)))
    if len(codes) < 2:
        return codes
    return list(dict.fromkeys([*(code for code in by_use() if code in codes), *codes]))


def sheet_rows(
    comparison: Comparison, lines: Iterable[ComparedLine] | None = None
) -> Iterator[dict[str, Any]]:
    """Yield rows for an exporter: of all the lines, or of those that the caller has chosen."""
    chosen = list(comparison.lines() if lines is None else lines)
    before = ["title", "variant"] if any(line.variant for line in chosen) else ["title"]
    after = ["cheapest_site", *_AMOUNTS]
    if any(line.notes for line in chosen):
        after.append("note")
    retitled = {site for line in chosen for site in _sites_with_other_title(line)}
    names = [
        column
        for site, name in comparison.names.items()
        for column in ((name, f"{name} title") if site in retitled else (name,))
    ]
    own, shops = _column_names(comparison, [*before, *after], names)
    ours = [*before, *shops, *after]
    for line in chosen:
        cells = _result_cells(comparison, line)
        cells.update(zip(shops, _shop_cells(comparison, line, retitled), strict=True))
        row = dict(zip(own, _own_cells(comparison, line), strict=True))
        yield row | {name: cells[name] for name in ours}


def typed_rows(comparison: Comparison, lines: Sequence[ComparedLine]) -> Iterator[dict[str, Any]]:
    """Yield the sheet's rows for a program, with one type in each column.

    A shop's column has only prices that can be compared, in the comparison's currency.
    """
    results = ["cheapest_site", *_AMOUNTS, "currency", "note"]
    suffixes = ("", " status", " title", " url")
    names = [name + suffix for name in comparison.names.values() for suffix in suffixes]
    own, shops = _column_names(comparison, ["title", "variant", *results], names)
    for line in lines:
        amounts = {comparison.mine: line.mine, comparison.cost: line.cost}
        given = zip(comparison.price_list.columns, line.line.cells, strict=True)
        row = dict(zip(own, (amounts.get(name, cell or None) for name, cell in given), strict=True))
        cells = _result_cells(comparison, line) | {name: getattr(line, name) for name in _AMOUNTS}
        remarks = [
            f"{comparison.names[site]}: {like.remark}"
            for site, like in line.offers.like_prices.items()
            if like.remark
        ]
        cells["note"] = "; ".join([*line.notes, *remarks]) or None
        cells["currency"] = comparison.exchange.currency
        row |= {name: cells[name] for name in ("title", "variant")}
        offers = (one for site in comparison.names for one in _typed_offer(line.offers, site))
        row.update(zip(shops, offers, strict=True))
        yield row | {name: cells[name] for name in results}


def _typed_offer(offers: ComparedOffers, site: str) -> tuple[Any, ...]:
    if not (answer := offers.answers.get(site)):
        return None, None, None, None
    return offers.prices.get(site), answer.status.value, answer.title, answer.url


def _column_names(
    comparison: Comparison, results: Sequence[str], shops: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return the names of the list's own columns and of the shops', so that no two are the same."""
    ours = distinct([*results, *shops])
    columns = comparison.price_list.columns
    own = distinct(f"input_{name}" if name in ours else name for name in columns)
    return own, ours[len(results) :]


def _comparison(
    store: Store,
    price_list: PriceList,
    shops: Sequence[WatchedShop],
    answers: Answers,
    options: SheetOptions,
    own_cells: Sequence[str] = (),
) -> Comparison:
    mine = column_named(options.mine, price_list.columns, "--mine")
    cost = column_named(options.cost, price_list.columns, "--cost")
    rates = read_rates(options.rates)
    if options.currency:
        currency: str | None = read_currency(options.currency)
    else:
        offered = (one.currency for by_site in answers.values() for one in by_site.values())
        usual = usual_currencies(offered, lambda: currencies_by_use(store))
        currency = likely_currency(own_cells or price_list.cells_of(mine or cost), usual, rates)
    exchange, terms = Exchange(currency, rates), (options.condition, options.with_shipping)
    return Comparison(price_list, shops, answers, exchange, mine, cost, *terms)


def _joined_by_gtin(price_list: PriceList, answers: Answers) -> tuple[PriceList, Answers]:
    """Make one line of the listings of different shops that have one GTIN."""
    lines: list[Seed] = []
    joined: dict[str, dict[str, ShopAnswer]] = {}
    first_with: dict[str | None, dict[str, ShopAnswer]] = {}
    for line in price_list.lines:
        for site, answer in answers.get(line.key or "", {}).items():
            shared = first_with.get(answer.gtin) if answer.gtin else None
            if shared is None or site in shared:
                shared = joined[line.key or ""] = {}
                first_with.setdefault(answer.gtin, shared)
                lines.append(replace(line, line=len(lines) + 1))
            shared[site] = answer
    return price_list._replace(lines=lines), joined


def _own_cells(comparison: Comparison, line: ComparedLine) -> Iterator[Cell | str]:
    """Yield the line as it was typed. In a workbook, the user's price and cost are numbers."""
    amounts = {comparison.mine: line.mine, comparison.cost: line.cost}
    for column, cell in zip(comparison.price_list.columns, line.line.cells, strict=True):
        amount = amounts.get(column)
        yield Cell(cell, amount, comparison.exchange.currency) if amount else cell


def _result_cells(comparison: Comparison, line: ComparedLine) -> dict[str, Any]:
    cells: dict[str, Any] = {"title": line.title, "variant": line.variant}
    cheapest = line.offers.cheapest
    cells["cheapest_site"] = comparison.names[cheapest[0]] if cheapest else None
    for name in _AMOUNTS:
        amount = getattr(line, name)
        cells[name] = None if amount is None else Cell(amount, amount, comparison.exchange.currency)
    return cells | {"note": "; ".join(line.notes)}


def _sites_with_other_title(line: ComparedLine) -> list[str]:
    """Return the sites that give the item another title than the list does."""
    if not (own := line.line.item.get("title")):
        return []
    return [site for site, one in line.offers.answers.items() if one.title not in (None, own)]


def _shop_cells(
    comparison: Comparison, line: ComparedLine, retitled: Collection[str]
) -> Iterator[Cell | str | None]:
    for site in comparison.names:
        yield _shop_cell(line.offers, site, comparison.exchange.currency)
        if site in retitled:
            yield line.shops_title(site)


def _shop_cell(offers: ComparedOffers, site: str, own_currency: str | None) -> Cell | None:
    if site not in offers.answers:
        return None
    status, price, currency, url, _, seen_at, *_ = offers.answers[site]
    if site in offers.like_prices:
        amount, remark = offers.like_prices[site]
        plain: Decimal | str = (
            amount if currency == own_currency else format_money(amount, currency)
        )
        plain = f"{plain} ({remark})" if remark else plain
        return Cell(plain, amount, currency, url, site in offers.cheapest, remark)
    if status is Status.UNREACHABLE and price and seen_at:
        earlier = f"{format_money(price, currency)} on {iso_time(seen_at)[:10]}"
        return Cell(f"{status} ({earlier})", link=url)
    return Cell(status.value, link=None if status is Status.GONE else url)
