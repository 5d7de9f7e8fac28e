"""Which of a page's prices are those of used copies, so that none passes for the new price."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal

from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.offers import Offer, Variant, stated_condition
from crawler.products.reader.shown_offers import ShownOffers
from crawler.products.reader.view import View
from crawler.text.packs import NEW, condition_among, condition_in, is_condition, is_second_hand
from crawler.text.phrases import Phrases

_SECOND_HAND = Phrases("packs", "used", "refurbished", "first_grade")
# A page with this many lines that never says "used" does not sell used goods.
_WHOLE_PAGE = 30
# How many lines from the title a labelled row, and a badge, may stand.
_ROW_REACH, _BADGE_REACH = 120, 5


def own_condition(view: View, shown: ShownOffers, prices: set[Decimal]) -> str | None:
    """Return the condition of the page's one item, if it is not new. Markup states the `prices`."""
    if is_second_hand(named := condition_in(view.title)):
        return named
    if any(offer.condition == NEW for offer in shown.copies.values()):
        return None
    # A theme may state "new" for everything. Beside a second price, it is more likely true.
    if len(prices) > 1 and "NewCondition" in view.page.html:
        return None
    rows = [
        condition_in(row.text, is_labelled=True)
        for row in view.rows
        if row.field == "condition"
        and view.remoteness(row.position) < _ROW_REACH
        and not (view.is_in_card(row.element) or shown.is_in_copy(row.element))
    ]
    if any(rows):
        return None if NEW in rows else next(filter(None, rows))
    return _stated_alone(view) or _on_badge(view, shown)


def _stated_alone(view: View) -> str | None:
    """Return a condition that markup states with no offer, as a meta tag may."""
    for one in view.statements:
        if not {"offers", "price"} & one.item.keys() and "itemCondition" in one.item:
            condition = stated_condition(one.item)
            if condition != NEW and not never_says_used(view):
                return condition
    return None


def _on_badge(view: View, shown: ShownOffers) -> str | None:
    """Return the condition in a line such as "Pre-owned", between the title and the first price."""
    start = view.heading.position + 1 if view.heading else len(view.lines)
    end = min(start + _BADGE_REACH, shown.first_position)
    badges = [
        line.text
        for line in view.lines[start:end]
        if is_condition(line.text) and not view.is_control(line)
    ]
    # A bare "Very good" may be the buyers' rating.
    named = condition_in(f"{badges[0]}: {view.title}") if len(badges) == 1 else None
    return named if is_second_hand(named) and not shown.copies else None


def never_says_used(view: View) -> bool:
    """Many themes copy "UsedCondition" from an example. A shop must tell its buyers, too."""
    texts = (view.page.title, *(line.text for _, line in view.nearby))
    return (
        len(view.lines) >= _WHOLE_PAGE
        and not any(row.field == "condition" for row in view.rows)
        and not any(map(_SECOND_HAND.search, texts))
    )


def is_called_new(amount: ShownAmount) -> bool:
    """Return True for "Buy new: £9", and False for "New price £9", which is only to compare."""
    return condition_in(amount.before) == NEW and "labelled" not in amount.evidence


def without_copies(
    variants: Sequence[Variant], own: str | None
) -> tuple[list[Variant], list[Offer]]:
    """Return the variants with no used price left, and the used copies that were among them.

    A variant that is named only by its condition is a copy of the item, and no variant.
    """
    named = [condition_among(one.name) for one in variants]
    has_copies = any(map(is_second_hand, named))
    has_editions = len({one.gtin for one in variants} - {None}) > 1
    kept, copies = [], []
    for variant, condition in zip(variants, named, strict=True):
        is_copy = has_copies and is_condition(variant.name or "") and not has_editions
        condition = (condition_in(variant.name or "") if is_copy else condition) or own or NEW
        if condition == NEW:
            kept.append(variant)
            continue
        name = None if is_copy or len(variants) == 1 else variant.name
        if variant.price:
            number = variant.sku or variant.id
            copies.append(variant.offer._replace(condition=condition, variant=name, id=number))
        if not is_copy:
            kept.append(variant._replace(price=None, list_price=None, availability="OutOfStock"))
    return kept, copies


def completed(offer: Offer, others: Iterable[Offer]) -> Offer:
    """Return the offer with its blanks filled from what other sources say of the same one."""
    for other in others:
        offer = Offer._make(
            theirs if mine is None else mine for mine, theirs in zip(offer, other, strict=True)
        )
    return offer
