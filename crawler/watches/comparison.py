"""Comparing the shops: for one item, and for each line of a list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from crawler.extraction.subject import Seed
from crawler.extraction.teacher import UNCORRECTED
from crawler.products.quotes import Quote, Stated, offer_of
from crawler.products.record import gtin_of
from crawler.text.money import in_minor_units
from crawler.text.packs import NEW
from crawler.watches.exchange import Exchange
from crawler.watches.watch import PriceList, WatchedShop, site_of_line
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
    variant: str | None = None
    gtin: str | None = None
    listing: str | None = None  # its id


def answer_in(
    listing: str, record: Mapping[str, Any], stated: Stated, seen_at: float, *, gone: bool
) -> ShopAnswer:
    """Return what a listing's record says."""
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
    identity = record.get("variant"), gtin_of(record), listing
    return ShopAnswer(status, offer.price, offer.currency, record["url"], title, seen_at, *identity)


Answers = Mapping[str, Mapping[str, ShopAnswer]]  # by key, then by site
_NOT_ASKED = ShopAnswer(Status.NOT_ASKED)


class ComparedOffers(NamedTuple):
    """The shops' answers for one item. Each mapping is by site."""

    answers: Mapping[str, ShopAnswer]
    prices: Mapping[str, Decimal]  # of what is for sale, in the user's currency
    cheapest: Sequence[str]  # several sites if they tie
    cheapest_price: Decimal | None

    @property
    def without_rate(self) -> list[str]:
        """The sites that sell it at a price that cannot be compared."""
        selling = (site for site, one in self.answers.items() if one.status is Status.FOR_SALE)
        return [site for site in selling if site not in self.prices]

    def best_first(self) -> list[tuple[str, ShopAnswer]]:
        """Return the answers by price, and then by how near each is to being for sale."""

        def rank(site: str) -> tuple[object, ...]:
            nearness = list(Status).index(self.answers[site].status)
            return nearness, site not in self.prices, self.prices.get(site, 0), site

        return [(site, self.answers[site]) for site in sorted(self.answers, key=rank)]


def compare_offers(answers: Mapping[str, ShopAnswer], exchange: Exchange) -> ComparedOffers:
    """Find the cheapest of the shops that sell the item, in a currency that can be compared."""
    prices = {}
    for site, answer in answers.items():
        price = exchange.convert(answer.price, answer.currency)
        if answer.status is Status.FOR_SALE and price is not None:
            prices[site] = price
    lowest = min(prices.values(), default=None)
    cheapest = [site for site, price in prices.items() if price == lowest]
    return ComparedOffers(answers, prices, cheapest, lowest)


class ComparedLine(NamedTuple):
    """A line and its offers. Amounts are in the comparison's currency."""

    line: Seed
    offers: ComparedOffers  # none from a shop that the line is not for
    mine: Decimal | None
    cost: Decimal | None
    notes: Sequence[str]

    @property
    def title(self) -> str | None:
        return next((one.title for one in self.offers.answers.values() if one.title), None)

    @property
    def variant(self) -> str | None:
        """Each name that the shops give its variant."""
        names = (one.variant for one in self.offers.answers.values() if one.variant)
        return "; ".join(dict.fromkeys(names)) or None

    @property
    def cheapest_price(self) -> Decimal | None:
        return self.offers.cheapest_price

    @property
    def difference(self) -> Decimal | None:
        return self.mine - self.cheapest_price if self.mine and self.cheapest_price else None

    @property
    def margin(self) -> Decimal | None:
        """What would be left over the cost, at the cheapest price."""
        return self.cheapest_price - self.cost if self.cost and self.cheapest_price else None


@dataclass(frozen=True)
class Comparison:
    """A list, what its shops have answered, and the currency in which to compare them."""

    price_list: PriceList
    shops: Sequence[WatchedShop]
    answers: Answers
    exchange: Exchange
    mine: str = ""  # a column
    cost: str = ""

    @cached_property
    def names(self) -> dict[str, str]:
        """The shops' names, by site."""
        return {shop.site: shop.name for shop in self.shops}

    def lines(self) -> Iterator[ComparedLine]:
        """Compare each line of the list, in its order."""
        return map(self._compared, self.price_list.lines)

    def foreign_shops(self, lines: Sequence[ComparedLine]) -> list[tuple[str, str | None, int]]:
        """Return the name, currency and number of items of each shop that cannot be compared."""
        counts = Counter(
            (self.names[site], line.offers.answers[site].currency)
            for line in lines
            for site in line.offers.without_rate
        )
        return [(name, currency, count) for (name, currency), count in counts.items()]

    def caveats(self, lines: Sequence[ComparedLine]) -> list[str]:
        """Return what the reader must know of the whole: which shops were left out, and why."""
        caveats = []
        for name, code, count in self.foreign_shops(lines):
            cause = "it names no currency"
            if code:
                cause = f"its prices are in {code}, not {self.exchange.currency}. "
                cause += f"Give a rate, as in --rates {code}=0.9"
            caveats.append(f"{name} cannot be compared for {counted(count, 'item')}: {cause}.")
        if noted := [line for line in lines if line.notes]:
            first = f"Line {noted[0].line.line}: {noted[0].notes[0]}"
            caveats.append(f"{first}. The column `note` has {counted(len(noted), 'such remark')}.")
        if not self.answers:
            caveats.append("No shop has been asked yet: run `crawl refresh` first.")
        unreachable = Counter(
            self.names[site]
            for line in lines
            for site, answer in line.offers.answers.items()
            if answer.status is Status.UNREACHABLE
        )
        for name, count in unreachable.items():
            caveats.append(f"{name} could not be asked for {counted(count, 'item')}.")
        return caveats

    def _compared(self, line: Seed) -> ComparedLine:
        known = self.answers.get(line.key or "", {})
        answers = {site: known.get(site, _NOT_ASKED) for site in self._sites_for(line)}
        offers = compare_offers(answers, self.exchange)
        notes = [line.note] if line.note else []
        for site in offers.without_rate:
            code = answers[site].currency
            cause = f"no rate for {code}" if code else "it names no currency"
            notes.append(f"{self.names[site]} cannot be compared: {cause}")
        mine, cost = (self._own(line, column, notes) for column in (self.mine, self.cost))
        return ComparedLine(line, offers, mine, cost, notes)

    def _sites_for(self, line: Seed) -> list[str]:
        """Return the sites of the shops that the line is for."""
        if not line.key:
            return []
        if self.price_list.kind == "catalogue":
            return [site for site in self.names if site in self.answers.get(line.key, ())]
        if only := site_of_line(line):
            return [only] if only in self.names else []
        return [shop.site for shop in self.shops if shop.is_searched]

    def _own(self, line: Seed, column: str, notes: list[str]) -> Decimal | None:
        """Return the user's amount in the column, or add to `notes` why it cannot be used."""
        cell = line.cells[self.price_list.columns.index(column)] if column else ""
        try:
            amount = self.exchange.own(cell)
        except ValueError as error:
            notes.append(f"{column} was not used: {error}")
            return None
        return amount and in_minor_units(amount, self.exchange.currency)
