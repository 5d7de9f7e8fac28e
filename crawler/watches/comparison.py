"""Comparing the shops for each line of a list."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from crawler.extraction.teacher import UNCORRECTED
from crawler.products.quotes import Quote, Stated, offer_of
from crawler.products.reader.offers import NEW
from crawler.text.money import in_minor_units
from crawler.watches.exchange import Exchange
from crawler.watches.watch import Line, PriceList, WatchedShop
from crawler.wording import counted


class Status(StrEnum):
    """The values are what a shop's cell says."""

    FOR_SALE = "for sale"
    SOLD_OUT = "sold out"
    USED_ONLY = "used only"
    NO_PRICE = "no price shown"
    UNCORRECTED = "not yet corrected"
    LACKS_IT = "lacks it"
    GONE = "no longer listed"
    UNREACHABLE = "could not be asked"
    NOT_ASKED = "not asked yet"


class ShopAnswer(NamedTuple):
    """What a shop last said of an item. The rest is from its last record, if it ever had one."""

    status: Status
    price: Decimal | None = None
    currency: str | None = None
    url: str | None = None
    title: str | None = None
    seen_at: float | None = None


def answer_in(
    record: Mapping[str, Any], stated: Stated, seen_at: float, *, gone: bool
) -> ShopAnswer:
    offer = offer_of(record) or Quote(None, None, None)
    if gone:
        status = Status.GONE
    elif not {"price", "currency", "availability"}.isdisjoint(record.get(UNCORRECTED, ())):
        status, offer = Status.UNCORRECTED, Quote(None, None, None)
    elif offer.price and not offer.is_sold_out:
        status = Status.FOR_SALE
    elif any(one["condition"] != NEW for one in stated or ()):
        status = Status.USED_ONLY
    else:
        status = Status.SOLD_OUT if offer.is_sold_out else Status.NO_PRICE
    title = record.get("title") if isinstance(record.get("title"), str) else None
    return ShopAnswer(status, offer.price, offer.currency, record["url"], title, seen_at)


Answers = Mapping[str, Mapping[str, ShopAnswer]]  # by key, then by site
_NOT_ASKED = ShopAnswer(Status.NOT_ASKED)


class ComparedLine(NamedTuple):
    """Amounts are in the comparison's currency."""

    line: Line
    title: str | None
    answers: Mapping[str, ShopAnswer]  # by site; none from a shop that the line is not for
    cheapest: Sequence[WatchedShop]  # several if they tie
    cheapest_price: Decimal | None
    mine: Decimal | None
    cost: Decimal | None
    notes: Sequence[str]

    @property
    def difference(self) -> Decimal | None:
        return self.mine - self.cheapest_price if self.mine and self.cheapest_price else None

    @property
    def margin(self) -> Decimal | None:
        """What would be left over the cost, at the cheapest price."""
        return self.cheapest_price - self.cost if self.cost and self.cheapest_price else None


@dataclass(frozen=True)
class Comparison:
    price_list: PriceList
    shops: Sequence[WatchedShop]
    answers: Answers
    exchange: Exchange
    mine: str = ""  # a column
    cost: str = ""

    def lines(self) -> Iterator[ComparedLine]:
        """One for each line of the list, in its order."""
        return map(self._compared, self.price_list.lines)

    def caveats(self, lines: Sequence[ComparedLine]) -> list[str]:
        """What the reader must know of the whole: which shops were left out, and why."""
        foreign: dict[tuple[str, str | None], int] = defaultdict(int)
        unreachable: Counter[str] = Counter()
        for line in lines:
            for site, answer in line.answers.items():
                if answer.status is Status.UNREACHABLE:
                    unreachable[site] += 1
                elif answer.status is Status.FOR_SALE and self._converted(answer) is None:
                    foreign[site, answer.currency] += 1
        names, own = {shop.site: shop.name for shop in self.shops}, self.exchange.currency
        caveats = [
            f"{names[site]} is left out for {counted(count, 'item')}: "
            + (
                f"its prices are in {code}, not {own}. Give a rate, as in --rates {code}=0.9."
                if code
                else "it names no currency."
            )
            for (site, code), count in foreign.items()
        ]
        if noted := [line for line in lines if line.notes]:
            first = f"Line {noted[0].line.number}: {noted[0].notes[0]}"
            caveats.append(f"{first}. The column `note` has {counted(len(noted), 'such remark')}.")
        if self.answers == {}:
            caveats.append("No shop has been asked yet: run `crawl refresh` first.")
        return caveats + [
            f"{names[site]} could not be asked for {counted(count, 'item')}."
            for site, count in unreachable.items()
        ]

    def _compared(self, line: Line) -> ComparedLine:
        known = self.answers.get(line.key, {})
        shops = [shop for shop in self.shops if shop.is_asked_for(line)]
        answers = {shop.site: known.get(shop.site, _NOT_ASKED) for shop in shops}
        prices, notes = {}, [line.note] if line.note else []
        for shop in shops:
            if (answer := answers[shop.site]).status is Status.FOR_SALE:
                if (price := self._converted(answer)) is None:
                    notes.append(f"{shop.name} left out: {_no_rate(answer.currency)}")
                else:
                    prices[shop] = price
        lowest = min(prices.values(), default=None)
        cheapest = [shop for shop, price in prices.items() if price == lowest]
        title = next((answer.title for answer in answers.values() if answer.title), None)
        mine, cost = (self._own(line, column, notes) for column in (self.mine, self.cost))
        return ComparedLine(line, title, answers, cheapest, lowest, mine, cost, notes)

    def _converted(self, answer: ShopAnswer) -> Decimal | None:
        return self.exchange.convert(answer.price, answer.currency)

    def _own(self, line: Line, column: str, notes: list[str]) -> Decimal | None:
        cell = line.cells[self.price_list.columns.index(column)] if column else ""
        try:
            amount = self.exchange.own(cell)
        except ValueError as error:
            notes.append(f"{column} was not used: {error}")
            return None
        return amount and in_minor_units(amount, self.exchange.currency)


def _no_rate(currency: str | None) -> str:
    return f"no rate for {currency}" if currency else "it names no currency"
