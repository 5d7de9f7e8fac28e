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
_NEVER_THE_PRICE = RULING_OUT | {"a range's top", "shown only as another price"}


def price_candidates(view: View, offered: PageOffers) -> Iterator[Candidate]:
    """Yield each shown and each stated price, with its evidence or else as "ruled out"."""
    new = {offer.price for _, offer in offered.stated if offer.condition == NEW}
    new |= {variant.price for variant in offered.variants}
    used = {offer.price for _, offer in offered.stated} - new
    wanted = {variant.price for variant in offered.possible} if offered.is_asked else set()
    others = {variant.price for variant in offered.variants} - wanted if offered.is_asked else set()
    likely = {one.value for one in offered.amounts if one.score >= 0}
    is_withheld = all(map(_is_placeholder, likely)) and _withholds_price(view)
    own = {one.value for one in offered.amounts if not one.is_ruled_out}
    is_list = sum(one.is_other_products for one in offered.amounts) > _MANY_CARDS
    of_page = facts({"no title": not view.heading, "among cards": is_list and not view.buttons})
    stated = list(_stated(offered))
    is_only = len(own | {one.value for one in stated}) == 1
    for candidate in (*_shown(offered, is_only=is_only), *stated):
        price = candidate.value
        is_made_up = is_withheld or (price not in own and _is_placeholder(price))
        if is_made_up or price in used | others or _NEVER_THE_PRICE & set(candidate.evidence):
            yield candidate._replace(evidence=("ruled out",))
        else:
            is_anothers = offered.shows_another and price not in wanted
            doubts = of_page if candidate.source in ("text", "state") else ()
            yield candidate.given(*doubts, *facts({"not the variant's": is_anothers}))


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
        evidence = amount.evidence - {"a range's foot"}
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
    is_marked = any(
        one.score >= _WELL_MARKED
        and one.evidence & {"named in markup", "labelled"}
        and one.evidence & {"near the title", "beside the buy button"}
        for one in rivals
    )
    is_unshown = all(one.score <= 0 or "a list price" in one.evidence for one in same)
    return facts({"another is shown": is_marked and is_unshown and not may_be_unshown})


def _are_ruled_out(amounts: list[ShownAmount]) -> bool:
    """Whether one of them is ruled out, and so are all others that are not hidden."""
    others = [one for one in amounts if not one.is_ruled_out]
    return len(others) < len(amounts) and all("hidden" in one.evidence for one in others)
