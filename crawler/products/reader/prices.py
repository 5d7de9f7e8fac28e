"""Candidates for what any buyer pays today for one, new, and for the price it is compared with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal

from crawler.products.reader.amounts import RULING_OUT, ShownAmount
from crawler.products.reader.evidence import Candidate, facts
from crawler.products.reader.page_offers import PageOffers
from crawler.products.reader.values import stock_class
from crawler.products.reader.view import View
from crawler.text.packs import NEW
from crawler.text.phrases import Phrases

# How many lines from the price its list price may stand.
_REACH = 4
_WELL_MARKED = 2
_WITHHELD = Phrases("prices", "withheld")
_NOTICE_LINES = 15
_LONGEST_NOTICE = 100
# What shops type in where their engine demands a price and they have none.
_PLACEHOLDER = re.compile(r"0\.01|9{5,}(?:\.99?)?")
_MANY_CARDS = 8
# These are rules, and have no weight.
_NEVER_THE_PRICE = RULING_OUT | {
    "a range's top",
    "not the chosen option",
    "shown only as another price",
}
# These only serve to compare one amount with another.
_UNWEIGHED = {"a range's foot", "before tax", "the chosen option"}


def price_candidates(view: View, offered: PageOffers) -> Iterator[Candidate]:
    """Yield each shown and each stated price, with its evidence or else as "ruled out"."""
    stated = list(_stated(offered))
    own = {one.value for one in offered.amounts if not one.is_ruled_out}
    is_only = len(own | {one.value for one in stated}) == 1
    wanted = {variant.price for variant in offered.possible}
    excluded = _prices_of_others(offered) | _made_up(view, offered, own, stated)
    doubts = _doubts_on_page(view, offered.amounts)
    for one in (*_shown(offered, is_only=is_only), *stated):
        if one.value in excluded or not _NEVER_THE_PRICE.isdisjoint(one.evidence):
            yield one._replace(evidence=("ruled out",))
        else:
            yield one.given(
                *(doubts if one.source in ("text", "state") else ()),
                *facts({"not the variant's": offered.shows_another and one.value not in wanted}),
            )


def _prices_of_others(offered: PageOffers) -> set[Decimal | None]:
    """Return the prices that only a used copy has, or only a variant that was not asked for."""
    new = {offer.price for _, offer in offered.stated if offer.condition == NEW}
    of_variants = {variant.price for variant in offered.variants}
    used = {offer.price for _, offer in offered.stated} - new - of_variants
    if not offered.is_asked:
        return used
    return used | (of_variants - {variant.price for variant in offered.possible})


def _made_up(
    view: View, offered: PageOffers, shown: set[Decimal], stated: list[Candidate]
) -> set[Decimal]:
    """Return the placeholders in the markup, or every amount if the page keeps its price back."""
    prices = {one.value for one in stated}
    likely = (one.value for one in offered.amounts if one.score >= 0)
    if (prices or shown) and all(map(_is_placeholder, likely)) and _withholds_price(view):
        return prices | shown
    return set(filter(_is_placeholder, prices - shown))


def _doubts_on_page(view: View, amounts: list[ShownAmount]) -> tuple[str, ...]:
    """Return what suggests that the page is no product's. Its markup would say otherwise."""
    is_list = sum(one.is_other_products for one in amounts) > _MANY_CARDS
    return facts({"no title": not view.heading, "among cards": is_list and not view.buttons})


def _is_placeholder(price: Decimal) -> bool:
    return bool(_PLACEHOLDER.fullmatch(f"{price.normalize():f}"))


def _withholds_price(view: View) -> bool:
    """Return whether the page says near its title that it names no price."""
    start = view.heading.position if view.heading else 0
    return any(
        len(line.text) <= _LONGEST_NOTICE
        and _WITHHELD.search(line.text)
        and not (view.is_hidden(line.pieces[0].element) or view.is_in_card(line.block))
        for line in view.lines[start : start + _NOTICE_LINES]
    )


def list_price_candidates(offered: PageOffers, price: Decimal) -> Iterator[Candidate]:
    for source, offer in offered.sourced:
        if offer.price == price and offer.list_price and offer.list_price > price:
            yield Candidate(
                "list_price", offer.list_price, offered.written.get(offer.list_price, ""), source
            )
    yield from _shown_list_prices(offered, price)


