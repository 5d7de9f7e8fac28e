"""The offers and variants that a page shows as rows, tiles or a box for each variant."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from crawler.documents.page import Element, text_of
from crawler.products.reader.amount_evidence import evidence_on
from crawler.products.reader.amounts import ShownAmount, amounts_in
from crawler.products.reader.currency import currency_of_sign
from crawler.products.reader.offer_entry import (
    DEEPEST,
    LONGEST_ID,
    NOT_ASKED,
    SELLER,
    OfferEntry,
    cells_by_heading,
    is_short,
    only_price,
    texts_in,
)
from crawler.products.reader.offers import Offer, Variant
from crawler.products.reader.shipping import shipping_in
from crawler.products.reader.values import BUY, FORMAT, names_field, stock_term
from crawler.products.reader.view import View, is_alike
from crawler.text.codes import code_key, find_gtins
from crawler.text.packs import (
    NEW,
    REFURBISHED,
    USED,
    condition_in,
    is_second_hand,
)

_NO_OFFER = {"worded as another price", "struck out", "hidden"}
_LONGEST_ROW = 250
_LONGEST_COPY = 900
_MOST_LINES = 5000
_BOX_DEPTH = 4
# A shorter number may be a row's.
_FEWEST_DIGITS = 4


class ShownOffers:
    """Owns the rows and tiles that stand beside their like, with the amounts in each."""

    def __init__(self, view: View, amounts: list[ShownAmount]) -> None:
        self._view = view
        self.amounts = [amount for amount in amounts if not amount.is_other_products]
        holders: defaultdict[Element, list[ShownAmount]] = defaultdict(list)
        for amount in (*amounts, *_later_amounts(view, amounts)):
            for holder in view.holders(amount.element)[:DEEPEST]:
                holders[holder].append(amount)
        self._entries = {one: held for one, held in holders.items() if _is_entry(one, holders)}
        # The entries that are each one copy or one seller's offer, in the page's order.
        self.copies = self._copies()

    def variants(self) -> list[Variant]:
        """Return the entries that each have a barcode and a price, and lead to no other page."""
        found = []
        for entry, held in self._entries.items() if self._view.heading else ():
            text = " ".join(texts_in(entry))
            if len(text) > _LONGEST_ROW or self.copies.get(entry, Offer()).condition != NEW:
                continue
            codes = find_gtins(text)
            price = only_price([one for one in held if not one.is_ruled_out])
            if len(codes) == 1 and price and not any(map(self._view.leads_away, entry.iter("a"))):
                variant = self._variant(FORMAT.search(text) or None, price)
                found.append(variant._replace(gtin=codes[0], availability=stock_term(text)))
        return found if len({variant.gtin for variant in found}) > 1 else []

    def parts(self) -> list[Variant]:
        """Return a grouped product's parts: rows of its one buy form, each with a quantity box."""
        form = self._view.buy_form
        rows = {
            entry: price
            for entry, held in self._entries.items()
            if form in self._view.holders(entry) and _has_quantity_alone(entry)
            if (price := only_price([one for one in held if one.evidence.isdisjoint(NOT_ASKED)]))
        }
        found = [self._variant(name, rows[entry]) for entry in rows if (name := _name_of(entry))]
        # Beside a price of the product's own, such rows are its accessories.
        likely = {one.value for one in self.amounts if one.score >= 0}
        is_all = likely <= {one.price for one in found}
        return found if is_all and len({one.name for one in found}) > 1 else []

    def offers(self, in_drop_down: list[Offer]) -> list[Offer]:
        """Return the listed copies, and any other amount that is called a used price."""
        lists: defaultdict[Element | None, list[Offer]] = defaultdict(list)
        for entry, offer in self.copies.items():
            lists[entry.getparent()].append(offer)
        # A page may have its list twice, for wide screens and for narrow ones.
        distinct = {tuple(one[:3] for one in offers): offers for offers in lists.values()}
        found = [offer for offers in distinct.values() for offer in offers]
        found = found or in_drop_down
        prices = {offer.price for offer in found}
        for one in self.amounts:
            is_offered = "used" in one.evidence and one.evidence.isdisjoint(_NO_OFFER)
            if is_offered and one.value not in prices and not self.is_in_copy(one.element):
                prices.add(one.value)
                named = condition_in(f"{one.before} {one.after}", is_labelled=True)
                condition = REFURBISHED if named == REFURBISHED else USED
                shipping = shipping_in([self._view.lines[one.position].text], one.value)
                found.append(Offer(condition, None, one.value, shipping, self._currency(one)))
        return found

    def is_in_copy(self, element: Element) -> bool:
        return any(holder in self.copies for holder in self._view.holders(element))

    def _copies(self) -> dict[Element, Offer]:
        entries = {one: OfferEntry(one, held, self._view) for one, held in self._entries.items()}
        conditions = {one: entry.condition() for one, entry in entries.items()}
        of_copies = {one.getparent() for one, named in conditions.items() if is_second_hand(named)}
        found: dict[Element, Offer] = {}
        for element, entry in entries.items():
            condition = conditions[element]
            if condition is None and element.getparent() in of_copies:
                condition = entry.bare_grade()
            if (condition or entry.seller()) and (offer := entry.offer(condition or NEW)):
                found[element] = offer
        found = _outermost(found)
        return _with_editions(found | self._sold_without_price(found))

    def _sold_without_price(self, known: dict[Element, Offer]) -> dict[Element, Offer]:
        lists = dict.fromkeys(one.getparent() for one in known if known[one].condition != NEW)
        found = {}
        for element in (
            one for parent in lists if parent is not None for one in parent.iterchildren("*")
        ):
            entry = OfferEntry(element, [], self._view)
            is_sold = element not in known and entry.is_sold() and not entry.names_another_product()
            if is_sold and (condition := entry.condition() or entry.bare_grade()):
                found[element] = Offer(condition, entry.seller(), availability="OutOfStock")
        return found

    def _variant(self, name: str | None, price: ShownAmount) -> Variant:
        return Variant(name, price=price.value, currency=self._currency(price), source="row")

    def _currency(self, amount: ShownAmount) -> str | None:
        return currency_of_sign(amount.sign, self._view.page)


