"""Candidates for what any buyer pays today for one, new, and for the price it is compared with."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.evidence import Candidate, facts
from crawler.products.reader.page_offers import PageOffers
from crawler.products.reader.values import stock_class
from crawler.text.packs import NEW

# How many lines from the price its list price may stand.
_REACH = 4
_WELL_MARKED = 3


def price_candidates(offered: PageOffers) -> Iterator[Candidate]:
    new = {offer.price for _, offer in offered.stated if offer.condition == NEW}
    new |= {variant.price for variant in offered.variants}
    used = {offer.price for _, offer in offered.stated} - new
    wanted = {variant.price for variant in offered.possible} if offered.is_asked else set()
    others = {variant.price for variant in offered.variants} - wanted if offered.is_asked else set()
    for candidate in (*_shown(offered), *_stated(offered)):
        yield candidate.given(
            *facts(
                {
                    "used": candidate.value in used and "used" not in candidate.evidence,
                    "another variant's": candidate.value in others,
                    "not the variant's": offered.shows_another and candidate.value not in wanted,
                }
            )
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


def _shown(offered: PageOffers) -> Iterator[Candidate]:
    for amount in offered.amounts:
        # The foot of a range is the last resort. Where the variants are known, they decide.
        is_foot = "a range's foot" in amount.evidence
        doubts = facts(
            {
                "for the cheapest variant": is_foot,
                "one of several": is_foot and offered.variants[1:],
            }
        )
        evidence = (*sorted(amount.evidence), *doubts)
        yield Candidate("price", amount.value, amount.text, "text", evidence)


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
            against = _against(
                price, offered.amounts, may_be_unshown=offered.shows_another or is_open
            )
            yield Candidate(
                "price", price, offered.written.get(price, ""), source, evidence + against
            )
    for source, low in offered.lowest_prices:
        yield Candidate("price", low, offered.written[low], source, ("stated as the lowest",))


def _against(price: Decimal, shown: list[ShownAmount], *, may_be_unshown: bool) -> tuple[str, ...]:
    """What the visible page holds against a stated price: markup goes stale, or leaves out tax."""
    same = [one for one in shown if one.value == price and not one.is_other_products]
    if same:
        has_rival = any(one.score > 0 and one.value != price for one in shown)
        is_worded = all(one.evidence & {"struck out", "used"} for one in same)
        is_refuted = _are_ruled_out(same) and (has_rival or is_worded)
        return facts({"shown only as another price": is_refuted})
    is_marked = any(
        one.score >= _WELL_MARKED
        and one.evidence & {"named in markup", "labelled"}
        and one.evidence & {"near the title", "beside the buy button"}
        for one in shown
    )
    return facts({"not shown": is_marked and not may_be_unshown})


def _are_ruled_out(amounts: list[ShownAmount]) -> bool:
    """Whether one of them is ruled out, and so are all others that are not hidden."""
    others = [one for one in amounts if not one.is_ruled_out]
    return len(others) < len(amounts) and all("hidden" in one.evidence for one in others)