def _shown_list_prices(offered: PageOffers, price: Decimal) -> Iterator[Candidate]:
    places = [
        one.position for one in offered.amounts if one.value == price and not one.is_ruled_out
    ]
    variant = offered.variant_at(price) if offered.variants[1:] else None
    for amount in (variant and offered.boxes.of(variant)) or offered.amounts:
        marks = amount.evidence & {"struck out", "a list price", "undercut"}
        is_other = amount.evidence & {
            "in a card",
            "used",
            "worded as another price",
            "not the chosen option",
        }
        if marks and not is_other and price < amount.value < 20 * price:
            is_beside = any(abs(amount.position - place) <= _REACH for place in places)
            place = "beside the price" if is_beside else "far away"
            hidden = amount.evidence & {"hidden"}
            yield Candidate(
                "list_price", amount.value, amount.text, "text", (*marks, place, *hidden)
            )


def _shown(offered: PageOffers, *, is_only: bool) -> Iterator[Candidate]:
    for amount in offered.amounts:
        evidence = amount.evidence - _UNWEIGHED
        evidence.update(facts({"the only amount": is_only}))
        # Where the variants are known, they decide, and not the foot of their range.
        if "a range's foot" in amount.evidence and offered.variants[1:]:
            evidence.add("one of several")
        yield Candidate("price", amount.value, amount.text, "text", tuple(sorted(evidence)))


def _stated_by_source(offered: PageOffers) -> tuple[dict[str, list[Decimal]], set[str]]:
    """Return each source's prices, and the sources whose prices are those of variants."""
    by_source: dict[str, list[Decimal]] = {}
    # What cannot be bought is not the first choice among several.
    for variant in sorted(
        offered.possible, key=lambda one: stock_class(one.availability) == "OutOfStock"
    ):
        by_source.setdefault(variant.source, []).extend([variant.price] if variant.price else [])
    of_variants = {source for source, prices in by_source.items() if prices}
    for source, offer in offered.stated:
        if offer.price and offer.condition == NEW and source not in of_variants:
            by_source.setdefault(source, []).append(offer.price)
    return by_source, of_variants


def _stated(offered: PageOffers) -> Iterator[Candidate]:
    by_source, of_variants = _stated_by_source(offered)
    for source, prices in by_source.items():
        for price in dict.fromkeys(prices):
            is_open = len(set(prices)) > 1
            evidence = facts(
                {
                    "asked for": offered.is_asked and source in of_variants,
                    "one of several": is_open,
                    "the first of several": is_open
                    and source in of_variants
                    and price == prices[0],
                }
            )
            # Another variant's list price may be this one's price.
            shown = [] if offered.shows_another else offered.amounts
            against = _against(price, shown, may_be_unshown=is_open)
            text = offered.written.get(price, "")
            yield Candidate("price", price, text, source, evidence + against)
    for source, low in offered.lowest_prices:
        yield Candidate("price", low, offered.written[low], source, ("stated as the lowest",))


def _against(price: Decimal, shown: list[ShownAmount], *, may_be_unshown: bool) -> tuple[str, ...]:
    """What the visible page holds against a stated price: markup goes stale, or leaves out tax."""
    same = [one for one in shown if one.value == price and not one.is_other_products]
    rivals = [one for one in shown if one.score > 0 and one.value != price]
    is_worded = all(one.evidence & {"struck out", "used"} for one in same)
    if _are_ruled_out(same) and (rivals or is_worded):
        return ("shown only as another price",)
    is_marked = any(map(_is_well_marked, rivals))
    is_unshown = all(one.score <= 0 or "a list price" in one.evidence for one in same)
    return facts({"another is shown": is_marked and is_unshown and not may_be_unshown})


def _is_well_marked(amount: ShownAmount) -> bool:
    is_named = amount.evidence & {"named in markup", "labelled"}
    is_placed = amount.evidence & {"near the title", "beside the buy button"}
    return bool(is_named and is_placed) and amount.score >= _WELL_MARKED


def _are_ruled_out(amounts: list[ShownAmount]) -> bool:
    """Return whether one of them is ruled out, and so are all others that are not hidden."""
    others = [one for one in amounts if not one.is_ruled_out]
    return len(others) < len(amounts) and all("hidden" in one.evidence for one in others)