def _later_amounts(view: View, known: list[ShownAmount]) -> Iterator[ShownAmount]:
    """Yield the amounts of a list of copies that runs on, or starts, far below the title."""
    start = known[-1].position + 1 if known else 0
    lines = list(islice(enumerate(view.lines), start, start + _MOST_LINES))
    if any(is_short(line.text) and _is_of_copy(line.text) for _, line in lines):
        for position, line in lines:
            for amount in amounts_in(view, position, line) if view.offset(position) > 0 else ():
                amount.evidence |= evidence_on(amount, view)
                yield amount


def _is_of_copy(text: str) -> bool:
    return SELLER.opens(text) or is_second_hand(condition_in(text))


def _is_entry(element: Element, priced: Collection[Element]) -> bool:
    if element.tag in ("td", "span", "dd"):
        return False
    siblings = (
        *islice(element.itersiblings("*"), 2),
        *islice(element.itersiblings("*", preceding=True), 2),
    )
    is_listed = any(other in priced and is_alike(element, other) for other in siblings)
    is_listed = is_listed or any(names_field(one, "condition") for one in cells_by_heading(element))
    return is_listed and len(text_of(element)) <= _LONGEST_COPY


def _has_quantity_alone(entry: Element) -> bool:
    """Return whether the entry has one box for a quantity, and no buy button of its own."""
    boxes = [one for one in entry.iter("input") if one.get("type", "text") in ("text", "number")]
    return len(boxes) == 1 and not BUY.search(text_of(entry))


def _name_of(entry: Element) -> str | None:
    labels = {text_of(one) for one in entry.iter("label") if one.find(".//a") is None}
    names = [text for text in texts_in(entry) if any(map(str.isalpha, text))]
    return next((text for text in names if text not in labels), next(iter(names), None))


def _outermost(copies: dict[Element, Offer]) -> dict[Element, Offer]:
    """Of entries inside one another, keep the largest that holds just one copy."""
    children = Counter(
        next((one for one in element.iterancestors() if one in copies), None) for element in copies
    )
    single = {one: offer for one, offer in copies.items() if children[one] < 2}
    return {
        one: offer
        for one, offer in single.items()
        if not any(holder in single for holder in one.iterancestors())
    }


def _with_editions(copies: dict[Element, Offer]) -> dict[Element, Offer]:
    """Give each used copy its barcode as its variant, if the barcodes differ."""
    codes = {
        one: next(iter(find_gtins(" ".join(texts_in(one)))), None)
        for one, offer in copies.items()
        if offer.condition != NEW
    }
    if len(set(codes.values()) - {None}) < 2:
        return copies
    return {one: offer._replace(variant=codes.get(one)) for one, offer in copies.items()}


class PriceBoxes:
    """Owns a page's amounts, by each code that may end their box's id: HK-L ends `price-HK-L`."""

    def __init__(self, view: View, amounts: Iterable[ShownAmount]) -> None:
        self._page = view.page
        self._amounts: dict[str, list[ShownAmount]] = {}
        for amount in (one for one in amounts if not one.is_other_products):
            names = (one.get("id", "") for one in view.holders(amount.element)[:_BOX_DEPTH])
            for key in {key for name in names for key in _endings(name)}:
                self._amounts.setdefault(key, []).append(amount)

    @property
    def codes(self) -> list[str]:
        return list(self._amounts)

    def of(self, variant: Variant) -> list[ShownAmount]:
        """Return the amounts in the box that is named after the variant, if there is one."""
        return next(filter(None, map(self._amounts.get, sorted(variant.keys))), [])

    def priced(self, variant: Variant) -> Variant:
        """Return the variant with its box's one price, unless it has a price already."""
        shown = [one for one in self.of(variant) if not one.is_ruled_out]
        if variant.price or len({one.value for one in shown}) != 1:
            return variant
        currency = variant.currency or currency_of_sign(shown[0].sign, self._page)
        return variant._replace(price=shown[0].value, currency=currency)


def _endings(name: str) -> list[str]:
    parts = re.finditer(r"[^\W_]+", name) if len(name) <= LONGEST_ID else ()
    keys = (code_key(name[part.start() :]) for part in parts)
    return [key for key in keys if not key.isdigit() or len(key) >= _FEWEST_DIGITS]
