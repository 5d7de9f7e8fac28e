"""Candidates for what any buyer pays today for one, new, and for the price it is compared with."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.evidence import Candidate, facts
from crawler.products.reader.offers import NEW
from crawler.products.reader.shelf import Shelf
from crawler.products.reader.values import stock_class

# How many lines from the price its list price may stand.
_REACH = 4
_WELL_MARKED = 3


def price_candidates(shelf: Shelf) -> Iterator[Candidate]:
    new = {offer.price for _, offer in shelf.stated if offer.condition == NEW}
    new |= {variant.price for variant in shelf.variants}
    used = {offer.price for _, offer in shelf.stated} - new
    wanted = {variant.price for variant in shelf.pool} if shelf.is_asked else set()
    others = {variant.price for variant in shelf.variants} - wanted if shelf.is_asked else set()
    for candidate in (*_shown(shelf), *_stated(shelf)):
        yield candidate.given(
            *facts(
                {
                    "used": candidate.value in used and "used" not in candidate.evidence,
                    "another variant's": candidate.value in others,
                    "not the variant's": shelf.shows_another and candidate.value not in wanted,
                }
            )
        )


def list_price_candidates(shelf: Shelf, price: Decimal) -> Iterator[Candidate]:
    for source, offer in shelf.terms:
        if offer.price == price and offer.list_price and offer.list_price > price:
            yield Candidate(
                "list_price", offer.list_price, shelf.written.get(offer.list_price, ""), source
            )
    places = [one.position for one in shelf.amounts if one.value == price and not one.is_disowned]
    variant = shelf.variant_at(price) if shelf.variants[1:] else None
    for amount in (variant and shelf.boxes.of(variant)) or shelf.amounts:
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


def _shown(shelf: Shelf) -> Iterator[Candidate]:
    for amount in shelf.amounts:
        # The foot of a range is the last resort. Where the variants are known, they decide.
        is_foot = "a range's foot" in amount.evidence
        doubts = facts(
            {"for the cheapest variant": is_foot, "one of several": is_foot and shelf.variants[1:]}
        )
        evidence = (*sorted(amount.evidence), *doubts)
        yield Candidate("price", amount.value, amount.text, "text", evidence)


def _stated(shelf: Shelf) -> Iterator[Candidate]:
    by_source: dict[str, list[Decimal]] = {}
    # What cannot be bought is not the first choice among several.
    for variant in sorted(
        shelf.pool, key=lambda one: stock_class(one.availability) == "OutOfStock"
    ):
        by_source.setdefault(variant.source, []).extend([variant.price] if variant.price else [])
    of_variants = {source for source, prices in by_source.items() if prices}
    for source, offer in shelf.stated:
        if offer.price and offer.condition == NEW and source not in of_variants:
            by_source.setdefault(source, []).append(offer.price)
    for source, prices in by_source.items():
        for price in dict.fromkeys(prices):
            is_open = len(set(prices)) > 1
            evidence = facts(
                {
                    "asked for": shelf.is_asked and source in of_variants,
                    "one of several": is_open,
                    "the first of several": is_open
                    and source in of_variants
                    and price == prices[0],
                }
            )
            against = _against(price, shelf.amounts, may_be_unshown=shelf.shows_another or is_open)
            yield Candidate(
                "price", price, shelf.written.get(price, ""), source, evidence + against
            )
    for source, low in shelf.lowest_prices:
        yield Candidate("price", low, shelf.written[low], source, ("stated as the lowest",))


def _against(price: Decimal, shown: list[ShownAmount], *, may_be_unshown: bool) -> tuple[str, ...]:
    """What the visible page holds against a stated price: markup goes stale, or leaves out tax."""
    same = [one for one in shown if one.value == price and not one.is_anothers]
    if same:
        has_rival = any(one.score > 0 and one.value != price for one in shown)
        is_refuted = all(
            one.is_disowned for one in same if "hidden" not in one.evidence or one.is_disowned
        )
        is_refuted &= any(one.is_disowned for one in same)
        is_worded = all(one.evidence & {"struck out", "used"} for one in same)
        return facts({"shown only as another price": is_refuted and (has_rival or is_worded)})
    is_marked = any(
        one.score >= _WELL_MARKED
        and one.evidence & {"named in markup", "labelled"}
        and one.evidence & {"near the title", "beside the buy button"}
        for one in shown
    )
    return facts({"not shown": is_marked and not may_be_unshown})
