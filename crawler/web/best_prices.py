"""Comparing the shops for single items, which need be on no list."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from crawler.store.database import AnyRow, Store
from crawler.text.codes import code_key, to_gtin
from crawler.watches.comparison import ComparedLine, Comparison, ShopAnswer, Status
from crawler.watches.exchange import Exchange, likely_currency
from crawler.watches.queries.offers import shop_answers
from crawler.watches.watch import Line, PriceList, WatchedShop
from crawler.web.queries.records import first_currencies, records_of, watched_lines


class ComparedItem(NamedTuple):
    line: ComparedLine
    exchange: Exchange

    def is_compared(self, answer: ShopAnswer) -> bool:
        is_for_sale = answer.status is Status.FOR_SALE
        return is_for_sale and self.exchange.convert(answer.price, answer.currency) is not None

    def answers(self) -> list[tuple[str, ShopAnswer]]:
        """Each shop's, the cheapest first, and then by how near it is to being for sale."""

        def rank(pair: tuple[str, ShopAnswer]) -> tuple[object, ...]:
            site, answer = pair
            price = self.exchange.convert(answer.price, answer.currency)
            return list(Status).index(answer.status), price is None, price or 0, site

        return sorted(self.line.answers.items(), key=rank)


def as_items(records: Sequence[AnyRow]) -> list[list[AnyRow]]:
    """One key's records, by item. Two shops may give the same number to different things."""
    shared = [row for row in records if not _has_shops_own_number(row)]
    own = [[row] for row in records if _has_shops_own_number(row)]
    return [shared, *own] if shared else own


def compare_items(store: Store, items: Sequence[Sequence[AnyRow]]) -> list[ComparedItem]:
    """Compare the shops for each item, given by any of its records.

    One that is watched has its watch's currency, rates and price of the user's own.
    """
    keys = {records[0].key for records in items}
    answers, watched = shop_answers(store, keys), watched_lines(store, keys)
    began_in, namesakes = first_currencies(store, keys), _namesakes(store, keys)
    compared = []
    for first, *_ in items:
        key, is_own = first.key, _has_shops_own_number(first)
        theirs = {
            site: answer
            for site, answer in answers.get(key, {}).items()
            if (site == first.site if is_own else (key, site) not in namesakes)
        }
        exchange = Exchange(_usual_currency(began_in.get(key, []), theirs))
        columns: Sequence[str] = ()
        cells: Sequence[str] = ()
        mine = ""
        if key in watched and not is_own and (watch := watched[key][0]).rules.exchange.currency:
            exchange, mine = watch.rules.exchange, watch.mine
            columns, cells = watch.columns, watched[key][1]
        price_list = PriceList("codes", columns, [Line(1, key, key, "", "", {}, cells)])
        shops = [WatchedShop(site, "", site) for site in sorted(theirs)]
        [line] = Comparison(price_list, shops, answers, exchange, mine).lines()
        compared.append(ComparedItem(line, exchange))
    return compared


def _has_shops_own_number(record: AnyRow) -> bool:
    """Whether its key is a SKU that a catalogue gave it, and not a code that was looked up."""
    sku, query = (code_key(str(record.data.get(name) or "")) for name in ("sku", "query"))
    return bool(record.key == sku != query) and not to_gtin(record.key)


def _namesakes(store: Store, keys: Collection[str]) -> set[tuple[str, str]]:
    rows = records_of(store, *(key for key in keys if not to_gtin(key)))
    return {(row.key, row.site) for row in rows if _has_shops_own_number(row)}


def _usual_currency(began_in: Sequence[str], answers: Mapping[str, ShopAnswer]) -> str | None:
    """That in which most shops first priced the item, so that one which switches is left out."""
    now = [answer.currency for answer in answers.values()]
    return likely_currency((), [code for code in began_in if code in now] or now, {})
