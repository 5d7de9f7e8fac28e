"""Which of a page's prices are those of used copies, so that none passes for the new price."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal

from crawler.products.reader.amounts import ShownAmount
from crawler.products.reader.offers import Offer, Variant, stated_condition
from crawler.products.reader.shown_offers import ShownOffers
from crawler.products.reader.values import SECOND_HAND
from crawler.products.reader.view import View
from crawler.text.packs import NEW, condition_among, condition_in, is_condition, is_second_hand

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
    """Return the condition in a line such as "Pre-owned", under the title and its one price."""
    start = view.heading.position + 1 if view.heading else len(view.lines)
    lines = view.lines[start : start + _BADGE_REACH]
    badges = [line.text for line in lines if is_condition(line.text) and not view.is_control(line)]
    prices = {one.value for one in shown.amounts if one.score > 0 or "used" in one.evidence}
    if len(badges) != 1 or len(prices) > 1 or shown.copies or any(map(str.isdigit, badges[0])):
        return None
    # A bare "Very good" may be the buyers' rating.
    named = condition_in(f"{badges[0]}: {view.title}")
    return named if is_second_hand(named) else None


def never_says_used(view: View) -> bool:
    """Return whether no visible text says "used". Many themes state it in markup by mistake."""
    texts = (view.page.title, *(line.text for _, line in view.nearby))
    return (
        len(view.lines) >= _WHOLE_PAGE
        and not any(row.field == "condition" for row in view.rows)
        and not any(map(SECOND_HAND.search, texts))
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
    has_editions = _have_several_barcodes(variants)
    has_grades = _have_grades(variants)
    unnamed = own or NEW
    kept, copies = [], []
    for variant in variants:
        name = variant.name or ""
        is_grade = has_grades and is_condition(name)
        named = condition_in(name) if is_grade else condition_among(name)
        condition = named or unnamed
        if condition == NEW:
            kept.append(variant)
            continue
        copy = variant.offer._replace(condition=condition, id=variant.sku or variant.id)
        is_variant = has_editions or not is_grade
        copies.append(copy if is_variant and variants[1:] else copy._replace(variant=None))
        if is_variant:
            kept.append(variant._replace(price=None, list_price=None, availability="OutOfStock"))
    return kept, [one for one in copies if one.price]


def _have_several_barcodes(variants: Sequence[Variant]) -> bool:
    return len({one.gtin for one in variants} - {None}) > 1


def _have_grades(variants: Sequence[Variant]) -> bool:
    return any(is_second_hand(condition_among(one.name)) for one in variants)


def completed(offer: Offer, others: Iterable[Offer]) -> Offer:
    """Return the offer with its blanks filled from what other sources say of the same one."""
    for other in others:
        offer = Offer._make(
            theirs if mine is None else mine for mine, theirs in zip(offer, other, strict=True)
        )
    return offer
