"""Comparing the shops: for one item, and for each line of a list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from crawler.documents.urls import shop_of
from crawler.extraction.subject import Seed
from crawler.extraction.teacher import UNCORRECTED, is_sold_out
from crawler.io.outputs.terminal import command_hint
from crawler.matching.description import Description
from crawler.matching.like_for_like import LikePrice, Terms, like_price
from crawler.matching.shared_codes import doubt_by_title
from crawler.products.quotes import Quote, Stated, offer_of, offers_in, shipping_of
from crawler.products.record import gtin_of
from crawler.store.pairings import PairState
from crawler.text.money import in_minor_units
from crawler.text.packs import NEW, USED
from crawler.watches.exchange import Exchange
from crawler.watches.watch import PriceList, WatchedShop, site_of_line
from crawler.wording import counted


class Status(StrEnum):
    """What a shop's cell says. The order is from for sale to unknown."""

    FOR_SALE = "for sale"
    SOLD_OUT = "sold out"
    USED_ONLY = "used only"
    NEW_ONLY = "new only"
    NO_PRICE = "no price shown"
    UNCORRECTED = "not yet corrected"
    TO_REVIEW = "to review"
    LACKS_IT = "lacks it"
    NO_MATCH = "no match found"
    GONE = "no longer listed"
    UNREACHABLE = "could not be asked"
    NOT_ASKED = "not asked yet"


class PairingNote(NamedTuple):
    """Why a listing is taken for the item. With no listing, the reason is the look-up's."""

    state: str = PairState.MATCHED
    confidence: float | None = None
    reason: str = ""  # empty where the listing shows the item's code
    alternatives: Sequence[Mapping[str, str]] = ()


class ShopAnswer(NamedTuple):
    """An item's status at one shop, with the values of its last record, if it ever had one."""

    status: Status
    price: Decimal | None = None
    currency: str | None = None
    url: str | None = None
    title: str | None = None
    seen_at: float | None = None
    variant: str | None = None
    gtin: str | None = None
    listing: str | None = None  # its id
    pack_size: int | None = None
    shipping: Decimal | None = None
    condition: str = NEW
    pairing: PairingNote = PairingNote()
    is_checked: bool = False  # The watch has found that its title fits the line's.
    # For an item that is wanted used, the offers of all of the shop's listings of it.
    copies: Sequence[ShopAnswer] = ()

    def for_line(self, line: Seed, terms: Terms) -> ShopAnswer:
        """Return the answer for the line's condition. If the titles disagree, it is to review."""
        answer = self._replace(copies=()) if terms.condition == NEW else self._cheapest_copy(terms)
        is_settled = answer.is_checked or answer.pairing.reason or answer.status is Status.GONE
        if is_settled or site_of_line(line):
            return answer
        if doubt := doubt_by_title(line.item, answer.title, answer.variant):
            note = PairingNote(PairState.REVIEW, reason=doubt)
            return answer._replace(status=Status.TO_REVIEW, pairing=note)
        return answer

    def _cheapest_copy(self, terms: Terms) -> ShopAnswer:
        def rank(copy: ShopAnswer) -> tuple[int, Decimal]:
            shipping = copy.shipping if terms.with_shipping else None
            return list(Status).index(copy.status), (copy.price or Decimal(0)) + (shipping or 0)

        if copies := [copy for copy in self.copies if terms.accepts(copy.condition)]:
            return min(copies, key=rank)._replace(copies=copies)
        is_listed = self.status in (Status.FOR_SALE, Status.SOLD_OUT, Status.USED_ONLY)
        return self._replace(status=Status.NEW_ONLY if is_listed else self.status, copies=())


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
    return ShopAnswer(
        status,
        offer.price,
        offer.currency,
        record["url"],
        title,
        seen_at,
        variant=record.get("variant"),
        gtin=gtin_of(record),
        listing=listing,
        pack_size=record.get("pack_size"),
        shipping=shipping_of(offer.price, stated),
    )


def copies_in(
    answer: ShopAnswer, record: Mapping[str, Any], stated: Stated
) -> Iterator[ShopAnswer]:
    """Yield an answer for each of a listing's offers, given the listing's own."""
    for offer in offers_in(record, stated):
        status = Status.FOR_SALE if offer["price"] else Status.NO_PRICE
        if answer.status in (Status.UNREACHABLE, Status.UNCORRECTED):
            status = answer.status
        elif is_sold_out(offer):
            status = Status.SOLD_OUT
        yield answer._replace(
            status=status,
            price=offer["price"],
            currency=offer["currency"],
            shipping=offer.get("shipping"),
            condition=offer["condition"],
        )


def price_like_mine(
    terms: Terms, answer: ShopAnswer, exchange: Exchange, mine: Decimal | None
) -> LikePrice | None:
    """Return the answer's price for the line's pack size and shipping."""
    if not answer.price:
        return None
    converted = exchange.convert(answer.price, answer.currency)
    like = like_price(
        terms,
        answer.price,
        answer.currency,
        pack_size=answer.pack_size,
        shipping=answer.shipping,
        times_mine=converted / mine if converted and mine else None,
    )
    if not answer.copies:
        return like
    count = sum(copy.status is Status.FOR_SALE for copy in answer.copies)
    kind = "used " if terms.condition == USED else ""
    copies = f"cheapest of {count} {kind}copies" if count > 1 else f"1 {kind}copy"
    return like._replace(remark="; ".join(filter(None, (copies, like.remark))))


def rank_of_repeat(terms: Terms, mine: Decimal | None) -> tuple[bool, Decimal]:
    """Rank the lines that repeat one item. The new one with the highest unit price counts."""
    return terms.condition == NEW, (mine or Decimal(0)) / (terms.pack_size or 1)


Answers = Mapping[str, Mapping[str, ShopAnswer]]  # by key, then by site
_NOT_ASKED = ShopAnswer(Status.NOT_ASKED)
_PLAIN_TERMS = Terms()


class ComparedOffers(NamedTuple):
    """The shops' answers for one item. Each mapping is by site."""

    answers: Mapping[str, ShopAnswer]
    prices: Mapping[str, Decimal]  # of what is for sale, in the user's currency
    cheapest: Sequence[str]  # several sites if they tie
    cheapest_price: Decimal | None
    like_prices: Mapping[str, LikePrice]  # of what is for sale, in each shop's currency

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


def compare_offers(
    answers: Mapping[str, ShopAnswer],
    exchange: Exchange,
    terms: Terms = _PLAIN_TERMS,
    mine: Decimal | None = None,
) -> ComparedOffers:
    """Find the cheapest of the shops that sell the item, in a currency that can be compared."""
    prices, like_prices = {}, {}
    for site, answer in answers.items():
        is_for_sale = answer.status is Status.FOR_SALE
        if is_for_sale and (like := price_like_mine(terms, answer, exchange, mine)):
            like_prices[site] = like
            if (price := exchange.convert(like.amount, answer.currency)) is not None:
                prices[site] = price
    lowest = min(prices.values(), default=None)
    cheapest = [site for site, price in prices.items() if price == lowest]
    return ComparedOffers(answers, prices, cheapest, lowest, like_prices)


class ComparedLine(NamedTuple):
    """A line and its offers. Amounts are in the comparison's currency."""

    line: Seed
    offers: ComparedOffers  # none from a shop that the line is not for
    mine: Decimal | None
    cost: Decimal | None
    notes: Sequence[str]
    terms: Terms

    @property
    def title(self) -> str | None:
        """The user's own, or else the first shop's."""
        titles = (one.title for one in self._matched() if one.title)
        return self.line.item.get("title") or next(titles, None)

    @property
    def variant(self) -> str | None:
        """The user's own, or else each name that the shops give it."""
        names = (one.variant for one in self._matched() if one.variant)
        return self.line.item.get("variant") or "; ".join(dict.fromkeys(names)) or None

    def shops_title(self, site: str) -> str | None:
        """Return what the shop calls the item, if the list has its own title for it."""
        answer = self.offers.answers.get(site)
        if not (answer and answer.title and "title" in self.line.item):
            return None
        return Description(answer.title, answer.variant or "").name

    def _matched(self) -> Iterator[ShopAnswer]:
        return (one for one in self.offers.answers.values() if one.status is not Status.TO_REVIEW)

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
    condition: str = ""  # Empty leaves it to each line.
    with_shipping: bool = False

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
        """Return the warnings about the whole comparison: which shops were left out, and why."""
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
            caveats.append(
                f"No shop has been asked yet: run {command_hint('crawl refresh')} first."
            )
        for name, count in self.count_by_shop(lines, Status.UNREACHABLE).items():
            caveats.append(f"{name} could not be asked for {counted(count, 'item')}.")
        return caveats

    def count_by_shop(self, lines: Sequence[ComparedLine], status: Status) -> Counter[str]:
        return Counter(
            self.names[site]
            for line in lines
            for site, answer in line.offers.answers.items()
            if answer.status is status
        )

    def _compared(self, line: Seed) -> ComparedLine:
        known = self.answers.get(line.key or "", {})
        terms = Terms.of(line.item, self.condition, self.with_shipping)
        sites = self._sites_for(line)
        answers = {site: known.get(site, _NOT_ASKED).for_line(line, terms) for site in sites}
        notes = [line.note] if line.note else []
        mine, cost = (self._own(line, column, notes) for column in (self.mine, self.cost))
        offers = compare_offers(answers, self.exchange, terms, mine)
        for site in offers.without_rate:
            code = answers[site].currency
            cause = f"no rate for {code}" if code else "it names no currency"
            notes.append(f"{self.names[site]} cannot be compared: {cause}")
        return ComparedLine(line, offers, mine, cost, notes, terms)

    def _sites_for(self, line: Seed) -> list[str]:
        """Return the sites of the shops that the line is for."""
        if not line.key:
            return []
        if self.price_list.kind == "catalogue":
            return [site for site in self.names if site in self.answers.get(line.key, ())]
        named = set(map(shop_of, line.addresses))
        if site_of_line(line):
            return [site for site in self.names if site in named]
        answers = self.answers.get(line.key, {})
        named.update(site for site in answers if answers[site].pairing.state == PairState.CONFIRMED)
        return [shop.site for shop in self.shops if shop.is_searched or shop.site in named]

    def _own(self, line: Seed, column: str, notes: list[str]) -> Decimal | None:
        """Return the user's amount in the column, or add to `notes` why it cannot be used."""
        cell = line.cells[self.price_list.columns.index(column)] if column else ""
        try:
            amount = self.exchange.own(cell)
        except ValueError as error:
            notes.append(f"{column} was not used: {error}")
            return None
        return amount and in_minor_units(amount, self.exchange.currency)
